"""Input and output record types: `Review`, `SentimentRecord` and `Refusal`.

The class and field names of `SentimentRecord`, `Refusal` and their nested structs are public. They are the
Avro record names, the JSON Schema definition names and the JSON keys in `contracts/`, so they must not be
renamed; tests/contracts and tests/compatibility fail if they are. The docstrings of those classes are the
contracts' descriptions. `Review` is internal.
"""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

SCHEMA_VERSION = 1

Domain = Literal["movie", "library"]
Language = Literal["en", "zh"]
Label = Literal["negative", "neutral", "positive"]
QuestionKind = Literal["improvement", "complaint", "praise", "general"]
Reason = Literal[
    "invalid_json",
    "invalid_field",
    "missing_text",
    "too_large",
    "unsupported_language",
    "scoring_failed",
    "invalid_avro",
    "unknown_schema",
]

# The bounds and descriptions are published in the contracts. Constructors and encoders do not validate them.
NonNegativeInt = Annotated[int, Meta(ge=0)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Polarity = Annotated[float, Meta(ge=-1, le=1, description="P(positive) minus P(negative).")]
Position = Annotated[
    NonNegativeInt, Meta(description="Code point offset into the text, as in a Python slice.")
]
SpanField = Annotated[str, Meta(description="The one of `text_fields` that the span indexes, if it is set.")]
Question = Annotated[str, Meta(description="The survey question that the text answers.")]
AskedFor = Annotated[QuestionKind, Meta(description="What the question asks for, which informs the labels.")]
TextFields = Annotated[
    list[str],
    Meta(min_length=2, max_length=2, description="The title's and the text's field, with --title-field."),
]
Id = Annotated[str | int, Meta(description="The review's id. Defaults to its Kafka key or its position.")]
Detail = Annotated[str, Meta(description="How to correct the input. Never contains review text.")]

DOMAINS: tuple[Domain, ...] = ("movie", "library")
LANGUAGES: tuple[Language, ...] = ("en", "zh")
LABELS: tuple[Label, ...] = ("negative", "neutral", "positive")
ASPECTS: dict[Domain, tuple[str, ...]] = {
    "movie": ("plot", "acting", "direction", "visuals", "sound", "pacing"),
    "library": ("staff", "collection", "space", "technology", "access", "events"),
}


TOPICS: dict[str, str] = {
    "staff": "staff",
    **dict.fromkeys(("books", "e_resources"), "collection"),
    **dict.fromkeys(("seating", "study_rooms", "noise", "temperature", "cleanliness", "toilets"), "space"),
    **dict.fromkeys(("power_outlets", "building", "safety", "food_drink", "children_area"), "space"),
    **dict.fromkeys(("wifi", "computers", "printing", "website"), "technology"),
    **dict.fromkeys(("hours", "location", "borrowing"), "access"),
    "events": "events",
}
"""The aspect of each library topic. The order is that of a model's outputs, and must not change."""


class Source(Struct, frozen=True, gc=False):
    """The Kafka position of an input record."""

    topic: str
    partition: NonNegativeInt
    offset: NonNegativeInt
    timestamp: Annotated[int, Meta(description="Unix time in milliseconds, or -1 if the input had none.")]
    update: Annotated[bool, Meta(description="True if the input updates an earlier review.")] | UnsetType = (
        UNSET
    )


class ReviewContext(Struct, frozen=True, gc=False):
    """What a review has beside a single text: a question, a title, or the answers to further questions."""

    question: str | UnsetType = UNSET
    question_kind: QuestionKind | UnsetType = UNSET
    text_fields: list[str] | UnsetType = UNSET
    text_start: int = 0
    """The offset in `Review.text` of the text field, which follows the title."""
    answers: tuple[tuple[str, Review | Refusal], ...] = ()
    """Each question of a survey response with its decoded answer. They are scored instead of the review."""


class Review(Struct, frozen=True, gc=False):
    """A decoded and validated input. `text` is valid Unicode and is not blank."""

    id: str | int
    text: str
    original: Any
    """The value of `SentimentRecord.review`: the input's JSON as `msgspec.Raw`, or a Python object."""
    domain: Domain | None = None
    language: Language | None = None
    item: str | None = None
    rating: float | None = None
    """The author's rating, scaled to the range 1 to 5."""
    source: Source | UnsetType = UNSET
    quotable: bool = True
    """False if `text` is excluded from the output, in which case `Evidence.text` is omitted too."""
    date: object = None
    """The unparsed input value. Only the report uses it."""
    context: ReviewContext | None = None

    @property
    def label(self) -> Label | None:
        """The label that corresponds to `rating`."""
        return None if self.rating is None else LABELS[(self.rating >= 2.5) + (self.rating >= 3.5)]


class Sentiment(Struct, frozen=True, gc=False):
    """The prediction of the ensemble of all methods."""

    label: Annotated[Label, Meta(description="Corresponds to 1–2, 3 or 4–5 stars.")]
    score: Polarity
    confidence: Annotated[Probability, Meta(description="The calibrated probability of the label.")]
    mixed: Annotated[
        bool, Meta(description="Whether it has both praise and a complaint, and neither dominates.")
    ]
    request: Annotated[bool, Meta(description="Whether the author asks for a change.")] = False


class Stars(Struct, frozen=True, gc=False):
    """The predicted rating."""

    value: Annotated[int, Meta(ge=1, le=5)]
    expected: Annotated[float, Meta(ge=1, le=5, description="The expected value of the rating.")]
    probabilities: Annotated[
        list[Probability], Meta(min_length=5, max_length=5, description="For 1 to 5 stars.")
    ]


class Plts(Struct, frozen=True, gc=False):
    """The probabilistic linguistic term set."""

    terms: Annotated[
        list[Probability], Meta(min_length=17, max_length=17, description="For the terms S−8 to S8.")
    ]
    negative: Annotated[Probability, Meta(description="The sum below S−1.")]
    neutral: Annotated[Probability, Meta(description="The sum from S−1 to S1.")]
    positive: Annotated[Probability, Meta(description="The sum above S1.")]
    label: Annotated[Label, Meta(description="The label predicted by the SVM alone.")]


class NetworkOpinion(Struct, frozen=True, gc=False):
    """The uncalibrated prediction of the Bi-LSTM alone."""

    score: Polarity


class Words(Struct, frozen=True, gc=False):
    """The number of words processed, and the number of those that are out of vocabulary."""

    total: NonNegativeInt
    unknown: NonNegativeInt


class Aspect(Struct, frozen=True, gc=False):
    """One mention of an aspect, with the span of its clause."""

    aspect: Annotated[str, Meta(description="A built-in aspect, such as staff, or one defined by --aspects.")]
    label: Label
    score: Polarity
    start: Position
    end: Position
    topic: Annotated[
        str | None, Meta(description="A library topic, such as printing. Null for other mentions.")
    ] = None
    request: Annotated[
        bool, Meta(description="Whether it asks for a change. Its label is then negative.")
    ] = False
    field: SpanField | UnsetType = UNSET


class Emoticon(Struct, frozen=True, gc=False):
    """An emoticon or emoji in the text."""

    text: str
    start: Position
    end: Position
    field: SpanField | UnsetType = UNSET


class Evidence(Struct, frozen=True, gc=False):
    """A word or emoticon that supports the label."""

    text: Annotated[str, Meta(description="Absent if --keep excludes the review's text.")] | UnsetType
    start: Position
    end: Position
    weight: Annotated[Probability, Meta(description="Its share of the evidence for the label.")]
    field: SpanField | UnsetType = UNSET


class Answer(Struct, frozen=True, gc=False):
    """The model's output for a further answer of a survey response. The fields are the record's."""

    question: Question
    question_kind: AskedFor
    review: Any
    domain: Domain
    language: Language
    sentiment: Sentiment
    stars: Stars
    plts: Plts
    network: NetworkOpinion
    aspects: list[Aspect]
    emoticons: list[Emoticon]
    evidence: list[Evidence]
    words: Words
    truncated: bool


class RefusedAnswer(Struct, frozen=True, gc=False):
    """An answer that was not scored, in a survey response that has a scored one."""

    question: Question
    reason: Reason
    detail: Detail


class SentimentRecord(Struct, frozen=True, gc=False):
    """The model's output for one review."""

    schema: Annotated[int, Meta(ge=1, description="Format version. Adding a field does not increment it.")]
    id: Id
    review: Annotated[Any, Meta(description="The input's JSON, filtered by --keep.")]
    domain: Domain
    language: Language
    sentiment: Sentiment
    stars: Stars
    plts: Plts
    network: NetworkOpinion
    aspects: list[Aspect]
    emoticons: list[Emoticon]
    evidence: Annotated[list[Evidence], Meta(description="In descending order of weight.")]
    words: Words
    truncated: Annotated[bool, Meta(description="Whether the text exceeded the model's length limit.")]
    model: Annotated[str, Meta(description="The model's name and checksum.")]
    source: Source | UnsetType = UNSET
    question: Question | UnsetType = UNSET
    question_kind: AskedFor | UnsetType = UNSET
    text_fields: TextFields | UnsetType = UNSET
    other_answers: list[Answer] | UnsetType = UNSET
    refused_answers: list[RefusedAnswer] | UnsetType = UNSET


class Problem(Struct, frozen=True, gc=False):
    """The reason that an input was not scored."""

    reason: Reason
    detail: Detail


class Refusal(Struct, frozen=True, gc=False):
    """An input that was not scored: an error line from `score`, a dead letter from `run`."""

    id: Id
    error: Problem
