"""Closing the loop. Reviews are stored first and published from here, so an outage of the broker loses none."""

import time
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import select, update

from covertrace.console.arbitration import Status, provision_of
from covertrace.console.store.database import Database
from covertrace.console.store.history import answer_in, with_answers
from covertrace.console.store.reviews import each_review
from covertrace.console.store.tables import case_id, cases, corrections, key, reviews
from covertrace.models.rules.corrections import with_correction
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Correction, Review
from covertrace.streams.client import Client

BATCH = 500
ATTEMPTS = 5
FIRST_WAIT = 3.0


@dataclass
class Attempts:
    made: int = 0
    next_at: float = 0.0


def correction_of(review: Review) -> Correction:
    assert review.indication is not None
    return Correction(
        plan_id=review.plan_id,
        plan_version=review.plan_version,
        code=review.code,
        indication=review.indication,
        provision_id=provision_of(review.citation),
        review_id=review.review_id,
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
        for review in self._corrections("accepted"):
            self.client.publish(correction_of(review))
            self._advance(review, "published")

    def reassess(self) -> None:
        """Once the active rules hold a correction, send the cases that it bears on to be answered again.

        A worker may get a request before it gets the new rules, so this is repeated until no old answer is left.
        """
        for review in self._corrections("published"):
            attempts = self._attempts.setdefault(review.review_id, Attempts())
            active = self.client.catalog.active(review.plan_id, review.plan_version)
            if time.monotonic() < attempts.next_at or not (
                active and self._holds(active.version, correction_of(review))
            ):
                continue
            if attempts.made < ATTEMPTS and (stale := self._answered_before(review, active.version)):
                self.client.submit(stale)
                attempts.next_at = time.monotonic() + FIRST_WAIT * 3**attempts.made
                attempts.made += 1
            else:
                self._advance(review, "applied")
                del self._attempts[review.review_id]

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
        query = with_answers(cases).where(same_code | (cases.c.case_id == case_id(review.request_id)))
        with self.database.read() as connection:
            return [
                answer.request
                for answer in map(answer_in, connection.execute(query))
                if answer.versions.plan == review.plan_version and answer.versions.rule_set != rule_set
            ]

    def _corrections(self, stage: str) -> list[Review]:
        query = select(reviews.c.event).join(corrections, corrections.c.review_id == reviews.c.review_id)
        with self.database.read() as connection:
            return list(each_review(connection, query.where(corrections.c.stage == stage)))

    def _advance(self, review: Review, stage: str) -> None:
        with self.database.write() as connection:
            connection.execute(
                update(corrections).where(corrections.c.review_id == review.review_id).values(stage=stage)
            )
