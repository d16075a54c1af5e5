"""Signals and broken standard streams end a command without a traceback or leftover files."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.cli_runner import CLI_COMMAND, build_environment
from tests.support.kafka_client import make_review_record
from tests.support.wait import TIMEOUT_SECONDS, wait_until

REVIEW_LINE = '{"text": "A fine film."}\n'
SIGNAL_DURING_IMPORT = """
import os, signal, sys
from reviewpulse.cli import main

def send_signal(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt as interrupt:
            raise {error} from interrupt

sys.addaudithook(send_signal)
main()
"""


def run_process(*command, **options):
    options |= {"env": build_environment(), "stderr": subprocess.PIPE, "text": True}
    return subprocess.run(command, input=REVIEW_LINE, timeout=TIMEOUT_SECONDS, **options)


def test_full_disk_on_stdout_is_a_one_line_error():
    with open("/dev/full", "w") as full_device:  # noqa: PTH123
        result = run_process(*CLI_COMMAND, "score", "-", stdout=full_device)
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert "No space left on device" in message


@pytest.mark.parametrize(
    ("module", "error"), [("reviewpulse.cli.options", "KeyboardInterrupt"), ("numpy", "ImportError")]
)
def test_sigterm_during_an_import_prints_nothing(module, error):
    result = run_process(
        sys.executable, "-c", SIGNAL_DURING_IMPORT.format(module=module, error=error), "score", "-"
    )
    assert (result.returncode, result.stderr) == (128 + signal.SIGTERM, "")


def test_sighup_removes_the_partial_output(tmp_path):
    command = [*CLI_COMMAND, "score", "-", "--output", tmp_path / "scored.jsonl"]
    with subprocess.Popen(
        command,
        env=build_environment(),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # The tests may run under nohup.
    ) as process:
        process.stdin.write(REVIEW_LINE.encode())
        process.stdin.flush()
        wait_until(lambda: list(tmp_path.glob("*/*")), "the temporary file")
        process.send_signal(signal.SIGHUP)
        assert process.wait(TIMEOUT_SECONDS) != 0
        assert process.stderr.read() == b""
    assert list(tmp_path.iterdir()) == []


def test_service_runs_with_a_closed_stderr(kafka, deployment):
    topic = deployment.movie_topic
    kafka.create_topic(topic, 1)
    kafka.produce_records(topic, [make_review_record("A fine film.")])
    flags = [
        "--brokers",
        kafka.address,
        "--metrics-port",
        "0",
        "--group",
        deployment.group,
        "--topics",
        topic,
    ]
    flags += ["--output-topic", deployment.output_topic, "--dead-letter-topic", deployment.dead_letter_topic]
    process = subprocess.Popen(
        [*CLI_COMMAND, "run", *flags], env=build_environment(), preexec_fn=lambda: os.close(2)
    )
    try:
        wait_until(lambda: process.poll() or not kafka.get_lag(deployment.group, [topic]), "a commit")
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == 0
    finally:
        process.kill()
