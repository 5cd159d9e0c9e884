"""Rules from a benefit: what it is about, what it names, and what it grants only in some circumstances."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Mention
from covertrace.models.rules.local.clauses import Clause
from covertrace.models.rules.local.exclusions import read
from covertrace.models.rules.local.provisos import is_testable, proviso
from covertrace.models.rules.local.source import Source, code_conditions
from covertrace.models.rules.local.traits import says_more, traits
from covertrace.schemas.rules import Condition, Prominence, Proviso, Rule

_REFERS = re.compile(
    r"^\W*(?:note:\s*)?(?:please |also )?(?:see|refer)\b|\b(?:see|refer to) (?:also |the )?(?:section|part|page|chapter|[“\"])"
    r"|\b(?:is|are) (?:described|explained|listed|covered|provided|payable|paid) (?:under|in the|in section|elsewhere)"
    r"|\bfor (?:more )?(?:information|details)\b|\bcall\b|\bcontact\b(?! lens)",
    re.I,
)
_ABOUT_COST = re.compile(
    r"\byou (?:will |may )?(?:pay|owe)\b|\bco-?pay|\bcoinsurance|\bdeductible|\bcost[- ]shar", re.I
)
_NEGATIVE = re.compile(
    r"\b(?:except|excluding|other than|but not(?! (?:\w+ )?limited)|not including|instead of|rather than|in lieu of)\b[^;()]*"
    r"|\b(?:not|n[’']t|never|no longer) (?:cover|include|pay for|apply to|provide)\b.*|\bno (?:benefits?|coverage|charges? (?:will|is|are)|payment)\b.*"
    r"|[^;()]*(?:\bnot|n[’']t) (?:be )?(?:a )?(?:covered|included|eligible|payable|considered)\b[^;()]*",
    re.I,
)
_INCIDENTAL = re.compile(
    r"\b(?:by|from|at|after|following|before|during|prior to|due to|caused by|result(?:s|ing)? (?:of|from)|related to"
    r"|in connection with|associated with|under|through|with|without|receiving|undergoing|need|requires?|part of)"
    r" (?:(?:a|an|the|your|any|another|covered|licensed|network|participating|approved|qualified) )*$",
    re.I,
)
_ONLY = re.compile(
    r"\bonly (?:when|if|for|as part|in connection|following|after)\b|\bcertain (?:\w+ )?conditions\b", re.I
)
_OPENS_LIST = re.compile(r":\W*$")


def benefit_rules(source: Source) -> Iterator[Rule]:
    """One rule for the benefit's title, and one for each clause that names something more."""
    within, titled, opening = _host(source), _titled(source), _opening(source)
    yield from _rules(source, 0, titled, [source.title, *opening], within)
    lead_in: list[Clause] = []
    for index, clause in enumerate(source.clauses):
        if not clause.is_item:
            lead_in = [clause] if clause.search(_OPENS_LIST) else []
        named = {
            name: how
            for name, how in _prominences(source, clause).items()
            if name not in titled or not source.is_staple(name) and index > len(opening)
        }
        unusual = {
            kin
            for name in named
            if not source.is_ordinary(name)
            for kin in source.vocabulary.ancestors(name)
            if not source.is_ordinary(kin)
        }
        about = (
            [
                earlier
                for earlier in source.clauses[:index]
                if unusual.intersection(source.subjects(earlier)) and not clause.is_item
            ]
            if unusual
            else []
        )
        about += [*opening, source.title] if unusual & titled.keys() else []
        yield from _rules(source, index, named, [clause, *lead_in, *about], within)
        if codes := list(code_conditions(clause)):
            yield source.rule("cover", index, codes, within=within)
        yield from _carve_outs(source, index, clause, within)


def _rules(
    source: Source, index: int, subjects: Mapping[str, Prominence], context: list[Clause], within: tuple[str, ...]
) -> Iterator[Rule]:
    """Rules for these subjects, with what the context requires of them.

    A fact beside ordinary care says who usually needs it. Beside something that plans seldom cover, it is a condition.
    """
    unusual = [name for name in subjects if not source.is_ordinary(name)]
    required = _requirements(source, context) if unusual else ()
    groups: dict[tuple[Proviso, ...], list[Condition]] = defaultdict(list)
    for name, prominence in subjects.items():
        groups[required if name in unusual else ()].append(Condition(attributes=(name,), prominence=prominence))
    for only_if, when in groups.items():
        yield source.rule("cover", index, when, only_if=only_if, within=within, traits=tuple(traits(source)))


def _carve_outs(source: Source, index: int, clause: Clause, within: tuple[str, ...]) -> Iterator[Rule]:
    """Exclusions that a benefit makes as it goes: "equipment other than scooters"."""
    if not clause.mentions or clause.search(_REFERS) or clause.search(_ABOUT_COST):
        return
    for aside in _NEGATIVE.finditer(clause.source, clause.start, clause.end):
        when = [
            Condition(attributes=condition.attributes)
            for condition, only_if in read(source, clause.part(*aside.span()), is_example=True)
            if condition.prominence != "passing" and not only_if and condition.attributes[0] not in within
        ]
        if when:
            yield source.rule("exclude", index, when, within=within, yields=True)


def _titled(source: Source) -> dict[str, Prominence]:
    """What the benefit is about: the subjects of a bare bullet, or of the heading that it is the first to follow."""
    is_own = source.is_bare and bool(source.subjects(source.body))
    if not is_own and not source.is_first:
        return {}
    name = source.body if is_own else source.title
    narrowed = says_more(source, own_words=is_own)
    return {
        subject: "passing" if how == "passing" else "named" if narrowed else "title"
        for subject, how in _prominences(source, name).items()
    }


def _host(source: Source) -> tuple[str, ...]:
    """The subjects of the nearest heading that has any: the benefit in which these words stand."""
    return next((subjects for heading in reversed(source.headings) if (subjects := source.subjects(heading))), ())


def _opening(source: Source) -> list[Clause]:
    """The words that qualify the benefit as a whole: its first sentence, and any condition beside it."""
    notes = zip(source.notes, source.provision.notes, strict=True)
    return [
        *source.clauses[: 1 + source.starts_with_title],
        *(clause for clause, note in notes if note.role == "condition"),
    ]


def affirmed(clause: Clause) -> Clause:
    """The clause without what it sets aside."""
    aside = [found.span() for found in _NEGATIVE.finditer(clause.source, clause.start, clause.end)]
    kept = [found for found in clause.mentions if not any(start <= found.start < end for start, end in aside)]
    return clause._replace(mentions=kept)


def _prominences(source: Source, clause: Clause) -> dict[str, Prominence]:
    if not clause.mentions:
        return {}
    aside = bool(clause.search(_REFERS) or clause.search(_ABOUT_COST))
    found: dict[str, Prominence] = {}
    for mention in affirmed(clause).mentions:
        if source.kind(mention.attribute) != "fact" and found.get(mention.attribute) != "named":
            found[mention.attribute] = "passing" if aside or _is_incidental(clause, mention) else "named"
    return found


def _is_incidental(clause: Clause, mention: Mention) -> bool:
    return bool(_INCIDENTAL.search(clause.source, max(clause.start, mention.start - 50), mention.start))


def _requirements(source: Source, context: list[Clause]) -> tuple[Proviso, ...]:
    for clause in context:
        circumstance = proviso(affirmed(clause), source.vocabulary)
        narrowing = tuple(fact for fact in circumstance.facts if not source.is_ordinary(fact))
        circumstance = replace(circumstance, facts=narrowing)
        if is_testable(circumstance) or clause.search(_ONLY):
            return (circumstance,)
    return ()
