"""Reads an answer in the light of its question: under "What could we improve?", "Parking" is a request.

A clause takes the question's polarity, unless the network finds the opposite one and the clause is worded as
a verdict. The wording decides because the network, trained on reviews, takes "Clean toilets" for praise.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.aspects import POLARITY_THRESHOLD, Mentions
from reviewpulse.model.ensemble import to_label_probabilities
from reviewpulse.model.output_layout import OutputLayout
from reviewpulse.schema.records import QuestionKind
from reviewpulse.scoring.inference import InferenceResult

_POLARITY_BY_KIND: dict[QuestionKind | None, int] = {"improvement": -1, "complaint": -1, "praise": 1}
_QUESTION_WEIGHT = 0.75
"""The question's share in the probabilities of an answer that follows it. It is not calibrated."""
_STARS_BY_POLARITY = np.array([[0.1, 0.1, 0.6, 0.1, 0.1], [0, 0, 0.1, 0.45, 0.45], [0.2, 0.7, 0.1, 0, 0]])
_LABELS_BY_POLARITY = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
_IMPLICIT_MENTION_ODDS = 0.2
"""The question supplies the opinion, so a clause needs lower odds than in a review to mention an aspect."""

_COPULA = r"is|are|was|were|am|been|\w+'(?:s|re|m)"
_PRAISE_VERDICT = re.compile(
    rf"\b(?:{_COPULA}|love\w*|(?:i|we) (?:really )?(?:like|enjoy)|great|excellent|amazing|awesome|wonderful"
    r"|fantastic|perfect|brilliant|superb|thanks?|already|happy|satisfied|very|fine|all good"
    r"|keep (?:it )?up|(?:good|nice) (?:job|work)|well done)\b|^good\W*$"
    r"|很|挺|非常|都|已经|不错|满意|喜欢|谢谢|感谢|棒|完美|保持|^好\W*$"
)
_REQUEST_WORDING = re.compile(
    r"\b(?:more|better|should|could|would|please|needs?|wish|hope|add|make)\b|希望|建议|多|更|增加|能|应该|一?点"
)
_COMPLAINT_VERDICT = re.compile(
    r"\b(?:not(?! (?:too|very|that|so|crowded|noisy|busy))|nothing|terrible|awful|horrible|bad|poor|rude"
    r"|dirty|worst|hate\w*|useless|broken|boring|noisy|slow|too|but|should|needs?|please|wish|more)\b"
    r"|n't\b|不(?![错吵挤用贵])|太(?![好棒美赞])|差|烂|吵|脏|但|希望|建议"
)
_NO_ANSWER_CLAUSE = re.compile(
    r"(?:(?:absolutely|honestly|really) )?(?:nothing|none|no|nope|not (?:much|really|a lot|a thing|sure)"
    r"|no (?:\w+ )?(?:complaints?|problems?|issues?|changes?|improvements?|suggestions?|ideas?)"
    r"|(?:i )?(?:can't|cannot|couldn't) think of (?:anything|any|a thing)|(?:i )?don't know"
    r"|(?:i )?wouldn't change (?:anything|a thing))"
    r"(?: (?:really|much|at all|so far|yet|needed|else|in particular|for now|right now|at the moment"
    r"|(?:that )?(?:comes to mind|i can think of)|(?:needs )?to (?:improve|change|add|complain about)))*\W*"
    r"|(?:暂时|目前|暂)?(?:没有?|无|想不到)(?:什么|啥)?(?:需要|要|可)?(?:改进|不满意?|不足|问题|缺点)?的?(?:地方)?了?\W*"
)
_HAN_SPACE = re.compile(r" (?=[\u4e00-\u9fff])")


