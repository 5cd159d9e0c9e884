"""Provisions as the model sees them: numbered sentences, each of which leads back to the plan's own words."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.mentions import listed_codes
from covertrace.models.llm import tokens
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.rules import Condition

_OPERATIVE = ("benefit", "exclusion", "prior_auth")
_COVERAGE = re.compile(
    r"\b(?:we|plan|not|n[’']t|is|are|be|also) (?:\w+ )?(?:cover(?:s|ed)?|pays? for|excluded?s?)\b"
    r"(?! (?:under|by|services?))|\b(?:benefits|coverage|covered services) (?:is|are|includes?)\b"
    r"|pre-?(?:authori|certif)|prior (?:authori|approv)",
    re.I,
)
_LONGEST_CONTEXT = 300
_ID_TOKENS = 4


class Sentence(NamedTuple):
    """Clause number `number` of a provision."""

    provision: Provision
    number: int

    @property
    def note(self) -> int | None:
        return self.provision.clauses[self.number].note

    @property
    def words(self) -> str:
        """On one line, so that a plan's text cannot pass for a line of the prompt."""
        return " ".join(Entry(*self).text.split())

    @property
    def quotation(self) -> tuple[int, int]:
        return Entry(*self).quotation


class Passage:
    """A provision with its sentences by address. `key` is a digest of all that the model is shown of it.

    Pages, ids and plain prices are not shown, so a provision keeps its key from one plan year to the next.
    """

    def __init__(self, provision: Provision, vocabulary: Vocabulary) -> None:
        self.provision, self._vocabulary = provision, vocabulary
        shown = [sentence for sentence in self._split() if sentence.words]
        self.key = digest(self._context, [(sentence.note, sentence.words) for sentence in shown])
        self.sentences = {f"{self.key}.{number}": sentence for number, sentence in enumerate(shown, 1)}

    def _split(self) -> Iterator[Sentence]:
        return (Sentence(self.provision, number) for number in range(len(self.provision.clauses)))

    @cached_property
    def _context(self) -> str:
        provision = self.provision
        parts = {
            "": " > ".join(provision.heading[-3:]),
            "inside: ": provision.within,
            "scope: ": "" if provision.scope == "plan" else provision.scope,
            "options: ": ", ".join(provision.options),
            "lead-in: ": provision.lead_in,
            "from ": f"rider {provision.document}, which takes precedence" if provision.document else "",
        }
        said = (name + " ".join(text.split())[-_LONGEST_CONTEXT:] for name, text in parts.items() if text)
        return " | ".join([provision.kind, *said])

    @cached_property
    def titled(self) -> list[str]:
        """The attributes that the nearest heading names."""
        title = self.provision.heading[-1] if self.provision.heading else ""
        return [mention.attribute for mention in self._vocabulary.mentions(title)]

    @cached_property
    def mentioned(self) -> list[str]:
        """The attributes that the sentences and the nearest heading name."""
        named = (
            mention.attribute
            for sentence in self.sentences.values()
            for mention in self._vocabulary.mentions(sentence.words)
        )
        return list(dict.fromkeys([*self.titled, *named]))

    @cached_property
    def codes(self) -> Mapping[str, Condition]:
        """The procedure codes and ranges that are listed, as the model is to write them."""
        listed = (
            Condition(codes=codes) for sentence in self.sentences.values() for codes in listed_codes(sentence.words)
        )
        return {"-".join(dict.fromkeys((one.codes.first, one.codes.last))): one for one in listed if one.codes}

    @cached_property
    def size(self) -> int:
        return tokens.likely(self._context) + sum(tokens.likely(s.words) + _ID_TOKENS for s in self.sentences.values())

    @property
    def is_operative(self) -> bool:
        return self.provision.kind in _OPERATIVE

    @property
    def may_be_misfiled(self) -> bool:
        """Whether it speaks of coverage and of some particular service, whatever the reader took it for."""
        kinds = {self._vocabulary.attributes[name].kind for name in self.mentioned}
        titled = any(self._vocabulary.attributes[name].kind != "fact" for name in self.titled)
        text = f"{self._context} {self.provision.text}"
        return bool(titled or self.codes or kinds & {"service", "purpose"}) and bool(_COVERAGE.search(text))

    def lines(self, number: int, after: "Passage | None") -> Iterator[str]:
        repeated = after is not None and after._context == self._context
        yield f"[{number}] {f'as [{number - 1}]' if repeated else self._context}"
        for count, sentence in enumerate(self.sentences.values(), 1):
            role = "" if sentence.note is None else f"({self.provision.notes[sentence.note].role}) "
            yield f"{number}.{count} {role}{sentence.words}"


def passages_of(plan: Plan, vocabulary: Vocabulary) -> list[Passage]:
    """Every provision that has words, in the plan's order."""
    return [passage for provision in plan.provisions if (passage := Passage(provision, vocabulary)).sentences]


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
