"""Injects faults in a seeded order under load on three brokers, and then audits the topics.

The seed fixes the faults and their order. Their timing relative to the batches is not deterministic.
"""

import math
import random
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tests.faults import operations
from tests.faults.audit import OVERSIZED_BYTES, AuditResult, audit_delivery
from tests.faults.cluster import Cluster
from tests.faults.load import LoadGenerator
from tests.faults.proxy import END_TXN, PRODUCE
from tests.faults.scratch_topic import ScratchTopic
from tests.support.deployment import Deployment
from tests.support.wait import TIMEOUT_SECONDS, wait_until

# Each key is a method of FaultInjector. A round injects its faults in this order: first those that need a
# running service, then those that stall it until a timeout, so that the stalls overlap.
FAULT_WEIGHTS = {
    "drop_commit_request": 14,
    "drop_commit_response": 14,
    "drop_produce_response": 12,
    "abort_upstream_transaction": 10,
    "add_input_partition": 2,
    "send_oversized_batch": 3,
    "erase_with_murmur2": 2,
    "delete_trailing_marker": 2,
    "recreate_input_topic": 3,
    "expire_group_offsets": 1,
    "commit_offset_past_end": 1,
    "apply_quota": 2,
    "scale_up": 6,
    "restart_worker": 9,
    "scale_down": 6,
    "replace_worker_before_commit": 6,
    "suspend_worker": 5,
    "kill_worker": 10,
    "restart_broker": 3,
    "kill_leader": 3,
}
_FAULTS_PER_ROUND = 13
_MIN_SECONDS_PER_FAULT = 1.5
_SUSPEND_SECONDS = 11  # The session timeout is 8 seconds.
_QUOTA_SECONDS = 8
_QUOTA_BYTES_PER_SECOND = 50_000
_MAX_WORKERS = 4


@dataclass
class ChaosResult:
    audit: AuditResult
    fault_counts: Counter
    sent_count: int
    aborted_count: int
    worker_count: int
    recovery_count: int


def plan_faults(fault_count, rng):
    """Select every fault type once if `fault_count` allows, and the remainder by weight."""
    fault_types = list(FAULT_WEIGHTS)
    weighted_faults = rng.choices(fault_types, list(FAULT_WEIGHTS.values()), k=fault_count)
    selected_faults = (fault_types + weighted_faults)[:fault_count]
    rng.shuffle(selected_faults)
    return [
        fault_type
        for start_index in range(0, fault_count, _FAULTS_PER_ROUND)
        for fault_type in sorted(
            selected_faults[start_index : start_index + _FAULTS_PER_ROUND], key=fault_types.index
        )
    ]


def run_chaos_test(
    log_directory, *, seed, fault_count, review_count, max_seconds=math.inf, report_progress=print
):
    """After `max_seconds`, inject no more faults and send no more reviews, and audit those so far."""
    rng, fault_counts, deadline = random.Random(seed), Counter(), time.monotonic() + max_seconds

    def get_rate(sent_count):
        # On a slow machine the load must wait for the faults, or its backlog would grow without bound.
        if sent_count > review_count * (fault_counts.total() + 2) / fault_count:
            return 0
        return review_count / (_MIN_SECONDS_PER_FAULT * fault_count)

    with Cluster(3) as cluster, Deployment(cluster.kafka, log_directory, cluster.address) as deployment:
        injector = FaultInjector(cluster, deployment, random.Random(seed))
        injector.workers += [injector.launch_worker(), injector.launch_worker()]
        for worker in injector.workers:
            worker.wait_for_output("Reading .* as group")
        with LoadGenerator(cluster.kafka, deployment, get_rate) as injector.load, injector.executor:
            for fault_type in plan_faults(fault_count, rng):
                time.sleep(rng.uniform(0, 0.6))
                getattr(injector, fault_type)()
                fault_counts[fault_type] += 1
                report_progress(
                    f"fault {fault_counts.total()}: {fault_type}; {injector.load.sent_count:,} sent"
                )
                injector.check_health()
                if time.monotonic() > deadline:
                    break
            for future in injector.futures:
                future.result()
            injector.load.finish(review_count if fault_counts.total() == fault_count else 0)
        injector.wait_for_commit([deployment.movie_topic, deployment.library_topic])
        injector.scratch_topic.archive_inputs()
        for worker in injector.workers:
            injector.stop_worker(worker)
        logs = "".join(worker.stderr for worker in injector.launched_workers)
        assert "Traceback" not in logs
        assert "Retention deleted" not in logs
        audit_result = audit_delivery(cluster.kafka, deployment, injector.scratch_topic.archived_inputs)
        recovery_count = logs.count("Restarting from the committed offsets")
        return ChaosResult(
            audit_result,
            fault_counts,
            injector.load.sent_count + injector.scratch_topic.sent_count,
            injector.load.aborted_count,
            len(injector.launched_workers),
            recovery_count,
        )


