import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

from tests.support.kafka_client import Record
from tests.support.wait import TIMEOUT_SECONDS, wait_until

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"


def run_example(file_name, *arguments):
    command = [sys.executable, EXAMPLES_DIRECTORY / file_name, *arguments]
    return subprocess.check_output(command, encoding="utf-8", timeout=TIMEOUT_SECONDS)


def test_data_frame_example_labels_each_row():
    rows = run_example("data_frame.py").splitlines()[1:5]
    for row, expected_word in zip(rows, ["positive", "missing_text", "technology", "staff"], strict=True):
        assert expected_word in row


def test_subscriber_example_prints_only_committed_records(kafka, deployment, tmp_path):
    deployment.start_service()
    aborted_value = b'{"id": "aborted", "sentiment": {"label": "neutral", "score": 0}}'
    kafka.produce_records(
        deployment.output_topic, [Record(aborted_value, partition=index) for index in (0, 1)], abort=True
    )
    run_example("producer.py", kafka.address, deployment.library_topic)
    kafka.produce_records(deployment.library_topic, [Record(None, b"r-0")])
    deployment.wait_until_committed()

    stdout_path = tmp_path / "subscriber.out"
    command = [sys.executable, EXAMPLES_DIRECTORY / "subscriber.py", kafka.address, deployment.output_topic]
    # A shell starts a background job with SIGINT ignored, and the subscriber would inherit that.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with (
        stdout_path.open("wb") as stdout_file,
        subprocess.Popen(command, stdout=stdout_file, preexec_fn=restore_sigint) as subscriber,
    ):
        try:
            wait_until(lambda: stdout_path.read_text().count("r-") == 3, "the subscriber's three lines")
            subscriber.send_signal(signal.SIGINT)
            assert subscriber.wait(TIMEOUT_SECONDS) == 0
        finally:
            subscriber.kill()
    lines = sorted(line.split()[:2] for line in stdout_path.read_text().splitlines())
    assert lines == [["r-0", "erased"], ["r-1", "positive"], ["r-2", "negative"]]
