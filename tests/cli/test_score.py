import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.support.cli_runner import CLI_COMMAND, build_environment, run_cli

POSITIVE_TEXT = "A wonderful film. I loved every minute :)"


def parse_records(result):
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def run_on_terminal(*arguments):
    master_fd, slave_fd = pty.openpty()
    env = build_environment({"TERM": "xterm", "COLUMNS": "120"})
    output = b""
    with subprocess.Popen(
        [*CLI_COMMAND, *arguments], stdin=subprocess.DEVNULL, stdout=slave_fd, env=env
    ) as process:
        os.close(slave_fd)
        with suppress(OSError):  # Linux raises EIO when the slave end is closed.
            while chunk := os.read(master_fd, 4096):
                output += chunk
    os.close(master_fd)
    assert process.returncode == 0
    return re.sub(r"\x1b\[[\d;]*m", "", output.decode())


def test_piped_output_has_one_json_line_per_review_in_input_order():
    reviews = [
        json.dumps({"text": POSITIVE_TEXT}),
        "broken",
        '{"id": "z", "text": "太难看了，浪费时间"}',
        '{"id": 9}',
    ]
    english_record, malformed_record, chinese_record, empty_record = parse_records(
        run_cli("score", "-", stdin="\n".join(reviews))
    )
    assert (english_record["id"], english_record["language"], english_record["sentiment"]["label"]) == (
        1,
        "en",
        "positive",
    )
    assert (chinese_record["id"], chinese_record["language"], chinese_record["sentiment"]["label"]) == (
        "z",
        "zh",
        "negative",
    )
    assert (malformed_record["id"], malformed_record["error"]["reason"]) == (2, "invalid_json")
    assert (empty_record["id"], empty_record["error"]["reason"]) == (9, "missing_text")
    assert "source" not in english_record


def test_text_flag_accepts_leading_hyphen():
    (record,) = parse_records(run_cli("score", "--text", "-_- so dull", "--domain", "library"))
    assert (record["review"], record["domain"]) == ({"text": "-_- so dull"}, "library")


def test_terminal_output_is_formatted_and_strips_escape_sequences(tmp_path):
    reviews = [{"id": "r\x1b[2J", "text": POSITIVE_TEXT + " \x1b[2J[red]"}, {"id": "r-2"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, reviews)))
    output = run_on_terminal("score", tmp_path / "a.jsonl")
    assert re.search(r"★★★★[★☆] positive +\d+% sure", output)
    assert POSITIVE_TEXT in output
    assert "[red]" in output
    assert "missing_text  r-2" in output
    assert "\x1b" not in output


def test_broken_pipe_prints_no_traceback(tmp_path):
    (tmp_path / "a.txt").write_text("A fine film.\n" * 2000)
    command = [*CLI_COMMAND, "score", tmp_path / "a.txt"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=build_environment()
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "Pass either a FILE"),
        (["a.txt", "--text", "Fine."], "Pass either a FILE"),
        (["absent.jsonl"], "Cannot read absent.jsonl"),
        (["-", "--model", "absent"], "reviewpulse export"),
    ],
)
def test_invalid_arguments_print_one_line_error(arguments, expected_message):
    result = run_cli("score", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    (message,) = result.stderr.splitlines()
    assert expected_message in message
