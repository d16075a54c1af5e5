"""`reviewpulse score`."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter

from reviewpulse.cli.options import DEFAULT_FILE_FORMAT, AspectsOption, FileFlags, ModelOption, ThreadsOption
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile
from reviewpulse.files.writers.output import ResultWriter, open_result_writer, validate_output_path
from reviewpulse.progress import print_status, track_progress
from reviewpulse.schema.records import Domain, Refusal


def score_file(
    file: Path | None = None,
    *,
    text: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    output_path: Annotated[Path | None, Parameter(name="--output")] = None,
    domain: Domain | None = None,
    model_directory: ModelOption = None,
    aspects: AspectsOption = (),
    thread_count: ThreadsOption = 1,
    input_format: FileFlags = DEFAULT_FILE_FORMAT,
) -> None:
    """Score a file of reviews, or one review, without a broker.

    Parameters
    ----------
    file
        CSV, TSV, XLSX, Parquet, JSON, JSON Lines, or .txt with one review per line. - is standard input.
    text
        One review to score instead of a file.
    output_path
        Output file: .jsonl, or .csv or .xlsx with the input columns and the result columns.
    domain
        Domain of the reviews that have no domain field. By default it is inferred from the text.
    """
    if (file is None) == (text is None):
        raise UserError('Pass either a FILE, - for standard input, or --text "a review".')
    if text is not None and input_format.answer_fields:
        raise UserError("--answer-fields selects columns of a FILE. With --text, set --question.")
    if file is not None and output_path is not None:
        validate_output_path(file, output_path)

    from reviewpulse.scoring.custom_aspects import parse_seed_words
    from reviewpulse.scoring.error_isolation import ErrorIsolatingScorer
    from reviewpulse.scoring.scorer import Scorer
    from reviewpulse.workflows.file_scoring import ScoredBatch, score_batches, score_text

    scorer = Scorer.load(model_directory, threads=thread_count, aspects=parse_seed_words(aspects))
    score_reviews = ErrorIsolatingScorer(scorer.score_reviews)
    review_file = ReviewFile(file or Path(), input_format)
    batches: Iterable[ScoredBatch]
    if text is None:
        batches = score_batches(review_file, score_reviews, domain)
    else:
        batches = [score_text(text, review_file.decoder, score_reviews, domain)]

    result_count = refusal_count = 0
    is_progress_enabled = bool(file and (output_path or not sys.stdout.isatty()))
    with (
        open_result_writer(output_path, review_file, scorer.custom_aspect_names)
        if output_path
        else nullcontext(_create_stdout_writer(input_format.text_field)) as write_results,
        track_progress("Scoring", enabled=is_progress_enabled) as update_progress,
    ):
        for rows, results in batches:
            write_results(rows, results)
            update_progress(len(rows), review_file.fraction_read)
            result_count += len(results)
            refusal_count += sum(isinstance(result, Refusal) for result in results)
    if not result_count:
        print_status("The input contains no reviews.")
    if output_path:
        refusal_note = f" {refusal_count:,} could not be scored; the output has the reasons."
        print_status(f"Wrote {result_count:,} to {output_path}.{refusal_note if refusal_count else ''}")


def _create_stdout_writer(text_field: str) -> ResultWriter:
    from reviewpulse.cli.views.records import RecordPrinter

    printer, encode = RecordPrinter(text_field), msgspec.json.Encoder().encode
    return lambda _, results: printer.print_lines([encode(result) for result in results])
