"""Where an entry's codes stand: by its own cells and notes, or else by its section, or else by the kind of document."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from covertrace.models.attributes.codes import CODE
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read import cells
from covertrace.models.payer.read.codes import diagnoses_in
from covertrace.models.payer.read.dates import added_on, date_in, effective_in, latest_change
from covertrace.models.payer.read.entries import Entry
from covertrace.models.payer.read.leaves import ages_in, criterion, excerpt, places_in, qualifier, unread
from covertrace.models.payer.read.outline import Context
from covertrace.models.payer.read.wording import (
    AUTHORIZATION,
    CONDITION,
    DIRECTIONS,
    EXCEPTION,
    OPPOSITES,
    THRESHOLD,
    Ruling,
    Term,
    product_lines,
    ruling_of,
    rulings,
)
from covertrace.schemas.answers import Role
from covertrace.schemas.payer import CodeStatus, Criterion, Listing
from covertrace.schemas.rules import CodeRange

# What each term makes of a code in each kind of document. One that is missing leaves the code unlisted.
_STATUSES: dict[Role, dict[Ruling, CodeStatus]] = {
    "auth_list": {
        "authorization": "needs_authorization",
        "review": "needs_authorization",
        "no_authorization": "needs_no_authorization",
        "not_covered": "not_covered",
    },
    "exclusion_list": {"not_covered": "not_covered", "authorization": "needs_authorization"},
    "policy": {
        **dict.fromkeys(("covered", "review", "authorization", "no_authorization"), "has_criteria"),
        "not_covered": "not_covered",
    },
}
_FOR = re.compile(
    r"\W*(?:for|in|with|without|w/o|as|after) "
    r"(?!(?:the )?(?:following|all|any|these|dates|of|criteria|payment|coverage|reimbursement)\b)",
    re.I,
)
_CASE = re.compile(r"(?:For (?!more|quest|info|date|all|any)|(?i:adults?|child(?:ren)?|pediatric)\b)")
_WHO_OR_WHERE = re.compile(
    r"\b(?:members?|patients|ages|providers|setting|diagnos[ie]s|indications?|purposes?|in an? hospital)\b|\$\d", re.I
)
_NAMING_CODES = re.compile(rf"\bfor (?:(?:CPT |HCPCS )?(?:codes? )?|[^(),;.]+ \()(?={CODE})")
_FOR_A_USE = re.compile(r"\w for (?!all\b|any\b)[a-z]+ \w")
_MARKED_CODE = re.compile(rf"({CODE})([*†‡^¹²³⁴⁵⁶⁷⁸⁹]+)")
_DENIES = re.compile(r"\b(?:not?|without|exempt\w*|waived)\b", re.I)
_WHEN = re.compile(r"(?:only )?(?:when|if) (?:billed|used|performed|done|reported|submitted|provided)\b", re.I)
_GENERIC_NAME = re.compile(r"\b(?:unlisted|unclassified|not otherwise|miscellaneous|NOS|NOC|not elsewhere)\b", re.I)
_ALL_OTHERS = re.compile(r"\b(?:all|any) other (?:\w+ )?(?:indication|use|condition)|criteria\b.{0,20}not met", re.I)
_NO_CONDITION = re.compile(
    r"\b(?:when|if) (?:\w+ ){0,2}criteria\b|^when (?:\w+ )?(?:services|procedures) (?:are|may)", re.I
)
_PART_OF_IT = re.compile(r"\b(?:assistants?|co-?surgeons?)\b[^.;]*$", re.I)
_LONGEST_NAME, _LEGEND_OPENING = 160, 60
_LONGEST_CASE = 8  # In words: a short note with no ruling, such as "Adults", names the cases that its row is for.
_APART = 25  # Nearer than so many characters, "except" and the opposite ruling open one exception.


@dataclass
class _Row:
    """What has been read so far of a row, or of its section."""

    ruling: Ruling
    first: date | None = None
    last: date | None = None
    only_if: list[Criterion] = field(default_factory=list)
    unless: list[Criterion] = field(default_factory=list)

    def narrow(self, note: Text, heading: tuple[str, ...]) -> None:
        """A note narrows the ruling up to its first exception: an "except", or the opposite ruling."""
        value = note.value
        opposite = {said.start for said in rulings(value) if said.ruling in OPPOSITES.get(self.ruling, ())}
        starts = sorted(opposite | {found.start() for found in EXCEPTION.finditer(value)})
        starts = [start for before, start in pairwise([-_APART, *starts]) if start - before >= _APART]
        if is_narrow(value[: starts[0]] if starts else value):
            self.only_if.append(qualifier(note.cut(0, starts[0] if starts else None), heading))
        for start, end in pairwise([*starts, len(value)]):
            self.unless.append(qualifier(note.cut(start, end), heading))

    def add_case(self, proviso: Text, heading: tuple[str, ...]) -> None:
        """Sentences that each give a case, such as one for each product line, are one qualifier: any may hold."""
        count = len(self.only_if)
        self.narrow(proviso, heading)
        if 0 < count < len(self.only_if):
            cases = join(Text(each.excerpt.text, each.excerpt.boxes) for each in self.only_if[-2:])
            self.only_if[-2:] = [criterion(cases, heading)]


class ListingReader:
    """Reads the entries of one document. `usual` is what it says of a code when nothing nearer does.

    Its `own_titles` narrow nothing: a list is given only to the plans that it is for.
    """

    def __init__(
        self, role: Role, usual: Ruling, legends: Callable[[str, int], Iterator[Text]], own_titles: Collection[str]
    ) -> None:
        self._role, self._usual, self._legends, self._own_titles = role, usual, legends, own_titles
        self._section = lru_cache(1)(self._read_section)

    def listings(self, entry: Entry) -> Iterator[Listing]:
        """Usually one. Codes with different footnote marks are read apart."""
        for marks, codes in _by_marks(entry).items():
            yield from self._listings(replace(entry, codes=codes), marks)

    def _listings(self, entry: Entry, marks: str) -> Iterator[Listing]:
        """A policy's row that is not covered for some uses has criteria for the others."""
        around, heading, inherited = self._section(entry.context)
        ticked = cells.ticked(entry.cells)
        row = _Row(ticked or around, *cells.dates(entry.cells))
        if row.ruling != "covered":  # A policy's criteria are shown whatever its examples of diagnoses.
            allowed = [cell for cell in entry.cells if row.ruling == "not_covered" and cells.lists_covered_uses(cell)]
            row.only_if += cells.limits([cell for cell in entry.cells if cell not in allowed], heading)
            row.unless += [*cells.limits(allowed, heading), *cells.exceptions(entry.cells, heading)]
        footnotes = list(self._footnotes(entry, marks))
        for note in _notes(entry, footnotes):
            said, narrows = next(rulings(note.value), None), is_narrow(note.value)
            if said and said.ruling == "not_covered" and _PART_OF_IT.search(note.value[: said.start]):
                continue
            if said and said.ruling == "no_authorization" and _waives_its_codes(note, entry, said):
                row.ruling = said.ruling
            elif said is None:
                row.first = row.first or added_on(note.value)
                if not any(note.value in each.excerpt.text for each in row.unless):
                    row.narrow(note, heading)
            elif said.ruling == "removed" and row.ruling != "no_authorization":
                day = date_in(note.value[said.end :]) or date_in(note.value)
                row.ruling, row.last = (row.ruling, day - timedelta(days=1)) if day else ("removed", None)
            elif said.ruling == "not_covered" and self._role == "policy" and _ALL_OTHERS.search(note.value):
                return  # It says only what follows from the criteria.
            elif said.ruling != "covered" or row.ruling not in ("authorization", "covered", "review"):
                if said.ruling == "not_covered" and narrows and self._role == "policy" and row.ruling != said.ruling:
                    yield from self._listing(entry, row, heading)
                    row = _Row(said.ruling, row.first, row.last, list(row.only_if))
                is_partial = narrows or ticked or (self._role != "policy" and _covers_in_part(note, entry, said))
                is_exception = said.ruling in OPPOSITES.get(row.ruling, ()) and is_partial
                if not is_exception and (said.ruling in OPPOSITES or not is_partial):
                    row.ruling = said.ruling
                row.first = row.first or (effective_in(note.value) if said.ruling == row.ruling else None)
                row.narrow(note, heading)
        if self._role != "policy" and not (row.only_if or row.unless):
            row.only_if += _unread(entry, footnotes, heading)
            if row.ruling == "not_covered" and _names_a_use(entry):
                row.only_if.append(criterion(entry.text, heading))
        for proviso in entry.provisos if self._role != "policy" else ():
            if ruling_of(proviso.value) in (None, row.ruling) or is_narrow(proviso.value):
                row.add_case(proviso, heading)
        for condition in entry.conditions:
            row.add_case(condition, heading)
        if row.ruling == around and not (self._role == "policy" and row.only_if):
            row.only_if, row.unless = [*row.only_if, *inherited.only_if], [*row.unless, *inherited.unless]
            row.first, row.last = row.first or inherited.first, row.last or inherited.last
        yield from self._listing(entry, row, heading)

    def is_ruled_on(self, entry: Entry) -> bool:
        """Whether the entry or its section says where its codes stand."""
        is_noted = any(ruling_of(note.value) for note in entry.notes)
        return is_noted or bool(self._governing(entry.context)[0] or cells.ticked(entry.cells))

    def _listing(self, entry: Entry, row: _Row, heading: tuple[str, ...]) -> Iterator[Listing]:
        if status := _STATUSES[self._role].get(row.ruling):
            name = _own_name(entry)
            yield Listing(
                codes=entry.codes,
                status=status,
                excerpt=excerpt(entry.text, heading),
                name="" if any(name in each.excerpt.text for each in row.only_if) else name,
                only_if=tuple(row.only_if),
                unless=tuple(row.unless),
                effective_from=row.first,
                effective_to=row.last,
            )

    def _governing(self, context: Context) -> tuple[Ruling | None, Text | None]:
        """What a section says, unless it is beside the point of this kind of document."""
        ruling, words = context.governing()
        if self._role == "policy":
            is_beside = ruling in ("authorization", "no_authorization")
        else:
            is_of_both = ruling == "not_covered" and words and re.search(AUTHORIZATION, words.value, re.I)
            is_beside = self._role == "auth_list" and (ruling == "covered" or bool(is_of_both))
        return (None, None) if is_beside else (ruling, words)

    def _read_section(self, context: Context) -> tuple[Ruling, tuple[str, ...], _Row]:
        said, words = self._governing(context)
        ruling = said or self._usual
        day = effective_in(words.value) if words and self._role != "policy" else None
        if ruling == "removed" and day:
            return self._usual, context.heading, _Row(self._usual, last=day - timedelta(days=1))
        heading, terms = context.heading, _Row(ruling, first=day)
        if words and ruling in ("not_covered", "authorization"):
            lines = product_lines(words.value)
            if not lines or (lines == 1 and words.value not in self._own_titles):
                terms.narrow(words, heading)
        if self._role != "policy":
            for title in (each for each in context.titles if each is not words and each.value not in self._own_titles):
                if _names_a_case(title.value):
                    terms.only_if.append(qualifier(title, heading))
                elif _DENIES.search(title.value) and not (ruling_of(title.value) or _GENERIC_NAME.search(title.value)):
                    terms.only_if.append(unread(title, heading))
        return ruling, heading, terms

    def _footnotes(self, entry: Entry, marks: str) -> Iterator[Text]:
        """The legends of some marks, unless the row explains them itself."""
        if not any(note.value.lstrip("*†‡") != note.value and note.words > 3 for note in entry.notes):
            yield from self._legends(marks, entry.text.boxes[-1].page)


