"""A TCP proxy between the service and a test broker, which can disconnect at a selected request."""

import socket
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Event, Thread

from reviewpulse.local_kafka.broker import HOST

PRODUCE, END_TXN = 0, 26
"""Kafka API keys of the Produce and EndTxn requests."""


@dataclass
class Disconnect:
    """Closes the connection that carries the next request with `api_key`."""

    api_key: int
    forward_request: bool
    """Whether the broker receives the request, so that only its response is lost."""
    on_request: object = None
    """Called with the request before it is forwarded or dropped."""
    done_event: Event = field(default_factory=Event)


class FaultQueue:
    """Scheduled disconnects, shared by a cluster's proxies. The first proxy to see the request applies it."""

    def __init__(self):
        self._queues = {PRODUCE: SimpleQueue(), END_TXN: SimpleQueue()}

    def schedule_disconnect(self, api_key, *, forward_request, on_request=None):
        disconnect = Disconnect(api_key, forward_request, on_request)
        self._queues[api_key].put(disconnect)
        return disconnect.done_event

    def pop_disconnect(self, api_key):
        with suppress(KeyError, Empty):
            return self._queues[api_key].get_nowait()


class Proxy:
    def __init__(self, fault_queue):
        self._fault_queue = fault_queue
        self._listener = socket.create_server((HOST, 0))
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        self._sockets = set()

    def start_forwarding(self, broker_port):
        Thread(target=self._accept_connections, args=(broker_port,), daemon=True).start()

    def close(self):
        _shut_down_sockets(self._listener, *self._sockets)
        self._listener.close()

    def _accept_connections(self, broker_port):
        with suppress(OSError):
            while True:
                Thread(
                    target=self._relay_requests, args=(self._listener.accept()[0], broker_port), daemon=True
                ).start()

    def _relay_requests(self, client, broker_port):
        with suppress(OSError), client, socket.create_connection((HOST, broker_port)) as broker:
            for endpoint in (client, broker):
                endpoint.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets.add(client)
            drop_responses = Event()
            response_thread = Thread(
                target=_relay_responses, args=(broker, client, drop_responses), daemon=True
            )
            response_thread.start()
            try:
                with client.makefile("rb") as request_stream:
                    while len(size_prefix := request_stream.read(4)) == 4:
                        request = request_stream.read(int.from_bytes(size_prefix))
                        if disconnect := self._fault_queue.pop_disconnect(
                            int.from_bytes(request[:2], signed=True)
                        ):
                            try:
                                if disconnect.on_request:
                                    disconnect.on_request(request)
                                if disconnect.forward_request:
                                    drop_responses.set()
                                    broker.sendall(size_prefix + request)
                                    response_thread.join(10)
                            finally:
                                disconnect.done_event.set()
                            break
                        broker.sendall(size_prefix + request)
            finally:
                self._sockets.discard(client)
                _shut_down_sockets(client, broker)
                response_thread.join()


def _relay_responses(broker, client, drop_responses):
    with suppress(OSError):
        while (data := broker.recv(1 << 18)) and not drop_responses.is_set():
            client.sendall(data)
    _shut_down_sockets(client)


def _shut_down_sockets(*sockets):
    for endpoint in sockets:
        with suppress(OSError):
            endpoint.shutdown(socket.SHUT_RDWR)
