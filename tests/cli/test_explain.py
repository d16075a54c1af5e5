import re

from tests.support.cli_runner import run_cli


def run_explain(text):
    return run_cli("explain", text, "--domain", "movie", env={"COLUMNS": "200"})


def test_explain_prints_word_attention_word_term_sets_and_review_term_set():
    output = run_explain("Not good, ridiculous 👍").stdout
    assert re.search(
        r"^ridiculous +0\.\d\d \S+ +S-5\(0.33\) S2\(0.33\) S5\(0.33\) +S-[4-8]\(.* \d+%", output, re.M
    )
    assert re.search(r"^good .* mirrored", output, re.M)
    chart_rows = re.findall(r"^ +S(-?\d) (\d\.\d{3})", output, re.M)
    assert [int(term) for term, _ in chart_rows] == list(range(-8, 9))
    assert round(sum(float(probability) for _, probability in chart_rows), 3) == 1


def test_markup_and_escape_sequences_are_not_interpreted():
    result = run_explain("[bold]fine\x1b[2J film[/red]")
    assert result.returncode == 0
    assert "\x1b" not in result.stdout


def test_refused_text_prints_error_detail():
    assert "not in English or Chinese" in run_explain("Очень скучный фильм").stderr
