"""The entries that give codes their own attributes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from string import ascii_uppercase

from covertrace.models.attributes.codes import is_facility, shape
from covertrace.models.attributes.syntax import Entry

_Block = tuple[tuple[str, str], int]


def _number(code: str) -> int:
    return int(code[3:], 36) if is_facility(code) else int(code.strip(ascii_uppercase))


def width(entry: Entry) -> int:
    """How many codes an entry spans."""
    return _number(entry.last) - _number(entry.first) + 1


def _joined(entry: Entry, addition: Entry) -> Entry:
    return entry._replace(
        true=entry.true + addition.true,
        maybe=entry.maybe + addition.maybe,
        unlisted=entry.unlisted or addition.unlisted,
    )


class CodeTable:
    """Ranges of codes, filed by the hundred. The narrowest range wins, and of two as narrow, the later.

    The few ranges of a facility's codes are kept apart.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries: list[Entry] = []
        self._facility: list[Entry] = []
        for entry in entries:
            (self._facility if is_facility(entry.first) else self._entries).append(entry)
        self._blocks: dict[_Block, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            letters = shape(entry.first)
            for hundred in range(_number(entry.first) // 100, _number(entry.last) // 100 + 1):
                self._blocks[letters, hundred].append(entry)

    def holding(self, code: str) -> list[Entry]:
        """The winning entry for a code, then the entries that add to it."""
        block = self._facility if is_facility(code) else self._blocks.get((shape(code), _number(code) // 100), [])
        held = [entry for entry in block if entry.first <= code <= entry.last]
        best = min((entry for entry in reversed(held) if not entry.adds), key=width, default=None)
        additions = [entry for entry in held if entry.adds]
        return [best, *additions] if best else additions

    def find(self, code: str) -> Entry | None:
        """Those entries as one."""
        entries = self.holding(code)
        return reduce(_joined, entries) if entries else None

    def edges(self) -> Iterator[str]:
        """Every code at which the winning entry can change: the start of each range, then the code after each."""
        yield from (entry.first for entry in sorted(self._entries, key=width))
        for entry in self._entries:
            before, after = shape(entry.last)
            code = before + str(_number(entry.last) + 1).zfill(5 - len(before + after)) + after
            if len(code) == 5:
                yield code
