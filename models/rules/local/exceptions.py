"""Telling what an exclusion takes out from the exceptions that it makes."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from covertrace.models.rules.local.clauses import Clause
from covertrace.models.rules.local.phrases import has_content
from covertrace.models.rules.local.provisos import is_testable, proviso
from covertrace.models.rules.local.source import Source
from covertrace.schemas.rules import Proviso

_MARKER = re.compile(
    r"\b(?:except(?:ing)?|unless|other than|with the exception of|but not(?! (?:\w+ )?limited)|not including|excluding|however"
    r"|(?:does|do|will|shall) not (?:apply|pertain) to|(?<=\()(?:see|does not include)|but (?:we|the plan|this plan|benefits))\b",
    re.I,
)
_GRANTS = re.compile(
    r"^\W*(?:however|but|exceptions?|the (?:only|one) exceptions?|note)\b"
    r"|\b(?:exclusions?|limitations?|this|these) (?:do|does|will|shall)(?: not|n[’']t) (?:apply|include|pertain|affect|limit)"
    r"|\b(?:we|plan|policy)(?: do| does| will| may| also)* (?:cover|pay|provide)s?\b"
    r"|(?<!no )\b(?:benefits|coverage) (?:is|are|will be|may be) (?:only )?(?:provided|available|payable|limited)"
    r"|\b(?:is|are|be|remains?) (?:only |still |also )?(?:a )?(?:covered|eligible)\b|^\W*(?:only )?covered\b",
    re.I,
)
_STILL_EXCLUDES = re.compile(r"^\W*(?:\w+,? ){0,3}no (?:benefits?|coverage)\b|\bnot (?:be )?cover|\bexcluded\b", re.I)
_REFERS = re.compile(r"^\W*(?:note:\s*)?(?:please |also )?(?:see|refer)\b|^\W*for .*\b(?:see|refer to)\b", re.I)
_YIELDS = re.compile(
    r"\b(?:as|where|when|if|unless|those|that|which|extent|services|benefits|items)"
    r"(?: (?:may|be|is|are|it|they|otherwise|specifically|expressly|explicitly|previously|and|we|have|this|plan))*"
    r" (?:provided(?! (?:by|to|during|as|at|in (?:a|an|connection)\b))|described|stated|shown|listed|specified|noted"
    r"|set forth|outlined|indicated|defined|identified|included|allowed|mentioned|covered (?:under|in|by|elsewhere|herein))\b"
    r"|\b(?:see|refer to)\b|\b(?:required|mandated) (?:by|under) (?:\w+ ){0,3}(?:law|act)\b",
    re.I,
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:unless|when|if|where|as part of|in (?:the )?cases? of|in (?:connection|conjunction|lieu)|necessary"
    r"|for (?:the )?treatment of|to treat|to correct|to restore|to repair|due to|result|following|limited coverage)\b",
    re.I,
)
_END = re.compile(r"[();]")


class Statement(NamedTuple):
    """A stretch that excludes, in clause number `index`, with the exceptions that govern it."""

    index: int
    head: Clause
    exceptions: list[Clause]


def statements(source: Source) -> list[Statement]:
    """Each excluding stretch of an exclusion.

    An exception inside a sentence governs its own item of a semicolon list. One in a sentence of its own, in a cell
    beside the text, or before a list governs the whole provision.
    """
    general = [
        clause for clause, note in zip(source.notes, source.provision.notes, strict=True) if note.role == "condition"
    ]
    found: list[Statement] = []
    granting = False
    for index, clause in enumerate(source.clauses):
        granting = (granting and clause.is_item) or (index > 0 and _is_exception(clause))
        if granting:
            general.append(clause)
            continue
        parts = _items(index, clause)
        found += parts
        if parts[-1].exceptions and parts[-1].exceptions[-1].text.rstrip().endswith(":"):
            granting = parts[-1].exceptions[-1].start > clause.start and not _YIELDS.search(clause.text)
        if index == int(source.starts_with_title) and len(parts) == 1 and not clause.is_item:
            general += parts[0].exceptions
    return [
        part._replace(exceptions=part.exceptions + [e for e in general if e not in part.exceptions]) for part in found
    ]


def _is_exception(clause: Clause) -> bool:
    grant = clause.search(_GRANTS) or clause.search(_REFERS)
    marker = clause.search(_MARKER)
    if not grant or (marker and marker.start() < grant.start() and marker.start() > clause.start + 3):
        return False
    denial = clause.search(_STILL_EXCLUDES)
    return not denial or (denial.start() > grant.end() and "note" not in grant[0].lower())


def _items(index: int, clause: Clause) -> list[Statement]:
    items: list[Statement] = []
    start = clause.start
    for stop in [*_top_level_semicolons(clause), clause.end]:
        items.append(_item(index, clause.part(start, stop)))
        start = stop
    return items


def _top_level_semicolons(clause: Clause) -> list[int]:
    """Where the items end. After an exception that opens a list of its own, the semicolons are the exception's."""
    depth, stops = 0, []
    marker = clause.search(_MARKER)
    colon = clause.source.find(":", marker.end(), min(clause.end, marker.end() + 40)) if marker else -1
    for mark in _END.finditer(clause.source, clause.start, colon if colon > 0 else clause.end):
        depth += {"(": 1, ")": -1 if depth else 0, ";": 0}[mark[0]]
        if mark[0] == ";" and not depth:
            stops.append(mark.end())
    return stops


