"""Text for a teacher to label: excerpts of long reviews, and variants of the reviews of small sets."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
import torch

from reviewpulse.model.plts import Floats
from reviewpulse.text.character_classes import HAN, LATIN
from reviewpulse.text.characters import CHARACTER_CLASSES
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.network.trainer import DEVICE

_SENTENCE = re.compile(r"(?s).+?(?:[.!?]+\s+|[。！？\n]+|$)")
_CLAUSE = re.compile(r"(?s).+?(?:[.!?,;]+\s+|[。！？，；\n]+|$)")
_MIN_EXCERPTED_BYTES = 300
_BYTES_PER_EXCERPT = 250
_MAX_VARIANT_BYTES = 600
_NEIGHBOUR_COUNT = 24
_REPLACEMENT_RATES = (0.0, 0.1, 0.2, 0.35)

Words = list[tuple[str, int]]
"""A clause as substrings, each with its id if it can be replaced and 0 otherwise."""


def cut_excerpts(reviews: Sequence[LabelledReview], rng: random.Random) -> Iterator[LabelledReview]:
    """Yield one to three consecutive sentences of each long review, more often the longer it is."""
    for review in reviews:
        byte_count = len(review.text.encode())
        if byte_count >= _MIN_EXCERPTED_BYTES and len(sentences := _SENTENCE.findall(review.text)) > 2:
            count = min(byte_count // _BYTES_PER_EXCERPT, len(sentences))
            for start in rng.sample(range(len(sentences)), count):
                excerpt = "".join(sentences[start : start + rng.choice((1, 1, 2, 3))]).strip()
                if excerpt:
                    yield LabelledReview(excerpt, review.language, review.domain)


class VariantGenerator:
    """Recombines clauses of one language and domain, and replaces words with their nearest neighbours.

    A variant need not keep its source's meaning, because the teacher labels it anew. It shows the student
    rare words in the contexts of a set that is too small to contain them.
    """

    def __init__(self, vocabulary: Vocabulary, word_vectors: Floats) -> None:
        self._vocabulary = vocabulary
        scripts = CHARACTER_CLASSES[[ord(entry[0]) for entry in vocabulary.entries]]
        self._is_replaceable = np.isin(scripts, (HAN, LATIN)) & ~vocabulary.grammar.function_word_mask
        self._is_replaceable[: vocabulary.first_word_id] = False
        neighbours = np.zeros((len(vocabulary), _NEIGHBOUR_COUNT), np.intp)
        for script in (HAN, LATIN):
            ids = np.flatnonzero(self._is_replaceable & (scripts == script))
            if len(ids) > _NEIGHBOUR_COUNT and word_vectors.shape[1]:
                neighbours[ids] = ids[_find_neighbours(word_vectors[ids])]
        self._is_replaceable &= neighbours[:, 0] > 0
        self._neighbours = neighbours.tolist()

    def generate_variants(
        self, reviews: Sequence[LabelledReview], count: int, rng: random.Random
    ) -> Iterator[LabelledReview]:
        sources = [review for review in reviews if len(review.text.encode()) <= _MAX_VARIANT_BYTES]
        sources = rng.sample(sources, min(len(sources), count))
        sources_with_clauses = list(zip(sources, self._split_reviews(sources), strict=True))
        donors: dict[object, list[Words]] = defaultdict(list)
        for review, clauses in sources_with_clauses:
            donors[review.language, review.domain] += clauses
        for review, clauses in rng.choices(sources_with_clauses, k=count) if sources_with_clauses else ():
            selected_clauses = _recombine_clauses(clauses, donors[review.language, review.domain], rng)
            rate = rng.choice(_REPLACEMENT_RATES[selected_clauses == clauses :])
            if text := "".join(self._replace_words(words, rate, rng) for words in selected_clauses).strip():
                yield LabelledReview(text, review.language, review.domain)

    def _split_reviews(self, reviews: Sequence[LabelledReview]) -> Iterator[list[Words]]:
        for batch in batched(reviews, 2000, strict=False):
            clause_lists = [_CLAUSE.findall(review.text) for review in batch]
            words = self._split_words([clause for clauses in clause_lists for clause in clauses])
            yield from ([next(words) for _ in clauses] for clauses in clause_lists)

    def _split_words(self, clauses: list[str]) -> Iterator[Words]:
        tokens = tokenize_texts(clauses)
        ids = self._vocabulary.lookup_ids(tokens.words)
        indices = np.flatnonzero(self._is_replaceable[ids])
        spans = list(
            zip(*(array[indices].tolist() for array in (tokens.starts, tokens.ends, ids)), strict=True)
        )
        for clause, clause_spans in zip(
            clauses, tokens.reviews.filter_items(indices).split_items(spans), strict=True
        ):
            words, position = [], 0
            for start, end, word_id in clause_spans:
                words += [(clause[position:start], 0), (clause[start:end], word_id)]
                position = end
            ending = clause[position:]
            # A final clause may be followed by another in a variant.
            needs_space = clause[-1].isascii() and not clause[-1].isspace()
            yield [*words, (ending + ("." * clause[-1].isalnum() + " ") * needs_space, 0)]

    def _replace_words(self, words: Words, rate: float, rng: random.Random) -> str:
        entries, neighbours = self._vocabulary.entries, self._neighbours
        return "".join(
            entries[neighbours[word_id][int(_NEIGHBOUR_COUNT * rng.random() ** 2)]]
            if word_id and rng.random() < rate
            else text
            for text, word_id in words
        )


def _recombine_clauses(clauses: list[Words], donors: list[Words], rng: random.Random) -> list[Words]:
    """Return the clauses, a span of them, or a span next to clauses of other reviews."""
    choice = rng.random()
    if choice < 0.4:
        return clauses
    start = rng.randrange(len(clauses))
    span = clauses[start : start + rng.randint(1, 3)]
    if choice < 0.7:
        return span
    index = rng.randrange(len(donors))
    donor_span = donors[index : index + rng.randint(1, 2)]
    return span + donor_span if choice < 0.85 else donor_span + span


def _find_neighbours(vectors: Floats) -> np.ndarray:
    """By row: the most similar other rows by cosine, nearest first."""
    unit_vectors = torch.nn.functional.normalize(torch.from_numpy(vectors).to(DEVICE))
    blocks = [
        (block @ unit_vectors.T).topk(_NEIGHBOUR_COUNT + 1).indices[:, 1:]
        for block in torch.split(unit_vectors, 2048)
    ]
    return torch.cat(blocks).cpu().numpy()
