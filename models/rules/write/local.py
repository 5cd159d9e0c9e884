"""The local builder: a rule for each thing that a typed clause does."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.ages import ages
from covertrace.models.clauses.entries import Entry, operative_entries
from covertrace.models.clauses.mentions import listed_codes
from covertrace.models.clauses.traits import LIKELY, scope_of
from covertrace.models.rules.decide.fit import headed, stated_ages
from covertrace.models.rules.decide.subject import ADULT, CHILD, HOSPITAL_SETTINGS, LAST_YEAR_OF_CHILDHOOD, SETTINGS
from covertrace.models.rules.write.naming import new_rule
from covertrace.models.rules.write.network import general_refusal
from covertrace.schemas.plans import Clause, Plan, Relation
from covertrace.schemas.rules import Condition, Effect, Prominence, Proviso, Rule

_STATED, _NAMED = 0.3, 0.1  # The chance from which a topic goes into a rule; less if the clause names it outright.
_PLAINLY, _SETTING = 0.85, 0.15
_LONGEST_PROVISO, _FEW_SUBJECTS, _FEWEST_ALONE = 45, 4, 6
_ALTERNATIVE = re.compile(r"\bor,? (?:who|whose|has|have|is|are|with|when|if|where|for)\b", re.I)
_QUALIFYING = ("sets_criteria", "limits", "gives_cost", "needs_authorization")


def write_rules(plan: Plan, vocabulary: Vocabulary) -> Iterator[Rule]:
    """The rules of a plan whose clauses are typed: a general one on the network, then the rest in order."""
    entries = operative_entries(plan)
    yield from general_refusal(entries, vocabulary)
    for entry in entries:
        yield from _Writer(entry, vocabulary).rules()
    for note in plan.unread:
        named = {mention.attribute for mention in vocabulary.mentions(note.text)}
        when = [Condition(attributes=(name,)) for name in sorted(named) if vocabulary.attributes[name].kind != "fact"]
        if when := when + [Condition(codes=codes) for codes in listed_codes(note.text)]:
            name = f"unread_page_{note.page}"
            yield Rule(id=name, name=name, effect="escalate", provision_id="", start=0, end=0, when=tuple(when))


def _topics(clause: Clause, relation: Relation, least: float = _STATED) -> list[str]:
    return [topic.attribute for topic in clause.topics if topic.relation == relation and topic.chance >= least]


def _does(clause: Clause, trait: str, least: float = LIKELY) -> bool:
    return clause.chances.get(trait, 0) >= least


class _Writer:
    def __init__(self, entry: Entry, vocabulary: Vocabulary) -> None:
        self._entry, self._vocabulary, self._known = entry, vocabulary, vocabulary.attributes
        self._provision, self._clause = entry.provision, entry.clause
        self._note = None if entry.clause.note is None else entry.provision.notes[entry.clause.note]

    def rules(self) -> Iterator[Rule]:
        clause = self._clause
        if clause.stance == "excludes" and self._is_partial_refusal():
            return
        if clause.stance == "excludes":
            yield self._exclusion()
        elif clause.stance == "unknown":
            yield self._rule("escalate")
        elif clause.stance == "grants" or _does(clause, "excepts"):
            yield self._benefit()
        elif clause.stance in _QUALIFYING and self._provision.kind == "benefit":
            yield self._benefit(prominence="passing")
        if clause.stance == "grants" and _does(clause, "in_network_only") and not self._provision.notes:
            yield self._rule("exclude", network="out_of_network")
        yield from self._authorization()
        if _does(clause, "limits"):
            yield self._rule("limit")

    def _benefit(self, prominence: Prominence = "named") -> Rule:
        spared = _topics(self._clause, "spares") if _does(self._clause, "excepts") else []
        services = [Condition(attributes=(name,)) for name in spared if self._known[name].kind != "fact"]
        when = [*services, *self._subjects(prominence)]
        title, own = self._provision.clauses[0], {name for each in when for name in each.attributes}
        titled = _topics(title, "about", LIKELY) if title.form == "heading" else []
        wider = [name for name in titled if name not in own and self._known[name].kind != "fact"]
        when += [Condition(attributes=(name,), prominence="passing") for name in wider]
        return self._rule("cover", when, only_if=self._requirements(), **self._as_quoted())

    def _as_quoted(self) -> dict[str, Any]:
        """A price is quoted with its row's name. An item is not quoted from the middle of the one before it."""
        clauses, (start, end) = self._provision.clauses, self._entry.quotation
        if self._note:
            is_price = self._note.role == "cost" and _does(self._clause, "gives_cost") and clauses[0].note is None
            named = {"span": Entry(self._provision, 0).quotation, "note": None} if is_price else {}
            return self._whole_row() or named
        first = next((each for each in clauses if each.note is None and each.start == start), self._clause)
        is_leading = first.form == "heading" or self._provision.text[first.end - 1] == ":"
        stands_alone = len(self._entry.text.split()) >= _FEWEST_ALONE and not self._entry.text[0].islower()
        is_adrift = start > 0 and stands_alone and not is_leading
        return {"span": (self._clause.start, end)} if is_adrift else {}

    def _whole_row(self) -> dict[str, Any]:
        """Where the text of a short row runs on into this cell, the quotation is all of it."""
        is_run_on = self._note and self._provision.own_end and self._note.text in self._provision.text
        return {"span": (0, len(self._provision.text)), "note": None} if is_run_on else {}

    def _exclusion(self) -> Rule:
        """A cell that refuses its row does so for its own column, and is quoted with a short row's name."""
        is_outside = _does(self._clause, "out_of_network_only") or (
            self._note and self._note.network == "out_of_network"
        )
        fields: dict[str, Any] = {"network": "out_of_network"} if is_outside else {}
        if self._note and self._note.option:
            fields["options"] = (self._note.option,)
        if self._note and self._note.role == "cost":
            row = _Writer(Entry(self._provision, self._row_name()), self._vocabulary)
            fields |= self._whole_row()
            return self._rule("exclude", [*row._subjects(), *self._subjects()], **fields)
        if is_outside and not self._subjects():  # It speaks of the benefit that it stands under, or else of all care.
            title = sorted(name for name in headed(self._entry, self._vocabulary) if self._known[name].kind != "fact")
            return self._rule(
                "exclude", [Condition(attributes=(name,)) for name in title], unless=self._exceptions(), **fields
            )
        fields["as_provided"] = _does(self._clause, "as_provided")
        return self._rule("exclude", only_if=self._requirements(), unless=self._exceptions(), **fields)

    def _is_partial_refusal(self) -> bool:
        """Whether this is an option's cell that is unclear, or also gives a price and so refuses only some cases."""
        if not (self._note and self._note.option) or _does(self._clause, "out_of_network_only"):
            return False
        in_cell = [each for each in self._provision.clauses if each.note == self._clause.note]
        return not _does(self._clause, "excludes", _PLAINLY) or any(each.stance != "excludes" for each in in_cell)

    def _row_name(self) -> int:
        clauses = self._provision.clauses
        return next((at for at, each in enumerate(clauses) if each.form == "row"), 0)

    def _authorization(self) -> Iterator[Rule]:
        needs, may, waives = (
            self._clause.chances.get(f"{name}_authorization", 0) for name in ("needs", "may_need", "waives")
        )
        if waives > max(needs, may, 0.2):
            yield self._rule("waive_auth")
        elif max(needs, may) >= 0.1:
            prominence: Prominence = "named" if needs >= LIKELY else "passing"
            yield self._rule("require_auth", self._subjects(prominence), tentative=may > needs)

    def _subjects(self, prominence: Prominence = "named") -> list[Condition]:
        named = {mention.attribute for mention in self._vocabulary.mentions(self._entry.text)}
        about = [*_topics(self._clause, "about"), *(n for n in _topics(self._clause, "about", _NAMED) if n in named)]
        about = [name for name in about if self._known[name].kind != "fact"]
        partly = [name for name in _topics(self._clause, "partly") if self._known[name].kind != "fact"]
        return [
            *(Condition(attributes=(name,), prominence=prominence) for name in about),
            *(Condition(attributes=(name,), prominence="passing") for name in partly if name not in about),
            *(Condition(codes=codes, prominence=prominence) for codes in listed_codes(self._entry.text)),
        ]

    def _requirements(self) -> tuple[Proviso, ...]:
        """The clause's own conditions; failing any, its list item's, or those of criteria that follow at once."""
        following = Entry(self._provision, self._entry.number + 1)
        is_followed = following.number < len(self._provision.clauses) and following.clause.stance == "sets_criteria"
        return _required_by(self._entry) or self._its_items_ages() or (_required_by(following) if is_followed else ())

    def _its_items_ages(self) -> tuple[Proviso, ...]:
        """A sentence that goes on from a list's item, about the same service, is for the same ages."""
        clauses, number = self._provision.clauses, self._entry.number
        opener = next((at for at in range(number, -1, -1) if clauses[at].form != "sentence"), number)
        if opener == number or clauses[opener].form != "item":
            return ()
        if set(_topics(self._clause, "about", LIKELY)).isdisjoint(_topics(clauses[opener], "about", LIKELY)):
            return ()
        provisos = _required_by(Entry(self._provision, opener))
        return provisos if all(each.has_ages for each in provisos) else ()

    def _exceptions(self) -> tuple[Proviso, ...]:
        """The clause's own, and those of the sentences straight after it."""
        later = takewhile(lambda each: each.stance != "excludes", self._provision.clauses[self._entry.number + 1 :])
        numbers = range(self._entry.number, self._entry.number + 1 + len(list(later)))
        excepting = [Entry(self._provision, at) for at in numbers if _does(self._provision.clauses[at], "excepts", 0.4)]
        return tuple(proviso for entry in excepting for proviso in self._sparing(entry))

    def _sparing(self, entry: Entry) -> Iterator[Proviso]:
        text, spared = _shortened(entry.text), _topics(entry.clause, "spares")
        youngest, oldest = ages(entry.text)
        has_ages = youngest is not None or oldest is not None
        facts = tuple(name for name in spared if self._known[name].kind == "fact" and not (has_ages and name == CHILD))
        services = tuple(name for name in spared if self._known[name].kind != "fact")
        if has_ages:
            yield Proviso(text=text, min_age=youngest, max_age=oldest)
        if services:
            yield Proviso(text=text, services=services)
        if facts or not (has_ages or services):
            yield Proviso(text=text, facts=facts)

    def _rule(
        self, effect: Effect, when: list[Condition] | None = None, span: tuple[int, int] | None = None, **fields: Any
    ) -> Rule:
        clause = self._clause
        settings = [
            name.removeprefix("is_") for name in _topics(clause, "only_for", _SETTING) if name in HOSPITAL_SETTINGS
        ]
        own = {
            "clause": self._entry.number,
            "note": clause.note,
            "scope": scope_of(clause.chances),
            "setting": settings[0] if len(settings) == 1 else None,
            "network": "out_of_network" if _does(clause, "out_of_network_only") else None,
        }
        usual = self._entry.quotation if effect in ("cover", "exclude", "escalate") else self._entry.own_words
        when = self._subjects() if when is None else when
        return new_rule(self._provision, effect, span or usual, when, **own | fields)


