import pytest

from tests.files.helpers import read_texts, write_workbook

DATA_ROWS = [["a", "5", "Kind and quick staff"], ["b", "1", "No seats at all"], ["c", "3", "It will do"]]
TITLE_ROWS = [["Feedback"], ["Feedback", "Spring"], ["Comments", None, "May"], ["Exported", "2026-03-09"]]


@pytest.fixture(params=["xlsx", "csv"])
def write_table(request, tmp_path):
    def write_rows(*rows):
        if request.param == "xlsx":
            return write_workbook(tmp_path / "a.xlsx", Answers=rows)
        (path := tmp_path / "a.csv").write_text(
            "\n".join(",".join(cell or "" for cell in row) for row in rows)
        )
        return path

    return write_rows


@pytest.mark.parametrize("title", TITLE_ROWS, ids=str)
def test_title_row_is_not_detected_as_the_header(write_table, title):
    path = write_table(title, ["ID", "Mark", "Comments"], *DATA_ROWS)
    assert (
        read_texts(path)
        == read_texts(path, text_field="Comments")
        == [(review_id, text) for review_id, _, text in DATA_ROWS]
    )
    path = write_table(title, ["ID", "Mark", "And why?"], *DATA_ROWS)
    assert read_texts(path)[0] == read_texts(path, text_field="And why?")[0] == ("a", "Kind and quick staff")


@pytest.mark.parametrize(
    "rows",
    [
        [["Comments", "May"], ["ID", "Comments"], ["a", "Fine"]],
        [["Spring survey"], ["Comment"], ["Fine"]],
        [[None, "Comment"], ["0", "Fine"]],
        [["Kind", "Topic", "Comment"], ["Feedback", "Library", "Fine"]],
        [
            ["Respondent ID", "Mark", "Comments"],
            [None, "Response", "Open-Ended Response"],
            ["a", "5", "Fine"],
        ],
        [["StartDate", "Q1"], ["Start Date", "Comments"], ['{"ImportId":"a"}'] * 2, ["2026-03-01", "Fine"]],
    ],
    ids=["title as wide", "one column", "index", "answers like names", "SurveyMonkey", "Qualtrics"],
)
def test_only_data_rows_are_read_as_reviews(write_table, rows):
    assert [text for _, text in read_texts(write_table(*rows))] == ["Fine"]


def test_single_cell_title_is_not_detected_as_the_only_column(write_table):
    path = write_table(["Feedback"], ["Who", "Mark", "Why"], *DATA_ROWS)
    assert [text for _, text in read_texts(path)] == [text for *_, text in DATA_ROWS]


@pytest.mark.parametrize(
    ("first_line", "is_header"),
    [
        *[(line, True) for line in ("How was it?", "remarks", "review_description", "您对图书馆有什么建议")],
        *[(line, True) for line in ("Tell us about your visit.", "Further comments and suggestions")],
        *[(line, False) for line in ("Warm, and quiet", "Great", "Please add more seats", "好看")],
        *[(line, False) for line in ("What a mess", "看完了，这也算电影？")],
        *[(line, False) for line in ("Why is the wifi so slow?", "They ignored my feedback.")],
    ],
)
def test_first_line_of_a_single_column_is_kept_unless_it_is_a_header(tmp_path, first_line, is_header):
    lines = [first_line, "Slow, and dull", "Feedback", "Overall, good", "The room is cold, too"]
    assert read_texts(tmp_path / "a.csv", "\n".join(lines)) == list(enumerate(lines, 1))[is_header:]


@pytest.mark.parametrize("column_indices", [(0, 1, 2), (2, 1), (0, 2)])
def test_table_without_a_header_keeps_its_first_review(write_table, column_indices):
    path = write_table(*([row[index] for index in column_indices] for row in DATA_ROWS))
    assert read_texts(path) == [(number, text) for number, (*_, text) in enumerate(DATA_ROWS, 1)]


@pytest.mark.parametrize("header", [["Who", "Mark", "Comments"], ["Who", "Mark", "Why"]], ids=str)
def test_preamble_wider_than_the_table_is_skipped(write_table, header):
    cast = ["Ann Lee", "Bo Chen", "Cy Ray", "Di Wu", "Ed Fox"]
    path = write_table(["Night Train"], cast, header, *DATA_ROWS)
    assert read_texts(path) == [(number, text) for number, (*_, text) in enumerate(DATA_ROWS, 4)]


def test_single_column_is_not_split_at_commas(tmp_path):
    texts = ["Overall, good", "Library, too cold", "Slow, and dull"]
    assert [text for _, text in read_texts(tmp_path / "a.csv", "\n".join(["Comment", *texts]))] == texts