def _by_marks(entry: Entry) -> dict[str, tuple[CodeRange, ...]]:
    """An entry's codes, under words that hold their footnote marks. A mark on only the last code may be for all."""
    value = entry.text.value
    marked = dict(_MARKED_CODE.findall(value)) if len(entry.codes) > 1 else {}
    if not marked.keys() - {entry.codes[-1].last}:
        return {value: entry.codes}
    shared, groups = _MARKED_CODE.sub("", value), defaultdict[str, tuple[CodeRange, ...]](tuple)
    for span in entry.codes:
        groups[f"{shared} {marked.get(span.last) or marked.get(span.first, '')}"] += (span,)
    return groups


def _notes(entry: Entry, footnotes: list[Text]) -> Iterator[Text]:
    yield from map(latest_change, entry.notes)
    ticks = (cell.text for cell in entry.cells if cell.kind == "tick")
    yield from (text for text in ticks if text.words > 1 or ruling_of(text.value))
    for first, *later in (each.sentences() for each in footnotes):
        if ruling_of(first.value) or CONDITION.search(first.value[:_LEGEND_OPENING]):
            yield first
        else:
            yield from (each for each in later if ruling_of(each.value) and is_narrow(each.value))


def _unread(entry: Entry, footnotes: list[Text], heading: tuple[str, ...]) -> Iterator[Criterion]:
    """The remarks that are not understood. One word is a label, unless it may be an unlisted code's service."""
    of_cases = (note for note in entry.notes if _WHO_OR_WHERE.search(note.value))
    for remark in dict.fromkeys((*cells.remarks(entry.cells), *of_cases, *footnotes)):
        is_label = remark.words < 2 and not _GENERIC_NAME.search(entry.name)
        is_read = any(not _FOR.match(remark.value, said.end) for said in rulings(remark.value))
        if not (is_label or is_read or cells.is_idle(remark.value)):
            yield unread(remark, heading)


