"""Provisions as the model sees them: numbered clauses, each of which leads back to the plan's own words."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.splitting import Piece, pieces_of
from covertrace.models.documents.text import Text
from covertrace.models.llm.prompts import tokens
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Clause, Plan, Provision

_LONGEST_CONTEXT, _LONGEST_HEADER = 300, 60
_ID_TOKENS = 4


class Passage:
    """A provision with its sentences by address. `key` is a digest of all that the model is shown of it.

    Pages and ids are not shown, so a provision keeps its key from one plan year to the next.
    """

    def __init__(self, provision: Provision) -> None:
        self.provision = provision if provision.clauses else replace(provision, clauses=tuple(_untyped(provision)))
        entries = (Entry(self.provision, number) for number in range(len(self.provision.clauses)))
        self._shown: dict[str, Entry] = {}
        for entry in sorted(entries, key=lambda each: each.clause.note is not None):
            self._shown.setdefault(_column(entry) + _one_line(entry.text), entry)
        self.key = digest(self._context, list(self._shown))
        self.sentences = {f"{self.key}.{number}": entry for number, entry in enumerate(self._shown.values(), 1)}

    @cached_property
    def _context(self) -> str:
        provision = self.provision
        parts = {
            "": " > ".join(provision.heading[-3:]),
            "scope: ": "" if provision.scope == "plan" else provision.scope,
            "options: ": ", ".join(provision.options),
            "lead-in: ": provision.lead_in,
            "from ": "a rider, which takes precedence" if provision.document or provision.amends else "",
            "rider ": str(provision.document or ""),
        }
        said = (name + _one_line(text)[-_LONGEST_CONTEXT:] for name, text in parts.items() if text)
        return " | ".join([provision.kind, *said])

    @cached_property
    def size(self) -> int:
        return tokens.likely(self._context) + sum(tokens.likely(words) + _ID_TOKENS for words in self._shown)

    def lines(self, number: int, after: "Passage | None") -> Iterator[str]:
        repeated = after is not None and after._context == self._context
        yield f"[{number}] {f'as [{number - 1}]' if repeated else self._context}"
        yield from (f"{number}.{count} {words}" for count, words in enumerate(self._shown, 1))


def _one_line(text: str) -> str:
    """Text without its line breaks, so that a plan's words cannot pass for a line of the prompt."""
    return " ".join(text.split())


def _column(entry: Entry) -> str:
    if entry.clause.note is None:
        return ""
    note = entry.provision.notes[entry.clause.note]
    return f"({_one_line(note.header)[:_LONGEST_HEADER] or note.role}) "


def _untyped(provision: Provision) -> Iterator[Clause]:
    """The sentences of a provision in which the clause model found nothing about coverage."""
    like = Piece(text=Text(), form="sentence", heading=(), element=0)
    for note, text in [(None, provision.own_text), *enumerate(each.text for each in provision.notes)]:
        for piece in pieces_of(Text(text), like):
            end = piece.start + len(piece.text.value)
            yield Clause(start=piece.start, end=end, form="sentence", stance="other", note=note)


def passages_of(plan: Plan) -> list[Passage]:
    """Every provision that has words, in the plan's order."""
    return [passage for passage in map(Passage, plan.provisions) if passage.sentences]


def distinct(passages: Iterable[Passage]) -> list[Passage]:
    """One of each that the model could tell apart, in the order in which they first come."""
    return list({passage.key: passage for passage in passages}.values())


def render(passages: Sequence[Passage]) -> tuple[str, dict[str, str]]:
    """Some passages for a prompt, numbered from 1, and the address behind each sentence's id."""
    lines = ["Provisions:"]
    addresses: dict[str, str] = {}
    for number, (before, passage) in enumerate(zip([None, *passages], passages, strict=False), 1):
        lines += passage.lines(number, before)
        addresses |= {f"{number}.{count}": address for count, address in enumerate(passage.sentences, 1)}
    return "\n".join(lines), addresses