class FaultInjector:
    def __init__(self, cluster, deployment, rng):
        self._cluster = cluster
        self._kafka = cluster.kafka
        self._deployment = deployment
        self._rng = rng
        self._outage_future = None
        self._suspended_workers = set()
        self._quota_future = None
        self.scratch_topic = ScratchTopic(cluster.kafka, deployment, self.wait_for_commit)
        self.load = None
        self.workers, self.launched_workers, self.futures = [], [], []
        self.executor = ThreadPoolExecutor(32)

    def launch_worker(self):
        topics = self._deployment.movie_topic, self._deployment.library_topic, self.scratch_topic.name
        self.launched_workers.append(self._deployment.launch_service("--topics", ",".join(topics)))
        return self.launched_workers[-1]

    def stop_worker(self, worker):
        worker.wait_for_output("metrics at")  # Before that, Python itself may still be starting.
        assert worker.stop() == 0, worker.stderr

    def check_health(self):
        """Assert that no worker has exited unexpectedly, and no background task has failed."""
        for worker in [worker for worker in self.workers if worker.process.poll() is not None]:
            if worker in self.workers:  # A proxy's thread may just have removed and killed it.
                worker.assert_running()
        for future in self.futures:
            if future.done():
                future.result()

    def wait_for_commit(self, topics):
        """Wait until `topics` have no lag. The timeout restarts while the load's backlog shrinks."""
        group, min_backlog = self._deployment.group, math.inf
        load_topics = self._deployment.movie_topic, self._deployment.library_topic

        def is_committed():
            return self.check_health() or self._kafka.get_lag(group, topics) == 0

        while not is_committed():
            wait_until(
                lambda limit=min_backlog: (
                    time.sleep(0.3) or is_committed() or self._kafka.get_lag(group, load_topics) < limit
                ),
                f"the lag of {topics} to reach zero",
            )
            min_backlog = min(min_backlog, self._kafka.get_lag(group, load_topics))

    def drop_commit_request(self):
        self._inject_disconnect(END_TXN, forward_request=False)

    def drop_commit_response(self):
        self._inject_disconnect(END_TXN, forward_request=True)

    def drop_produce_response(self):
        self._inject_disconnect(PRODUCE, forward_request=True)

    def abort_upstream_transaction(self):
        self._submit_task(self.load.send_aborted_records, self._rng.randint(1, 500)).result()

    def add_input_partition(self):
        self._wait_for_brokers()
        self._kafka.add_partition(
            self._rng.choice([self._deployment.movie_topic, self._deployment.library_topic])
        )

    def send_oversized_batch(self):
        """Compress a record that is too large to read, between legal ones, into a batch of a few kB."""
        records = self.load.make_records(5)
        records[2] = replace(records[2], value=bytes(OVERSIZED_BYTES))
        codec, size_limit = self._rng.choice(["gzip", "lz4", "zstd"]), 2 * OVERSIZED_BYTES
        options = {"compression.type": codec, "message.max.bytes": size_limit, "batch.size": size_limit}
        self.scratch_topic.send_records([replace(record, key=b"oversized") for record in records], options)

    def erase_with_murmur2(self):
        self._wait_for_brokers()
        self.scratch_topic.send_and_erase_reviews()

    def delete_trailing_marker(self):
        self._wait_for_brokers()
        self.scratch_topic.delete_trailing_marker(self.load.make_records(self._rng.randint(1, 50)))

    def recreate_input_topic(self):
        """The new logs are longer than the old ones, so an old position would skip records."""
        self._wait_for_brokers()
        self.scratch_topic.recreate(self.load.make_records(self.scratch_topic.sent_count // 8 + 200))

    def expire_group_offsets(self):
        with self._stop_group():
            operations.delete_group(self._kafka, self._deployment.group)

    def commit_offset_past_end(self):
        """A worker must exit with the remedy, which is then applied."""
        arguments = self._kafka, self._deployment.group, self._deployment.movie_topic
        with self._stop_group():
            original = operations.fetch_offset(*arguments)
            operations.commit_offset(*arguments, 1 << 40)
            worker = self.launch_worker()
            assert worker.process.wait(TIMEOUT_SECONDS) == 1
            assert "--reset-offsets" in worker.stderr
            operations.commit_offset(*arguments, original.offset)

    def apply_quota(self):
        self._wait_for_brokers()
        if self._quota_future:
            self._quota_future.result()
        operations.set_quota(self._kafka, _QUOTA_BYTES_PER_SECOND)

        def remove_quota():
            time.sleep(_QUOTA_SECONDS)
            operations.set_quota(self._kafka, None)

        self._quota_future = self._submit_task(remove_quota)

    def scale_up(self):
        if len(self.workers) == _MAX_WORKERS:
            self.scale_down()
        self.workers.append(self.launch_worker())

    def scale_down(self):
        if len(self.workers) == 1:
            self.scale_up()
        self._submit_task(self.stop_worker, self._pop_worker())

    def restart_worker(self):
        self._submit_task(self.stop_worker, self._pop_worker())
        self.workers.append(self.launch_worker())

    def kill_worker(self):
        self._pop_worker().process.kill()
        self.workers.append(self.launch_worker())

    def replace_worker_before_commit(self):
        self.kill_before_commit()
        self.workers.append(self.launch_worker())

    def kill_before_commit(self):
        """Kill a worker after its records and offsets are written, and drop its commit request."""
        killed_workers = []

        def kill_sender(request):
            for worker in list(self.workers):
                id_match = re.search(r"worker (\w{32})", worker.stderr)
                if id_match and id_match[1].encode() in request:
                    self.workers.remove(worker)
                    worker.process.kill()
                    killed_workers.append(worker)

        while not killed_workers:  # The sender may be a worker that is already stopping.
            self._inject_disconnect(END_TXN, forward_request=False, on_request=kill_sender)

    def suspend_worker(self):
        worker = self._pop_worker()
        self.workers.append(worker)
        self._suspended_workers.add(worker)
        worker.process.send_signal(signal.SIGSTOP)

        def resume_worker():
            time.sleep(_SUSPEND_SECONDS)
            worker.process.send_signal(signal.SIGCONT)
            self._suspended_workers.discard(worker)

        self._submit_task(resume_worker)

    def restart_broker(self):
        self._wait_for_brokers()
        broker = self._cluster.brokers[self._rng.randint(1, 3)]
        broker.process.terminate()
        self._outage_future = self._submit_task(
            self._recover_broker, broker, lambda: broker.process.poll() is not None
        )

    def kill_leader(self):
        """The leader of an output partition is killed, and stays offline until a new leader is elected."""
        self._wait_for_brokers()

        def get_leader_id():
            return self._kafka.get_partition_metadata()[self._deployment.output_topic][0].leader

        leader_id = get_leader_id()
        broker = self._cluster.brokers[leader_id]
        broker.kill()
        self._outage_future = self._submit_task(
            self._recover_broker, broker, lambda: get_leader_id() not in (leader_id, -1)
        )

    @contextmanager
    def _stop_group(self):
        """Stop all workers while the body runs. The load continues."""
        for future in self.futures:
            future.result(3 * TIMEOUT_SECONDS)
        arguments = self._kafka, self._deployment.group, self._deployment.movie_topic
        wait_until(lambda: operations.fetch_offset_metadata(*arguments), "a worker to commit")
        stopped_workers, self.workers = self.workers, []
        list(self.executor.map(self.stop_worker, stopped_workers))
        yield
        self.workers += [self.launch_worker() for _ in stopped_workers]

    def _recover_broker(self, broker, is_offline):
        def are_replicas_in_sync():
            return all(
                len(partition.isrs) == 3
                for topic in self._kafka.get_partition_metadata().values()
                for partition in topic.values()
            )

        wait_until(is_offline, "the broker to go offline")
        broker.kill()
        broker.start()
        broker.wait_until_ready()
        wait_until(are_replicas_in_sync, "every replica to catch up")

    def _wait_for_brokers(self):
        """Wait for the previous outage to end: the cluster tolerates only one offline broker."""
        if self._outage_future:
            self._outage_future.result(3 * TIMEOUT_SECONDS)

    def _pop_worker(self):
        """Remove and return a worker that is not suspended, preferably one that is consuming."""
        active_workers = wait_until(
            lambda: [worker for worker in self.workers if worker not in self._suspended_workers],
            "a worker to resume",
        )
        consuming_workers = [
            worker for worker in active_workers if "Reading" in worker.stderr
        ] or active_workers
        worker = consuming_workers[int(self._rng.random() * len(consuming_workers))]
        self.workers.remove(worker)
        return worker

    def _inject_disconnect(self, api_key, **options):
        done_event = self._cluster.fault_queue.schedule_disconnect(api_key, **options)
        wait_until(lambda: self.check_health() or done_event.is_set(), "the service to write")

    def _submit_task(self, function, *arguments):
        self.futures.append(self.executor.submit(function, *arguments))
        return self.futures[-1]