def apply_question_priors(
    kinds: Sequence[QuestionKind | None], inference: InferenceResult, layout: OutputLayout
) -> InferenceResult:
    """Return `inference` with the mentions, stars and requests that each review's question implies."""
    polarities = np.array([_POLARITY_BY_KIND.get(kind, 0) for kind in kinds])
    polarities[inference.ensemble_input.is_uninformative] = 0
    if not polarities.any():
        return inference
    clauses_by_review = inference.tokens.reviews.filter_items(inference.clauses.starts)
    clause_reviews = clauses_by_review.row_indices
    clause_polarities = polarities[clause_reviews]
    is_verdict, is_empty = _classify_clauses(inference, clause_polarities)

    def any_clause(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(mask, clauses_by_review.starts)

    # A verdict opposes the question if its mentions do. Without mentions, the review's stars decide.
    label_probabilities = to_label_probabilities(inference.star_probabilities)
    clause_scores = (label_probabilities[:, 2] - label_probabilities[:, 0])[clause_reviews]
    clause_scores[inference.mentions.clauses] = 0
    np.add.at(clause_scores, inference.mentions.clauses, inference.mentions.scores)
    is_opposed = is_verdict & ~is_empty & (clause_scores * clause_polarities < 0)
    is_following = (clause_polarities != 0) & ~is_empty & ~is_opposed
    mentions = _add_implicit_mentions(inference, is_following & ~is_verdict, clause_reviews, layout)
    # Beside an opposed verdict, a clause without an opinion or aspect is a filler: "Honestly, it is great".
    has_opposed = any_clause(is_opposed)
    has_content = np.zeros_like(is_following)
    has_polarity = mentions.scores * clause_polarities[mentions.clauses] >= POLARITY_THRESHOLD
    has_content[mentions.clauses[has_polarity | (mentions.slots != layout.general_slot)]] = True
    is_following &= ~has_opposed[clause_reviews] | has_content
    has_following = any_clause(is_following)

    is_improvement = np.array([kind == "improvement" for kind in kinds])
    mentions = _relabel_mentions(
        mentions, clause_polarities * is_following, is_improvement[clause_reviews], is_empty
    )
    stars = inference.star_probabilities.copy()
    is_shifted = has_following & ~has_opposed
    stars[is_shifted] += _QUESTION_WEIGHT * (_STARS_BY_POLARITY[polarities[is_shifted]] - stars[is_shifted])
    is_no_answer = any_clause(is_empty) & ~has_following & ~has_opposed
    stars[is_no_answer] = _STARS_BY_POLARITY[0]
    has_criticism = np.select([polarities < 0, polarities > 0], [has_following, has_opposed], True)
    return replace(
        inference,
        mentions=mentions,
        star_probabilities=stars,
        is_request=has_criticism & (inference.is_request | (is_improvement & has_following)),
        is_mixed=np.where(polarities != 0, has_following & has_opposed, inference.is_mixed),
    )


def _classify_clauses(
    inference: InferenceResult, clause_polarities: NDArray[np.integer]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return whether each clause is worded as a verdict against its question, and whether it is no answer."""
    is_verdict, is_empty = np.zeros((2, len(clause_polarities)), bool)
    bounds, review_starts = inference.clauses.bounds.tolist(), set(inference.tokens.reviews.starts.tolist())
    for index in np.flatnonzero(clause_polarities).tolist():
        start = bounds[index] + (bounds[index] in review_starts)
        clause = _HAN_SPACE.sub("", " ".join(inference.tokens.words[start : bounds[index + 1]]))
        is_empty[index] = bool(_NO_ANSWER_CLAUSE.fullmatch(clause))
        if not re.search(r"[^\W\d]", clause):
            is_verdict[index] = True  # An emoji or a rating.
        elif clause_polarities[index] > 0:
            is_verdict[index] = bool(_COMPLAINT_VERDICT.search(clause))
        else:
            is_verdict[index] = bool(_PRAISE_VERDICT.search(clause)) and not _REQUEST_WORDING.search(clause)
    return is_verdict, is_empty


def _add_implicit_mentions(
    inference: InferenceResult,
    is_candidate: NDArray[np.bool_],
    clause_reviews: NDArray[np.intp],
    layout: OutputLayout,
) -> Mentions:
    """Add the most probable aspect of each candidate clause that has none."""
    mentions, slot_count = inference.mentions, layout.general_slot
    odds = inference.clauses.sum_rows(inference.tags)[:, :slot_count]
    odds = odds * layout.domain_masks[inference.domains[clause_reviews], :slot_count]
    odds[mentions.clauses[mentions.slots != layout.general_slot]] = 0
    clauses = np.flatnonzero(is_candidate & (odds.max(axis=1) > _IMPLICIT_MENTION_ODDS))
    probabilities = np.tile(np.array([0, 1, 0], np.float32), (len(clauses), 1))
    return mentions.merge_with(Mentions.from_stances(clauses, odds[clauses].argmax(axis=1), probabilities))


def _relabel_mentions(
    mentions: Mentions,
    clause_polarities: NDArray[np.integer],
    is_improvement: NDArray[np.bool_],
    is_empty: NDArray[np.bool_],
) -> Mentions:
    polarities = clause_polarities[mentions.clauses]
    probabilities = mentions.label_probabilities.copy()
    is_shifted = (polarities != 0) & (probabilities.argmax(axis=1) != polarities + 1)
    probabilities[is_shifted] += _QUESTION_WEIGHT * (
        _LABELS_BY_POLARITY[polarities[is_shifted]] - probabilities[is_shifted]
    )
    is_request = (mentions.is_request & (polarities <= 0)) | (
        (polarities < 0) & is_improvement[mentions.clauses]
    )
    is_kept = ~is_empty[mentions.clauses]
    return Mentions(
        mentions.clauses[is_kept], mentions.slots[is_kept], probabilities[is_kept], is_request[is_kept]
    )
