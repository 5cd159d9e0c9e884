"""The line formats of the vocabulary's files. docs/attributes.md describes them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from covertrace.models.attributes.codes import CODE, shape
from covertrace.models.attributes.words import pattern_problem
from covertrace.schemas.base import InputError

Kind = Literal["service", "class", "purpose", "fact"]

_SECTION = re.compile(r"\[(service|class|purpose|fact|stop)\]")
_DEFINITION = re.compile(r'([a-z][a-z0-9_]*)([!*+]?)(?: +"([^"]+)")?(?: *<([a-z0-9_? ]+))? *(?::(.*))?')
_RANGE = re.compile(rf"({CODE})(?:-({CODE}))?")
_FACILITY_RANGE = re.compile(r"((REV|DRG|PCS)[0-9A-Z]{0,7})(?:-(\2[0-9A-Z]{1,7}))?")
_FACILITY_LENGTHS = {"REV": 7, "DRG": 6, "PCS": 10}
_SOURCES = ("age", "diagnosis", "modifier", "place")
_DEFAULTS = {"": None, "*": True, "+": True, "!": False}


class Source(NamedTuple):
    """A vocabulary file. The ending of its name says which format it has."""

    name: str
    text: str


class Definition(NamedTuple):
    """A line of an .attributes file. Stop phrases have no kind."""

    where: str
    kind: Kind | None
    name: str = ""
    label: str = ""
    question: str = ""
    default: bool | None = None
    parents: tuple[str, ...] = ()
    maybe: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    basic: bool = False


class Entry(NamedTuple):
    """One range from a line of a .codes file. An entry that `adds` leaves the code's other attributes in place."""

    where: str
    first: str
    last: str
    true: tuple[str, ...]
    maybe: tuple[str, ...]
    adds: bool
    unlisted: bool


class Evidence(NamedTuple):
    """A line of a .facts file: what some ages, diagnoses, modifiers or places of service settle."""

    where: str
    source: str
    ranges: tuple[tuple[str, str], ...]
    settles: dict[str, bool]


def definitions(source: Source) -> Iterator[Definition]:
    """Read lines such as `wig! "wigs" < personal_item cosmetic? : hairpiece; toupee :: Is it a wig?`."""
    section = "service"
    for where, line in _lines(source):
        if header := _SECTION.fullmatch(line):
            section = header[1]
        elif section == "stop":
            yield Definition(where, None, terms=_terms(where, line))
        else:
            yield _definition(where, cast(Kind, section), line)


def _definition(where: str, kind: Kind, line: str) -> Definition:
    body, _, question = line.partition("::")
    match = _DEFINITION.fullmatch(body.strip())
    if match is None:
        raise InputError(f"{where}: expected `name < parents : term; term`")
    name, flag, label, parents, terms = match.groups("")
    _terms(where, label)
    label = label or name.replace("_", " ")
    sure, maybe = _names(parents.split())
    default, worded = _DEFAULTS[flag], _terms(where, terms)
    return Definition(where, kind, f"is_{name}", label, question.strip(), default, sure, maybe, worded, flag == "+")


def entries(source: Source) -> Iterator[Entry]:
    """Read lines such as `15820-15823 67900: eyelid_surgery cosmetic?`."""
    for where, line in _lines(source):
        ranges, words = _halves(where, line)
        true, maybe = _names([word for word in words if word not in ("+", "...")])
        for text in ranges:
            yield Entry(where, *_ends(where, text), true, maybe, "+" in words, "..." in words)


def _ends(where: str, text: str) -> tuple[str, str]:
    """The first and last codes of a range. A facility's code may be cut short, to take in all that start so."""
    if match := _FACILITY_RANGE.fullmatch(text):
        length = _FACILITY_LENGTHS[match[2]]
        first, last = match[1].ljust(length, "0"), (match[3] or match[1]).ljust(length, "Z")
        alike = len(first) == len(last) == length
    elif match := _RANGE.fullmatch(text):
        first, last = match[1], match[2] or match[1]
        alike = shape(first) == shape(last)
    else:
        raise InputError(f"{where}: {text!r:.40} is not a code or a range of codes")
    if first > last or not alike:
        raise InputError(f"{where}: {text} does not run upward through codes of one shape")
    return first, last


def evidence(source: Source) -> Iterator[Evidence]:
    """Read lines such as `diagnosis E08-E13 O24: diabetes`."""
    for where, line in _lines(source):
        (kind, *values), words = _halves(where, line)
        if kind not in _SOURCES:
            raise InputError(f"{where}: a line starts with one of {', '.join(_SOURCES)}")
        ends = [value.replace(".", "").split("-") for value in values]
        settles = {f"is_{word.lstrip('!')}": not word.startswith("!") for word in words}
        yield Evidence(where, kind, tuple((end[0], end[-1]) for end in ends), settles)


def _lines(source: Source) -> Iterator[tuple[str, str]]:
    for number, raw in enumerate(source.text.split("\n"), 1):
        if line := raw.partition("#")[0].strip():
            yield f"{source.name}, line {number}", line


def _halves(where: str, line: str) -> tuple[list[str], list[str]]:
    left, _, right = line.partition(":")
    if not left or not right.strip():
        raise InputError(f"{where}: expected `codes: attributes`")
    return left.split(), right.split()


def _names(words: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    sure = tuple(f"is_{word}" for word in words if not word.endswith("?"))
    return sure, tuple(f"is_{word[:-1]}" for word in words if word.endswith("?"))


def _terms(where: str, text: str) -> tuple[str, ...]:
    terms = tuple(filter(None, map(str.strip, text.split(";"))))
    for term in terms:
        if problem := pattern_problem(term):
            raise InputError(f"{where}: the term {term!r:.60} {problem}")
    return terms