def _names_a_use(entry: Entry) -> bool:
    """Whether the payer's own name for a service, not a code's description, says what it is for."""
    is_described = any("desc" in header.value.lower() for header in entry.headers)
    return entry.named_first and not is_described and bool(_FOR_A_USE.search(entry.name))


@lru_cache(1024)  # A list repeats its notes from row to row.
def is_narrow(value: str) -> bool:
    """Whether a note holds for only some cases of its codes."""
    said = next(rulings(value), None)
    if DIRECTIONS.search(value if said is None else value[: said.start]):
        return False
    value = value[: found.start()] if (found := DIRECTIONS.search(value)) else value
    if CONDITION.search(_NO_CONDITION.sub("", value)) or any(len(span.first) > 3 for span in diagnoses_in(value)):
        return True
    if THRESHOLD.search(value):
        return True
    if said is None:
        is_case = product_lines(value) == 1 or _CASE.match(value)
        return ages_in(value) != (None, None) or (bool(is_case) and len(value.split()) <= _LONGEST_CASE)
    after = value[said.end :]
    may_be_case = said.ruling != "authorization" or _WHO_OR_WHERE.search(after)
    is_for = may_be_case and any(_FOR.match(value, each.end) for each in rulings(value))
    return bool(is_for or product_lines(value) == 1 or places_in(after) or ages_in(value) != (None, None))


