"""An input topic that faults may delete or empty. Its records are archived first, for the audit."""

import json

from confluent_kafka import Producer

from tests.faults import operations
from tests.faults.audit import ERASED_KEY_PREFIX, read_inputs
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import Record
from tests.support.wait import TIMEOUT_SECONDS, wait_until

_PARTITION_COUNT = 2
_ERASURE_COUNT = 20


class ScratchTopic:
    def __init__(self, kafka, deployment, wait_for_commit):
        self.name = f"{deployment.prefix}.scratch.movie"
        self.archived_inputs = {}
        self.sent_count = 0
        self._kafka = kafka
        self._wait_for_commit = wait_for_commit
        self._generation = 0
        kafka.create_topic(self.name, _PARTITION_COUNT)

    def archive_inputs(self):
        """Wait until the group has committed every record, because Kafka's deletion of others is no fault."""
        self._wait_for_commit([self.name])
        self.archived_inputs |= read_inputs(self._kafka, self.name, self._generation)

    def recreate(self, records):
        self.archive_inputs()
        operations.recreate_topic(self._kafka, self.name, _PARTITION_COUNT)
        self._generation += 1
        self.send_records(records)

    def delete_trailing_marker(self, records):
        operations.produce_in_transaction(self._kafka, self.name, records)
        self.sent_count += len(records)
        wait_until(lambda: self._kafka.is_stable(self.name), "the commit marker")
        self.archive_inputs()
        operations.delete_records(self._kafka, self.name, 0)

    def send_and_erase_reviews(self):
        """Send reviews with `reviewpulse send`, and their tombstones with the Java client's partitioner."""
        keys = [f"{ERASED_KEY_PREFIX}{self.sent_count + index}" for index in range(_ERASURE_COUNT)]
        lines = "".join(json.dumps({"id": key, "text": "A fine film."}) + "\n" for key in keys)
        result = run_cli("send", "-", "--brokers", self._kafka.address, "--topic", self.name, stdin=lines)
        assert result.returncode == 0, result.stderr
        self.sent_count += len(keys)
        tombstones = [Record(None, key.encode()) for key in keys]
        self.send_records(tombstones, {"partitioner": "murmur2_random"})

    def send_records(self, records, options=None):
        delivery_errors = []
        producer = Producer(
            self._kafka.options
            | {"enable.idempotence": True, "on_delivery": lambda error, _: delivery_errors.append(error)}
            | (options or {})
        )
        for record in records:
            producer.produce(self.name, record.value, record.key, headers=list(record.headers))
        assert producer.flush(TIMEOUT_SECONDS) == 0
        assert not any(delivery_errors), delivery_errors[:3]
        self.sent_count += len(records)
