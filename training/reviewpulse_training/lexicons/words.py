"""Compiler of the word table: each word's senses in its most frequent part of speech in the reviews."""

import random
from collections import Counter, defaultdict
from pathlib import Path

import emoji

from reviewpulse.progress import iterate_with_progress
from reviewpulse.text.character_classes import EMOTICON, HAN, LATIN
from reviewpulse.text.characters import BRACKET_NAMES
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse_training.data.corpus import TokenizedTexts
from reviewpulse_training.data.datasets import read_split
from reviewpulse_training.data.reviews import flatten_datasets
from reviewpulse_training.lexicons.word_table import WordTable
from reviewpulse_training.lexicons.wordnet import WordNet

_TAGGED_REVIEW_COUNT = 15_000
_MIN_TAG_COUNT = 3
_TEXT_EMOTICON_LABELS = {
    ":)": "happy smile",
    ":(": "sad frown",
    ":'(": "sad crying",
    ";)": "playful wink",
    ":D": "happy laughing",
    ":P": "playful",
    ":O": "surprised",
    ":/": "doubtful annoyed",
    ":*": "loving kiss",
    "<3": "love",
    "</3": "heartbroken",
    "T_T": "sad crying",
    "orz": "defeated despair",
    "囧": "embarrassed",
    "^_^": "happy smile",
    "= =": "speechless annoyed",
    ">_<": "frustrated",
    "→_→": "doubtful scornful",
    "@_@": "dazed",
    "(._.)": "face",
}


def compile_words(data_directory: Path) -> None:
    wordnet, datasets = WordNet(data_directory), read_split(data_directory, "train")
    english_texts = [review.text for review in flatten_datasets(datasets) if review.language == "en"]
    tokens = tokenize_texts(random.Random(0).sample(english_texts, _TAGGED_REVIEW_COUNT))
    tag_counts: dict[str, Counter[str | None]] = defaultdict(Counter)
    for _, *words in iterate_with_progress(tokens.reviews.split_items(tokens.words), "Tagging"):
        for word, pos_tag in zip(words, wordnet.tag_english_words(words), strict=True):
            tag_counts[word][pos_tag] += 1

    word_table = WordTable({}, set(wordnet.stop_words), _build_emoticon_labels())
    texts = TokenizedTexts.from_datasets(datasets)
    word_classes = dict.fromkeys(
        (word for label in word_table.emoticon_labels.values() for word in label), LATIN
    )
    word_classes |= dict.fromkeys(wordnet.chinese_synsets, HAN)
    word_classes |= zip(texts.words, texts.word_classes.tolist(), strict=True)
    candidates = [word for word, word_class in word_classes.items() if word_class in (HAN, LATIN)]
    for word in iterate_with_progress(candidates, "Looking up senses"):
        pos_tag, is_chinese = None, word_classes[word] == HAN
        if is_chinese or tag_counts[word].total() >= _MIN_TAG_COUNT:
            pos_tag = (
                wordnet.lookup_chinese_tag(word) if is_chinese else tag_counts[word].most_common(1)[0][0]
            )
            if pos_tag is None:
                word_table.excluded_words.add(word)
                continue
        if terms := wordnet.lookup_terms(word, pos_tag) or wordnet.lookup_terms(word, None):
            word_table.senses[word] = sorted(terms)
    word_table.save()


def _build_emoticon_labels() -> dict[str, list[str]]:
    labels = {
        text: entry["en"].replace("_", " ").strip(":")
        for text, entry in emoji.EMOJI_DATA.items()
        if "skin_tone" not in entry["en"] and "\u200d" not in text
    }
    labels |= {f"[{name}]": name for name in sorted(BRACKET_NAMES)}
    emoticon_tokens, label_tokens = tokenize_texts(list(labels)), tokenize_texts(list(labels.values()))
    # Index 0 of each tokenized text is the start token.
    return {emoticon: label.split() for emoticon, label in _TEXT_EMOTICON_LABELS.items()} | {
        emoticon_words[1]: label_words[1:]
        for emoticon_words, token_classes, label_words in zip(
            emoticon_tokens.reviews.split_items(emoticon_tokens.words),
            emoticon_tokens.reviews.split_items(emoticon_tokens.classes.tolist()),
            label_tokens.reviews.split_items(label_tokens.words),
            strict=True,
        )
        if token_classes[1:] == [EMOTICON]
    }
