"""`reviewpulse compare`."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter

from reviewpulse.cli.options import DEFAULT_FILE_FORMAT, FileFlags
from reviewpulse.files import ReviewFile
from reviewpulse.progress import track_progress
from reviewpulse.schema.records import Domain

_MAX_DISPLAYED_DISAGREEMENTS = 20


def compare_models(
    file: Path,
    *,
    model_directory: Annotated[Path, Parameter(name="--model")],
    baseline_directory: Annotated[Path | None, Parameter(name="--baseline")] = None,
    domain: Domain | None = None,
    input_format: FileFlags = DEFAULT_FILE_FORMAT,
) -> None:
    """List the reviews in a file for which two models predict different labels.

    Parameters
    ----------
    file
        File of reviews, in any format that `score` reads.
    model_directory
        Directory of the candidate model.
    baseline_directory
        Directory of the baseline model. The default is the packaged model.
    domain
        Domain of the reviews that have no domain field. By default it is inferred from the text.
    """
    from reviewpulse.cli.views.comparison import print_disagreements, print_summary
    from reviewpulse.scoring.scorer import Scorer
    from reviewpulse.workflows.model_comparison import Disagreement, ModelComparison

    review_file = ReviewFile(file, input_format)
    baseline, candidate = Scorer.load(baseline_directory), Scorer.load(model_directory)
    comparison = ModelComparison(baseline.score_reviews, candidate.score_reviews)
    top_disagreements: list[Disagreement] = []
    with track_progress("Comparing") as update_progress:
        for rows in review_file.read_batches():
            decoded_reviews = [review_file.decode_row(row, domain) for row in rows]
            disagreements = comparison.compare_batch(decoded_reviews)
            if sys.stdout.isatty():
                top_disagreements += disagreements
                top_disagreements.sort(key=lambda disagreement: -disagreement.score_difference)
                del top_disagreements[_MAX_DISPLAYED_DISAGREEMENTS:]
            else:
                sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(disagreements))
            update_progress(len(rows), review_file.fraction_read)
    if top_disagreements:
        print_disagreements(top_disagreements)
    print_summary(comparison, baseline.name, candidate.name)
