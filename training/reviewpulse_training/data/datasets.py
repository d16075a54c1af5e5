"""Reading of labelled reviews, from one file or from a directory of datasets."""

from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from reviewpulse.config.input_format import InputFormat, UnreadableFileError
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile
from reviewpulse.files.readers.column_names import format_names
from reviewpulse.progress import print_status
from reviewpulse.schema.records import ASPECTS, TOPICS, Refusal
from reviewpulse_training.data.labels import DEFAULT_LABELLED_FORMAT, LabelledFormat, LabelParser
from reviewpulse_training.data.reviews import SEGMENTS_FIELD, Datasets, LabelledReview
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.data.splits import split_train_dev, split_train_dev_test

Split = Literal["train", "dev", "test"]

_ASPECT_FIELDS = ("aspects", "topics", "request", "overall")
"""Read only if `aspects` is an object, because review exports also use these names for other things."""
_NAMES_BY_DOMAIN = {"movie": {"", *ASPECTS["movie"]}, "library": {"", *ASPECTS["library"], *TOPICS}}
_DEV_BUCKETS, _ASPECT_DEV_BUCKETS = 20, 8


def read_labelled_file(
    path: Path, input_format: InputFormat = DEFAULT_LABELLED_FORMAT, *, require_labels: bool = True
) -> list[LabelledReview]:
    """Read any file format that `score` accepts. Rows without text or a required label are skipped."""
    input_format = LabelledFormat.from_input_format(input_format)
    review_file = ReviewFile(path, input_format)
    label_parser = LabelParser(input_format)
    reviews, skipped_lines = [], []
    fields: dict[str, object] = {}
    for row in chain.from_iterable(review_file.read_batches()):
        review = review_file.decode_row(row, input_format.domain)
        try:
            if isinstance(review, Refusal) and review.error.reason != "missing_text":
                raise UnreadableFileError(review.error.detail)
            fields = msgspec.json.decode(row.value)
            if isinstance(review, Refusal):
                skipped_lines.append(row.line_number)
                continue
            labelled_review = LabelledReview(review.text, review.language, review.domain)
            if require_labels:
                details = _pop_detailed_labels(fields)
                rating, label = label_parser.parse_row(
                    fields, review_file.column_names, review_file.row_format.rating_field
                )
                labelled_review = _add_detailed_labels(
                    replace(labelled_review, rating=rating, label=label), details
                )
        except (UnreadableFileError, msgspec.DecodeError) as error:
            raise UserError(f"{path}, line {row.line_number}: {error}") from None
        if labelled_review.has_label or not require_labels:
            reviews.append(labelled_review)
        else:
            skipped_lines.append(row.line_number)
    if not reviews and not skipped_lines:
        raise UserError(f"{path} contains no reviews.")
    if not reviews:
        columns = format_names([review_file.column_names.get(key, key) for key in fields])
        raise UserError(
            f"No row of {path} has both a text and a rating or label. Set --text-field, and "
            f"--rating-field or --label-field. The columns are {columns}."
        )
    if skipped_lines:
        print_status(
            f"{path}: skipped {len(skipped_lines):,} rows with no text, or with neither rating nor label, "
            f"the first on line {skipped_lines[0]}."
        )
    return reviews


def _pop_detailed_labels(fields: dict[str, object]) -> dict[str, object]:
    names = (
        SEGMENTS_FIELD,
        "soft_labels",
        *(_ASPECT_FIELDS if isinstance(fields.get("aspects"), dict) else ()),
    )
    return {name: value for name in names if (value := fields.pop(name, None)) is not None}


def _add_detailed_labels(review: LabelledReview, details: dict[str, object]) -> LabelledReview:
    if not details:
        return review
    review = msgspec.convert(msgspec.to_builtins(review) | details, LabelledReview)
    label_maps: list[Iterable[str]] = [
        review.aspects or {},
        review.topics or {},
        *(segment.labels for segment in review.segments),
        *(segment.opinions for segment in (review.soft_labels.segments if review.soft_labels else ())),
    ]
    allowed_names = (
        _NAMES_BY_DOMAIN[review.domain] if review.domain else set().union(*_NAMES_BY_DOMAIN.values())
    )
    if unknown_names := set(chain.from_iterable(label_maps)) - allowed_names:
        raise UnreadableFileError(
            f"{format_names(sorted(unknown_names))} is not an aspect or topic of the domain {review.domain}."
        )
    return review


def read_split(
    directory: Path,
    split: Split | Literal["unlabelled"],
    names: Collection[str] | None = None,
    input_format: InputFormat = DEFAULT_LABELLED_FORMAT,
) -> Datasets:
    """Read every `<name>/<split>.jsonl` and `<name>/<split>.jsonl.gz` in `directory`, or those of `names`."""
    paths = sorted([*directory.glob(f"*/{split}.jsonl"), *directory.glob(f"*/{split}.jsonl.gz")])
    return {
        path.parent.name: read_labelled_file(path, input_format, require_labels=split != "unlabelled")
        for path in paths
        if names is None or path.parent.name in names
    }


def read_datasets(path: Path, split: Split, input_format: InputFormat = DEFAULT_LABELLED_FORMAT) -> Datasets:
    """Read a whole file as one dataset, or `split` of each dataset in a directory."""
    if not path.is_dir():
        return {_get_dataset_name(path): read_labelled_file(path, input_format)}
    if datasets := read_split(path, split, input_format=input_format):
        return datasets
    raise UserError(f"{path} contains no <set>/{split}.jsonl or <set>/{split}.jsonl.gz.")


def read_training_data(
    path: Path, skipped_names: Collection[str], input_format: InputFormat
) -> tuple[TrainingSources, list[LabelledReview]]:
    """Return the data to train on, and the test reviews. A directory yields no test reviews."""
    if not path.is_dir():
        name = _get_dataset_name(path)
        train_reviews, dev_reviews, test_reviews = split_train_dev_test(
            read_labelled_file(path, input_format)
        )
        return TrainingSources({name: train_reviews}, {name: dev_reviews}), test_reviews
    names = {entry.name for entry in path.iterdir()} - set(skipped_names)
    train_sets = read_split(path, "train", names, input_format)
    dev_sets = read_split(path, "dev", names, input_format)
    if not train_sets:
        raise UserError(f"{path} contains no <set>/train.jsonl or <set>/train.jsonl.gz.")
    for name in train_sets.keys() - dev_sets.keys():
        bucket_count = _DEV_BUCKETS if train_sets[name][0].aspects is msgspec.UNSET else _ASPECT_DEV_BUCKETS
        train_sets[name], dev_sets[name] = split_train_dev(train_sets[name], bucket_count)
    unlabelled_sets = read_split(path, "unlabelled", names, input_format)
    return TrainingSources(train_sets, dict(sorted(dev_sets.items())), unlabelled_sets), []


def _get_dataset_name(path: Path) -> str:
    return path.name.partition(".")[0]