def _waives_its_codes(note: Text, entry: Entry, said: Term) -> bool:
    """Whether a sentence's "for" only brings in its own codes: "No authorization is needed for acupuncture (97810)"."""
    naming = note == entry.text and _NAMING_CODES.match(note.value, said.end + 1)
    if not naming or _WHO_OR_WHERE.search(naming[0]) or EXCEPTION.search(note.value):
        return False
    rest = note.value[: said.end] + note.value[said.end + len(" for") :]
    return not (is_narrow(rest) or _FOR.search(rest, said.end))


def _covers_in_part(note: Text, entry: Entry, said: Term) -> bool:
    """Whatever a remark says after "covered" is a condition, unless it is the row's status or gives a date."""
    if said.ruling != "covered" or any(cell.is_status and cell.text == note for cell in entry.cells):
        return False
    return any(map(str.isalpha, note.value[said.end :])) and not date_in(note.value)


def _names_a_case(heading: str) -> bool:
    """Whether a heading confines its codes to a product line, some ages or a circumstance."""
    return product_lines(heading) == 1 or ages_in(heading) != (None, None) or bool(_WHEN.match(heading))


def _own_name(entry: Entry) -> str:
    """The row's name for the service, unless it is only the description of an unlisted code."""
    name = entry.name
    if _GENERIC_NAME.search(name):
        named = re.search(r"\[(.+)\]|\((?!e\.?g|specify)([^()]*[A-Z][^()]*)\)\W*$|\s[-–—:]\s(.+)", name)
        name = next(filter(None, named.groups())) if named else ""
    return "" if any(not said.start for said in rulings(name)) else name[:_LONGEST_NAME]
