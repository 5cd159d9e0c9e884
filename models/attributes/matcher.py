"""Finding the attributes that a text mentions."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from covertrace.models.attributes.trie import ALIKE, Node, Trie
from covertrace.models.attributes.words import AND, BREAK, CLOSE, COMMA, OPEN, Token, stems, tokenize

_LONGEST_GLOSS = 2
_LONGEST_ITEM = 3
_LONGEST_LIST = 24
_NEGATION, _LINKS = "non", ("of", "for")
_ACTS = frozenset(
    stems(
        "augmentation counseling exam examination fitting freezing harvesting injection reconstruction reduction "
        "removal repair replacement screening storage surgery test testing transplant transplantation"
    )
)


class Mention(NamedTuple):
    """An attribute, and the characters that name it."""

    attribute: str
    start: int
    end: int


class _Match(NamedTuple):
    """A term that ends before token `end`, and the trie's nodes along the words before its last.

    Where the term borrows its ending from later in a list, `bare` is the node that its own words reach.
    """

    end: int
    node: Node
    path: tuple[Node, ...]
    bare: Node | None = None


class Matcher:
    """Leftmost-longest matching of terms."""

    def __init__(self, trie: Trie) -> None:
        self._root, self._words = trie.root, trie.words
        self._telling = {*trie.words, *ALIKE, *_ACTS, *_LINKS, _NEGATION, AND, BREAK, CLOSE, COMMA, OPEN}
        self._outline = lru_cache(1 << 16)(self._outline_of)
        self._possible = lru_cache(1 << 15)(self._possible_in)

    def find(self, text: str) -> list[Mention]:
        """The mentions in a text, in order."""
        tokens = tokenize(text, self._words)
        words = [token[0] for token in tokens] + [BREAK]
        mentions: list[Mention] = []
        for first, match in self._scan(words):
            mentions.extend(_mentions(text, tokens[first], tokens[match.end - 1], match))
        return mentions

    def possible(self, text: str) -> frozenset[str]:
        """Every attribute that `find` might give for a text, far more quickly.

        It goes by the text's outline, in which every word that no term uses is blanked. Few outlines are new.
        """
        return self._possible(" ".join(map(self._outline, text.split())))

    def _outline_of(self, text: str) -> str:
        words = (token[0] for token in tokenize(text, self._words))
        return " ".join(word if word in self._telling else "_" * min(len(word), 2) for word in words)

    def _possible_in(self, outline: str) -> frozenset[str]:
        pairs = pairwise([*outline.split(), BREAK, BREAK])
        words = [word for word, following in pairs if following != AND or word not in (AND, COMMA)]
        nodes = (node for _, match in self._scan(words) for node in (match.node, match.bare) if node)
        return frozenset(attribute for node in nodes for attribute in node.ends if attribute)

    def _scan(self, words: list[str]) -> Iterator[tuple[int, _Match]]:
        starts = self._root.next
        resume, previous = 0, None
        for at, word in enumerate(words):
            if at < resume or words[at - 1] == _NEGATION:
                continue
            match = _longest(words, at, (self._root,)) if word in starts else None
            if word in _ACTS and words[at + 1] in _LINKS:
                match = _turned_round(words, at, self._root, match)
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


def _turned_round(words: list[str], at: int, root: Node, plain: _Match | None) -> _Match | None:
    """Read "reconstruction of the jaw" as "jaw reconstruction", unless that would cut a term short."""
    best, node, end = plain, root, at + 2
    least = max(_plain(words, end, root)[0], plain.end + 1 if plain else 0)
    while following := node.next.get(words[end]):
        node, end = following, end + 1
        whole = node.step(words[at])
        if whole and whole.ends and end >= least:
            best = _Match(end, whole, (root,))
    return best


def _longest(words: list[str], at: int, path: tuple[Node, ...]) -> _Match | None:
    """The longest term that goes on from the end of `path` with the words at `at`."""
    best = None
    while node := path[-1].step(words[at]):
        at += 1
        if node.ends:
            best = _Match(at, node, path)
        if node.next and words[at] in (AND, COMMA) and (whole := _shared_ending(words, at, node, path[0])):
            best = _Match(at, whole, path, bare=node)
        path += (node,)
        at = _past_gloss(words, at)
    return best


def _past_gloss(words: list[str], at: int) -> int:
    """A term may go on after a word or two in brackets: "human papillomavirus (HPV) tests". "(b)" starts an item."""
    if words[at] != OPEN or len(words[at + 1]) == 1:
        return at
    gloss = words[at + 1 : at + 2 + _LONGEST_GLOSS]
    return at + 2 + gloss.index(CLOSE) if CLOSE in gloss else at


def _shared_ending(words: list[str], at: int, node: Node, root: Node) -> Node | None:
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
        if words[index] in (BREAK, OPEN, CLOSE) or length > _LONGEST_ITEM:
            break
    return None


def _plain(words: list[str], at: int, node: Node) -> tuple[int, Node | None]:
    """The end of the longest term that is written out in full from `at`."""
    best: tuple[int, Node | None] = at, None
    while following := node.step(words[at]):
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
