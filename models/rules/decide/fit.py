"""How well a clause fits one request. The ranker sees only the kind of service, and not who had it, where or why.

What is read from a clause's or a heading's words is remembered, so no request scans text that an earlier one did.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.by_identity import ByIdentity
from covertrace.models.clauses.ages import ages
from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.traits import LIKELY, scope_of
from covertrace.models.rules.decide.subject import (
    ADMISSION,
    ADULT,
    AT_HOME,
    CHILD,
    HOSPITAL_SETTINGS,
    IN_FACILITY,
    LAST_YEAR_AS_DEPENDANT,
    PREVENTIVE,
    ROUTINE,
    SCREENING,
    Subject,
)
from covertrace.schemas.plans import Clause, Provision

TIED = 0.3
"""The `tie` from which a clause counts as speaking of a service."""

_WEIGHTS, _IN_DOUBT = {"about": 1.0, "spares": 1.0, "partly": 0.3, "only_for": 0.0}, 0.6
_SURE = 0.7
_CASES = (*HOSPITAL_SETTINGS, CHILD, ADULT)
_OPPOSITES = (set(HOSPITAL_SETTINGS), {CHILD, ADULT})
_HOME_CARE = "is_home_health_care"

_FACT_OF = {ADMISSION: "is_inpatient", "is_outpatient_hospital_care": IN_FACILITY, _HOME_CARE: AT_HOME}
_FACT_OF |= {name: name for name in _CASES}
"""The fact that holds of all care under a heading that names one of these."""

ANY_SERVICE = {*_FACT_OF, "is_hospital_care"} - {_HOME_CARE}
"""Any service may stand under a heading that names only these."""


class Confines(NamedTuple):
    """The cases that a clause is for: those in which none of `facts` is false, within some ages."""

    facts: frozenset[str]
    youngest: int | None
    oldest: int | None

    def leave_out(self, subject: Subject) -> bool:
        return self.leave_out_age(subject) or self.leave_out_case(subject)

    def leave_out_case(self, subject: Subject) -> bool:
        return any(map(subject.denies, self.facts))

    def leave_out_age(self, subject: Subject) -> bool:
        if subject.age is None:
            return False
        return subject.age < (self.youngest or 0) or (self.oldest is not None and subject.age > self.oldest)


def confines(entry: Entry, vocabulary: Vocabulary) -> Confines:
    """From the clause's own conditions and ages, and from its row and its headings."""
    return _confines(ByIdentity(entry.provision), entry.number, vocabulary)


@lru_cache(16384)
def _confines(whole: ByIdentity[Provision], number: int, vocabulary: Vocabulary) -> Confines:
    entry = Entry(whole.value, number)
    provision, clause = entry.provision, entry.clause
    facts = {*_under(provision.heading[-2:], vocabulary), *_own_cases(clause, vocabulary)}
    facts -= {name for pair in _OPPOSITES if pair <= facts for name in pair}
    youngest, oldest = stated_ages(entry) if clause.chances.get("excepts", 0) < LIKELY else (None, None)
    if youngest is None and oldest is None and clause.note is not None and provision.own_end:
        youngest, oldest = ages(provision.text[: provision.own_end])
    if youngest is None and oldest is None and CHILD in facts:
        oldest = LAST_YEAR_AS_DEPENDANT
    return Confines(frozenset(facts - {CHILD, ADULT}), youngest, oldest)


def stated_ages(entry: Entry) -> tuple[int | None, int | None]:
    """The ages in a clause's own words; failing any, in those of the sentence that opens its list."""
    own, clauses = ages(entry.text), entry.provision.clauses
    if own != (None, None) or entry.clause.form != "item":
        return own
    before = (Entry(entry.provision, at) for at in reversed(range(entry.number)) if clauses[at].form != "item")
    opener = next(before, None)
    is_plain = opener and opener.text.endswith(":") and opener.clause.chances.get("excepts", 0) < LIKELY
    return ages(opener.text) if opener and is_plain else own


def _own_cases(clause: Clause, vocabulary: Vocabulary) -> Iterator[str]:
    """A grant of a test that is often a screening, at set intervals, is for the screening."""
    is_periodic = clause.stance == "grants" and clause.chances.get("limits", 0) >= LIKELY
    for topic in clause.topics:
        name, is_about = topic.attribute, topic.relation == "about" and topic.chance >= _SURE
        if topic.relation == "only_for" and topic.chance >= LIKELY and name in _CASES:
            yield name
        elif is_about and name == ADMISSION:
            yield _FACT_OF[name]
        elif is_about and is_periodic and PREVENTIVE in vocabulary.attributes[name].maybe:
            yield ROUTINE
    if scope_of(clause.chances).startswith("child_"):
        yield CHILD


@lru_cache(8192)
def _under(headings: tuple[str, ...], vocabulary: Vocabulary) -> frozenset[str]:
    """The facts that hold of all care under some headings."""
    facts = {_FACT_OF[name] for name in _in_heading("".join(headings[-1:]), vocabulary) if name in _FACT_OF}
    for heading in headings:
        services, is_screening = _services(heading, vocabulary), SCREENING in _word_by_word(heading, vocabulary)
        doubtful = {name for name in services if is_screening and PREVENTIVE in vocabulary.attributes[name].maybe}
        if services and all(name in doubtful or PREVENTIVE in vocabulary.ancestors(name) for name in services):
            facts.add(ROUTINE)
    return frozenset(facts)


def headed(entry: Entry, vocabulary: Vocabulary) -> frozenset[str]:
    """The attributes that a clause's own heading names."""
    return _in_heading("".join(entry.provision.heading[-1:]), vocabulary)


@lru_cache(8192)
def _in_heading(heading: str, vocabulary: Vocabulary) -> frozenset[str]:
    """A word for an age or a setting counts even inside a longer name, as in "Pediatric Vision"."""
    named = (mention.attribute for mention in vocabulary.mentions(heading))
    return frozenset((*named, *_word_by_word(heading, vocabulary).intersection(_CASES)))


def _word_by_word(heading: str, vocabulary: Vocabulary) -> set[str]:
    return {mention.attribute for word in heading.split() for mention in vocabulary.mentions(word)}


def services_in(entry: Entry, vocabulary: Vocabulary) -> tuple[str, ...]:
    """The services and classes that a clause names outright, in order."""
    return _services(entry.text, vocabulary)


@lru_cache(16384)
def _services(text: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    named = (mention.attribute for mention in vocabulary.mentions(text))
    return tuple(name for name in named if vocabulary.attributes[name].kind in ("service", "class"))


def tie(entry: Entry, subject: Subject) -> float:
    """The chance that a clause is about the request's service, or a class of it."""
    names, doubtful = subject.names, subject.profile.unknown
    own = (topic for topic in entry.clause.topics if topic.attribute in names)
    return max(
        (each.chance * _WEIGHTS[each.relation] * (_IN_DOUBT if each.attribute in doubtful else 1) for each in own),
        default=0,
    )


def is_another_services(entry: Entry, subject: Subject) -> bool:
    """Whether a clause is plainly about something else, and hardly about the request's service."""
    about = (topic for topic in entry.clause.topics if topic.relation == "about" and topic.chance >= LIKELY)
    return any(topic.attribute not in subject.steps for topic in about) and tie(entry, subject) < TIED


def is_headed_otherwise(entry: Entry, subject: Subject) -> bool:
    """Whether a clause stands under another service, as the price of a scan in the emergency room does."""
    title = headed(entry, subject.vocabulary)
    return title.isdisjoint(subject.names) and any(not subject.value(name) for name in title - ANY_SERVICE)
