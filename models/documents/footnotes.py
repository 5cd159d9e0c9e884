"""Footnote marks, and the legends that say what they mean."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from covertrace.models.documents.blocks import Block, Row, Source
from covertrace.models.documents.text import Text

_MARK = r"\*{1,4}|†{1,3}|‡{1,2}|[¹²³⁴⁵⁶⁷⁸⁹]|\^"
_MARKS = re.compile(_MARK)
_LEGEND = re.compile(rf"(?:^|(?<=[.] ))({_MARK})[ =:–-]*(?=[A-Z(])")
_NAMES = {"double asterisk": "**", "two asterisks": "**", "asterisk": "*", "double dagger": "‡", "dagger": "†"}
_EXPLAINED = re.compile(
    rf"\b(?:marked|noted|indicated|identified|shown|followed|flagged)\b[^.]{{0,60}}?({_MARK}|{'|'.join(_NAMES)})"
    rf"|\b[Aa]n? ({'|'.join(_NAMES)})"
)
NEAR_PAGES = 2


class Legends:
    """A document's footnotes, by mark, in page order."""

    def __init__(self) -> None:
        self._texts: defaultdict[str, dict[int, Text]] = defaultdict(dict)
        self._pages: dict[str, list[int]] = {}

    @classmethod
    def take_from(cls, source: Source) -> "Legends":
        """Find the legends, and take those that stand as footnotes out of the flow."""
        legends = cls()
        source.flow = [part for part in source.flow if isinstance(part, Row) or not legends._add(part)]
        for block in source.margins:
            legends._add(block)
        legends._pages = {mark: sorted(texts) for mark, texts in legends._texts.items()}
        return legends

    def _add(self, block: Block) -> bool:
        if _LEGEND.match(block.value) and block.text.words >= 3 and not block.all_bold:
            found = list(_LEGEND.finditer(block.value))
            for legend, end in zip(found, [*(later.start() for later in found[1:]), None], strict=True):
                self._texts[legend[1]][block.page] = block.text.cut(legend.start(), end)
            return len(block.value) < 600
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
                best = (
                    around[-1] if 0 <= around[-1] - page <= NEAR_PAGES else min(around, key=lambda at: abs(at - page))
                )
                yield self._texts[mark][best]
