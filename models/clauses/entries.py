"""A plan's operative clauses: those that may bear on coverage. They are ranked, and rules are written from them."""

from typing import NamedTuple

from covertrace.models.clauses.quoting import own_words, quotation
from covertrace.models.clauses.traits import AUTHORIZATION
from covertrace.schemas.plans import Clause, Plan, Provision

_IDLE, _FAINT = ("other", "defines"), 0.15
_WORK = ("grants", "excludes", "limits", "sets_criteria", *AUTHORIZATION)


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

    @property
    def own_words(self) -> tuple[int, int]:
        return own_words(self.provision, self.number)


def operative_entries(plan: Plan) -> list[Entry]:
    return [
        Entry(provision, number)
        for provision in plan.provisions
        for number, clause in enumerate(provision.clauses)
        if clause.stance not in _IDLE or sum(clause.chances.get(name, 0) for name in _WORK) > _FAINT
    ]
