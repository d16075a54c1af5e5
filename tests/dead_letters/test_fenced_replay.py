"""A replay that another one fences ends with a message, at whichever step it is."""

import pytest

from reviewpulse.dead_letters.replay_log import get_replay_log_topic
from reviewpulse.errors import UserError
from reviewpulse.kafka.transactional_producer import TransactionalProducer, open_transactional_producer
from tests.dead_letters.test_commands import ReplayHarness
from tests.support.kafka_client import Record


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("step", ["begin_transaction", "commit_transaction"])
def test_fenced_replay_raises_a_user_error(kafka, deployment, monkeypatch, step):
    harness = ReplayHarness(kafka, deployment)
    harness.produce_inputs(*[Record(b"bad" * 500)] * 700)
    run_step = getattr(TransactionalProducer, step)

    def fence_and_run_step(*arguments):
        transactional_id = get_replay_log_topic(harness.dead_letter_topic)
        with open_transactional_producer(
            harness.connection, [1000], transactional_id=transactional_id, transaction_timeout_ms=10_000
        ) as producer:
            producer.init_transactions(60)
        run_step(*arguments)

    monkeypatch.setattr(TransactionalProducer, step, fence_and_run_step)
    with pytest.raises(UserError, match="fenced by another replay"):
        harness.replay_all()
    assert harness.read_appended_records() == []
