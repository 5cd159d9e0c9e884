"""One plan version's grid with all its sign-offs and corrections, whether or not they are published yet."""

from dataclasses import dataclass
from functools import cached_property
from uuid import uuid4

from covertrace.console import clock
from covertrace.console.services import Services
from covertrace.models.rules.inspect.grid import Grid, Row, to_check
from covertrace.models.rules.review.corrections import after_sign_offs
from covertrace.plans.publishing import work_in
from covertrace.schemas.answers import Signature
from covertrace.schemas.base import digest
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.reviews import Reviewed, SignOff


@dataclass
class Checking:
    services: Services
    rules: RuleSetVersion
    grid: Grid

    @cached_property
    def waiting(self) -> list[SignOff]:
        """The work that no rule set holds yet."""
        return self.services.sign_offs.waiting(self.rules.plan_id, self.rules.plan_version)

    @cached_property
    def work(self) -> Reviewed:
        # The unpublished work is read first, so that what is published meanwhile is found in the rule set.
        waiting, catalog = self.waiting, self.services.client.catalog
        rules = catalog.present(self.rules.plan_id, self.rules.plan_version) or self.rules
        return after_sign_offs(work_in(catalog, rules), waiting, self.services.vocabulary)

    @cached_property
    def rows(self) -> list[Row]:
        return self.grid.rows(self.work)

    @cached_property
    def to_check(self) -> list[Row]:
        return to_check(self.rows, self.services.codes_used(), self.services.vocabulary)

    def following(self, service: str) -> Row | None:
        """The next row to check. After the last comes the first that was skipped."""
        order = [row.service.id for row in self.to_check]
        at = order.index(service) + 1 if service in order else 0
        return next((row for row in (*self.to_check[at:], *self.to_check) if row.service.id != service), None)

    def save(self, work: Reviewed, cleared: tuple[str, ...] = ()) -> None:
        plan_id, version = self.rules.plan_id, self.rules.plan_version
        self.services.sign_offs.add(
            SignOff(plan_id=plan_id, plan_version=version, review_id=uuid4().hex, work=work, cleared=cleared)
        )


def signature_of(reviewer: str) -> Signature:
    return Signature(by=reviewer, at=clock.moment(clock.now()))


def stamp_of(row: Row) -> str:
    """A digest of the answers that a page showed, so that nobody signs answers which changed while they read."""
    return digest(row.seen)