def _item(index: int, item: Clause) -> Statement:
    exceptions: list[Clause] = []
    at = item.start
    while marker := _MARKER.search(item.source, at, item.end):
        at = _exception_end(item, marker)
        exceptions.append(item.part(marker.start(), at))
    kept = [m for m in item.mentions if not any(part.start <= m.start < part.end for part in exceptions)]
    return Statement(index, item._replace(mentions=kept), exceptions)


def _exception_end(item: Clause, marker: re.Match[str]) -> int:
    """An exception runs to the end, unless it stands in brackets or comes before what it qualifies."""
    before = item.source[item.start : marker.start()]
    if before.count("(") > before.count(")"):
        close = item.source.find(")", marker.end(), item.end)
    elif not any(found.start < marker.start() for found in item.mentions):
        close = item.source.find(",", marker.end(), item.end)
    else:
        resumes = re.compile(r",\s(?:including|such as|and|or)\b").search(item.source, marker.end(), item.end)
        close = resumes.start() if resumes and _YIELDS.search(item.source, marker.start(), resumes.start()) else -1
    return close if close > 0 else item.end


def yields(exceptions: Sequence[Clause]) -> bool:
    """Whether the exclusion gives way to what the plan says elsewhere."""
    return any(part.search(_YIELDS) for part in exceptions)


def provisos(source: Source, exceptions: Sequence[Clause], excluded: Collection[str]) -> tuple[Proviso, ...]:
    """The exceptions as data. Naming again what is excluded, or its class, narrows nothing."""
    broader = {name for subject in excluded for name in source.vocabulary.ancestors(subject)}
    found = []
    for part in exceptions:
        services = [name for name in source.subjects(part) if name not in broader and source.kind(name) != "class"]
        general = proviso(part, source.vocabulary)
        refers = part.search(_YIELDS)
        lead = _CIRCUMSTANCE.search(
            part.source, part.start, min([part.end, *(m.start for m in part.mentions if m.attribute in services)])
        )
        if services and not (lead and not refers):
            found.append(proviso(part, source.vocabulary, services))
        elif is_testable(general) or _says_when(part, refers):
            found.append(general)
    return tuple(found)


def _says_when(exception: Clause, refers: re.Match[str] | None) -> bool:
    """Whether an exception describes a case of its own, and does not only point elsewhere."""
    marker = exception.search(_MARKER)
    start = marker.end() if marker and marker.start() == exception.start else exception.start
    own = exception.part(start, max(start, refers.start()) if refers else exception.end)
    return bool(own.search(_CIRCUMSTANCE)) or (start > exception.start and has_content(own))
