import random

import pytest

from tests.report.pages import get_table_cells, make_record

MARKUP = "</script><img src=x onerror=alert(1)><!-- $data &amp; 图书馆"
WIFI_MENTIONS = [("technology", "negative", 0, 9), ("technology", "negative", 0, 4)]
LONG_TEXT = "Words. " * 100 + "Awful queue." + " More." * 100


def generate_records():
    for index in range(100):
        if index < 40:
            fields = {
                "label": "negative",
                "text": f"Slow wifi (1+1), visit {index}",
                "aspects": WIFI_MENTIONS,
                "term_index": 0,
            }
        else:
            fields = {
                "text": f"Kind staff {index}",
                "aspects": [("staff", "positive", 0, 10)],
                "term_index": 16,
            }
        yield make_record(index, item="Central", date="2024-01-01" if index < 50 else "2024-06-30", **fields)
    for index in range(10):
        yield make_record(f"h{index}", "negative" if index < 5 else "neutral", "Hm.", item="Harbour")
    for index in range(3):
        movie_fields = {"domain": "movie", "language": "zh"}
        fields = {"aspects": [("plot", "negative", 2, 6)], "evidence": [(4, 6)], "overrides": movie_fields}
        yield make_record(f"f{index}", "negative", "😡𠮷剧情太差，别看", item="小电影", **fields)
    yield make_record("long", "negative", LONG_TEXT, aspects=[("access", "negative", 700, 712)])
    yield {"id": "gone", "error": {"reason": "unsupported_language", "detail": "Translate it."}}


@pytest.fixture(scope="module")
def report_path(generate_report):
    return generate_report(generate_records())


def test_statistics_match_input_records(open_report, report_path):
    page = open_report(report_path)
    expected_tiles = ["114 of 114", "43% 49 respondents", "4% 5 respondents", "53% 60 respondents"]
    assert page.locator("#summary dd").all_text_contents() == expected_tiles
    assert get_table_cells(page, "aspects") == [
        ["technology", "40", "0"],
        ["plot", "3", "0"],
        ["access", "1", "0"],
        ["staff", "0", "60"],
    ]
    assert get_table_cells(page, "trend") == [
        ["Jan 2024", "50", "80% (67–89%)", "20% (11–33%)"],
        ["Jun 2024", "50", "0% (0–7%)", "100% (93–100%)"],
    ]
    assert "for want of a date: 14 reviews" in page.inner_text("#trend")
    nonzero_terms = [row for row in get_table_cells(page, "terms") if row[1] != "0.0%"]
    assert nonzero_terms == [["−8", "35.1%"], ["0", "12.3%"], ["+8", "52.6%"]]


def test_small_sample_is_not_ranked_first(open_report, report_path):
    page = open_report(report_path)
    assert get_table_cells(page, "items") == [
        ["Central", "100", "40%", "30–51%", ""],
        ["Harbour", "10", "50%", "21–79%", ""],
        ["小电影", "3", "100%", "36–100%", "too few to rank"],
    ]
    page.get_by_label("Compare by").select_option("positive")
    assert get_table_cells(page, "items")[0][:4] == ["Central", "100", "60%", "49–70%"]


def test_ranking_corrects_for_multiple_comparisons(open_report, generate_report):
    rng = random.Random(1)
    branches = [("Worse", 600, 0.42), *((f"Like {index}", 12, 0.3) for index in range(300))]
    rows = [
        make_record(0, "negative" if rng.random() < negative_rate else "positive", item=name)
        for name, review_count, negative_rate in branches
        for _ in range(review_count)
    ]
    first_row, second_row, *_ = get_table_cells(open_report(generate_report(rows)), "items")
    assert first_row[0] == "Worse"
    assert int(second_row[2].rstrip("%")) > 65


