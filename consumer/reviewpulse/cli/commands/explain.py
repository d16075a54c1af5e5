"""`reviewpulse explain`."""

from typing import Annotated

from cyclopts import Parameter

from reviewpulse.cli.options import ModelOption
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.errors import UserError
from reviewpulse.schema.records import Domain, Refusal


def explain_review(
    text: Annotated[str, Parameter(allow_leading_hyphen=True)],
    *,
    domain: Domain | None = None,
    model_directory: ModelOption = None,
) -> None:
    """Show how one review is scored: each word's attention and term set, and the review's 17 terms.

    Parameters
    ----------
    text
        Text of the review.
    domain
        Domain of the review. By default it is inferred from the text.
    """
    from reviewpulse.cli.views.explanation import print_explanation
    from reviewpulse.scoring.explanation import explain_words
    from reviewpulse.scoring.scorer import Scorer

    review = Decoder().decode_object(text, 1, domain)
    if isinstance(review, Refusal):
        raise UserError(review.error.detail)
    scorer = Scorer.load(model_directory)
    (record,) = scorer.score_reviews([review])
    if isinstance(record, Refusal):
        raise UserError(record.error.detail)
    print_explanation(record, explain_words(scorer, review))
