import signal

import psutil
import pytest

from tests.support.cli_runner import BackgroundCommand, run_cli
from tests.support.kafka_client import KafkaTestClient, make_review_record
from tests.support.wait import wait_until


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("signal_number", "expected_status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_broker_prints_only_ready_line_and_cleans_up_jvm_and_data_on_signal(
    tmp_path, signal_number, expected_status
):
    with BackgroundCommand(tmp_path, "broker", "--port", 0, env={"TMPDIR": str(tmp_path)}) as command:
        address = command.wait_for_output(r"ready at (127\.0\.0\.1:\d+)\n")[1]
        (jvm_process,) = [
            child for child in psutil.Process(command.process.pid).children() if child.name() == "java"
        ]
        assert {connection.laddr.ip for connection in jvm_process.net_connections()} == {"127.0.0.1"}
        kafka = KafkaTestClient(address)
        assert kafka.get_partition_counts() == {}
        kafka.produce_records("first-use", [make_review_record("Fine.")])
        assert kafka.get_partition_counts()["first-use"] == 6
        del kafka  # Otherwise the client keeps reconnecting to the closed port.
        (data_directory,) = tmp_path.glob("reviewpulse-kafka-*")

        command.process.send_signal(signal_number)

        assert command.process.wait() == expected_status
        assert command.stdout == f"Kafka is ready at {address}\n"
        wait_until(
            lambda: not is_alive(jvm_process) and not data_directory.exists(),
            "the JVM to exit and its data to be deleted",
        )


def test_port_in_use_error_includes_address(broker):
    result = run_cli("broker", "--port", broker.address.partition(":")[2])
    assert (result.returncode, result.stdout) == (1, "")
    assert f"Cannot listen on {broker.address}" in result.stderr
