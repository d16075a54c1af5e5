"""Settings for decoding reviews and reading files, and the error for a file that does not match them."""

from dataclasses import dataclass
from typing import Self, get_args

from reviewpulse.errors import UserError
from reviewpulse.schema.records import QuestionKind


# The field names of both classes are public: they determine flags, environment variables and TOML keys.
@dataclass(frozen=True, kw_only=True)
class InputFormat:
    """How to decode a review from an input value.

    Parameters
    ----------
    text_field
        Field that holds the review's text. Dots select nested fields, as in body.comment.
    id_field
        Field that identifies the review.
    domain_field
        Field that holds the domain: movie or library.
    language_field
        Field that holds the language: en or zh.
    item_field
        Field that names the film or the branch.
    rating_field
        Field that holds the author's rating.
    date_field
        Field that holds the review's date.
    title_field
        Field that holds the review's title, which is scored together with the text.
    answer_fields
        Fields that hold a survey's free-text answers. Each is scored, with its name as the question.
    question_field
        Field that holds the survey question that the text answers.
    question
        Question of the reviews that have no question field.
    question_kinds
        What a question asks for, as in Q2=praise: improvement, complaint, praise or general.
    rating_min
        Worst rating on the input's scale.
    rating_max
        Best rating on the input's scale.
    plain_text
        Each input is the review's text itself, not JSON.
    keep
        Copy only these fields to the record's review. Without the text field, no word is quoted either.
    """

    text_field: str = "text"
    id_field: str = "id"
    domain_field: str = "domain"
    language_field: str = "language"
    item_field: str = "item"
    rating_field: str = "rating"
    date_field: str = "date"
    title_field: str | None = None
    answer_fields: tuple[str, ...] = ()
    question_field: str = "question"
    question: str | None = None
    question_kinds: tuple[str, ...] = ()
    rating_min: float = 1
    rating_max: float = 5
    plain_text: bool = False
    keep: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if not self.rating_min < self.rating_max:
            raise UserError(
                f"--rating-min {self.rating_min:g} must be below --rating-max {self.rating_max:g}."
            )
        if self.answer_fields and (self.title_field or self.plain_text or self.text_field != "text"):
            raise UserError(
                "--answer-fields cannot be combined with --text-field, --title-field or --plain-text."
            )
        self.parse_question_kinds()

    def parse_question_kinds(self) -> dict[str, QuestionKind]:
        """Map a part of a question to its kind. An entry that is only a kind has the key ""."""
        kinds: dict[str, QuestionKind] = {}
        # The command line splits lists at commas, which a question may contain.
        entry = ""
        for fragment in self.question_kinds:
            entry = f"{entry}, {fragment}" if entry else fragment
            question, _, name = entry.rpartition("=")
            if kind := next((kind for kind in get_args(QuestionKind) if kind == name.strip().lower()), None):
                kinds[question.strip()], entry = kind, ""
            elif "=" in fragment:
                break
        if entry:
            raise UserError(
                f"The --question-kinds entry {entry!r} must be KIND or QUESTION=KIND, "
                f"where KIND is one of {', '.join(get_args(QuestionKind))}."
            )
        return kinds


@dataclass(frozen=True, kw_only=True)
class FileFormat(InputFormat):
    """How to read reviews from a file.

    Parameters
    ----------
    encoding
        The file's text encoding, such as gbk or cp1252. By default it is detected.
    sheet
        The workbook's sheet that holds the reviews.
    literal_quotes
        Quotation marks in a CSV or TSV file are part of the text, and do not delimit cells.
    """

    encoding: str | None = None
    sheet: str | None = None
    literal_quotes: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise UserError(f"--encoding {self.encoding} is unknown. Try utf-8, gbk or cp1252.") from None

    @classmethod
    def from_input_format(cls, input_format: InputFormat) -> Self:
        return input_format if isinstance(input_format, cls) else cls(**vars(input_format))


class UnreadableFileError(Exception):
    """A file's content cannot be read. The message gives the cause and the fix; the caller adds the path."""
