"""Attributes for codes, from the descriptions in an imported catalogue. No request's own text comes here."""

from collections.abc import Collection, Sequence

from covertrace.models.attributes.codes import parse_code
from covertrace.models.attributes.extensions import store_extension
from covertrace.models.attributes.hierarchy import Attribute
from covertrace.models.attributes.table import width
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.prompts import forms, tokens
from covertrace.models.llm.prompts.names import are_known, full_name, short_name
from covertrace.models.llm.prompts.packing import in_runs
from covertrace.models.llm.prompts.questions import Question, store_key, system_prompt
from covertrace.models.llm.prompts.services import ServiceFinder
from covertrace.models.llm.settings import Settings
from covertrace.models.llm.store import Store
from covertrace.schemas.base import InputError

EXTENSION = "llm"
_LONGEST_DESCRIPTION = 600
_SHARE_OF_PROMPT = 0.2


class Describer:
    """Describes the given codes, or else each catalogue code that the vocabulary knows only by class, or not at all."""

    def __init__(self, codes: Sequence[str], vocabulary: Vocabulary, settings: Settings) -> None:
        self._vocabulary, self._settings = vocabulary, settings
        self._store, self._services = Store(), ServiceFinder(vocabulary)
        self._catalogue = vocabulary.catalogue.descriptions
        given = [parse_code(code)[0] for code in codes]
        if not self._catalogue:
            raise InputError("no catalogue has been imported: run `covertrace codes import FILE` first")
        if missing := [code for code in given if code not in self._catalogue]:
            raise InputError(f"no imported catalogue describes {', '.join(missing[:5])}")
        self._codes = sorted(set(given) or (c for c in self._catalogue if self._is_vague(c) or self._answer(c)))

    def questions(self, size: int) -> list[Question]:
        lines = {code: self._line(code) for code in self._codes if self._answer(code) is None}
        return [
            Question(
                task="describe",
                system=system_prompt("describe", self._vocabulary),
                text="\n".join(lines[code] for code in run),
                items={code: self._key(code) for code in run},
            )
            for run in in_runs(lines, lambda code: tokens.likely(lines[code]), int(size * _SHARE_OF_PROMPT))
        ]

    def answers(self) -> list[forms.Described]:
        return [answer for code in self._codes if (answer := self._answer(code))]

    def store(self, accepted: Collection[str]) -> None:
        """Add the answers to the user's vocabulary. A proposed attribute is used only once a person has accepted it."""
        answers, known = self.answers(), self._vocabulary.attributes
        proposed = {full_name(new.name): _attribute(new, answer) for answer in answers for new in answer.new}
        wanted = set(map(full_name, accepted))
        if strange := wanted - proposed.keys():
            raise InputError(f"{min(strange)} was not proposed for these codes")
        usable, entries = wanted | known.keys(), {}
        for answer in answers:
            true = [
                name for name in map(full_name, (*(new.name for new in answer.new), *answer.true)) if name in usable
            ]
            maybe = [name for name in map(full_name, answer.maybe) if name not in true]
            entry = self._vocabulary.table.find(answer.code)
            if entry is None or (entry.true, entry.maybe) != (tuple(true), tuple(maybe)):
                entries[answer.code] = [*true, *(f"{name}?" for name in maybe)]
        store_extension(EXTENSION, [proposed[name] for name in sorted(wanted - known.keys())], entries)

    def _is_vague(self, code: str) -> bool:
        entry = self._vocabulary.table.find(code)
        if entry is None or not entry.true:
            return True
        own = next(iter(self._vocabulary.profile(code).true))
        return not entry.unlisted and width(entry) > 1 and self._vocabulary.attributes[own].kind == "class"

    def _key(self, code: str) -> str:
        return store_key("describe", self._settings, code, self._catalogue[code])

    def _answer(self, code: str) -> forms.Described | None:
        answer = self._store.get(self._key(code), forms.Described)
        return answer if answer and are_known([*answer.true, *answer.maybe], self._vocabulary) else None

    def _line(self, code: str) -> str:
        text = " ".join(self._catalogue[code].split())[:_LONGEST_DESCRIPTION]
        own = [name for name, steps in self._vocabulary.profile(code).true.items() if not steps]
        named = [mention.attribute for mention in self._vocabulary.mentions(text)]
        narrower = [child for name in own[:1] for child in self._services.children.get(name, ())]
        likely = dict.fromkeys(
            [*own, *self._services.with_relatives(named), *self._services.named_loosely(text), *narrower]
        )
        return f"{code}: {text} [{', '.join(map(short_name, likely))}]"


def _attribute(proposal: forms.Proposal, answer: forms.Described) -> Attribute:
    return Attribute(
        name=full_name(proposal.name),
        kind="service",
        label=proposal.label,
        question=f"Does the service count as {proposal.label}?",
        parents=(full_name(answer.true[0]),),
    )
