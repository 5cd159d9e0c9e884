"""One agent as a process: its signals, its threads, its health, and its last words."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from confluent_kafka import KafkaException

from covertrace.schemas.base import InputError
from covertrace.streams import logs, metrics
from covertrace.streams.agents import endpoints
from covertrace.streams.agents.assembly import Assemble, Parts
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.settings import Settings

log = logging.getLogger(__name__)

MEASURE_SECONDS = 2.0
YOUNG_OBJECTS = 20_000  # Between garbage collections. The caches hold millions of objects, and next to no cycles.


class AgentThreads:
    """An agent's threads. The first to fail stops them all."""

    def __init__(self, client: Client, parts: Parts, stop: threading.Event) -> None:
        self._client, self._parts, self._stop = client, parts, stop
        self._loaded = False
        self._failures: list[Exception] = []
        self._loops: list[threading.Thread] = []

    def start(self) -> None:
        self._loops = [self._spawn(loop.run) for loop in self._parts.loops]
        self._spawn(self._load)
        self._spawn(self._measure)

    def healthy(self) -> bool:
        return not self._failures and self._client.catalog.alive

    def ready(self) -> bool:
        return self._loaded and all(loop.joined for loop in self._parts.loops) and not self._stop.is_set()

    def finish(self) -> bool:
        """Stop, and say whether every loop ended in time. It raises what a thread failed with."""
        self._stop.set()
        deadline = time.monotonic() + self._client.settings.drain_seconds + 2
        for thread in self._loops:
            thread.join(max(0, deadline - time.monotonic()))
        for failure in self._failures:
            if isinstance(failure, KafkaException):
                raise Unavailable(f"Kafka: {failure.args[0].str()}") from failure
            if isinstance(failure, InputError):
                raise failure
            log.error("failed", exc_info=failure)
            raise InputError(f"the agent failed with {type(failure).__name__}; its log has the stack") from failure
        if any(thread.is_alive() for thread in self._loops):
            return False
        self._parts.close()
        return True

    def _spawn(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._failures.append(error)
                self._stop.set()

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _load(self) -> None:
        self._parts.load()
        self._loaded = True

    def _measure(self) -> None:
        while not self._stop.is_set():
            if not self._client.catalog.alive:
                raise Unavailable("the catalog of plans and rule sets is no longer being followed")
            self._parts.measure()
            try:
                for topic, group in self._parts.groups.items():
                    metrics.lag.labels(topic).set(self._client.cluster.lag(group, topic))
                metrics.broker_up.set(1)
            except Unavailable as error:
                metrics.broker_up.set(0)
                log.warning("cannot measure the lag", extra={"error": str(error)})
            self._stop.wait(MEASURE_SECONDS)


def run(settings: Settings, agent: metrics.Agent, assemble: Assemble) -> None:
    """Run an agent until SIGTERM or SIGINT, then drain."""
    stop = threading.Event()
    with Client(settings) as client:
        logs.configure(settings, agent)  # Only now, so that a broker that cannot be reached is one plain line.
        running = AgentThreads(client, assemble(client, stop), stop)
        sys.setswitchinterval(0.001)  # A busy backlog lane then costs the others 1 ms at each turn, not 5.
        gc.set_threshold(YOUNG_OBJECTS)
        metrics.ready.set_function(running.ready)
        signals: list[int] = []  # A handler must take no lock: a second signal would find it held.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda received, _: signals.append(received))
        with endpoints.serving(settings, agent, {"/healthz": running.healthy, "/readyz": running.ready}) as port:
            log.info("started", extra={"metrics_port": port})
            running.start()
            while not (running.ready() or signals or stop.is_set()):
                time.sleep(0.05)
            if running.ready():
                log.info("ready")
            while not (signals or stop.is_set()):
                time.sleep(0.1)
            drained = running.finish()
    log.info("stopped", extra={"drained": drained})
    # Python would now wait for a model or an LLM that is still busy. Its work is uncommitted, and will be done again.
    os._exit(0)