def test_each_filter_selects_matching_reviews_and_clear_resets_it(open_report, report_path):
    page = open_report(report_path)
    page.click("#toggle-filters")
    for field, value, expected_count in [
        ("topic", "Staff", 60),
        ("item", "Harbour", 10),
        ("domain", "Films", 3),
        ("language", "English", 111),
        ("label", "Neutral", 5),
        ("aspect", "staff", 60),
        ("polarity", "A complaint", 49),
        ("from", "2024-06-30", 50),
        ("to", "2024-01-01", 50),
        ("search", "WIFI (1+", 40),
        ("search", "剧情", 3),
        ("search", "nowhere", 0),
    ]:
        control = page.locator(f"[name={field}]")
        control.fill(value) if field in ("from", "to", "search") else control.select_option(label=value)
        assert page.inner_text("#status") == f"Showing {expected_count} of 114 reviews", field
        assert page.is_visible("#no-results") == (expected_count == 0)
        page.click("#clear")
    assert page.inner_text("#status") == "Showing 114 of 114 reviews"


def test_keyboard_activation_of_bar_updates_all_sections_and_preserves_focus(open_report, report_path):
    page = open_report(report_path)
    page.get_by_role("button", name="40 blame technology").press("Enter")
    assert page.evaluate("document.activeElement.ariaLabel") == "40 blame technology"
    assert get_table_cells(page, "trend") == [["1 Jan 2024", "40", "100% (91–100%)", "0% (0–9%)"]]
    assert [row[:2] for row in get_table_cells(page, "items")] == [["Central", "40"]]
    assert get_table_cells(page, "terms")[0] == ["−8", "100.0%"]
    assert page.locator("#examples article").count() == 3
    page.get_by_role("button", name="More negative reviews").click()
    assert page.locator("#examples article").count() == 9


def test_evidence_offsets_count_code_points(open_report, report_path):
    page = open_report(report_path, "aspect=plot")
    assert page.locator("#examples blockquote[lang=zh]").all_text_contents() == ["😡𠮷剧情太差，别看"]
    assert page.locator("#examples blockquote mark").all_text_contents() == ["太差"]
    assert "".join(page.locator("#examples blockquote u").all_text_contents()) == "剧情太差"


def test_long_review_is_truncated_around_selected_aspect_and_expandable(open_report, report_path):
    page = open_report(report_path, "aspect=access")
    assert page.text_content("#examples blockquote u") == "Awful queue."
    assert len(page.text_content("#examples blockquote")) < 400
    page.get_by_role("button", name="Read it all").click()
    assert page.text_content("#examples blockquote") == LONG_TEXT


def test_refusals_are_counted_and_listed(open_report, report_path):
    page = open_report(report_path)
    assert page.inner_text("#warnings") == "Not scored, and so in none of the figures: 1 review."
    assert get_table_cells(page, "about") == [["The language is neither English nor Chinese", "1", "gone"]]


def test_markup_is_escaped_in_every_field(open_report, generate_report):
    rows = [
        make_record(
            MARKUP, "negative", MARKUP, item=MARKUP, aspects=[(MARKUP, "negative", 0, 9)], evidence=[(3, 12)]
        ),
        {"id": MARKUP, "error": {"reason": "missing_text", "detail": MARKUP}},
    ]
    page = open_report(generate_report(rows, "--title", MARKUP))
    for selector in ("h1", "blockquote", "#items tbody th", "#aspects bdi", "[name=topic] :nth-child(2)"):
        assert page.text_content(selector) == MARKUP
    assert page.title() == MARKUP
    assert get_table_cells(page, "about") == [["There is no text", "1", MARKUP]]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_content_security_policy_blocks_fetch(browser, report_path):
    with browser.new_page() as page:
        page.goto(report_path.as_uri())
        assert page.evaluate("fetch('data:,').then(() => 'fetched', () => 'refused')") == "refused"


def test_unscored_reviews_are_scored_with_custom_aspects(open_report, generate_report):
    reviews = [{"text": "The coffee is terrible 😡"}, {"text": "馆员很热情，非常满意"}, {"text": " "}]
    page = open_report(generate_report(reviews, "--aspects", "café=coffee", "--domain", "library"))
    assert page.inner_text("#status") == "Showing 2 of 2 reviews"
    assert ["café", "1", "0"] in get_table_cells(page, "aspects")
    assert "terrible" in page.locator("#examples .negative mark").all_text_contents()
    assert "no trend" in page.inner_text("#trend")
    assert "--" not in page.text_content("main")
    assert get_table_cells(page, "about")[0][:2] == ["There is no text", "1"]
