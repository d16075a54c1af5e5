import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.monitoring.health import HealthState
from reviewpulse.monitoring.http_server import start_http_server
from reviewpulse.monitoring.service_metrics import ServiceMetrics
from reviewpulse.schema.records import Problem, Refusal
from reviewpulse.service.processor import StreamProcessor
from tests.support.external_tools import require_dependency
from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_http_status
from tests.support.wait import TIMEOUT_SECONDS, wait_until

NETWORK_SYSCALLS = "connect,sendto,sendmsg,sendmmsg"
FILE_SYSCALLS = "?open,openat,?creat,?mkdir,mkdirat"  # "?" marks a call that some architectures lack.
SIDE_EFFECT_PATTERN = re.compile(r"^\d+ +(connect|send\w+|creat|mkdir\w*)\(|O_WRONLY|O_RDWR")


def test_liveness_fails_while_the_scorer_hangs(kafka, deployment):
    stop_event, scorer_blocked, scorer_released = Event(), Event(), Event()

    def score_reviews(reviews):
        scorer_blocked.set()
        scorer_released.wait()
        return [Refusal(review.id, Problem("scoring_failed", "")) for review in reviews]

    processor = StreamProcessor(
        connection=ConnectionConfig(brokers=(kafka.address,)),
        topics=TopicConfig(
            topics=(deployment.movie_topic,),
            output_topic=deployment.output_topic,
            dead_letter_topic=deployment.dead_letter_topic,
        ),
        group=deployment.group,
        decoder=Decoder(),
        score_reviews=score_reviews,
        metrics=ServiceMetrics("none"),
        health=HealthState(stall_seconds=3),
    )
    url = f"http://127.0.0.1:{start_http_server('127.0.0.1', 0, processor.get_status)}"
    assert get_http_status(f"{url}/readyz") == 503
    with ThreadPoolExecutor() as pool:
        pool.submit(processor.run, stop_event)
        try:
            wait_until(lambda: get_http_status(f"{url}/readyz") == 200, "readiness")
            kafka.produce_records(deployment.movie_topic, [make_review_record("Fine.")])
            wait_until(
                lambda: scorer_blocked.is_set() and get_http_status(f"{url}/healthz") == 503,
                "liveness to fail",
            )
            scorer_released.set()
            wait_until(lambda: get_http_status(f"{url}/healthz") == 200, "liveness to recover")
        finally:
            scorer_released.set()
            stop_event.set()


def test_thread_count_follows_the_threads_setting(deployment):
    single_threaded_process, multi_threaded_process = (
        psutil.Process(deployment.start_service("--threads", thread_count).process.pid)
        for thread_count in (1, 4)
    )
    wait_until(
        lambda: multi_threaded_process.num_threads() - single_threaded_process.num_threads() == 3,
        "three more threads",
    )


def trace_side_effects(source_code, directory):
    """Run `source_code`, and return its system calls that use the network or write to the file system.

    Unlike Python's audit hooks, strace also sees native libraries such as ONNX Runtime. Network calls are
    made to fail, so that a regression sends nothing.
    """
    home_directory, trace_file = directory / "home", directory / "trace.log"
    home_directory.mkdir()
    command = [
        require_dependency(shutil.which("strace"), "strace"),
        "--follow-forks",
        f"--output={trace_file}",
        f"--trace={NETWORK_SYSCALLS},{FILE_SYSCALLS}",
        f"--inject={NETWORK_SYSCALLS}:error=EPERM",
        *(sys.executable, "-B", "-c", source_code),
    ]
    # The package itself must disable ONNX Runtime's telemetry.
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    environment |= dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(home_directory))
    subprocess.run(command, env=environment, cwd=home_directory, check=True, timeout=TIMEOUT_SECONDS)
    return [line for line in trace_file.read_text().splitlines() if SIDE_EFFECT_PATTERN.search(line)]


def test_scoring_writes_no_file_and_opens_no_connection(tmp_path):
    source_code = """
import reviewpulse.service.processor
assert len(reviewpulse.Scorer.load().score(["wonderfull", "好看"])) == 2
"""
    assert trace_side_effects(source_code, tmp_path) == []
    assert list((tmp_path / "home").iterdir()) == []


@pytest.mark.parametrize(
    ("native_call", "expected_text"),
    [
        ("libc.connect(libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0), address, 16)", "htons({port})"),
        ("libc.open(b'device-id', os.O_WRONLY | os.O_CREAT, 0o600)", "device-id"),
    ],
    ids=["connect", "open"],
)
def test_trace_detects_native_call_on_another_thread(tmp_path, native_call, expected_text):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        source_code = f"""
import ctypes, os, socket, struct, threading
libc = ctypes.CDLL(None)
address = struct.pack("=HH4s8x", socket.AF_INET, socket.htons({port}), socket.inet_aton("127.0.0.1"))
threading.Thread(target=lambda: {native_call}).start()
"""
        (system_call,) = trace_side_effects(source_code, tmp_path)
    assert expected_text.format(port=port) in system_call
