"""Augmentation of the synthetic reviews with examples of negation, contrast and emoticons."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from reviewpulse.schema.records import DOMAINS, Label, Language
from reviewpulse_training.data.reviews import LabelledReview, Segment

_TEMPLATES_FILE = Path(__file__).with_name("templates.toml")
_EMOTICONS_FILE = Path(__file__).with_name("emoticons.tsv")
_CONNECTIVE_PATTERN = re.compile(
    r"^[\s,，]*(?:(?:but|and|yet|though|although)\b|但是|但|可是|不过|虽然|就是)?[\s,，]*|[,，;；、\s]+$",
    re.I,
)
_SENTENCE_COUNT, _PAIR_COUNT = 4000, 7000


def augment_reviews(reviews: list[LabelledReview], language: Language, seed: int) -> list[LabelledReview]:
    """Return the derived reviews only. They are deterministic, because `data_sha256` covers them."""
    rng = random.Random(seed)
    templates = tomllib.loads(_TEMPLATES_FILE.read_text("utf-8"))[language]
    excerpts = [
        excerpt for review in reviews if len(review.segments) > 1 for excerpt in _extract_segments(review)
    ]
    single_opinions = [
        excerpt for review in reviews if len(review.segments) == 1 for excerpt in _extract_segments(review)
    ] + excerpts
    sentences = [_generate_sentence(templates, language, rng) for _ in range(_SENTENCE_COUNT)]
    return [
        *excerpts,
        *sentences,
        *_generate_pairs(single_opinions + sentences, templates, rng),
        *_generate_emoticon_reviews(single_opinions, language, rng),
    ]


def _extract_segments(review: LabelledReview) -> Iterator[LabelledReview]:
    """Yield each segment that has a single label as a review.

    A non-initial segment with no aspect is skipped, because it often depends on the previous one.
    """
    start = 0
    for segment in review.segments:
        text = _CONNECTIVE_PATTERN.sub("", review.text[start : segment.end])
        labels = set(segment.labels.values())
        if text and len(labels) == 1 and (start == 0 or "" not in segment.labels):
            segments = (Segment(len(text), segment.labels),)
            yield LabelledReview(
                text, review.language, review.domain, label=cast(Label, labels.pop()), segments=segments
            )
        start = segment.end


def _generate_sentence(templates: dict[str, Any], language: Language, rng: random.Random) -> LabelledReview:
    domain = rng.choice(DOMAINS)
    has_positive_word, is_negated, template_draw = rng.random() < 0.5, rng.random() < 0.55, rng.random()
    subject, aspect = rng.choice(list(templates[domain]["subjects"].items()))
    word_polarity = "positive" if has_positive_word else "negative"
    label: Label = "positive" if has_positive_word != is_negated else "negative"
    template_group = "negating" if is_negated else "affirming"
    general_adjectives = templates[f"{word_polarity}_adjectives"].split()
    adjective = rng.choice(general_adjectives + templates[domain][f"{word_polarity}_adjectives"].split())
    if template_draw < 0.25:
        template, adjective = rng.choice(templates[f"fixed_{label}"]), general_adjectives[0]
    elif template_draw < 0.4 and domain == "movie":
        template = rng.choice(templates["behaviour"][template_group])
    else:
        template = rng.choice(templates[template_group])
    action = rng.choice(templates[f"{word_polarity}_actions"])
    text = template.format(subject=subject, adjective=adjective, action=action)
    aspect = aspect if "{subject}" in template else ""
    # A domain adjective such as "slow" can imply an aspect, so it is tagged only if the subject has one.
    segments = (Segment(len(text), {aspect: label}),) if aspect or adjective in general_adjectives else ()
    return LabelledReview(text, language, domain, label=label, segments=segments)


def _generate_pairs(
    reviews: list[LabelledReview], templates: dict[str, Any], rng: random.Random
) -> Iterator[LabelledReview]:
    """Yield reviews of two opinions. After a contrast word such as "but", the second sets the label."""
    opinions = [
        review
        for review in reviews
        if review.segments and review.label != "neutral" and len(review.text) < 60
    ]
    opinions_by_domain = [[review for review in opinions if review.domain == domain] for domain in DOMAINS]
    for _ in range(_PAIR_COUNT):
        first, second = rng.sample(rng.choice(opinions_by_domain), 2)
        has_same_label = first.label == second.label
        is_contrast = not has_same_label and rng.random() < 0.55
        connective = rng.choice(templates["contrasts" if is_contrast else "conjunctions"])
        prefix = first.text.rstrip(".!。！") + connective
        text = prefix + second.text
        segments = (
            Segment(len(prefix), first.segments[0].labels),
            Segment(len(text), second.segments[0].labels),
        )
        rating = None if has_same_label or is_contrast else 3
        yield LabelledReview(text, first.language, first.domain, rating, second.label, segments)


def _generate_emoticon_reviews(
    reviews: list[LabelledReview], language: Language, rng: random.Random
) -> Iterator[LabelledReview]:
    """Yield each emoticon without words, and appended to neutral reviews, which then take its label."""
    neutral_reviews = [review for review in reviews if review.label == "neutral" and len(review.text) < 45]
    for line in _EMOTICONS_FILE.read_text("utf-8").splitlines():
        stars, *emoticons = line.split()
        label = LabelledReview("", rating=int(stars)).polarity
        for emoticon in emoticons:
            for domain in DOMAINS:
                yield LabelledReview(" ".join([emoticon] * rng.choice([2, 4])), language, domain, label=label)
            # An ASCII emoticon represents many spellings, and is far more frequent than any one emoji.
            sample_size = 30 if emoticon.isascii() and emoticon[0] != "[" else 6
            for review in rng.sample(neutral_reviews, sample_size):
                text = f"{review.text.rstrip('.。')} {emoticon}"
                yield LabelledReview(text, language, review.domain, label=label)
