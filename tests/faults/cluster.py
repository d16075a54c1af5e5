"""A Kafka cluster that the service reaches through proxies, and the test client directly."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from reviewpulse.local_kafka.broker import HOST, LocalBroker, find_free_port
from tests.faults.proxy import FaultQueue, Proxy
from tests.support.kafka_client import KafkaTestClient


class Cluster:
    def __init__(self, node_count, properties=None):
        self._node_count = node_count
        self._properties = properties or {}
        self._exit_stack = ExitStack()
        self.fault_queue = FaultQueue()
        self.brokers = {}

    def __enter__(self):
        with self._exit_stack as exit_stack:
            self.proxies = [Proxy(self.fault_queue) for _ in range(self._node_count)]
            ports = set()
            while len(ports) < 3 * self._node_count:
                ports.add(find_free_port())
            controller_addresses = {
                node_id: f"{HOST}:{ports.pop()}" for node_id in range(1, self._node_count + 1)
            }
            for node_id, proxy in enumerate(self.proxies, 1):
                direct_port, proxied_port = ports.pop(), ports.pop()
                exit_stack.callback(proxy.close)
                proxy.start_forwarding(proxied_port)
                self.brokers[node_id] = LocalBroker(
                    direct_port,
                    properties=self._build_properties(
                        node_id, controller_addresses, direct_port, proxied_port, proxy.address
                    ),
                    maven_repository=os.environ.get("REVIEWPULSE_MAVEN_REPOSITORY"),
                )
                exit_stack.callback(self.brokers[node_id].close)
            with ThreadPoolExecutor() as pool:
                list(pool.map(LocalBroker.start, self.brokers.values()))
            for broker in self.brokers.values():
                broker.wait_until_ready()
            self._exit_stack = exit_stack.pop_all()
        self.address = ",".join(proxy.address for proxy in self.proxies)
        self.kafka = KafkaTestClient(
            ",".join(broker.address for broker in self.brokers.values()), log_level=0
        )
        return self

    def __exit__(self, *_):
        self._exit_stack.close()

    def _build_properties(self, node_id, controller_addresses, direct_port, proxied_port, proxy_address):
        min_insync_replicas = self._node_count // 2 + 1
        direct_listener = f"PLAINTEXT://{HOST}:{direct_port}"
        return {
            "node.id": node_id,
            "controller.quorum.voters": ",".join(
                f"{voter_id}@{address}" for voter_id, address in controller_addresses.items()
            ),
            "listeners": f"{direct_listener},PROXIED://{HOST}:{proxied_port},CONTROLLER://{controller_addresses[node_id]}",
            "advertised.listeners": f"{direct_listener},PROXIED://{proxy_address}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "auto.create.topics.enable": "false",
            "default.replication.factor": self._node_count,
            "min.insync.replicas": min_insync_replicas,
            "offsets.topic.replication.factor": self._node_count,
            "transaction.state.log.num.partitions": self._node_count,
            "transaction.state.log.replication.factor": self._node_count,
            "transaction.state.log.min.isr": min_insync_replicas,
            **self._properties,
        }
