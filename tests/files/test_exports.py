"""Column mapping, on imitations of the headers that review sites, scrapers and forms export."""

import csv
import json

import pytest

from reviewpulse.config.input_format import FileFormat
from reviewpulse.files import ReviewFile
from tests.files.helpers import read_reviews

TEXTS = ["Warm and quiet all day.", "Nothing worked, and nobody helped.", "It will do for now", "Good"]
ITEMS, RATINGS = ["North Quay", "North Quay", "Old Mill", "Old Mill"], [5, 1, 3, 4]
DATES = ["2025-01-05", "2025-02-11", "2025-02-12", "2025-03-30"]
CELLS_BY_ROLE = {
    "text": TEXTS,
    "item": ITEMS,
    "rating": RATINGS,
    "date": DATES,
    "words": ["力荐", "很差", "还行", "推荐"],
    "person": ["Ann Lee", "Bo Chen", "Cy Ray", "Di Wu"],
    "average": [4.2] * 4,
    "count": [0, 1200, 310, 450],
    "old_date": ["2001-06-01"] * 4,
    "relative_date": ["2 months ago"] * 4,
    "prose": ["Thank you for telling us.", "We are sorry to hear it.", "See you again soon!", ""],
    "choice": ["Neither agree nor disagree"] * 4,
    "yes_no": ["Yes", "No", "Yes", "Yes"],
    "empty": [""] * 4,
}
# Each export is `heading=role` pairs, and the domain that it implies.
EXPORTS = {
    "Letterboxd": (
        "Date=date|Name=item|Letterboxd URI=empty|Rating=rating|Review=text|Watched Date=old_date",
        "movie",
    ),
    "IMDb": (
        "Title=item|Your Rating=rating|IMDb Rating=average|Date Rated=date|Release Date=old_date|Notes=text",
        "movie",
    ),
    "Rotten Tomatoes": (
        "movie_title=item|critic_name=person|review_score=rating|review_date=date|review_content=text",
        "movie",
    ),
    "Apify Google Maps": (
        "title=item|name=person|text=text|publishAt=relative_date|publishedAtDate=date|rating=empty|stars=rating"
        "|totalScore=average|responseFromOwnerText=prose|responseFromOwnerDate=old_date",
        None,
    ),
    "Apify TripAdvisor": (
        "placeInfo/name=item|placeInfo/rating=average|publishedDate=date|travelDate=old_date|rating=rating"
        "|text=text|title=prose|user/name=person",
        None,
    ),
    "Outscraper": (
        "name=item|reviews=count|author_title=person|review_text=text|owner_answer=prose|review_rating=rating"
        "|review_datetime_utc=date|rating=average",
        None,
    ),
    "Google Play": (
        "userName=person|content=text|score=rating|thumbsUpCount=count|at=date|replyContent=prose"
        "|repliedAt=old_date|appName=item",
        None,
    ),
    "Douban": (
        "电影名称=item|name=person|location=person|推荐程度=words|发表时间=date"
        "|上映日期=old_date|短评正文=text",
        "movie",
    ),
    "Google Forms": (
        "Timestamp=date|Which branch did you visit?=item|Overall Rating=rating|Staff Rating=average"
        "|The library is easy to use=choice|Did you find a film?=yes_no|Is there anything else?=text",
        "library",
    ),
    "Wenjuanxing": (
        "提交答卷时间=date|1、您常去哪个分馆？=item|2、总体评分=rating|3、您还有什么想说的？=text",
        "library",
    ),
    "headline and body": (
        "Product Name=item|Summary=prose|Details=text|Stars=rating|Posted=date|score=count",
        None,
    ),
}


def write_export(path, description):
    roles = dict(pair.split("=") for pair in description.split("|"))
    rows = list(zip(*(CELLS_BY_ROLE[role] for role in roles.values()), strict=True))
    if path.suffix == ".json":
        path.write_text(json.dumps([dict(zip(roles, row, strict=True)) for row in rows]))
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([roles, *rows])
    return path


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
@pytest.mark.parametrize(("description", "domain"), EXPORTS.values(), ids=EXPORTS)
def test_export_is_read_without_flags(tmp_path, name, description, domain):
    reviews = read_reviews(write_export(tmp_path / name, description))
    # A title is on the first line of the text.
    actual = [
        (review.text.split("\n")[-1], review.item, review.rating, review.date, review.domain)
        for review in reviews
    ]
    assert actual == list(zip(TEXTS, ITEMS, RATINGS, DATES, [domain] * 4, strict=True))


