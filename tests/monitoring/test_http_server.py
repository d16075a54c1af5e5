"""A client that stalls is disconnected, and causes no output."""

import socket
import threading

import pytest
from prometheus_client.core import GaugeMetricFamily

from reviewpulse.monitoring import http_server
from reviewpulse.monitoring.health import ServiceStatus
from tests.support.wait import wait_until


@pytest.mark.parametrize(
    "request_bytes", [b"GET /met", b"GET /metrics HTTP/1.0\r\n\r\n"], ids=["send", "read"]
)
def test_stalled_scraper_causes_no_traceback(request_bytes, monkeypatch, capfd, caplog):
    monkeypatch.setattr(http_server._SilentRequestHandler, "timeout", 0.2)
    handler_threads = []
    monkeypatch.setattr(
        http_server._SilentRequestHandler,
        "finish",
        lambda _: handler_threads.append(threading.current_thread()),
    )
    # The response exceeds the socket buffers.
    status = ServiceStatus(True, True, [GaugeMetricFamily("large", "x" * (16 << 20), 1)])
    port = http_server.start_http_server("127.0.0.1", 0, lambda: status)
    with socket.create_connection(("127.0.0.1", port)) as client_socket:
        client_socket.sendall(request_bytes)
        wait_until(lambda: handler_threads and not handler_threads[0].is_alive(), "the request to time out")
    assert (capfd.readouterr().err, caplog.text) == ("", "")
