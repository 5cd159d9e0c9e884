"""What the HTTP API asks of the console: its client, and the answers in its database."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from covertrace.api.backend import PlanInfo, Unavailable
from covertrace.console.services import Services
from covertrace.console.store.database import OUTAGES
from covertrace.console.store.history import cases_by_id, cases_named, latest_answers
from covertrace.console.store.reviews import settled_answers, with_replies
from covertrace.console.store.tables import request_key
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request
from covertrace.streams import errors

T = TypeVar("T")
GLANCE_SECONDS = 0.005
LOOK_SECONDS = 0.5
BATCH = 1_000


async def _blocking(work: Callable[[], T]) -> T:
    try:
        return await run_in_threadpool(work)
    except errors.Unavailable as error:
        raise Unavailable(str(error)) from None
    except OUTAGES:
        raise Unavailable("the console's database cannot be reached") from None


class ConsoleBackend:
    def __init__(self, services: Services) -> None:
        self.services = services

    async def plans(self) -> Sequence[PlanInfo]:
        return await _blocking(self._plans)

    async def submit(self, requests: Sequence[Request]) -> None:
        await _blocking(lambda: self.services.client.submit(self._with_replies(requests)))

    async def ask_urgently(self, requests: Sequence[Request], timeout: float) -> Mapping[str, Answer]:
        """From the topics, since the database may itself be working through a backlog of answers."""
        return await _blocking(lambda: self.services.client.ask_urgently(self._with_replies(requests), timeout))

    async def wait(self, requests: Sequence[Request], timeout: float) -> Mapping[str, Answer]:
        """A batch at a time, so that each look at the database is short however many are awaited."""
        deadline, found = time.monotonic() + timeout, dict[str, Answer]()
        for start in range(0, len(requests), BATCH):
            found |= await self._wait_for_batch(requests[start : start + BATCH], deadline)
        return found

    async def _wait_for_batch(self, requests: Sequence[Request], deadline: float) -> dict[str, Answer]:
        background, asked = self.services.background, {request.request_id: request.submitted_at for request in requests}
        found: dict[str, Answer] = {}
        while True:
            stored = background.batches
            awaited = [request for request in requests if request.request_id not in found]
            for answer in await _blocking(partial(self._latest, awaited)):
                since, sent = asked[answer.request.request_id], answer.request.submitted_at
                if since is None or (sent is not None and sent >= since):
                    found[answer.request.request_id] = answer
            if len(found) == len(asked) or time.monotonic() >= deadline:
                return found
            until = min(deadline, time.monotonic() + LOOK_SECONDS)
            while background.batches == stored and time.monotonic() < until:
                await asyncio.sleep(GLANCE_SECONDS)

    async def latest(self, request_id: str) -> Sequence[Answer]:
        def look() -> list[Answer]:
            with self.services.database.read() as connection:
                named = cases_by_id(connection, cases_named(connection, request_key(request_id))).values()
            return [case.settled_answer for case in named]

        return await _blocking(look)

    async def settled(self, answers: Sequence[Answer]) -> Mapping[str, Answer]:
        def look() -> dict[str, Answer]:
            with self.services.database.read() as connection:
                found = settled_answers(connection, answers, self.services.settings.quorum)
            return {answer.request.request_id: answer for answer in found}

        return await _blocking(look)

    def _with_replies(self, requests: Sequence[Request]) -> Sequence[Request]:
        """If the database is away, requests go as they are. Their cases are sent again once it is back."""
        with suppress(*OUTAGES), self.services.database.read() as connection:
            return with_replies(connection, requests)
        return requests

    def _latest(self, requests: Sequence[Request]) -> list[Answer]:
        with self.services.database.read() as connection:
            return latest_answers(connection, requests)

    def _plans(self) -> list[PlanInfo]:
        catalog = self.services.client.catalog
        return [
            PlanInfo(
                plan_id=entry.plan_id,
                version=entry.version,
                title=entry.title,
                effective_from=entry.effective_from,
                effective_to=entry.effective_to,
                rule_set=active.version if (active := catalog.active(entry.plan_id, entry.version)) else None,
            )
            for entry in catalog.plans()
        ]
