"""A plan's working clauses, which may bear on coverage. They are ranked, and rules are written from them."""

from typing import NamedTuple

from covertrace.models.clauses.quoting import quotation
from covertrace.schemas.plans import Clause, Plan, Provision

_IDLE, _FAINT = ("other", "defines"), 0.1


class Entry(NamedTuple):
    """A clause, with its number in its provision."""

    provision: Provision
    number: int

    @property
    def clause(self) -> Clause:
        return self.provision.clauses[self.number]

    @property
    def source(self) -> str:
        note = self.clause.note
        return self.provision.text if note is None else self.provision.notes[note].text

    @property
    def text(self) -> str:
        return self.source[self.clause.start : self.clause.end]

    @property
    def quotation(self) -> tuple[int, int]:
        return quotation(self.provision, self.number)


def working_entries(plan: Plan) -> list[Entry]:
    return [
        Entry(provision, number)
        for provision in plan.provisions
        for number, clause in enumerate(provision.clauses)
        if clause.stance not in _IDLE or clause.chances.get("grants", 0) + clause.chances.get("excludes", 0) > _FAINT
    ]
