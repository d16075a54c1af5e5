import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import MAX_JSON_DEPTH, MAX_REVIEW_BYTES, Decoder, decode_object
from reviewpulse.errors import UserError
from reviewpulse.schema.records import Refusal, Review

FIELDS = ("text", "id", "domain", "language", "item", "rating")
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda children: (
        st.lists(children, max_size=3) | st.dictionaries(st.text(max_size=4), children, max_size=3)
    ),
    max_leaves=5,
)
REVIEW_OBJECTS = st.fixed_dictionaries(
    {"text": st.just("Fine.") | JSON_VALUES},
    optional={name: st.sampled_from(["en", "Movie", 3]) | JSON_VALUES for name in FIELDS[1:]},
)
INPUT_FORMATS = st.sampled_from(
    [
        InputFormat(),
        InputFormat(plain_text=True),
        InputFormat(text_field="text.body"),
        InputFormat(keep=("id", "item.name")),
    ]
)


def decode_value(value, **format_options):
    value = value if isinstance(value, bytes) else json.dumps(value).encode()
    return Decoder(InputFormat(**format_options)).decode(value, "default")


def encode_original(review):
    return msgspec.json.encode(review.original)


def test_only_the_text_field_is_required():
    review = decode_value({"text": "A quiet place."})
    assert (review.id, review.text) == ("default", "A quiet place.")
    assert (review.domain, review.language, review.item, review.rating) == (None, None, None, None)


@pytest.mark.parametrize(
    ("field", "raw_value", "expected"),
    [
        ("id", "r-1", "r-1"),
        ("id", 0, 0),
        ("id", 2**70, 2**70),
        ("id", 7.0, 7),
        ("id", "", "default"),
        ("id", None, "default"),
        ("domain", " LIBRARY ", "library"),
        ("domain", "", None),
        ("language", "en-GB", "en"),
        ("language", "ZH_tw", "zh"),
        ("item", 12, "12"),
        ("rating", "4", 4),
        ("rating", 9, None),
        ("rating", True, None),
        ("rating", "great", None),
    ],
)
def test_field_values_are_normalized(field, raw_value, expected):
    assert getattr(decode_value({"text": "Fine.", field: raw_value}), field) == expected


def test_domain_field_overrides_the_default_domain():
    assert Decoder().decode(b'{"text": "Fine.", "domain": "movie"}', 1, "library").domain == "movie"
    assert Decoder().decode(b'{"text": "Fine."}', 1, "library").domain == "library"


@pytest.mark.parametrize(
    ("value", "reason", "hint"),
    [
        (b"", "invalid_json", "--plain-text"),
        (b'{"text": "cut', "invalid_json", "--plain-text"),
        (b'["Fine."]', "invalid_json", "not a JSON object"),
        (b'{"text": "Fine.", "other": "\xff"}', "invalid_json", "UTF-8"),
        (rb'{"text": "Half \ud83d"}', "invalid_json", "surrogate"),
        (b'{"body": "Fine."}', "missing_text", "--text-field"),
        (rb'{"text": " \u200b\n"}', "missing_text", "blank"),
        (b'{"text": 5}', "invalid_field", "`text`"),
        (b'{"text": "Fine.", "id": true}', "invalid_field", "`id`"),
        (b'{"text": "Fine.", "id": 1.5}', "invalid_field", "`id`"),
        (b'{"text": "Fine.", "domain": "hotel"}', "invalid_field", "movie or library"),
        (b'{"text": "Fine.", "language": 1}', "invalid_field", "`language`"),
        (b'{"text": "Bien.", "language": "fr"}', "unsupported_language", "en and zh"),
    ],
)
def test_refusal_has_a_reason_and_a_hint(value, reason, hint):
    problem = decode_value(value).error
    assert problem.reason == reason
    assert hint in problem.detail


def test_refusal_has_the_review_id():
    assert decode_value({"id": "r-9"}).id == "r-9"


