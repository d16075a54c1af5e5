import socket

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient

from reviewpulse.local_kafka.broker import LocalBroker
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_metric_samples
from tests.support.wait import wait_until


def run_doctor(brokers, *flags):
    result = run_cli("doctor", "--brokers", brokers, *flags, env={"REVIEWPULSE_METRICS_PORT": "0"})
    assert result.stderr == ""
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {line.split()[0] for line in lines} <= {"ok", "warning", "problem"}
    assert result.returncode == any(line.startswith("problem") for line in lines)
    return lines


def build_flags(deployment):
    return (
        *("--group", deployment.group, "--topics", f"{deployment.movie_topic},{deployment.library_topic}"),
        *("--output-topic", deployment.output_topic, "--dead-letter-topic", deployment.dead_letter_topic),
    )


def has_line(lines, prefix, *substrings):
    return any(line.startswith(prefix) and all(text in line for text in substrings) for line in lines)


def get_disruption_counts(service, input_count):
    """Wait until the metrics include `input_count` inputs. Fencing or a rebalance increments a counter."""

    def get_counter(name):
        (sample,) = get_metric_samples(service, name)
        return sample.value

    wait_until(lambda: get_counter("inputs_total") == input_count, f"inputs_total to reach {input_count}")
    counter_names = ("rebalances_total", "recoveries_total", "transaction_aborts_total")
    return {name: get_counter(name) for name in counter_names}


def test_replication_factors_above_the_broker_count_are_reported():
    prefixes = ("default", "offsets.topic", "transaction.state.log")
    with LocalBroker(properties={f"{prefix}.replication.factor": 3 for prefix in prefixes}) as broker:
        lines = run_doctor(broker.address, "--connect-timeout", 1.5)
    assert has_line(
        lines, "problem topic reviews.movie is missing and cannot be created", "replication factor"
    )
    assert has_line(lines, "problem group", "offsets.topic.replication.factor")
    assert has_line(lines, "problem transactions", "--at-least-once")


def test_new_deployment_passes_and_no_topic_or_group_is_created(kafka, deployment):
    lines = run_doctor(kafka.address, *build_flags(deployment))
    for subject in ("settings", "model", "broker", "login", "group", "offsets", "transactions", "metrics"):
        assert has_line(lines, f"ok {subject}"), lines
    assert has_line(lines, f"ok topic {deployment.output_topic} is missing, and will be created")
    assert [line.split()[1] for line in lines if not line.startswith("ok")] == ["replication"]
    assert not [topic for topic in kafka.get_partition_counts() if topic.startswith(deployment.prefix)]
    admin = AdminClient(kafka.options)
    assert deployment.group not in [group.group_id for group in admin.list_consumer_groups().result().valid]


def test_running_worker_is_neither_fenced_nor_rebalanced(kafka, deployment):
    service = deployment.start_service()
    kafka.produce_records(deployment.movie_topic, [make_review_record("A joy.", key="a")])
    deployment.wait_until_committed()
    initial_counts = get_disruption_counts(service, input_count=1)

    lines = run_doctor(kafka.address, *build_flags(deployment))
    assert has_line(lines, "ok group", "Members: 1.")
    assert [line.split()[1] for line in lines if not line.startswith("ok")] == ["replication"]

    # A worker detects that it was fenced only in its next transaction.
    kafka.produce_records(deployment.movie_topic, [make_review_record("A bore.", key="b")])
    deployment.wait_until_committed()
    assert sorted(record.key for record in kafka.read_records(deployment.output_topic)) == [b"a", b"b"]
    assert get_disruption_counts(service, input_count=2) == initial_counts


