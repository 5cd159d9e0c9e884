"""Checking an answer against its question. Unknown ids and attributes are rejected, and the rest is kept."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.errors import parse
from covertrace.models.llm.prompts import forms
from covertrace.models.llm.prompts.names import full_name, short_name
from covertrace.models.llm.prompts.questions import FORMS, Question

_NEW_NAME = re.compile(r"[a-z][a-z0-9_]{2,59}")
_OLDEST = 150


class Checked:
    """`answers` holds what is usable, by cache key, with ids turned into addresses. `rejected` says what is not."""

    def __init__(self, question: Question, content: str, vocabulary: Vocabulary) -> None:
        self._question, self._vocabulary = question, vocabulary
        self.rejected: list[str] = []
        self._found: dict[str, forms.Form] = {}
        form = parse(content, FORMS[question.task], "the answer does not fit the schema")
        match form:
            case forms.Rulings():
                self._rulings(form)
            case forms.Descriptions():
                self._descriptions(form)
        self.answers = {question.items[item]: answer for item, answer in self._found.items()}
        self.unanswered = [item for item in question.items if item not in self._found]

    def _rulings(self, rulings: forms.Rulings) -> None:
        for ruling in rulings.rulings:
            provisos = ruling.provisos if ruling.is_conditional else ()
            cited = [] if ruling.outcome == "silent" else [ruling.at, *(proviso.at for proviso in provisos)]
            if self._has_sentences(cited):
                at = self._question.sentences[ruling.at] if cited else ""
                for kind in ruling.kinds:
                    self._keep(kind, forms.Ruling((), ruling.outcome, at, self._provisos(provisos)))

    def _descriptions(self, descriptions: forms.Descriptions) -> None:
        for found in descriptions.codes:
            new = tuple(replace(one, label=one.label[:80]) for one in found.new[:1] if self._is_new(one))
            if true := self._known(found.true):
                self._keep(found.code, forms.Described(found.code, true, self._known(found.maybe), new))

    def _is_new(self, proposal: forms.Proposal) -> bool:
        is_named = bool(_NEW_NAME.fullmatch(short_name(proposal.name)) and proposal.label.strip())
        return is_named and full_name(proposal.name) not in self._vocabulary.attributes

    def _provisos(self, provisos: Iterable[forms.Circumstance]) -> tuple[forms.Circumstance, ...]:
        """One that names anything unknown keeps only its sentence, which leaves the question to the reviewer."""
        checked = []
        for proviso in provisos:
            ages = proviso.ages
            fits = not ages or (len(ages) == 2 and 0 <= ages[0] <= ages[1] <= _OLDEST)
            if not fits:
                self.rejected.append(f"{list(ages)!s:.40} is not a range of ages")
            if not (self._has_attributes(proviso.facts) and fits):
                proviso = replace(proviso, facts=(), ages=())
            checked.append(replace(proviso, at=self._question.sentences[proviso.at]))
        return tuple(checked)

    def _keep(self, item: str, answer: forms.Form) -> None:
        if item in self._question.items:
            self._found.setdefault(item, answer)
        else:
            self.rejected.append(f"{item!r:.60} was not asked about")

    def _known(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if self._has_attributes([name]))

    def _has_attributes(self, names: Sequence[str]) -> bool:
        unknown = [name for name in names if full_name(name) not in self._vocabulary.attributes]
        self.rejected += (f"unknown attribute {name!r:.60}" for name in unknown)
        return not unknown

    def _has_sentences(self, ids: Sequence[str]) -> bool:
        unknown = [at for at in ids if at not in self._question.sentences]
        self.rejected += (f"unknown sentence {at!r:.20}" for at in unknown)
        return not unknown