def _required_by(entry: Entry) -> tuple[Proviso, ...]:
    """An age and a fact must both hold, unless the clause offers them as alternatives."""
    clause, text = entry.clause, _shortened(entry.text)
    facts = [name for name in _topics(clause, "only_for") if name not in SETTINGS]
    is_for_children = CHILD in facts or scope_of(clause.chances).startswith("child_")
    is_own_age = not _does(clause, "excepts") and len(_topics(clause, "about", LIKELY)) <= _FEW_SUBJECTS
    youngest, oldest = stated_ages(entry) if is_own_age else (None, None)
    if (youngest, oldest) == (None, None) and entry.provision.kind == "benefit":
        youngest, oldest = ages("".join(entry.provision.heading[-1:]))
    is_open_ended = youngest is not None and CHILD not in _topics(clause, "only_for", LIKELY)  # As in "over age 6".
    is_for_children = is_for_children and not is_open_ended and ADULT not in facts
    if oldest is None and is_for_children and (youngest or 0) < LAST_YEAR_OF_CHILDHOOD:
        led_in = ages(entry.provision.lead_in)
        youngest, oldest = youngest or led_in[0], led_in[1] or LAST_YEAR_OF_CHILDHOOD
    if youngest is None and oldest is None:
        return (Proviso(text=text, facts=tuple(facts)),) if facts else ()
    others = tuple(name for name in facts if name not in (CHILD, ADULT, "is_infant"))
    if _ALTERNATIVE.search(entry.text):
        return Proviso(text=text, min_age=youngest, max_age=oldest), Proviso(text=text, facts=others)
    return (Proviso(text=text, facts=others, min_age=youngest, max_age=oldest),)


def _shortened(text: str) -> str:
    words = text.strip(" •,;:.").split()
    return " ".join(words[:_LONGEST_PROVISO]) + (" …" if len(words) > _LONGEST_PROVISO else "")