def test_topic_and_offset_risks_are_reported_with_a_fix(kafka, deployment, unreachable_address):
    input_topic, output_topic = deployment.movie_topic, deployment.output_topic
    dead_letter_topic = deployment.dead_letter_topic
    kafka.create_topic(input_topic, 1)
    kafka.create_topic(output_topic, 1, {"cleanup.policy": "compact", "max.message.bytes": "5000"})
    kafka.create_topic(dead_letter_topic, 1, {"cleanup.policy": "compact,delete", "retention.bytes": "9000"})
    kafka.produce_records(input_topic, [make_review_record("A joy.")] * 5)
    consumer, admin = Consumer(kafka.options | {"group.id": deployment.group}), AdminClient(kafka.options)
    consumer.commit(offsets=[TopicPartition(input_topic, 0, 1)], asynchronous=False)
    consumer.close()
    for future in admin.delete_records([TopicPartition(input_topic, 0, 4)]).values():
        future.result()

    flags = ("--workers", 5, "--partitions", 2, "--start-from", "2020-01-01", "--at-least-once")
    lines = run_doctor(f"{kafka.address},{unreachable_address}", *build_flags(deployment), *flags)
    assert has_line(lines, f"warning broker Cannot reach Kafka at {unreachable_address}")
    assert has_line(lines, f"warning topic {output_topic} is compacted", "cleanup.policy=delete")
    assert has_line(lines, f"warning topic {output_topic} accepts only 5,000 bytes", "max.message.bytes=")
    assert has_line(lines, f"problem topic {dead_letter_topic} is compacted")
    assert has_line(lines, f"warning topic {dead_letter_topic}", "168 hours", "retention.ms=-1")
    assert has_line(lines, f"warning topic {dead_letter_topic}", "retention.bytes=-1")
    assert has_line(lines, "warning workers", "Lower --workers to 3")
    assert has_line(lines, f"warning offsets Retention deleted 3 offsets of {input_topic}-0")
    assert has_line(lines, "warning offsets --start-from is ignored", "--group")
    assert has_line(lines, "ok transactions Not needed")


def test_local_checks_run_without_a_broker(unreachable_address, tmp_path):
    bound_port, model_directory = unreachable_address.split(":")[1], tmp_path / "no\x1b[2J\nmodel"
    # --connect-timeout exceeds the timeout of run_cli, so the test fails if the command waits for it.
    flags = ("--connect-timeout", 3600, "--model", model_directory, "--metrics-port", bound_port)
    lines = run_doctor(unreachable_address, *flags)
    assert has_line(lines, f"problem broker Cannot reach Kafka at {unreachable_address}", "--brokers")
    assert has_line(lines, "problem model", "no [2J model", "reviewpulse export")
    assert has_line(lines, "problem metrics", "--metrics-port")
    assert has_line(lines, "warning unchecked")


def test_unresponsive_port_times_out():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        lines = run_doctor(f"127.0.0.1:{listener.getsockname()[1]}", "--connect-timeout", 0.3)
    assert has_line(lines, "problem broker Cannot reach Kafka")
    assert has_line(lines, "ok metrics")


def test_run_table_of_the_config_file_applies(unreachable_address, tmp_path):
    config_path = tmp_path / "settings.toml"
    config_path.write_text('model = "top"\n[run]\nmodel = "of-run"\n[score]\nmodel = "of-score"')
    assert has_line(run_doctor(unreachable_address, "--config", config_path), "problem model", "of-run")


@pytest.mark.parametrize("command", ["doctor", "run"])
def test_misspelled_setting_gets_a_suggestion_without_its_value(command, unreachable_address, tmp_path):
    config_path = tmp_path / "settings.toml"
    config_path.write_text('[run]\nsasl-pasword = "sesame"')
    for flags, variables, expected_suggestion in [
        (["--sasl-pasword=sesame"], {}, "--sasl-password"),
        ([], {"REVIEWPULSE_SASL_PASWORD": "sesame"}, "REVIEWPULSE_SASL_PASSWORD"),
        (["--confg", config_path], {}, "--config"),
        (["--config", config_path], {}, "sasl-password"),
    ]:
        result = run_cli(
            command, "--brokers", unreachable_address, "--metrics-port", 0, *flags, env=variables
        )
        assert result.returncode != 0
        assert expected_suggestion in result.stderr
        assert "sesame" not in result.stdout + result.stderr
