"""Running the retriever, a few kinds of service at a time, for whoever needs it most."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import Protocol

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.retyping import current
from covertrace.schemas import codec
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranked, Ranking
from covertrace.streams import metrics
from covertrace.streams.agents.in_memory import InMemory, Share
from covertrace.streams.agents.rankings import Rankings
from covertrace.streams.client import Client

Query = tuple[str, str | None]

KINDS_IN_A_TURN = 16
_DATA_ERRORS = (ValueError, LookupError, ArithmeticError)


class Ranks(Protocol):
    """What the scorer needs of a retriever."""

    @property
    def model_version(self) -> str: ...
    @property
    def pairs_scored(self) -> int: ...
    def load(self) -> object: ...
    def index(self, plan: Plan) -> object: ...
    def kind(self, code: str, description: str | None) -> str: ...
    def reads_wording(self, code: str, description: str | None) -> bool: ...
    def kinds(self) -> Sequence[Query]: ...
    def rank(self, plan: Plan, queries: Sequence[Query]) -> Iterator[Ranking]: ...


class Need(IntEnum):
    """Why a ranking is wanted. The lowest goes first."""

    urgent = 0
    backlog = 1
    warming = 2


_MADE = {need: metrics.rankings.labels(need.name) for need in Need}


class Ranker:
    """Threads take turns at the model, so an urgent request waits for one turn at most."""

    def __init__(self, retriever: Ranks, client: Client, rankings: Rankings, vocabulary: Vocabulary) -> None:
        self._retriever, self._catalog, self._rankings = retriever, client.catalog, rankings
        self._vocabulary = vocabulary
        self._plans: InMemory[tuple[Plan, object]] = InMemory(client.settings.plans_in_memory)
        self._changed = threading.Condition()
        self._waiting: list[Need] = []
        self._busy = False

    def rank(self, entry: PlanVersion, wanted: Mapping[str, Query], need: Need) -> list[Ranked]:
        """Rank the first few of the wanted kinds, and give the events that share them.

        A kind that the retriever chokes on is left without a ranking, and costs only itself. A failure of the model,
        such as a lack of memory, is no fault of a request, and stops the agent.
        """
        few = dict(islice(wanted.items(), KINDS_IN_A_TURN))
        with self._turn(need):
            plan = self._plan(entry)
            made = self._ranked(plan, {kind: few[kind] for kind in few if not self._rankings.has(plan.version, kind)})
            _MADE[need].inc(len(made))
            shared = []
            for kind, ranking in made.items():
                if self._retriever.reads_wording(*few[kind]):  # There is no end to these, and the words are private.
                    self._rankings.remember(plan.version, kind, codec.body(ranking))
                else:
                    shared.append(self._rankings.add(plan.version, kind, ranking))
            return shared

    def prepare(self, entry: PlanVersion) -> None:
        """Index a plan version if there is room, so that no request that needs a ranking of its own waits for that."""
        if self._plans.has_room:
            with self._turn(Need.warming):
                self._plan(entry)

    def _plan(self, entry: PlanVersion) -> Plan:
        try:
            self._retriever.load()
        except InputError as error:
            raise RuntimeError("the model cannot be loaded") from error
        return self._plans.load(entry.version, partial(self._indexed, entry))[0]

    def _indexed(self, entry: PlanVersion, share: Share) -> tuple[Plan, object]:
        """A plan and its index, which the retriever uses for as long as we hold it."""
        plan = self._catalog.plan(entry.plan_id, entry.version)
        with suppress(*_DATA_ERRORS):  # Each of its kinds will meet the same.
            plan = current(plan, self._vocabulary)
            plan = replace(plan, provisions=share(plan.provisions))
            return plan, self._retriever.index(plan)
        return plan, None

    def _ranked(self, plan: Plan, queries: dict[str, Query]) -> dict[str, Ranking]:
        try:
            return dict(zip(queries, self._retriever.rank(plan, list(queries.values())), strict=True))
        except _DATA_ERRORS:
            alone = [self._ranked(plan, {kind: query}) for kind, query in queries.items() if len(queries) > 1]
            return {kind: ranking for each in alone for kind, ranking in each.items()}

    @contextmanager
    def _turn(self, need: Need) -> Iterator[None]:
        with self._changed:
            self._waiting.append(need)
            self._changed.wait_for(lambda: not self._busy and need == min(self._waiting))
            self._waiting.remove(need)
            self._busy = True
        try:
            yield
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
