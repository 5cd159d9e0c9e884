"""Which of a policy's statements bear on a row of its code tables. In doubt, all that may are kept."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.documents.blocks import Row
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.codes import has_code
from covertrace.models.payer.read.criteria import FoundStatement
from covertrace.models.payer.read.entries import Entry
from covertrace.models.payer.read.outline import Context, InContext
from covertrace.models.payer.read.wording import ruling_of

_PLAIN = frozenset(
    """and the for with without other when that surgery surgical procedure procedures repair treatment testing test
    therapy services following considered medically necessary criteria coverage policy""".split()  # noqa: SIM905
)
_SUBJECT = re.compile(r" (?:is|are|experimental|investigational|not)\b")  # What ends it.
_NAMES_IT = 0.5  # The share of a name's words that a row must have. Being of the same kind of service counts as much.
_LONG_WORD = 8


class Linker:
    def __init__(self, stated: Sequence[FoundStatement], entries: Sequence[Entry], vocabulary: Vocabulary) -> None:
        self._stated, self._vocabulary = stated, vocabulary
        self._tabled: dict[Context, set[str]] = {each.table: set() for each in stated if each.table}
        for entry in (entry for entry in entries if entry.context in self._tabled):
            self._tabled[entry.context].update(span.first for span in entry.codes)
        names = {entry.codes[0]: entry.name for entry in entries if entry.codes}
        self._rows = [_words(name) for name in names.values()]
        self._rows_with = Counter(word for row in self._rows for word in row)
        self._common = {word for word, rows in self._rows_with.items() if rows > max(3, 0.3 * len(names))}
        self._kinds = {
            name: {mention.attribute for mention in vocabulary.mentions(name)}
            for each in stated
            for name in _names(each)
        }

    def own(self, entry: Entry) -> list[FoundStatement]:
        """The statements that lead into an entry's table, or that name its codes themselves."""
        return [each for each in self._stated if each.table == entry.context or entry.text.value in each.words]

    def statements(self, entry: Entry) -> list[FoundStatement]:
        """Its own; or else those under a heading like its own, narrowed by its words."""
        if own := self.own(entry):
            return own
        title = _words(entry.context.heading[-1]) if entry.context.titles else set()
        within = [words for each in self._stated if set() < (words := _words(_title(each))) <= title]
        fullest = [words for words in within if not any(words < other for other in within)]
        alike = [each for each in self._stated if _words(_title(each)) in fullest]
        code = entry.codes[0].first
        possible = [each for each in alike or self._stated if not each.table or code in self._tabled[each.table]]
        scores = {
            id(each): self._naming(each, entry, by_title=len(set(map(_title, possible))) > 1) for each in possible
        }
        rivals = _rivals(possible)
        best = max((scores[id(each)] for each in rivals), default=0)
        kept = [each for each in rivals if best < _NAMES_IT or scores[id(each)] == best or self._hints(each, entry)]
        if best == 1:
            rivals = [each for each in rivals if each in kept or scores[id(each)] or not self._has_own_row(each)]
        titles = set(map(_title, kept))
        return [
            each
            for each in possible
            if (_title(each) in titles and (each in rivals or _words(each.opening) == _words(_title(each))))
            or (each not in rivals and (scores[id(each)] >= _NAMES_IT or not rivals))
        ]

    def exclusion(self, entry: Entry, sentences: Sequence[tuple[set[str], Text]]) -> Text | None:
        """The sentence that rules out the service in a row's name, if no statement names it too."""
        described = _words(entry.name)
        if any(set() < _words(each.opening) <= described for each in self._stated):
            return None
        return next((text for words, text in sentences if len(words) > 1 and words <= described), None)

    def _naming(self, stated: FoundStatement, entry: Entry, *, by_title: bool) -> float:
        """How well a row fits one of a statement's names for its service."""
        described = _words(entry.name)
        own = {name for name, steps in self._vocabulary.profile(entry.codes[0].first).true.items() if not steps}
        scores = [0.0]
        for name in _names(stated)[not by_title :]:
            if words := _words(name) - self._common:
                scores.append(len(words & described) / len(words))
            scores.append(_NAMES_IT if by_title and own & self._kinds[name] else 0)
        return max(scores)

    def _has_own_row(self, stated: FoundStatement) -> bool:
        """Whether some row has every word of the service that a statement opens with."""
        words = _words(stated.opening) - self._common
        return bool(words) and any(words <= row for row in self._rows)

    def _hints(self, stated: FoundStatement, entry: Entry) -> bool:
        """Whether a statement uses a term that this row alone has."""
        shared = _words(stated.subject) & _words(entry.name)
        return any(len(word) >= _LONG_WORD and self._rows_with[word] == 1 for word in shared)


def ruled_out(parts: Sequence[InContext]) -> Iterator[tuple[set[str], Text]]:
    """The words for each service that a policy's prose rules out by name, with the sentence that does so."""
    for context, part in parts:
        if isinstance(part, Row) or context.is_background or context.is_history or has_code(part.value):
            continue
        if part.marker and context.lead and ruling_of(context.lead.value) == "not_covered":
            yield _words(_SUBJECT.split(part.value)[0]), join((context.lead, part.text))
        for sentence in part.text.sentences():
            if ruling_of(sentence.value) == "not_covered":
                yield _words(_SUBJECT.split(sentence.value.rpartition(" considers ")[2])[0]), sentence


def _rivals(possible: Sequence[FoundStatement]) -> list[FoundStatement]:
    """The main statements, of which a row's words may pick some. Any other is added only for a row that names it.

    They are those with lists and, in a policy on several services, those that are alone under their headings.
    """
    listed = {_title(each) for each in possible if each.has_list}
    return [each for each in possible if each.has_list or (len(listed) > 1 and _title(each) not in listed)]


def _title(stated: FoundStatement) -> str:
    return stated.context.heading[-1] if stated.context.titles else ""


def _names(stated: FoundStatement) -> tuple[str, str]:
    return re.sub(r"\([^()]*\)", "", _title(stated)), stated.opening


def _words(value: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z0-9]{2,}", value.lower())) - _PLAIN
