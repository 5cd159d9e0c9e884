"""Whether a hyphen at the end of a line belongs to the word."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_BROKEN = re.compile(r"(?<![a-z])[a-z]+-\n[a-z]+")
_ALWAYS_HYPHENATED = frozenset(("non", "self", "x"))


class Lexicon:
    """The words of one document, which show how it spells a word that a line break has cut."""

    def __init__(self, lines: Iterable[str]) -> None:
        tokens = set(_BROKEN.sub("", "\n".join(lines).lower()).split())
        self._words = {word for token in tokens for word in _WORD.findall(token)}
        self._words |= {part for word in self._words for part in word.split("-")}

    def glue(self, line: str, following: str) -> tuple[str, str]:
        """A line as it should be kept, and what goes between it and the next."""
        if not (line.endswith(("-", "/", "–")) and line[-2:-1].isalnum()) or following.startswith(("and ", "or ")):
            return line, " "
        head = re.search(r"[A-Za-z]+(?=-$)", line[-40:])
        tail = re.match(r"[a-z]+", following)
        if not (head and tail):
            return line, ""
        first, second = head.group().lower(), tail.group()
        if first in _ALWAYS_HYPHENATED or f"{first}-{second}" in self._words:
            return line, ""
        are_pieces = second not in self._words and (len(first) < 4 or first not in self._words)
        return line[:-1] if are_pieces or first + second in self._words else line, ""
