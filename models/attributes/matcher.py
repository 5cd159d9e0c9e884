"""Finding the attributes that a text mentions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from covertrace.models.attributes.words import AND, BREAK, COMMA, Token, stem, tokenize, wordings

_LONGEST_ACRONYM = 5
_LONGEST_ITEM = 3
_LONGEST_LIST = 24


class Mention(NamedTuple):
    """An attribute, and the characters that name it."""

    attribute: str
    start: int
    end: int


class _Node:
    """A step in the trie of terms. `ends` maps an attribute to the one spelling that counts, if only one does."""

    __slots__ = ("ends", "next")

    def __init__(self) -> None:
        self.next: dict[str, _Node] = {}
        self.ends: dict[str | None, str] = {}


class _Match(NamedTuple):
    """A term that ends before token `end`, and the trie's nodes along the words before its last.

    Where the term borrows its ending from later in a list, `bare` is the node that its own words reach.
    """

    end: int
    node: _Node
    path: tuple[_Node, ...]
    bare: _Node | None = None


class Matcher:
    """Leftmost-longest matching of terms. A term of the attribute None is a stop phrase, which mentions nothing."""

    def __init__(self, terms: Iterable[tuple[str | None, str]]) -> None:
        self._root = _Node()
        self._words: set[str] = set()
        for attribute, pattern in terms:
            for wording in wordings(pattern):
                self._add(attribute, wording.strip())

    def _add(self, attribute: str | None, wording: str) -> None:
        node = self._root
        for word in filter(None, map(stem, wording.removeprefix("=").split())):
            self._words.add(word)
            node = node.next.get(word) or node.next.setdefault(word, _Node())
        exact = wording.startswith("=") or (len(wording) <= _LONGEST_ACRONYM and wording.isupper())
        node.ends[attribute] = wording.removeprefix("=") if exact and node.ends.get(attribute) != "" else ""

    def find(self, text: str) -> list[Mention]:
        """The mentions in a text, in order."""
        tokens = tokenize(text, self._words)
        words = [token[0] for token in tokens] + [BREAK]
        mentions: list[Mention] = []
        for first, match in self._scan(words):
            mentions.extend(_mentions(text, tokens[first], tokens[match.end - 1], match))
        return mentions

    def _scan(self, words: list[str]) -> Iterator[tuple[int, _Match]]:
        starts = self._root.next
        resume, previous = 0, None
        for at, word in enumerate(words):
            if at < resume or words[at - 1] == "non":
                continue
            match = _longest(words, at, (self._root,)) if word in starts else None
            if previous and previous.end == at - 1:
                match = _continued(words, at, previous, match)
            if match:
                yield at, match
                resume, previous = match.end, match


def _continued(words: list[str], at: int, previous: _Match, alone: _Match | None) -> _Match | None:
    """Read the next item of a list with the opening words of the one before: "dental care and x-rays"."""
    if words[at - 1] == AND or (words[at - 1] == COMMA and previous.bare):
        for length in range(len(previous.path), 1, -1):
            match = _longest(words, at, previous.path[:length])
            if match and (alone is None or match.end >= alone.end):
                return match
    return alone


def _longest(words: list[str], at: int, path: tuple[_Node, ...]) -> _Match | None:
    """The longest term that goes on from the end of `path` with the words at `at`."""
    best = None
    while node := path[-1].next.get(words[at]):
        at += 1
        if node.ends:
            best = _Match(at, node, path)
        if node.next and words[at] in (AND, COMMA) and (whole := _shared_ending(words, at, node, path[0])):
            best = _Match(at, whole, path, bare=node)
        path += (node,)
    return best


def _shared_ending(words: list[str], at: int, node: _Node, root: _Node) -> _Node | None:
    """Finish a term with the closing words of a list's last item: "heart, lung or kidney transplants"."""
    last = _last_item(words, at)
    if last is None:
        return None
    final = _plain(words, last, root)[0]
    for start in range(last + 1, final):
        end, whole = _plain(words, start, node)
        if whole and end == final:
            return whole
    return None


def _last_item(words: list[str], at: int) -> int | None:
    """Where the item after the next "and" or "or" starts, if only short items come before it."""
    length = 0
    for index in range(at, min(at + _LONGEST_LIST, len(words))):
        if words[index] == AND:
            return index + 1
        length = 0 if words[index] == COMMA else length + 1
        if words[index] == BREAK or length > _LONGEST_ITEM:
            break
    return None


def _plain(words: list[str], at: int, node: _Node) -> tuple[int, _Node | None]:
    """The end of the longest term that is written out in full from `at`."""
    best: tuple[int, _Node | None] = at, None
    while following := node.next.get(words[at]):
        node, at = following, at + 1
        if node.ends:
            best = at, node
    return best


def _mentions(text: str, first: Token, last: Token, match: _Match) -> Iterator[Mention]:
    """A plural that is a term by itself borrows no ending: "hearing aids and eye exams"."""
    start, end = first[1], last[2]
    written = text[start:end]
    ends = match.node.ends
    if match.bare and match.bare.ends:
        plural = written.lower().endswith("s") and not last[0].endswith("s")
        ends = match.bare.ends if plural else ends | match.bare.ends
    for attribute, spelling in ends.items():
        if attribute and spelling in ("", written.lower(), written.rstrip("s'’")):
            yield Mention(attribute, start, end)
