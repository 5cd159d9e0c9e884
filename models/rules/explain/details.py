"""The rest of an answer: the limits, criteria and cost that go with its benefit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.decide.subject import Subject
from covertrace.models.rules.explain.citations import cite, cite_passage, distinct
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Clause, Network, Note, Plan, Provision
from covertrace.schemas.requests import Passage

_MOST = 3
_LIKELY_LIMIT = 0.25


def limits(verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
    is_likely = sum(passage.probability for passage in evidence.ranking.limits) >= _LIKELY_LIMIT
    return _quoted(evidence.ranking.limits, verdict, evidence) if is_likely else ()


def criteria(verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
    return _quoted(evidence.ranking.criteria, verdict, evidence) if evidence.has_criteria else ()


def _quoted(passages: Sequence[Passage], verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
    """An excluded service has no limits or criteria."""
    if verdict.indication == "excluded":
        return ()
    return distinct(cite_passage(evidence.provisions[each.provision_id], each) for each in passages)


class Costs:
    """Finds a benefit's cost-sharing words, in itself or in the rest of its section."""

    def __init__(self, plan: Plan) -> None:
        self._sections: defaultdict[tuple[str, ...], list[Provision]] = defaultdict(list)
        for provision in plan.provisions:
            if provision.kind != "exclusion" and not provision.own_end:
                self._sections[provision.heading].append(provision)

    def of(self, verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
        """From the best benefit that has any for the request's network and setting."""
        if verdict.indication == "excluded":
            return ()
        # A schedule's row ranks low beside the benefit's full statement, yet it is where the price stands.
        rows = (m for m in evidence.ranked("cover", 0) if m.is_about_service and m.steps <= verdict.matches[0].steps)
        benefits = (match for match in (*verdict.matches, *evidence.ranked("cover"), *rows) if match.covers)
        provisions = [evidence.provisions[m.rule.provision_id] for m in benefits if m.fits_setting is not False]
        for provision in (*provisions, *(other for each in provisions for other in self.beside(each))):
            found = distinct(_cost_words(provision, evidence.subject))
            is_own = provision.heading == provisions[0].heading
            if found and (is_own or not _is_headed_otherwise(provision, evidence.subject)):
                return found[:_MOST]
        return ()

    def beside(self, provision: Provision) -> Sequence[Provision]:
        """Its section, if that is short enough for a cost in it to be this provision's."""
        section = self._sections.get(provision.heading, ()) if provision.heading else ()
        return section if len(section) <= _MOST else ()


def _cost_words(provision: Provision, subject: Subject) -> Iterator[Citation]:
    network = subject.network or "in_network"
    pricing = [clause for clause in provision.clauses if clause.chances.get("gives_cost", 0) >= 0.5]
    priced = {clause.note for clause in pricing}
    cells = [note for at, note in enumerate(provision.notes) if note.role == "cost" or at in priced]
    yield from (cite(provision, note=note, most_words=80) for note in cells if _is_for(note, network, cells))
    for clause in () if cells else (each for each in pricing if not _is_another_services(each, subject)):
        if (clause.chances.get("out_of_network_only", 0) >= 0.5) == (network == "out_of_network"):
            yield cite(provision, clause.start, clause.end)


def _is_another_services(clause: Clause, subject: Subject) -> bool:
    """Whether this is an item of a list that is about something else."""
    about = {topic.attribute for topic in clause.topics if topic.relation == "about" and topic.chance >= 0.5}
    return clause.form == "item" and bool(about) and about.isdisjoint(subject.steps)


def _is_headed_otherwise(provision: Provision, subject: Subject) -> bool:
    """Whether a row stands under another service, as the price of a scan in the emergency room does."""
    named = {mention.attribute for mention in subject.vocabulary.mentions("".join(provision.heading[-1:]))}
    return any(subject.kind(name) == "service" for name in named) and named.isdisjoint(subject.steps)


def _is_for(note: Note, network: Network, cells: Sequence[Note]) -> bool:
    """A column that names no network is the one for in network, beside one for outside it."""
    is_split = any(cell.network == "out_of_network" for cell in cells)
    return note.network == network if note.network else network == "in_network" or not is_split
