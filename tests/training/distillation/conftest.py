import json
import random

import pytest
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.datasets import read_training_data
from reviewpulse_training.data.labels import DEFAULT_LABELLED_FORMAT
from reviewpulse_training.train_encoder import train_encoder

TOPICS_BY_NOUN = {"printers": "printing", "toilets": "toilets", "seats": "seating"}
TEMPLATES = {"positive": "the {} are great", "negative": "the {} are awful", "request": "please add more {}"}


def make_row(rng):
    nouns, stances = rng.sample(list(TOPICS_BY_NOUN), rng.randint(1, 2)), rng.choices(list(TEMPLATES), k=2)
    text, segments = "today " * rng.randrange(4), []
    for noun, stance in zip(nouns, stances, strict=False):
        text += TEMPLATES[stance].format(noun) + ". "
        segments.append({"end": len(text), "labels": {TOPICS_BY_NOUN[noun]: stance}})
    used_stances = set(stances[: len(nouns)])
    overall = (
        "negative" if "positive" not in used_stances else "mixed" if len(used_stances) > 1 else "positive"
    )
    labels = {"overall": overall, "request": "request" in used_stances, "aspects": {}}
    return {"text": text, "language": "en", "domain": "library", "reviewpulse.segments": segments, **labels}


@pytest.fixture(scope="package")
def sources(tmp_path_factory):
    rng, path = random.Random(0), tmp_path_factory.mktemp("data") / "reviews.jsonl"
    path.write_text("".join(json.dumps(make_row(rng)) + "\n" for _ in range(300)))
    return read_training_data(path, (), DEFAULT_LABELLED_FORMAT)[0]


@pytest.fixture(scope="package")
def teacher_directory(sources, tmp_path_factory):
    """A one-layer BERT with random weights, fine-tuned. Its tokenizer splits a plural into two pieces."""
    directory = tmp_path_factory.mktemp("teacher")
    pieces = "[UNK] [CLS] [SEP] . the are great awful please add more today printer toilet seat ##s".split()
    tokenizer = Tokenizer(
        models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]")
    )
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory / "encoder")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(directory / "encoder")
    config = TrainingConfig(
        encoder=str(directory / "encoder"), synthetic_repeats=0, epochs=6, batch_size=16, learning_rate=0.5
    )
    base_model = TrainedModel.from_model_directory(DEFAULT_MODEL_DIRECTORY)
    train_encoder(config.encoder, base_model, sources, config, directory / "checkpoint")
    return directory / "checkpoint"