@pytest.mark.parametrize(
    "description", ["name=person|Comment=text", "Title=prose|Comment=text", "score=count|Comment=text"]
)
def test_authors_titles_and_votes_are_not_items_or_ratings(tmp_path, description):
    reviews = read_reviews(write_export(tmp_path / "a.csv", description))
    assert {(review.item, review.rating) for review in reviews} == {(None, None)}


def test_two_open_questions_are_both_read_and_listed_as_prose(tmp_path):
    path = write_export(tmp_path / "a.csv", "What was good?=text|Agree?=choice|What was bad?=prose")
    assert [review.context.question for review in read_reviews(path)[:2]] == [
        "What was good?",
        "What was bad?",
    ]
    review_file = ReviewFile(path, FileFormat(text_field="What was bad?"))
    next(review_file.read_batches())
    assert review_file.mapping.prose_columns == ["What was good?", "What was bad?"]


def test_domain_flag_and_domain_column_take_precedence_over_the_implied_domain(tmp_path):
    (path := tmp_path / "a.csv").write_text("film,domain,text\nUp,,Fine.\nUp,movie,Fine.\n")
    review_file = ReviewFile(path, FileFormat())
    rows = next(review_file.read_batches())
    assert [review_file.decode_row(row, "library").domain for row in rows] == ["library", "movie"]


def test_nested_json_fields_are_mapped_and_the_object_is_unchanged(tmp_path):
    entry = {"text": "Fine.", "placeInfo": {"name": "Old Mill", "rating": 4.2}, "user": {"name": "Ann"}}
    (review,) = read_reviews(tmp_path / "a.jsonl", json.dumps(entry))
    assert (review.item, review.rating, json.loads(bytes(review.original))) == ("Old Mill", None, entry)


def test_json_key_that_first_occurs_after_the_sample_is_mapped(tmp_path):
    content = '{"text": "Fine."}\n' * 1001 + '{"text": "Fine.", "branch": "Old Mill"}'
    assert read_reviews(tmp_path / "a.jsonl", content)[-1].item == "Old Mill"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[("0.5", 0.5), ("0,5", 0.5), ("0.5/5", 0.5), ("½", 0.5), ("★★★½", 3.5), ("★★☆☆☆", 2), ("⭐️⭐️", 2)],
        *[("较差", 2), ("力薦", 5), ("allstar40", 4), ("Rated 4 out of 5 stars", 4), ("4.0 of 5 bubbles", 4)],
        *[("0", None), ("0.4", None), ("0.5/10", None), ("未评分", None), ("3/0", None)],
    ],
)
def test_rating_spellings(tmp_path, cell, expected):
    assert read_reviews(tmp_path / "a.tsv", f"text\trating\nFine.\t{cell}")[0].rating == expected


@pytest.mark.parametrize(
    ("tag", "expected"),
    [("zhCN", "zh"), ("zhSG", "zh"), ("ZHTW", "zh"), ("enAU", "en"), ("eng", "en"), ("ptBR", None)],
)
def test_language_tag_spellings(tmp_path, tag, expected):
    (result,) = read_reviews(tmp_path / "a.csv", f"text,lang\nFine.,{tag}")
    assert result.language == expected if expected else result.error.reason == "unsupported_language"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ((10, 1, 4, 7), [5, 1, 7 / 3, 11 / 3]),
        ((10, 0, 5, 7.5), [5, 1, 3, 4]),
        ((50, 10, 40), [5, 1, 4]),
        ((100, 25, 50), [5, 2, 3]),
        ((4, 1, 3, 8), [4, 1, 3, None]),
        ((5, 1, 4, 99), [5, 1, 4, None]),
    ],
)
def test_rating_scale_is_inferred_from_the_values(tmp_path, cells, expected):
    content = "text,rating\n" + "\n".join(f"Fine.,{cell}" for cell in cells)
    assert [review.rating for review in read_reviews(tmp_path / "a.csv", content)] == pytest.approx(expected)
