"""What the routers need from the server that mounts them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Protocol

import msgspec

from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request


class Unavailable(Exception):
    """The broker or the database cannot be reached. The message is one line, and goes to the caller."""


@dataclass(frozen=True, kw_only=True)
class PlanInfo:
    """A published plan version. `rule_set` is the active rule set's version, or null while there is none."""

    plan_id: str
    version: str
    title: str
    effective_from: date | None = None
    effective_to: date | None = None
    rule_set: str | None = None


class Backend(Protocol):
    async def plans(self) -> Sequence[PlanInfo]:
        """Every published plan version."""

    async def submit(self, requests: Sequence[Request]) -> None:
        """Return once the broker has the requests, with any facts that reviewers gave when they were sent before."""

    async def wait(self, requests: Sequence[Request], timeout: float) -> Mapping[str, Answer]:
        """The answers to these submissions, by request id, as soon as all have come or else at the timeout."""

    async def ask_urgently(self, requests: Sequence[Request], timeout: float) -> Mapping[str, Answer]:
        """Submit and wait as above, but ahead of any backlog."""

    async def latest(self, request_id: str) -> Sequence[Answer]:
        """The latest answer, as reviewers have left it, for each plan and sender that has used a request id."""

    async def settled(self, answers: Sequence[Answer]) -> Mapping[str, Answer]:
        """Those of the answers that reviewers have settled, as they left them, by request id."""


async def ask(backend: Backend, requests: Sequence[Request], timeout: float) -> Mapping[str, Answer]:
    """Submit requests and wait. Answers are matched by `submitted_at`, which a topic keeps to the millisecond."""
    now = datetime.now(UTC)
    now = now.replace(microsecond=now.microsecond // 1000 * 1000)
    stamped = [msgspec.structs.replace(request, submitted_at=now) for request in requests]
    await backend.submit(stamped)
    return await backend.wait(stamped, timeout) if timeout else {}
