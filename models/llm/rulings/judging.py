"""One ruling for each kind of service, made with the competing provisions side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from textwrap import shorten

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.entries import Entry
from covertrace.models.llm.prompts import forms, tokens
from covertrace.models.llm.prompts.names import are_known, full_name
from covertrace.models.llm.prompts.packing import by_shared_parts
from covertrace.models.llm.prompts.questions import Question, store_key, system_prompt
from covertrace.models.llm.rulings.kinds import Kind
from covertrace.models.llm.rulings.passages import Passage, render
from covertrace.models.llm.settings import Settings
from covertrace.models.llm.store import Store
from covertrace.models.rules.write.naming import new_rule
from covertrace.schemas.base import digest
from covertrace.schemas.rules import Condition, Proviso, Rule

_MOST_KINDS = 140
_TOKENS_A_KIND = 150
_LONGEST_PROVISO = 400
_NO_UPPER_AGE = 99


class Judge:
    """Rules on each kind that has candidates. A ruling is kept by the content of the kind and of its candidates."""

    def __init__(
        self,
        passages: Sequence[Passage],
        candidates: Mapping[Kind, Sequence[Passage]],
        vocabulary: Vocabulary,
        settings: Settings,
    ) -> None:
        self._passages = {passage.key: passage for passage in passages}
        self._sentences = {at: found for passage in reversed(passages) for at, found in passage.sentences.items()}
        self._candidates = {kind: found for kind, found in candidates.items() if found}
        self._vocabulary, self._settings, self._store = vocabulary, settings, Store()

    def questions(self, size: int) -> list[Question]:
        waiting = {kind: self._parts(kind) for kind in self._candidates if self._ruling(kind) is None}
        most = min(_MOST_KINDS, 1 + size // _TOKENS_A_KIND)  # A smaller prompt must have a shorter answer too.
        return list(map(self._question, by_shared_parts(waiting, size, most)))

    def rules(self) -> list[Rule]:
        """One rule for the kinds that share each ruling."""
        alike: dict[forms.Ruling, list[Condition]] = defaultdict(list)
        for kind in self._candidates:
            if ruling := self._ruling(kind):
                alike[self._testing_only_unknowns(ruling, kind)].append(
                    Condition(attributes=kind.own, prominence="deciding")
                )
        return [self._rule(ruling, when) for ruling, when in alike.items()]

    def _key(self, kind: Kind) -> str:
        shown = sorted(passage.key for passage in self._candidates[kind])
        return store_key("rule", self._settings, kind.name, kind.describe(self._vocabulary), shown)

    def _ruling(self, kind: Kind) -> forms.Ruling | None:
        """The stored answer, unless it cites a sentence or an attribute that no longer exists."""
        ruling = self._store.get(self._key(kind), forms.Ruling)
        if ruling is None or ruling.outcome == "silent":
            return ruling
        is_cited = all(at in self._sentences for at in (ruling.at, *(found.at for found in ruling.provisos)))
        facts = (name for found in ruling.provisos for name in found.facts)
        return ruling if is_cited and are_known(facts, self._vocabulary) else None

    def _parts(self, kind: Kind) -> dict[str, int]:
        sizes = {passage.key: passage.size for passage in self._candidates[kind]}
        return {**sizes, kind.name: tokens.likely(f"{kind.name} {kind.describe(self._vocabulary)}") + 2 * len(sizes)}

    def _question(self, kinds: Sequence[Kind]) -> Question:
        needed = {passage.key for kind in kinds for passage in self._candidates[kind]}
        shown = [passage for passage in self._passages.values() if passage.key in needed]
        numbers = {passage.key: number for number, passage in enumerate(shown, 1)}
        text, sentences = render(shown)
        lines = [
            f"{kind.name}: {kind.describe(self._vocabulary)} "
            f"[{' '.join(str(numbers[passage.key]) for passage in self._candidates[kind])}]"
            for kind in kinds
        ]
        return Question(
            task="rule",
            system=system_prompt("rule", self._vocabulary),
            text="\n".join([text, "", "Kinds of service:", *lines]),
            items={kind.name: self._key(kind) for kind in kinds},
            sentences=sentences,
        )

    def _testing_only_unknowns(self, ruling: forms.Ruling, kind: Kind) -> forms.Ruling:
        """A conditional ruling must stay open for a bare code, so it may test only what that code leaves unknown."""
        if not ruling.is_conditional:
            return ruling
        service, known = kind.service(self._vocabulary), self._vocabulary.attributes
        askable = {name for name, each in known.items() if each.kind in ("fact", "purpose")}
        unknown = askable.union(dict(service.unknown)).difference(dict(service.true))
        circumstances = tuple(
            found if unknown.issuperset(map(full_name, found.facts)) else forms.Circumstance(found.at, (), ())
            for found in ruling.provisos
        )
        return replace(ruling, provisos=circumstances or (forms.Circumstance(ruling.at, (), ()),))

    def _rule(self, ruling: forms.Ruling, when: Sequence[Condition]) -> Rule:
        if ruling.outcome == "silent":
            return Rule(
                id=digest(when)[:12],
                name="not_addressed",
                effect="escalate",
                provision_id="",
                start=0,
                end=0,
                when=tuple(when),
                origin="llm",
            )
        sentence = self._sentences[ruling.at]
        span, note = _quoted(sentence)
        role = "unless" if ruling.outcome == "excluded_unless" else "only_if"
        return new_rule(
            sentence.provision,
            "exclude" if ruling.outcome.startswith("excluded") else "cover",
            span,
            when,
            note=note,
            scope="plan",
            origin="llm",
            **{role: tuple(map(self._proviso, ruling.provisos))},
        )

    def _proviso(self, found: forms.Circumstance) -> Proviso:
        youngest, oldest = found.ages or (0, _NO_UPPER_AGE)
        return Proviso(
            text=shorten(self._sentences[found.at].text.strip("• "), _LONGEST_PROVISO, placeholder=" …"),
            facts=tuple(map(full_name, found.facts)),
            min_age=youngest or None,
            max_age=oldest if oldest < _NO_UPPER_AGE else None,
        )


def _quoted(sentence: Entry) -> tuple[tuple[int, int], int | None]:
    """The span to quote, and its note. In a short table row, a cell is quoted together with the row's label."""
    provision = sentence.provision
    if provision.own_end and sentence.source in provision.text:
        return (0, len(provision.text)), None
    return sentence.quotation, sentence.clause.note
