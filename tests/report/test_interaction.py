"""The address, search, downloads, printing, keyboard focus and narrow windows."""

from datetime import date, timedelta

import pytest

from tests.report.pages import download_csv, get_table_cells, make_record

LONG_NAME = "Mountainside Neighbourhood Library"
FORMULAS = ['=HYPERLINK("x","y")', "+1", "-2", "@SUM(A1)", " =1", "\t=1", "＝1"]
SEARCH_TEXTS = [
    "Words. " * 100 + "😀 The CAFÉ doesn’t open." + " More." * 100,
    "The cafe\u0301 has ＷｉＦｉ",
    "圖書館太吵",
    "图书馆很好",
]


def generate_records():
    for index in range(1300):
        day = date(2024, 1, 1) + timedelta(index * 710 // 1300)
        topics = ["wifi"] * (index % 2 == 0) + ["noise"] * (index % 5 == 0)
        mentions = [(topic, "negative", 0, 4, -0.5) for topic in topics]
        item = [LONG_NAME, "Zoë's Corner", "Central"][index % 3]
        yield make_record(
            index, text="Same text.", aspects=mentions, item=item, date=str(day), Card=index % 2
        )
    yield make_record("outlier", date="1970-01-01")
    yield make_record("weak", "negative", "Weak.", aspects=[("printing", "negative", 0, 5, -0.4)])
    yield make_record("strong", "positive", "Strong.", aspects=[("printing", "negative", 0, 7, -0.99)])
    for text in SEARCH_TEXTS:
        yield make_record("search", text=text)
    for text in FORMULAS:
        yield make_record(text, "neutral", text, item="=Formula")


@pytest.fixture(scope="module")
def report_path(generate_report):
    return generate_report(generate_records())


def get_match_count(page):
    return int(page.inner_text("#status").split()[1].replace(",", ""))


def test_reload_back_and_link_restore_view(open_report, report_path):
    page = open_report(report_path)
    page.select_option("[name=item]", label="Zoë's Corner")
    page.click("#group-1")
    page.locator("[name=search]").press_sequentially("same")
    page.get_by_label("Order of the reviews").select_option("newest")
    expected_text, fragment = page.inner_text("main"), page.url.partition("#")[2]
    assert get_match_count(page) == 216
    page.reload()
    page.wait_for_selector("#summary dt")
    assert (page.inner_text("main"), page.input_value("[name=order]")) == (expected_text, "newest")
    for _ in range(3):
        page.go_back()
    assert (get_match_count(page), page.input_value("[name=search]")) == (433, "")
    page.goto("about:blank")
    assert open_report(report_path, fragment).inner_text("main") == expected_text


def test_link_with_unknown_values_matches_nothing_and_can_be_cleared(open_report, report_path):
    page = open_report(report_path)
    page.evaluate("location.hash = 'item=Closed&before=x&breakdown=y&polarity=constructor&from=z'")
    page.wait_for_selector("#no-results")
    assert "Branch: Closed" in page.inner_text("#active-filters")
    page.click("#clear")
    assert get_match_count(page) == 1314


def test_search_folds_variants_and_marks_matches(open_report, report_path):
    page = open_report(report_path)
    for query, expected_marks in [
        ("doesn't cafe", ["CAFÉ", "doesn’t"]),
        ("doesnt", ["doesn’t"]),
        ("wifi café", ["cafe", "ＷｉＦｉ"]),
        ('"the cafe has"', ["The cafe\u0301 has"]),
        ("图书馆", ["圖書館", "图书馆"]),
        ("圖書館", ["圖書館", "图书馆"]),
    ]:
        page.fill("[name=search]", query)
        assert page.locator("#examples article mark").all_text_contents() == expected_marks, query
        assert len(page.text_content("#examples blockquote")) < 400
    page.fill("[name=search]", "")
    page.get_by_label("Find by name").fill("zoes")
    assert [row[0] for row in get_table_cells(page, "items")] == ["Zoë's Corner"]


def test_downloads_have_filtered_reviews_and_no_formulas(open_report, report_path):
    page = open_report(report_path, "label=neutral")
    header, *rows = download_csv(page, "download-reviews")
    assert header[:4] == ["Id", "Date", "Text", "Branch"]
    assert [row[:4] for row in rows] == [[f"'{text}", "", f"'{text}", "'=Formula"] for text in FORMULAS]
    assert download_csv(page, "download-items")[1][:2] == ["'=Formula", "7"]
    page.click("#clear")
    assert page.locator("table").count() == page.locator("[id^=download-]").count() - 1


def test_quotes_are_ordered_by_mention_and_repeats_are_marked(open_report, report_path):
    page = open_report(report_path, "topic=printing")
    assert page.locator("#examples .negative blockquote").all_text_contents() == ["Strong.", "Weak."]
    page.select_option("[name=topic]", label="Wifi")
    assert page.inner_text(".repeats") == "and 649 more with the same text"


def test_second_aspect_selects_as_many_reviews_as_its_bar_shows(open_report, report_path):
    page = open_report(report_path)
    page.get_by_role("button", name="652 blame technology").click()
    page.get_by_role("button", name="260 blame space").click()
    assert get_match_count(page) == 260
    assert "noise, comfort" in page.inner_text("#aspects")


def test_trend_omits_outlier_date_and_marks_partial_period(open_report, report_path):
    page = open_report(report_path)
    periods = [row[0] for row in get_table_cells(page, "trend")]
    assert (len(periods), periods[0], periods[-2:]) == (24, "Jan 2024", ["Nov 2025", "Dec 2025 (partial)"])
    assert "dated far from the rest: 1 review." in page.inner_text("#trend")


def test_print_view_has_figures_and_no_controls(open_report, report_path):
    page = open_report(report_path, "item=Central")
    page.emulate_media(media="print")
    page.wait_for_selector("#trend table")
    assert page.locator(":is(button, select, input, summary):visible").count() == 0
    assert "From 2024 to 2025" in page.inner_text("#changes")
    assert page.inner_text("#active-filters") == "Branch: Central"


def test_keyboard_focus_stays_visible_and_in_section(open_report, report_path):
    page = open_report(report_path)
    page.get_by_role("button", name="More neutral reviews").press("Enter")
    assert page.evaluate("document.activeElement.id") == "examples"
    for _ in range(25):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(
            "document.activeElement.getBoundingClientRect().top >= filters.getBoundingClientRect().bottom"
        )
    page.click("#findings button")
    page.locator("#clear").press("Enter")
    assert page.evaluate("document.activeElement.name") == "search"


def test_narrow_window_keeps_tables_open_and_words_whole(open_report, report_path):
    page = open_report(report_path)
    page.click("#toggle-trend")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("() => document.querySelector('svg').viewBox.baseVal.width < 390")
    assert page.is_visible("#trend table")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    line_count = page.locator("#items bdi", has_text=LONG_NAME).evaluate(
        """name => {
            const range = new Range();
            range.setStart(name.firstChild, 13);
            range.setEnd(name.firstChild, 26);
            return range.getClientRects().length;
        }"""
    )
    assert line_count == 1
