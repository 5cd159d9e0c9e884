"""What reviewers do is stored first and published from here, so an outage of the broker loses none."""

import time
from dataclasses import dataclass
from functools import lru_cache

import msgspec
from sqlalchemy import delete, select, update

from covertrace.console.arbitration import Status, provision_of
from covertrace.console.store import batches
from covertrace.console.store.database import Database
from covertrace.console.store.history import answer_in, each_review, review_in, with_answers
from covertrace.console.store.tables import case_id, cases, corrections, key, resends, reviews
from covertrace.models.rules.review.corrections import with_correction
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Correction, Review
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable

BATCH = 500
ATTEMPTS = 5
FIRST_WAIT = 3.0


@dataclass
class Attempts:
    made: int = 0
    next_at: float = 0.0


def correction_of(review: Review, cause_id: str = "", withdrawn: bool = False) -> Correction:
    """The builder skips a review id that it has seen, so `cause_id` names the review that last changed this one."""
    assert review.indication is not None
    return Correction(
        plan_id=review.plan_id,
        plan_version=review.plan_version,
        code=review.code,
        indication=review.indication,
        provision_id=provision_of(review.citation),
        review_id=cause_id or review.review_id,
        withdrawn=withdrawn,
    )


class Outbox:
    def __init__(self, database: Database, client: Client) -> None:
        self.database, self.client = database, client
        self._attempts: dict[str, Attempts] = {}
        self._holds = lru_cache(maxsize=1024)(self._rule_set_holds)

    def publish(self) -> None:
        """Publish the reviews and accepted corrections that the broker does not have yet."""
        with self.database.read() as connection:
            waiting = select(reviews.c.event).where(reviews.c.published == False)  # noqa: E712  (SQL, and indexed)
            batch = list(each_review(connection, waiting.order_by(reviews.c.reviewed_at).limit(BATCH)))
        if batch:
            self.client.publish(*batch)
            sent = reviews.c.review_id.in_([review.review_id for review in batch])
            with self.database.write() as connection:
                connection.execute(update(reviews).where(sent).values(published=True))
        for _, correction in self._corrections("accepted"):
            self.client.publish(correction)
            self._advance(correction, "published")

    def send_lines(self) -> bool:
        """Send the next lines of an uploaded file. False if there were none."""
        with self.database.read() as connection:
            found = batches.next_to_send(connection)
        if found is None:
            return False
        batch_id, lines = found
        self.client.submit(lines.values())
        with self.database.write() as connection:
            batches.note_sent(connection, batch_id, lines)
        return True

    def resend(self) -> None:
        """Send again the requests whose questions reviewers have answered."""
        with self.database.read() as connection:
            waiting = connection.execute(select(resends).limit(BATCH)).all()
        if waiting:
            self.client.submit(msgspec.json.decode(row.request, type=Request) for row in waiting)
            with self.database.write() as connection:
                for row in waiting:  # One whose facts have changed meanwhile stays.
                    connection.execute(delete(resends).filter_by(case_id=row.case_id, request=row.request))

    def reassess(self) -> None:
        """Once the active rules hold a correction, send the cases that it affects to be answered again.

        A worker may get a request before it gets the new rules, so this is repeated until no old answer is left.
        """
        for review, correction in self._corrections("published"):
            attempts = self._attempts.setdefault(correction.review_id, Attempts())
            if time.monotonic() < attempts.next_at or not (rule_set := self.rules_holding(correction)):
                continue
            if attempts.made < ATTEMPTS and (stale := self._answered_before(review, rule_set)):
                self.client.submit(stale)
                attempts.next_at = time.monotonic() + FIRST_WAIT * 3**attempts.made
                attempts.made += 1
            else:
                self._advance(correction, "applied")
                del self._attempts[correction.review_id]

    def rules_holding(self, correction: Correction) -> str | None:
        """The active rule set, if it holds a correction. It does not until it is built, nor after a rollback."""
        active = self.client.catalog.active(correction.plan_id, correction.plan_version)
        try:
            return active.version if active and self._holds(active.version, correction) else None
        except Unavailable:  # Pages ask too, and must open while the broker is away.
            return None

    def _rule_set_holds(self, version: str, correction: Correction) -> bool:
        rule_set = self.client.catalog.rule_set(correction.plan_id, version)
        plan = self.client.catalog.plan(correction.plan_id, correction.plan_version)
        try:
            return with_correction(rule_set, plan, correction).version == version
        except InputError:  # The builder refuses it too, and says so on the plan's page.
            return False

    def _answered_before(self, review: Review, rule_set: str) -> list[Request]:
        """The corrected request, and the unsettled ones for its code, where other rules gave the answer."""
        unsettled = cases.c.status.in_([status.value for status in Status if status is not Status.settled])
        same_code = (cases.c.plan_id == key(review.plan_id)) & unsettled & (cases.c.code == key(review.code))
        query = with_answers(cases).where(same_code | (cases.c.case_id == case_id(review)))
        with self.database.read() as connection:
            return [
                answer.request
                for answer in map(answer_in, connection.execute(query))
                if answer.versions.plan == review.plan_version and answer.versions.rule_set != rule_set
            ]

    def _corrections(self, stage: str) -> list[tuple[Review, Correction]]:
        query = select(reviews.c.event, corrections.c.cause_id, corrections.c.withdrawn)
        query = query.join(corrections, corrections.c.review_id == reviews.c.review_id)
        with self.database.read() as connection:
            rows = connection.execute(query.where(corrections.c.stage == stage)).all()
        return [(review := review_in(row.event), correction_of(review, row.cause_id, row.withdrawn)) for row in rows]

    def _advance(self, correction: Correction, stage: str) -> None:
        this = corrections.c.cause_id == correction.review_id, corrections.c.code == key(correction.code)
        with self.database.write() as connection:
            connection.execute(update(corrections).where(*this).values(stage=stage))
