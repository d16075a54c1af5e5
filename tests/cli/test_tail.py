from tests.support.cli_runner import BackgroundCommand, run_cli
from tests.support.kafka_client import Record


def test_tail_prints_committed_records_and_tombstones_up_to_count(kafka, deployment):
    topic = deployment.output_topic
    kafka.create_topic(topic, partition_count=1)
    kafka.produce_records(topic, [Record(b'{"id":"aborted"}')], abort=True)
    kafka.produce_records(topic, [Record(b'{"id":"a"}'), Record(None, b"a"), Record(b'{"id":"beyond"}')])
    result = run_cli("tail", "--brokers", kafka.address, "--output-topic", topic, "--count", 2)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == ['{"id":"a"}', '{"id":"a","erased":true}']


def test_tail_waits_for_missing_topic_and_exits_cleanly_on_sigterm(kafka, deployment, tmp_path):
    with BackgroundCommand(
        tmp_path, "tail", "--brokers", kafka.address, "--output-topic", deployment.output_topic
    ) as command:
        command.wait_for_output(f"Waiting for {deployment.output_topic}")
        kafka.create_topic(deployment.output_topic)
        kafka.produce_records(deployment.output_topic, [Record(b'{"id":"late"}')])
        command.wait_for_output('"late"')
        assert command.stop() == 0
        assert "Traceback" not in command.stderr
