"""Quotations, cut from the plan's own text so that none can be invented."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.by_identity import ByIdentity
from covertrace.models.clauses.grouping import MOST_WORDS
from covertrace.models.documents.locate import locate
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.explain.focus import naming
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Note, Plan, Provision
from covertrace.schemas.requests import Passage
from covertrace.schemas.rules import Rule

_WORD = re.compile(r"\S+")


class Citer:
    """Cites the provisions of one plan, for one rule set."""

    def __init__(self, plan: Plan, vocabulary: Vocabulary) -> None:
        self.provisions = {provision.id: provision for provision in plan.provisions}
        self._vocabulary = vocabulary

    def rule(self, rule: Rule) -> Citation:
        """The words that a rule came from."""
        provision = self.provisions[rule.provision_id]
        return cite(provision, rule.start, rule.end, note=None if rule.note is None else provision.notes[rule.note])

    def match(self, match: Match) -> Citation:
        """The words that a rule came from, with those that name the service picked out."""
        citation = self.rule(match.rule)
        if match.condition and match.condition.codes:
            listed = (code for code in (match.subject.code, match.condition.codes.first) if code in citation.text)
            return replace(citation, focus=next(listed, ""))
        nearer = (name for name, steps in match.subject.profile.true.items() if steps < match.steps)
        return replace(citation, focus=naming(citation, (*nearer, match.attribute), self._vocabulary))

    def conditions(self, rule: Rule) -> tuple[Citation, ...]:
        """The cells beside a rule's provision that qualify it."""
        provision = self.provisions[rule.provision_id]
        return tuple(
            cite(provision, note=note)
            for note in provision.notes
            if note.role == "condition" or (note.role == "column" and provision.kind == "exclusion")
        )


def cite_passage(provision: Provision, passage: Passage) -> Citation:
    note = None if passage.note is None else provision.notes[passage.note]
    return cite(provision, passage.start, passage.end or None, note=note)


def distinct(citations: Iterable[Citation]) -> tuple[Citation, ...]:
    """Each wording once: a chart repeats a cell for each of the plan's options, and quotes its row's cells."""
    kept: list[Citation] = []
    for citation in citations:
        if not any(_repeats(citation, earlier) for earlier in kept):
            kept.append(citation)
    return tuple(kept)


def _repeats(citation: Citation, earlier: Citation) -> bool:
    """Whether, on one page, it lies within an earlier one, or only widens one from the same provision."""
    widens = citation.provision_id == earlier.provision_id and earlier.text in citation.text
    return citation.page == earlier.page and (citation.text in earlier.text or widens)


def cite(
    provision: Provision,
    start: int = 0,
    end: int | None = None,
    *,
    note: Note | None = None,
    most_words: int = MOST_WORDS,
) -> Citation:
    """Quote the characters `start` to `end` of a provision, or of one of its notes."""
    return _cite(ByIdentity(provision), start, end, note and ByIdentity(note), most_words)


@lru_cache(8192)
def _cite(
    whole: ByIdentity[Provision], start: int, end: int | None, cell: ByIdentity[Note] | None, most_words: int
) -> Citation:
    provision, note = whole.value, cell and cell.value
    source = note or provision
    words = list(islice(_WORD.finditer(source.text, start, len(source.text) if end is None else end), most_words))
    start, end = (words[0].start(), words[-1].end()) if words else (start, start)
    page, last_page, boxes = locate(source, start, end)
    text = source.text[start:end]
    is_introduced = provision.lead_in.endswith(":") or provision.kind != "benefit"
    return Citation(
        text=text,
        page=page,
        last_page=last_page,
        heading=provision.heading,
        lead_in=provision.lead_in if is_introduced and not note and provision.lead_in not in text else "",
        kind=provision.kind,
        provision_id=provision.id,
        document=provision.document,
        boxes=boxes,
        printed_page=_printed(provision, page),
    )


def _printed(provision: Provision, page: int) -> str:
    """The number printed on one of a provision's pages, counted on from its first."""
    if provision.printed_page.isdecimal():
        return str(int(provision.printed_page) + page - provision.page)
    return provision.printed_page if page == provision.page else ""
