"""A provision made ready for writing rules."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from covertrace.models.attributes.codes import CODE, shape
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.local.clauses import Clause, quotation, split, whole
from covertrace.models.rules.local.provisos import names
from covertrace.models.rules.naming import new_rule
from covertrace.schemas.plans import Provision
from covertrace.schemas.rules import CodeRange, Condition, Effect, Rule, Trait

SUBJECTS = ("service", "class", "purpose")
_CODES = re.compile(rf"(?<![\w$.,/-])({CODE})(?:\s?(?:[-–]|through|to)\s?({CODE}))?(?![\w%/]|[.,-]\d)")
_SAYS_CODE = re.compile(r"\b(?:codes?|CPT|HCPCS|CDT|procedures?)\b", re.I)
_ADDRESS = re.compile(r"(?:\b[A-Z]{2},?|Box|Suite|Form|Section|ICD\S*(?: \w+)?)\s*$")
_AFTER_TITLE = re.compile(r"\W*$|\s*[-–—.:]|\W*\s[A-Z•\d(]")
_YIELDING = re.compile(r"\b(?:except|unless)\b.{0,40}\b(?:provided|described|stated|listed|specified|noted)\b", re.I)
_LONGEST_BARE_NAME, _LONGEST_NUMBER, _LONGEST_SENTENCE = 12, 10, 70


class Source:
    """A provision with its clauses, its title, and the attributes of the headings above it.

    `is_first` says that no provision of its kind stands before it under the same heading.
    """

    def __init__(
        self, provision: Provision, vocabulary: Vocabulary, *, is_first: bool, placing: tuple[Trait, ...]
    ) -> None:
        self.is_first, self.placing = is_first, placing
        self.provision, self.vocabulary = provision, vocabulary
        self.body = whole(provision.own_text, vocabulary)._replace(start=provision.own_start)
        title = provision.heading[-1] if provision.heading else ""
        at = provision.own_text.find(title, 0, self.body.start + len(title) + _LONGEST_NUMBER) if title else -1
        self.starts_with_title = at >= 0 and bool(_AFTER_TITLE.match(provision.own_text, at + len(title)))
        cut = at + len(title) if self.starts_with_title else 0
        self.clauses = split(self.body, cut)
        self.is_bare = len(provision.own_text.split()) <= _LONGEST_BARE_NAME

    @cached_property
    def headings(self) -> list[Clause]:
        return [whole(heading, self.vocabulary) for heading in self.provision.heading]

    @cached_property
    def title(self) -> Clause:
        return self.headings[-1] if self.headings else whole("", self.vocabulary)

    @cached_property
    def notes(self) -> list[Clause]:
        return [whole(note.text, self.vocabulary) for note in self.provision.notes]

    @cached_property
    def conditions(self) -> list[Clause]:
        """The cells beside the provision that qualify it."""
        return [
            clause for clause, note in zip(self.notes, self.provision.notes, strict=True) if note.role == "condition"
        ]

    @cached_property
    def defines_title(self) -> bool:
        """Whether the provision only says what its heading means, for the benefit around it."""
        return bool(self.title.text) and self.body.text.startswith(f"{self.title.text} means")

    @cached_property
    def lead_in_yields(self) -> bool:
        """Whether the sentence that opens the list says "except as provided"."""
        return bool(_YIELDING.search(self.provision.lead_in))

    def subjects(self, clause: Clause) -> tuple[str, ...]:
        """The services, classes and purposes that a clause mentions."""
        return names(clause.mentions, self.vocabulary, *SUBJECTS)

    def kind(self, attribute: str) -> str:
        return self.vocabulary.attributes[attribute].kind

    def is_ordinary(self, attribute: str) -> bool:
        """Whether this is everyday medical care, which a plan is unlikely to exclude outright."""
        return self.vocabulary.attributes[attribute].default

    def is_staple(self, attribute: str) -> bool:
        return self.vocabulary.attributes[attribute].staple

    def rule(self, effect: Effect, index: int, when: Sequence[Condition], **fields: Any) -> Rule:
        """A rule that quotes clause number `index`, or the whole row or sentence that the provision is a scrap of."""
        provision = self.provision
        for number, note in enumerate(provision.notes):
            if note.role == "sentence" and self.is_bare and len(note.text.split()) <= _LONGEST_SENTENCE:
                return new_rule(provision, effect, (0, len(note.text)), when, note=number, **fields)
        span = (
            quotation(self.clauses, index)
            if provision.own_end is None or not self.is_bare
            else (0, len(provision.text))
        )
        return new_rule(provision, effect, span, when, **fields)


def code_conditions(clause: Clause) -> Iterator[Condition]:
    """The codes and ranges that a clause lists. Five digits after a state or a box number are no code."""
    for found in _CODES.finditer(clause.source, clause.start, clause.end):
        first, last = found[1], found[2] or found[1]
        before = clause.source[max(0, found.start() - 16) : found.start()]
        is_address = _ADDRESS.search(before) and not _SAYS_CODE.search(before)
        if first <= last and shape(first)[1] == shape(last)[1] and not is_address:
            yield Condition(codes=CodeRange(first=first, last=last), prominence="title")
