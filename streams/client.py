"""What apps do with the stream: publish plans, activate rules, submit requests and wait for answers."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path
from typing import Self

from confluent_kafka import Message
from msgspec.structs import replace

from covertrace.models.documents.versions import check_dates
from covertrace.schemas import codec
from covertrace.schemas.answers import Answer
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import Activation, PlanVersion, Reading, RuleSetVersion
from covertrace.schemas.payer import PayerDocument, PayerVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request
from covertrace.streams.catalog import blobs
from covertrace.streams.catalog.catalog import Catalog
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.connection import Connection
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic, intake_of
from covertrace.streams.validation import check_id, checked

WINDOW = 10_000  # Requests in flight at once, which bounds the memory of `ask`.


class Client(Connection):
    """Every method blocks until the broker has answered. Threads may share one."""

    def __init__(self, settings: Settings, *, strict: bool = False) -> None:
        super().__init__(settings, strict=strict)
        self._catalog: Catalog | None = None
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def catalog(self) -> Catalog:
        """The plans and rule sets, kept current from the first use on."""
        with self._opening:
            self._catalog = self._catalog or Catalog(self)
            return self._catalog

    def add_plan(
        self, plan: Plan, sources: Sequence[Path] = (), *, draft: bool = False, reading: Reading | None = None
    ) -> PlanVersion:
        """Publish a plan version and the files that it was read from.

        Publishing it again retries a failed build, and gets a draft from another builder. It changes no answer.
        """
        check_id("a plan's id", plan.plan_id)
        self.catalog.catch_up()
        if self.catalog.is_settled(plan.plan_id, plan.version):
            self._amend(replace(self.catalog.known(plan.plan_id, plan.version), repeated_at=datetime.now(UTC)))
            return self.catalog.known(plan.plan_id, plan.version)
        self.catalog.check_spelling(plan.plan_id)
        entry = PlanVersion(
            plan_id=plan.plan_id,
            version=plan.version,
            title=plan.title,
            provisions=len(plan.provisions),
            content=blobs.store(self, codec.encode(plan)),
            documents=plan.documents,
            sources=tuple(blobs.store(self, path.read_bytes()) for path in sources),
            option=plan.option,
            effective_from=plan.effective_from,
            effective_to=plan.effective_to,
            draft=draft,
            reading=reading,
            added_at=datetime.now(UTC),
        )
        self.publish(entry)
        self.catalog.catch_up()
        return entry

    def rebuild(self, entry: PlanVersion) -> None:
        """Ask the builder to write a plan version's rules afresh, from the stored plan."""
        self.publish(replace(entry, rebuild=True))

    def set_dates(self, entry: PlanVersion, first: date | None, last: date | None) -> None:
        """Change the days on which a plan version is in force. It keeps its rules and sign-offs."""
        check_dates(first, last)
        self._amend(replace(entry, effective_from=first, effective_to=last))

    def withdraw(self, entry: PlanVersion) -> None:
        """Stop a plan version from answering. It is kept, for its answers' sake, and activating it brings it back."""
        self._amend(replace(entry, withdrawn=True))

    def activate(self, plan_id: str, rule_set_version: str) -> RuleSetVersion:
        """Make a rule set answer, and put its plan version before any other that starts on the same day.

        If it is already its version's active one, the aim can only be to go back to that version, which then also
        takes the days of those that started later.
        """
        self.catalog.catch_up()
        found = [each for each in self.catalog.rule_sets(plan_id) if each.version.startswith(rule_set_version)]
        if len(found) != 1:
            raise InputError(f"the plan {plan_id!r} has {len(found) or 'no'} rule sets that start {rule_set_version!r}")
        entry = self.catalog.known(plan_id, found[0].plan_version)
        if entry.withdrawn:
            self._amend(replace(entry, withdrawn=False))
        elif self.catalog.active(plan_id, entry.version) == found[0]:
            self._amend(replace(entry, chosen_at=datetime.now(UTC)))
        self.point_to(found[0], promoted_at=datetime.now(UTC))
        return found[0]

    def point_to(self, rule_set: RuleSetVersion, promoted_at: datetime | None) -> None:
        """Publish the pointer that makes a rule set the active one of its plan version."""
        activation = Activation(
            plan_id=rule_set.plan_id,
            plan_version=rule_set.plan_version,
            rule_set_version=rule_set.version,
            activated_at=datetime.now(UTC),
            promoted_at=promoted_at,
        )
        self.publish(activation)
        self.catalog.catch_up()

    def add_document(
        self,
        document_id: str,
        document: PayerDocument,
        source: Path,
        plan_ids: Sequence[str] = (),
        first: date | None = None,
        last: date | None = None,
    ) -> PayerVersion:
        """Publish a version of a list or policy for some plans, with its file. It answers at once, with no build."""
        self.catalog.catch_up()
        entry = self.catalog.payer.manifest(document_id, document, source.read_bytes(), tuple(plan_ids), first, last)
        self.amend_document(entry)
        return entry

    def amend_document(self, entry: PayerVersion) -> None:
        """Publish a version's manifest, with the plans and dates that it is to have."""
        check_dates(entry.effective_from, entry.effective_to)
        self.publish(entry)
        self.catalog.catch_up()

    def submit(self, requests: Iterable[Request]) -> int:
        """Send requests, stamped with the time, and return how many."""
        source, count = iter(requests), 0
        while sent := self._submit(islice(source, WINDOW)):
            count += len(sent)
        return count

    def ask(
        self, requests: Iterable[Request], timeout: float = 300, on_idle: Callable[[], None] = lambda: None
    ) -> Iterator[Answer]:
        """Submit requests and yield one answer for each, in order. It gives up after `timeout` seconds with none."""
        source, pending = iter(requests), _Pending()
        with self.tail(Topic.rationales, Topic.escalations, start="end") as tail:
            heard = time.monotonic()
            while True:
                if len(pending.places) <= WINDOW // 2:
                    pending.add(self._submit(islice(source, WINDOW // 2)))
                if not pending.places:
                    return
                if answers := tail.read(0.2, pending.wants):
                    pending.answer(answers)
                    yield from pending.in_order()
                    heard = time.monotonic()
                elif time.monotonic() - heard > timeout:
                    raise Unavailable(
                        f"no answer came in {timeout:g} s; are the agents running? See also `covertrace plan list` "
                        "and `covertrace dead-letters list`"
                    )
                else:
                    on_idle()

    def ask_urgently(self, requests: Sequence[Request], timeout: float) -> dict[str, Answer]:
        """Submit requests ahead of any backlog, and give the answers that come in time, by request id."""
        deadline, pending = time.monotonic() + timeout, _Pending()
        with self.tail(Topic.rationales, Topic.escalations, start="end") as tail:
            pending.add(self._submit(requests, Topic.urgent_requests))
            while pending.unanswered and (left := deadline - time.monotonic()) > 0:
                pending.answer(tail.read(left, pending.wants))
        return {answer.request.request_id: answer for place in pending.places for answer in place}

    def close(self) -> None:
        self.cluster.close()
        if self._catalog:
            self._catalog.close()

    def _amend(self, entry: PlanVersion) -> None:
        self.publish(replace(entry, rebuild=False))
        self.catalog.catch_up()

    def _submit(self, requests: Iterable[Request], topic: Topic | None = None) -> list[Request]:
        stamped = [replace(checked(request), submitted_at=datetime.now(UTC)) for request in requests]
        if stamped:
            self.deliver([self.wire.output(request, topic or intake_of(request)) for request in stamped])
        return stamped


class _Pending:
    """Requests in the order sent, each with a place for its answer.

    An answer must carry the very request, stamp included: two files may both have a request called "1".
    """

    def __init__(self) -> None:
        self.places: deque[list[Answer]] = deque()
        self.unanswered: dict[bytes, list[tuple[Request, list[Answer]]]] = {}

    def add(self, requests: list[Request]) -> None:
        for request in requests:
            self.places.append([])
            self.unanswered.setdefault(request.request_id.encode(), []).append((request, self.places[-1]))

    def wants(self, record: Message) -> bool:
        return record.key() in self.unanswered

    def answer(self, answers: list[Answer]) -> None:
        """Put answers in their places."""
        for answer in answers:
            key = answer.request.request_id.encode()
            for request, place in self.unanswered.pop(key, ()):
                if request == answer.request:
                    place.append(answer)
                else:
                    self.unanswered.setdefault(key, []).append((request, place))

    def in_order(self) -> Iterator[Answer]:
        """Take out the answers that have reached the front."""
        while self.places and self.places[0]:
            yield self.places.popleft()[0]
