"""The threads that work while pages are served. Each starts again after a failure, which the pages report."""

import logging
import threading
import time
from collections.abc import Callable

from covertrace.console.relay import feed
from covertrace.console.relay.outbox import Outbox
from covertrace.console.relay.sign_offs import SignOffs
from covertrace.console.store.cases import refresh
from covertrace.console.store.retention import expire

RETRY_SECONDS = 2.0
OUTBOX_SECONDS = 0.5
BROKER_SECONDS = 15.0
EXPIRY_SECONDS = 3600.0

log = logging.getLogger(__name__)


class Background:
    """`batches` counts what has been stored. `failing` names the jobs whose last attempt failed."""

    def __init__(self, outbox: Outbox, sign_offs: SignOffs) -> None:
        self.database, self.client = outbox.database, outbox.client
        self.batches = 0
        self.failing: set[str] = set()
        self._caught_up = False
        self._outbox = outbox
        self._stopping = threading.Event()
        jobs = [
            ("receiving answers", self._follow, 0.0),
            ("publishing reviews", self._send, OUTBOX_SECONDS),
            ("publishing sign-offs", sign_offs.publish, OUTBOX_SECONDS),
            ("sending claims", self._send_lines, OUTBOX_SECONDS),
            ("deleting old answers", lambda: expire(self.database), EXPIRY_SECONDS),
        ]
        self._threads = [threading.Thread(target=self._repeat, args=job, name=job[0], daemon=True) for job in jobs]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Wait a little for the threads. Whatever one was doing is done again at the next start."""
        self._stopping.set()
        deadline = time.monotonic() + 5
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _repeat(self, name: str, job: Callable[[], object], seconds: float) -> None:
        while not self._stopping.is_set():
            try:
                job()
                self.failing.discard(name)
            except Exception as error:
                if name not in self.failing:  # The error's own text may quote a request.
                    log.error("%s failed with %s, and will be tried again", name, type(error).__name__)
                self.failing.add(name)
            self._stopping.wait(RETRY_SECONDS if name in self.failing else seconds)

    def _follow(self) -> None:
        """A consumer is silent about a lost broker or a new partition, so the broker is asked now and then."""
        while not self._stopping.is_set() and refresh(self.database):
            pass
        with feed.open_tail(self.database, self.client) as tail:
            ask_at = time.monotonic() + BROKER_SECONDS
            while not self._stopping.is_set():
                self.batches += bool(feed.store_batch(self.database, tail))
                self._caught_up = tail.caught_up
                self.failing.discard(threading.current_thread().name)
                if time.monotonic() > ask_at:
                    if len(self.client.cluster.ends(feed.TOPICS)) != len(tail.positions):
                        return
                    ask_at = time.monotonic() + BROKER_SECONDS

    def _send(self) -> None:
        self._outbox.publish()
        if self._caught_up:
            self._outbox.resend()
            self._outbox.reassess()

    def _send_lines(self) -> None:
        while not self._stopping.is_set() and self._outbox.send_lines():
            self.failing.discard(threading.current_thread().name)
