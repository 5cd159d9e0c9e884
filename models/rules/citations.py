"""Quotations, cut from the plan's own text so that none can be invented."""

import re
from itertools import islice

from covertrace.models.documents.locate import locate
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Note, Plan, Provision
from covertrace.schemas.rules import Rule

MOST_WORDS = 350
_OPENING_WORDS = 80
_WORD = re.compile(r"\S+")


class Citer:
    """Cites the provisions of one plan."""

    def __init__(self, plan: Plan) -> None:
        self.provisions = {provision.id: provision for provision in plan.provisions}

    def rule(self, rule: Rule) -> Citation:
        """The words that a rule came from."""
        provision = self.provisions[rule.provision_id]
        source = provision if rule.note is None else provision.notes[rule.note]
        return _cite(provision, source, rule.start, rule.end, MOST_WORDS)

    def conditions(self, rule: Rule) -> tuple[Citation, ...]:
        """The cells beside a rule's provision that qualify it."""
        provision = self.provisions[rule.provision_id]
        notes = [
            note
            for note in provision.notes
            if note.role == "condition" or (note.role == "column" and provision.kind == "exclusion")
        ]
        return tuple(_cite(provision, note, 0, len(note.text), MOST_WORDS) for note in notes)

    def opening(self, provision_id: str) -> Citation:
        """The first words of a provision."""
        provision = self.provisions[provision_id]
        return _cite(provision, provision, 0, len(provision.text), _OPENING_WORDS)


def _cite(provision: Provision, source: Provision | Note, start: int, end: int, most_words: int) -> Citation:
    words = list(islice(_WORD.finditer(source.text, start, end), most_words))
    start, end = (words[0].start(), words[-1].end()) if words else (start, start)
    page, last_page, boxes = locate(source, start, end)
    return Citation(
        text=source.text[start:end],
        page=page,
        last_page=last_page,
        heading=provision.heading,
        kind=provision.kind,
        provision_id=provision.id,
        document=provision.document,
        boxes=boxes,
    )
