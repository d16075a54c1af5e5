"""The public API that converts reviews to sentiment records. It is stateless and independent of Kafka."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import batched
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.iterables import QuestionKinds, Reviews, create_input_format, decode_reviews
from reviewpulse.errors import UserError
from reviewpulse.model.network import LstmNetwork, Network, load_onnx_graph
from reviewpulse.model.output_layout import Slot
from reviewpulse.model.parameters import ModelParameters
from reviewpulse.model.persistence import (
    DEFAULT_MODEL_DIRECTORY,
    GRAPH_FILE,
    TOKENIZER_FILE,
    Manifest,
    read_model_directory,
)
from reviewpulse.schema.records import LANGUAGES, Problem, Refusal, Review, SentimentRecord
from reviewpulse.schema.typed_dicts import COLUMN_PREFIX, Refused, Scored, to_columns, to_dict
from reviewpulse.scoring.custom_aspects import CustomAspects
from reviewpulse.scoring.inference import InferenceEngine
from reviewpulse.scoring.merging import score_decoded, score_with_context
from reviewpulse.scoring.postprocessing import build_records
from reviewpulse.scoring.question_priors import apply_question_priors

_MAX_BATCH_CHARACTERS = 120_000
"""Bounds the memory of the inference arrays, regardless of the number of reviews."""
_REVIEW_OVERHEAD_CHARACTERS = 50
_MAX_BUFFERED_RECORDS = 10_000
"""Bounds the memory of `score_columns`, which retains only a small part of each record."""
_LANGUAGE_NAMES = {"en": "English", "zh": "Chinese"}


class Scorer:
    """A loaded model. `load`, `score`, `score_columns` and `name` are public; other members may change."""

    def __init__(
        self, manifest: Manifest, parameters: ModelParameters, network: Network, custom_aspects: CustomAspects
    ) -> None:
        description = manifest.description
        if custom_aspects.names and not description.finds_aspects:
            raise UserError(
                f"Model {manifest.name} was trained with --written 0, so it cannot label custom aspects."
            )
        self.name = manifest.name
        self.parameters = parameters
        self.custom_aspect_names = custom_aspects.names
        self.engine = InferenceEngine(description, parameters, network, custom_aspects)
        self._layout = description.layout
        self._slots = (*description.layout.slots, *map(Slot, custom_aspects.names))
        self._is_supported_language = np.array(
            [*(code in description.languages for code in LANGUAGES), False]
        )
        language_names = " or ".join(_LANGUAGE_NAMES[code] for code in description.languages)
        self._unsupported_language_problem = Problem(
            "unsupported_language",
            f"The text is not in {language_names}. Translate it, or set `language` if it is.",
        )

    @classmethod
    def load(
        cls,
        path: Path | str | None = None,
        *,
        threads: int = 1,
        aspects: Mapping[str, Sequence[str]] | None = None,
    ) -> Self:
        """Load the model directory `path`, or the default model. `aspects` maps names to seed words."""
        custom_aspects = CustomAspects(aspects or {})
        manifest, files = read_model_directory(DEFAULT_MODEL_DIRECTORY if path is None else Path(path))
        parameters = ModelParameters.from_files(files)
        return cls(manifest, parameters, _load_network(manifest, files, threads), custom_aspects)

    def score(
        self,
        reviews: Reviews,
        *,
        title_field: str | None = None,
        answer_fields: Sequence[str] = (),
        question: str | None = None,
        question_kinds: QuestionKinds | None = None,
    ) -> list[Scored | Refused]:
        """Return a sentiment record or `{"id": …, "error": …}` for each text or review dict, in order.

        With `answer_fields`, a dict is a survey response, and has one result per non-blank answer.
        """
        input_format = create_input_format(title_field, answer_fields, question, question_kinds)
        return list(map(to_dict, self._iterate_results(reviews, input_format)))

    def score_columns(
        self,
        reviews: Reviews,
        *,
        title_field: str | None = None,
        question: str | None = None,
        question_kinds: QuestionKinds | None = None,
        prefix: str = COLUMN_PREFIX,
    ) -> dict[str, list[Any]]:
        """Return the main fields as columns: `frame.assign(**scorer.score_columns(frame["text"]))`."""
        input_format = create_input_format(title_field, (), question, question_kinds)
        return to_columns(self._iterate_results(reviews, input_format), prefix)

    def score_reviews(self, reviews: Sequence[Review]) -> list[SentimentRecord | Refusal]:
        """Return a record or a refusal for each decoded review, in order."""
        if any(map(attrgetter("context"), reviews)):
            return score_with_context(partial(self._score_texts, has_context=True), reviews)
        return self._score_texts(reviews)

    def _score_texts(
        self, reviews: Sequence[Review], *, has_context: bool = False
    ) -> list[SentimentRecord | Refusal]:
        results: list[SentimentRecord | Refusal] = []
        for batch in split_batches(reviews):
            inference = self.engine.run_inference(batch)
            if has_context:
                kinds = [(review.context and review.context.question_kind) or None for review in batch]
                inference = apply_question_priors(kinds, inference, self._layout)
            batch_start = len(results)
            results += build_records(batch, inference, self.name, self._slots)
            for index in np.flatnonzero(~self._is_supported_language[inference.languages]).tolist():
                results[batch_start + index] = Refusal(batch[index].id, self._unsupported_language_problem)
        return results

    def _iterate_results(
        self, reviews: Reviews, input_format: InputFormat | None
    ) -> Iterator[SentimentRecord | Refusal]:
        for decoded_reviews in batched(
            decode_reviews(reviews, input_format), _MAX_BUFFERED_RECORDS, strict=False
        ):
            yield from score_decoded(self.score_reviews, decoded_reviews)


def _load_network(manifest: Manifest, files: Mapping[str, bytes], thread_count: int) -> Network:
    if not manifest.description.has_encoder:
        return LstmNetwork(load_onnx_graph(files[GRAPH_FILE], thread_count), manifest.description.layout)
    from reviewpulse.model import encoder  # Requires the `encoder` extra.

    forward = load_onnx_graph(files[GRAPH_FILE], thread_count, encoder.ONNX_INPUT_NAMES)
    return encoder.EncoderNetwork(encoder.load_tokenizer(files[TOKENIZER_FILE]), forward)


def split_batches(reviews: Sequence[Review]) -> Iterator[Sequence[Review]]:
    """Yield consecutive slices of `reviews` of about `_MAX_BATCH_CHARACTERS` characters."""
    start = character_count = 0
    for end, review in enumerate(reviews, 1):
        character_count += len(review.text) + _REVIEW_OVERHEAD_CHARACTERS
        if character_count >= _MAX_BATCH_CHARACTERS or end == len(reviews):
            yield reviews[start:end]
            start, character_count = end, 0
