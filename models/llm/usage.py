"""What the LLM has cost, and the cap on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from covertrace.models.llm.errors import BuildFailed


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0


class Meter:
    """A running total that threads may share."""

    def __init__(self) -> None:
        self.used = Usage()
        self._changed = threading.Condition()

    def add(self, more: Usage) -> None:
        with self._changed:
            old = self.used
            self.used = Usage(
                old.input_tokens + more.input_tokens, old.output_tokens + more.output_tokens, old.dollars + more.dollars
            )


_PROCESS = Meter()


def totals() -> Usage:
    """Everything that this process has used."""
    return _PROCESS.used


class Budget(Meter):
    """A cap that calls in flight cannot pass together, since each sets aside the most that it could cost."""

    def __init__(self, dollars: float, variable: str) -> None:
        super().__init__()
        self._cap, self._variable = dollars, variable
        self._held: list[float] = []

    def add(self, more: Usage) -> None:
        super().add(more)
        _PROCESS.add(more)

    @contextmanager
    def hold(self, dollars: float) -> Iterator[None]:
        with self._changed:
            while self.used.dollars + sum(self._held) + dollars > self._cap:
                if not self._held:
                    raise BuildFailed(
                        f"the next prompt could pass the spending cap of ${self._cap:.2f} "
                        f"(${self.used.dollars:.2f} is spent); raise {self._variable} to go on from here"
                    )
                self._changed.wait()
            self._held.append(dollars)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(dollars)
                self._changed.notify_all()
