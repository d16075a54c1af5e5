from reviewpulse.local_kafka.broker import LocalBroker
from tests.support.cli_runner import run_cli
from tests.support.deployment import Deployment
from tests.support.kafka_client import KafkaTestClient, make_review_record
from tests.support.wait import wait_until


def test_broker_without_transactions_suggests_at_least_once_which_loses_no_record(tmp_path):
    with LocalBroker(properties={"transaction.state.log.replication.factor": 3}) as broker:
        result = run_cli("run", "--brokers", broker.address, "--connect-timeout", 3, "--metrics-port", 0)
        assert result.returncode == 1
        assert "--at-least-once" in result.stderr

        kafka = KafkaTestClient(broker.address)
        with Deployment(kafka, tmp_path) as deployment:
            kafka.create_topic(deployment.movie_topic)
            keys = {str(index).encode() for index in range(12_000)}
            kafka.produce_records(
                deployment.movie_topic, [make_review_record("A fine film.", key.decode()) for key in keys]
            )
            killed_service = deployment.start_service("--at-least-once")
            wait_until(
                lambda: kafka.get_lag(deployment.group, [deployment.movie_topic]) < len(keys),
                "a first commit",
            )
            killed_service.process.kill()
            deployment.start_service("--at-least-once")
            deployment.wait_until_committed()
            assert {record.key for record in kafka.read_records(deployment.output_topic)} == keys
