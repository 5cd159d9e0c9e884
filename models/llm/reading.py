"""The first pass: what each provision grants, excludes, limits or needs authorization for."""

from collections.abc import Iterator, Sequence

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm import forms
from covertrace.models.llm.names import are_known, full_name, short_name
from covertrace.models.llm.packing import in_runs
from covertrace.models.llm.passages import Passage, distinct, render
from covertrace.models.llm.provisos import attributes_of, provisos
from covertrace.models.llm.questions import Question, store_key, system_prompt
from covertrace.models.llm.services import ServiceFinder
from covertrace.models.llm.settings import Settings
from covertrace.models.llm.store import Store
from covertrace.models.rules.write.naming import new_rule
from covertrace.schemas.rules import Condition, Prominence, Rule

_SHARE_OF_PROMPT = 0.27
"""Reading is thorough only when a prompt holds few provisions, and their attributes need room too."""


class Reader:
    """Reads the benefits, exclusions and authorization lists, and whatever else may be one."""

    def __init__(self, passages: Sequence[Passage], vocabulary: Vocabulary, settings: Settings) -> None:
        self._passages = [passage for passage in passages if passage.is_operative or passage.may_be_misfiled]
        self._vocabulary, self._settings = vocabulary, settings
        self._store, self._services = Store(), ServiceFinder(vocabulary)

    def unread(self) -> list[Passage]:
        return [passage for passage in self._passages if self._reading(passage) is None]

    def questions(self, size: int) -> list[Question]:
        runs = in_runs(distinct(self.unread()), lambda passage: passage.size, int(size * _SHARE_OF_PROMPT))
        return list(map(self._question, runs))

    def rules(self) -> list[Rule]:
        """The rules of the provisions that have been read, in the plan's order."""
        return list({rule.id: rule for passage in self._passages for rule in self._rules(passage)}.values())

    def _key(self, passage: Passage) -> str:
        return store_key("read", self._settings, passage.key)

    def _reading(self, passage: Passage) -> forms.Reading | None:
        """The stored answer, unless it uses an attribute that the vocabulary has since lost."""
        reading = self._store.get(self._key(passage), forms.Reading)
        for rule in reading.rules if reading else ():
            names = [name for text in rule.of if text not in passage.codes for name in text.split("+")]
            if not are_known([*names, *attributes_of(rule.provisos)], self._vocabulary):
                return None
        return reading

    def _question(self, passages: Sequence[Passage]) -> Question:
        text, sentences = render(passages)
        named = [name for passage in passages for name in passage.mentioned]
        echoed = [name for passage in passages for name in self._services.echoes(passage.provision.text)]
        services = sorted({*self._services.around(named), *echoed})
        numbered = {str(number): passage for number, passage in enumerate(passages, 1)}
        return Question(
            task="read",
            system=system_prompt("read", self._vocabulary),
            text=f"{text}\n\nService attributes: {', '.join(map(short_name, services))}",
            items={number: self._key(passage) for number, passage in numbered.items()},
            sentences=sentences,
            codes={number: list(passage.codes) for number, passage in numbered.items() if passage.codes},
        )

    def _rules(self, passage: Passage) -> Iterator[Rule]:
        if (reading := self._reading(passage)) is None:
            return
        host = self._host(passage, reading)
        for statement in reading.rules:
            yield _rule(passage, statement, host)
        for sentence in map(passage.sentences.__getitem__, reading.limits):
            yield new_rule(passage.provision, "limit", sentence.quotation, (), note=sentence.note, origin="llm")

    def _host(self, passage: Passage, reading: forms.Reading) -> tuple[str, ...]:
        """The attributes of the benefit in which a provision's local rules stand."""
        titled = [text for rule in reading.rules if (rule.effect, rule.how) == ("cover", "title") for text in rule.of]
        above = (
            self._vocabulary.mentions(text) for text in (passage.provision.within, *passage.provision.heading[::-1])
        )
        for names in ([full_name(text) for text in titled], *([found.attribute for found in some] for some in above)):
            known = (self._vocabulary.attributes.get(name) for name in names)
            if host := tuple(dict.fromkeys(found.name for found in known if found and found.kind != "fact")):
                return host
        return ()


def _rule(passage: Passage, statement: forms.Statement, host: tuple[str, ...]) -> Rule:
    sentence, is_local = passage.sentences[statement.at], statement.how == "local"
    prominence: Prominence = "title" if statement.how == "title" else "passing" if is_local and not host else "named"
    when = (
        passage.codes.get(text) or Condition(attributes=tuple(map(full_name, text.split("+"))), prominence=prominence)
        for text in statement.of
    )
    return new_rule(
        passage.provision,
        "exclude" if statement.effect == "exclude_unless_granted" else statement.effect,
        sentence.quotation,
        when,
        note=sentence.note,
        within=host if is_local else (),
        yields=statement.effect == "exclude_unless_granted",
        origin="llm",
        **provisos(statement.provisos, passage.sentences),
    )
