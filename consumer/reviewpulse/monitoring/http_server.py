"""The HTTP endpoint: `/metrics`, `/healthz` and `/readyz`."""

import logging
import socket
import sys
from collections.abc import Callable, Iterable
from io import StringIO
from threading import Thread
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from reviewpulse.config.service import DEFAULT_METRICS_PORT
from reviewpulse.errors import UserError
from reviewpulse.monitoring.health import ServiceStatus

log = logging.getLogger(__name__)


def _log_request_error() -> None:
    """Log the current exception, unless a client has stalled or disconnected."""
    if not isinstance(sys.exception(), OSError):
        log.exception("An HTTP request failed")


class _ErrorStream(StringIO):
    """wsgiref prints the traceback of a failed response to this stream, and then flushes it."""

    def flush(self) -> None:
        if sys.exception():
            _log_request_error()


class _SilentRequestHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        """Disable the access log, which would have a line for every scrape."""

    def get_stderr(self) -> StringIO:
        return _ErrorStream()


def start_http_server(host: str, port: int, get_status: Callable[[], ServiceStatus]) -> int:
    """Start the server on a daemon thread, and return the bound port."""
    probes = {"/healthz": lambda: get_status().is_alive, "/readyz": lambda: get_status().is_ready}

    def handle_request(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/metrics":
            registry = CollectorRegistry(auto_describe=True)
            registry.register(get_status())
            body: Iterable[bytes] = make_wsgi_app(registry)(environ, start_response)
            return body
        probe = probes.get(environ["PATH_INFO"])
        status_line = "404 Not Found" if probe is None else "200 OK" if probe() else "503 Service Unavailable"
        start_response(status_line, [("Content-Type", "text/plain")])
        return [f"{status_line}\n".encode()]

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: Any) -> None:
            _log_request_error()

    try:
        server = make_server(host, port, handle_request, Server, _SilentRequestHandler)
    except OSError as error:
        # Two replicas with the default settings must be able to share a host.
        if port == DEFAULT_METRICS_PORT:
            return start_http_server(host, 0, get_status)
        raise UserError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
            "Change --metrics-host or --metrics-port."
        ) from error
    Thread(target=server.serve_forever, name="http-server", daemon=True).start()
    return server.server_port
