"""Footnote marks, and the legends that say what they mean."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

from covertrace.models.documents.blocks import Block, Source, blocks_of
from covertrace.models.documents.text import Text

_MARK = r"\*{1,4}|†{1,3}|‡{1,2}|[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]?|\^"
_MARKS = re.compile(_MARK)
_LEGEND = re.compile(rf"(?:^|(?<=[.] ))({_MARK})[ =:–-]*(?=[A-Z(])")
_NAMES = {"double asterisk": "**", "two asterisks": "**", "asterisk": "*", "double dagger": "‡", "dagger": "†"}
_EXPLAINED = re.compile(
    rf"\b(?:marked|noted|indicated|identified|shown|followed|flagged)\b[^.]{{0,60}}?({_MARK}|{'|'.join(_NAMES)})"
    rf"|\b[Aa]n? ({'|'.join(_NAMES)})"
)
NEAR_PAGES = 2


class Footnotes:
    """A document's legends, by mark. Those `at_foot` of a page are out of the flow, lest they part a paragraph."""

    def __init__(self) -> None:
        self._texts: defaultdict[str, dict[int, Text]] = defaultdict(dict)
        self.at_foot: list[Block] = []
        self._pages: dict[str, list[int]] = {}

    @classmethod
    def take_from(cls, source: Source) -> "Footnotes":
        footnotes = cls()
        are_legends = [isinstance(part, Block) and footnotes.add(part) for part in source.flow]
        ends = {part.page: at for at, part in enumerate(source.flow) if not are_legends[at]}
        at_foot = [isinstance(part, Block) and at > ends.get(part.page, at) for at, part in enumerate(source.flow)]
        notes = blocks_of(compress(source.flow, at_foot))
        source.flow = [part for part, is_note in zip(source.flow, at_foot, strict=True) if not is_note]
        for block in source.margins:
            footnotes.add(block)
        # A running header or footer that says something is given once, as a footnote.
        sentences = {each.value: each for each in source.margins[::-1] if each.value[-1] == "." and each.text.words > 7}
        footnotes.at_foot = sorted([*notes, *sentences.values()], key=lambda block: block.page)
        footnotes._pages = {mark: sorted(texts) for mark, texts in footnotes._texts.items()}
        return footnotes

    def add(self, block: Block) -> bool:
        """Note what a block says of marks, and say whether it is a legend."""
        if _LEGEND.match(block.value) and block.text.words >= 3 and not block.all_bold:
            found = list(_LEGEND.finditer(block.value))
            for legend, end in zip(found, [*(later.start() for later in found[1:]), None], strict=True):
                self._texts[legend[1]][block.page] = block.text.cut(legend.start(), end)
            return True
        if any(sign in block.value for sign in ("*", "†", "‡", "asterisk", "dagger")):
            for sentence in block.text.sentences():
                if explained := _EXPLAINED.search(sentence.value):
                    mark = explained[1] or explained[2]
                    self._texts[_NAMES.get(mark, mark)].setdefault(block.page, sentence)
        return False

    def explain(self, words: str, page: int) -> Iterator[Text]:
        """The legend of each mark in some words: on their page or just after, or else the nearest."""
        for mark in dict.fromkeys(_MARKS.findall(words)):
            if pages := self._pages.get(mark):
                index = bisect_left(pages, page)
                around = pages[max(index - 1, 0) : index + 1]
                is_near = 0 <= around[-1] - page <= NEAR_PAGES
                best = around[-1] if is_near else min(around, key=lambda at: abs(at - page))
                yield self._texts[mark][best]
