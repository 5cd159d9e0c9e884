"""The wordings of the terms, filed word by word."""

from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

from covertrace.models.attributes.words import stems, wordings

_LONGEST_ACRONYM = 5

# Words that may stand for one another at the end of a term. Each maps to a key that no word of a text can equal.
ALIKE = {
    word: group
    for group in (
        "device appliance apparatus equipment machine unit",
        "surgery operation procedure",
        "therapy treatment",
        "test testing",
        "exam examination evaluation",
        "drug medication medicine",
        "injection shot",
        "removal excision",
        "consultation consult",
        "class course",
        "fee charge cost",
    )
    for word in stems(group)
}


class Node:
    """A step along some terms. `ends` maps an attribute to the one spelling that counts, if only one does."""

    __slots__ = ("ends", "next")

    def __init__(self) -> None:
        self.next: dict[str, Node] = {}
        self.ends: dict[str | None, str] = {}

    def step(self, word: str) -> "Node | None":
        """The node for the next word, or failing that for a word like it."""
        return self.next.get(word) or self.next.get(ALIKE.get(word, word))


class Trie:
    """Terms, and the `words` that they use. A term of the attribute None is a stop phrase, which mentions nothing.

    A term of a `loose` attribute may end in any word like its own last: "heating machine" for "heating appliance".
    """

    def __init__(self, terms: Iterable[tuple[str | None, str]], loose: Container[str | None]) -> None:
        spelled = [
            (attribute, _only_spelling(wording), stems(wording.removeprefix("=")))
            for attribute, pattern in terms
            for wording in wordings(pattern)
        ]
        self.root = Node()
        self.words = {word for _, _, words in spelled for word in words}
        for attribute, spelling, words in spelled:
            for variant in (words, *self._closed_up(words)):
                self._add(attribute, spelling, variant)
            if attribute in loose and len(words) > 1 and words[-1] in ALIKE:
                self._add(attribute, spelling, [*words[:-1], ALIKE[words[-1]]])

    def _closed_up(self, words: list[str]) -> Iterator[list[str]]:
        """A text's "long-term" is one word as soon as any term spells it so. Every other term must then allow that."""
        for at, (first, second) in enumerate(pairwise(words)):
            if first + second in self.words:
                yield [*words[:at], first + second, *words[at + 2 :]]

    def _add(self, attribute: str | None, spelling: str, words: list[str]) -> None:
        node = self.root
        for word in words:
            node = node.next.get(word) or node.next.setdefault(word, Node())
        node.ends[attribute] = spelling if node.ends.get(attribute) != "" else ""


def _only_spelling(wording: str) -> str:
    """The one way in which a wording must be written, if it is marked so or is an acronym."""
    is_exact = wording.startswith("=") or (len(wording) <= _LONGEST_ACRONYM and wording.isupper())
    return wording.removeprefix("=") if is_exact else ""
