"""`reviewpulse report`."""

from functools import cache
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewpulse.cli.options import (
    DEFAULT_CONNECTION,
    DEFAULT_FILE_FORMAT,
    DEFAULT_REGISTRY,
    AspectsOption,
    ConnectionFlags,
    FileFlags,
    ModelOption,
    RegistryFlags,
    ThreadsOption,
)
from reviewpulse.config.topics import OUTPUT_TOPIC, expand_topic_pattern
from reviewpulse.errors import UserError
from reviewpulse.files.readers.review_file import STDIN_PATH
from reviewpulse.files.writers.output import replace_output_file, validate_output_path
from reviewpulse.progress import print_status
from reviewpulse.report.dates import DateOrder
from reviewpulse.schema.records import Domain


def write_report(
    file: Path | None = None,
    *,
    output_path: Annotated[Path, Parameter(name="--output")] = Path("report.html"),
    title: str | None = None,
    date_order: DateOrder | None = None,
    output_topic: str = OUTPUT_TOPIC,
    domain: Domain | None = None,
    model_directory: ModelOption = None,
    aspects: AspectsOption = (),
    thread_count: ThreadsOption = 1,
    input_format: FileFlags = DEFAULT_FILE_FORMAT,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
    registry: RegistryFlags = DEFAULT_REGISTRY,
) -> None:
    """Write an offline HTML report from a file of reviews, or from the output topic.

    Parameters
    ----------
    file
        File of reviews, or of sentiment records written by `score`. - is standard input.
    output_path
        HTML file to write.
    title
        Heading of the report. The default is the name of the file or the topic.
    date_order
        Field order of an ambiguous date such as 03/04/2024, if the other dates do not determine it.
    output_topic
        Topic to read if there is no file. With {domain} in the name, the topics of all domains are read.
    domain
        Domain of the reviews that have no domain field. By default it is inferred from the text.
    """
    if file is not None:
        validate_output_path(file, output_path)
    if output_path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output must end in .html or .htm, but is {output_path}.")

    from reviewpulse.cli.views.records import sanitize_text
    from reviewpulse.report.messages import Messages
    from reviewpulse.report.page_data import build_page_data
    from reviewpulse.report.record_reader import EmbeddedReviewDecoder
    from reviewpulse.report.renderer import render_page
    from reviewpulse.report.sources import load_file_entries, load_topic_entries, read_topics
    from reviewpulse.scoring.custom_aspects import parse_seed_words
    from reviewpulse.scoring.error_isolation import ErrorIsolatingScorer
    from reviewpulse.scoring.scorer import Scorer

    @cache
    def load_scorer() -> ErrorIsolatingScorer:
        scorer = Scorer.load(model_directory, threads=thread_count, aspects=parse_seed_words(aspects))
        return ErrorIsolatingScorer(scorer.score_reviews)

    # Open the output first, so that an unwritable --output fails before scoring, which can take minutes.
    with replace_output_file(output_path) as temporary_path:
        if file is None:
            topics = sorted(set(expand_topic_pattern(output_topic).values()))
            source_name = ", ".join(topics)
            records = read_topics(connection, topics, registry)
            collection = load_topic_entries(records, EmbeddedReviewDecoder(input_format))
        else:
            source_name = "standard input" if file == STDIN_PATH else file.name
            collection = load_file_entries(file, input_format, lambda batch: load_scorer()(batch), domain)
        refusal_details = [
            sanitize_text(refusals[0].error.detail).plain for refusals in collection.refusal_samples.values()
        ]
        if not collection.entries:
            raise UserError(
                " ".join([f"There is no review to report on in {source_name}.", *refusal_details])
            )

        messages = Messages()
        page_data = build_page_data(collection, date_order, messages)
        messages.terminal_lines += [f"A review was refused: {detail}" for detail in refusal_details]
        if file is None:
            page_data.notes.append(
                "Reviews that could not be scored are kept elsewhere, and are not counted here."
            )
        if (model_directory or aspects) and not load_scorer.cache_info().currsize:
            messages.terminal_lines.append(
                "The reviews were already scored, so --model and --aspects were ignored."
            )
        temporary_path.write_bytes(render_page(page_data, title or f"Reviews in {source_name}"))
    summary = f"Wrote {output_path}. Reviews in it: {len(collection.entries):,}."
    print_status("\n".join([*messages.terminal_lines, summary]))