def test_size_limit_is_exact():
    def make_value_of_size(size):
        return b'{"text":"%s"}' % (b"a" * (size - 11))

    assert isinstance(decode_value(make_value_of_size(MAX_REVIEW_BYTES)), Review)
    assert decode_value(make_value_of_size(MAX_REVIEW_BYTES + 1)).error.reason == "too_large"
    assert decode_object("好" * (MAX_REVIEW_BYTES // 2), 1).error.reason == "too_large"


def test_depth_limit_ignores_brackets_in_strings():
    def make_nested_value(depth):
        return b'{"text":"Fine.","x":%s%s}' % (b"[" * (depth - 1), b"]" * (depth - 1))

    assert isinstance(decode_value(make_nested_value(MAX_JSON_DEPTH)), Review)
    assert decode_value(make_nested_value(MAX_JSON_DEPTH + 1)).error.reason == "too_large"
    assert decode_value(make_nested_value(100_000)).error.reason == "too_large"
    assert isinstance(decode_value({"text": "[" * 500}), Review)


def test_long_numbers_and_unknown_fields_are_copied_verbatim():
    value = b'{"text": "Fine.", "n": 123456789012345678901234567890, "d": 0.1000000000000000000001}'
    assert encode_original(decode_value(value)) == value


def test_out_of_range_number_does_not_invalidate_the_review():
    review = decode_value(b'{"text": "Fine.", "rating": 1e999}')
    assert (review.text, review.rating) == ("Fine.", None)


def test_indented_json_with_a_byte_order_mark_is_copied_as_one_line():
    assert encode_original(decode_value(b'\xef\xbb\xbf{\r\n"text": "a\\nb"\n}')) == b'{"text": "a\\nb"}'


def test_input_format_maps_nested_fields_and_rescales_ratings():
    value = {"body": {"comment": "Fine."}, "ref": 3, "mark": 5}
    review = decode_value(
        value, text_field="body.comment", id_field="ref", rating_field="mark", rating_min=0, rating_max=10
    )
    assert (review.text, review.id, review.rating) == ("Fine.", 3, 3)


def test_empty_rating_range_is_rejected():
    with pytest.raises(UserError, match="--rating-min"):
        InputFormat(rating_min=5)


def test_plain_text_is_never_parsed():
    assert decode_value(b'{"id": 1}', plain_text=True).text == '{"id": 1}'


def test_keep_copies_only_listed_fields_and_disables_quoting_without_text():
    value = {"text": "Fine.", "reader": {"card": "4411", "age": 30}, "name": "Ada"}
    review = decode_value(value, keep=("reader.age",))
    assert json.loads(encode_original(review)) == {"reader": {"age": 30}}
    assert not review.quotable
    assert decode_value(value, keep=("text",)).quotable


def test_nan_is_a_missing_value():
    nan = float("nan")
    review = decode_object(dict.fromkeys(FIELDS, nan) | {"text": "Fine."}, 4)
    assert (review.id, review.domain, review.language, review.rating) == (4, None, None, None)
    assert decode_object(nan, 4).error.reason == "missing_text"


@pytest.mark.parametrize("value", [5, ["Fine."], "Half \ud83d"])
def test_invalid_python_value_is_refused(value):
    assert decode_object(value, 1).error.reason == "invalid_field"


@given(REVIEW_OBJECTS, st.integers(0, 60), st.integers(0, 3), st.binary(max_size=4), INPUT_FORMATS)
def test_corrupt_json_yields_a_result_that_encodes_as_one_line(
    value, start, deleted_count, inserted_bytes, input_format
):
    document = json.dumps(value).encode()
    result = Decoder(input_format).decode(
        document[:start] + inserted_bytes + document[start + deleted_count :], 1
    )
    line = msgspec.json.encode(result)
    assert b"\n" not in line
    assert json.loads(line.decode())["id"] == result.id


@given(REVIEW_OBJECTS)
def test_json_and_python_objects_decode_identically(value):
    from_json, from_object = decode_value(value), decode_object(value, "default")
    if isinstance(from_json, Review):
        from_json = msgspec.structs.replace(from_json, original=json.loads(encode_original(from_json)))
    if isinstance(from_json, Refusal) and "--text-field" in from_json.error.detail:
        assert (from_json.id, from_json.error.reason) == (from_object.id, from_object.error.reason)
    else:
        assert from_json == from_object


@pytest.mark.parametrize("value", [None, {"comment": "Fine."}])
def test_python_api_hint_does_not_mention_a_flag(value):
    assert decode_object(value, 1).error.detail.endswith("Pass a string, or a dict with that key.")


@pytest.mark.parametrize(
    ("name", "code"),
    [("English (United States)", "en"), ("中文（简体）", "zh"), ("简体中文", "zh"), ("zh_TW", "zh")],
)
def test_language_names_map_to_codes(name, code):
    assert decode_object({"text": "Fine.", "language": name}, 1).language == code


@given(st.sampled_from(FIELDS), st.integers(1, 40))
def test_refusal_never_quotes_the_input(field, length):
    value = json.dumps({field: "card-4411"} if field != "text" else {field: ["card-4411"]}).encode()
    result = decode_value(value[:length])
    assert isinstance(result, Refusal)
    assert "4411" not in result.error.detail
