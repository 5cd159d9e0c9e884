"""/metrics, /healthz and /readyz."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from covertrace.schemas.base import InputError
from covertrace.streams import metrics
from covertrace.streams.settings import Settings

DEFAULT_PORTS = {"scorer": 9401, "inference": 9402, "builder": 9403}


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        """Scrapes are not worth a line each."""


@contextmanager
def serving(settings: Settings, agent: metrics.Agent, checks: dict[str, Callable[[], bool]]) -> Iterator[int]:
    """Serve an agent's metrics, and 200 or 503 at the path of each check. It gives the port."""
    exposition = make_wsgi_app(metrics.registry_of(agent))

    def application(environ: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return list(exposition(environ, respond))
        status = "404 Not Found" if path not in checks else "200 OK" if checks[path]() else "503 Service Unavailable"
        respond(status, [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]

    with _listen(settings, agent, application) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="endpoints", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _listen(settings: Settings, agent: metrics.Agent, application: Any) -> WSGIServer:
    """Unless a port was chosen, a second worker on one machine takes any free one."""
    ports = [DEFAULT_PORTS[agent], 0] if settings.metrics_port is None else [settings.metrics_port]
    for port in ports:
        try:
            return make_server(settings.metrics_host, port, application, ThreadingWSGIServer, _Handler)
        except OSError as error:
            cause = error.strerror
    raise InputError(f"cannot serve metrics on {settings.metrics_host}:{ports[0]}: {cause}")
