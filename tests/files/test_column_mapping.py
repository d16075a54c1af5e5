import pytest

from reviewpulse.errors import UserError
from tests.files.helpers import read_reviews, read_texts


def test_mapping_is_printed_with_the_missing_fields(tmp_path, capsys):
    assert read_texts(tmp_path / "a.csv", "Film,Text\nThe Long Way Home,Dull") == [(2, "Dull")]
    assert capsys.readouterr().err == (
        "Reading text from 'Text', item from 'Film'. Not found: id, rating, date, language. "
        "The columns imply the domain movie.\n"
    )


@pytest.mark.parametrize("prose", ["The staff were kind", "馆员的态度非常好"])
def test_prose_takes_precedence_over_a_synonym_with_closed_answers(tmp_path, prose):
    content = f"Response,Tell us more\nYes,{prose}\nNo,"
    assert read_texts(tmp_path / "a.csv", content) == [(2, prose), (3, "missing_text")]
    assert read_texts(tmp_path / "a.csv", text_field="Response") == [(2, "Yes"), (3, "No")]


def test_long_column_name_is_listed_in_full(tmp_path):
    prefix = "Is there anything more that you want to say about"
    with pytest.raises(UserError, match=f"'{prefix} us', '{prefix} the site'"):
        read_texts(tmp_path / "a.csv", f'{prefix} us,"{prefix}\nthe site"\nOne,Two')
    assert read_texts(tmp_path / "a.csv", text_field=f"{prefix} the site") == [(3, "Two")]


@pytest.mark.parametrize(
    "timestamp_columns",
    ["Start time,Completion time", "Start Date,End Date", "End Date,Date", "所用时间,提交答卷时间"],
)
def test_date_field_prefers_the_submission_timestamp(tmp_path, timestamp_columns):
    assert (
        read_reviews(tmp_path / "a.csv", f"{timestamp_columns},text\nfirst,second,Fine.")[0].date == "second"
    )
