"""The plan's own words on what a member pays for a request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.traits import LIKELY
from covertrace.models.rules.decide.benefits import is_for_other_cases, restatements
from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.decide.fit import TIED, confines, is_another_services, tie
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import Subject
from covertrace.models.rules.explain.citations import cite, distinct
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Note, Plan, Provision

_MOST, _MOST_WORDS, _PRICED = 3, 80, 0.2


class Costs:
    """Finds a benefit's cost-sharing words: in itself, in another statement of it, or in the rest of its section."""

    def __init__(self, plan: Plan) -> None:
        self._sections: defaultdict[tuple[str, ...], list[Provision]] = defaultdict(list)
        for provision in plan.provisions:
            if provision.kind != "exclusion" and not provision.own_end:
                self._sections[provision.heading].append(provision)

    def of(self, verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
        """From the best benefit that has any for the request's network and setting."""
        benefit = next((match for match in verdict.matches if match.covers), None)
        if verdict.indication == "excluded" or benefit is None:
            return ()
        # Where care out of network is in doubt, a price that names no network is not its price.
        is_refused = verdict.policy == "network_decides"
        for provision in self._stating(benefit, evidence):
            cells = distinct(_cells(provision, evidence.subject, is_refused))
            if found := cells[:_MOST] or distinct(_sentences(provision, evidence.subject))[:1]:
                return found
        return ()

    def _stating(self, benefit: Match, evidence: Evidence) -> Iterator[Provision]:
        own = evidence.provisions[benefit.rule.provision_id]
        is_fitting = not is_for_other_cases(benefit, evidence)
        yield from [own] if is_fitting else ()
        yield from (evidence.provisions[match.rule.provision_id] for match in restatements(benefit, evidence))
        yield from self.beside(own) if is_fitting else ()

    def beside(self, provision: Provision) -> Sequence[Provision]:
        """Its section, if that is short enough for a cost in it to be this provision's."""
        section = self._sections.get(provision.heading, ()) if provision.heading else ()
        return section if len(section) <= _MOST else ()


def _cells(provision: Provision, subject: Subject, is_refused: bool) -> Iterator[Citation]:
    """The cells that give a price in the request's network. Several are told apart by their columns' headers."""
    pricing = {
        clause.note: provision.notes[clause.note]
        for clause in provision.clauses
        if clause.note is not None and _is_price(clause.chances.get("gives_cost", 0), provision.notes[clause.note])
    }
    is_split = is_refused or any(note.network == "out_of_network" for note in provision.notes)
    network = subject.network or "in_network"
    cells = [note for note in pricing.values() if (note.network or ("in_network" if is_split else network)) == network]
    for note in cells:
        quoted = cite(provision, note=note, most_words=_MOST_WORDS)
        yield replace(quoted, lead_in=note.header or note.option) if cells[1:] else quoted


def _is_price(chance: float, note: Note) -> bool:
    """A cell that ends in a colon only introduces one."""
    return chance >= (_PRICED if note.role == "cost" else LIKELY) and not note.text.endswith(":")


def _sentences(provision: Provision, subject: Subject) -> Iterator[Citation]:
    """Those of the provision's own sentences that price this service, the most nearly about it first."""
    is_outside = subject.network == "out_of_network"
    pricing = [
        Entry(provision, number)
        for number, clause in enumerate(provision.clauses)
        if clause.note is None and clause.form != "row" and clause.chances.get("gives_cost", 0) >= LIKELY
        if (clause.chances.get("out_of_network_only", 0) >= LIKELY) == is_outside
    ]
    for entry in sorted(pricing, key=lambda each: tie(each, subject) < TIED):
        if not is_another_services(entry, subject) and not confines(entry, subject.vocabulary).leave_out(subject):
            yield cite(provision, entry.clause.start, entry.clause.end)
