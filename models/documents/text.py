"""Words that remember where they stand on the page, however they are cut and joined."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from covertrace.schemas.plans import Box

DAMAGED = "\ufffd"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_INVISIBLE = dict.fromkeys((0xAD, 0x200B, 0x200C, 0x200D, 0x2060, 0xFE0E, 0xFE0F, 0xFEFF), "")
_CONTROLS = {code: DAMAGED for code in (*range(32), *range(127, 160)) if not chr(code).isspace()}
_TICKS = dict(zip(map(ord, "✔✅🗸√✘✕✖❌❎☓🗙🗴☑🗹🗷⌧⬜"), "✓✓✓✓✗✗✗✗✗✗✗✗☒☒☒☒☐", strict=True))
_PLAIN = _LIGATURES | _INVISIBLE | _CONTROLS | _TICKS | {0x2010: "-", 0x2011: "-"}
_RAISED = str.maketrans("0123456789", SUPERSCRIPTS)
_PADDING = "\0\x1a"  # What old exports leave after a line or a file.
_OVERSTRUCK = re.compile(".[\u0335\u0336]")
_TYPED_BOX = re.compile(r"(?<!\S)\[(?:( ?[xX✓] ?)|[ _]{1,2})\](?!\S)")
_SENTENCE_END = re.compile(r"[.!?][)”\"’\]]*\s+(?=[(“\"\[]?[A-Z†*])")
_ABBREVIATION = re.compile(r"(?:\b(?:[A-Za-z]|Dr|Mr|Mrs|Ms|No|St|vs|Inc|Sec|approx)|^\W*[\d.]+|^\W*[ivx]+)$")


def raised(words: str) -> str:
    """With its digits as superscripts, so that a footnote's mark is no part of the word or amount before it."""
    return words.translate(_RAISED)


def plain(words: str) -> str:
    """Spell out ligatures, drop invisible characters, mark unreadable ones and write all ticks alike."""
    return words if words.isascii() and words.isprintable() else words.translate(_PLAIN)


class Text(Struct, frozen=True, gc=False):
    """Some of a document's words. Where a format has no geometry, the boxes have no area and only give the page."""

    value: str = ""
    boxes: tuple[Box, ...] = ()

    @property
    def words(self) -> int:
        return len(self.value.split())

    def cut(self, start: int, end: int | None = None) -> "Text":
        """The characters `start` to `end`, less the space around them."""
        part = self.value[start:end]
        start += len(part) - len(part.lstrip())
        part = part.strip()
        return Text(part, clip(self.boxes, start, start + len(part)))

    def sentences(self) -> list["Text"]:
        return [self.cut(start, end) for start, end in sentence_spans(self.value)]


def unplaced(words: str, page: int = 1) -> Text:
    """Words from a format that has no geometry. A box that is typed as [x] or [ ] becomes ☒ or ☐."""
    words = words if words.isascii() else unicodedata.normalize("NFC", _OVERSTRUCK.sub("", words))
    value = " ".join(plain(words.strip(_PADDING)).split())
    if "[" in value:
        value = _TYPED_BOX.sub(lambda box: "☒" if box[1] else "☐", value)
    return Text(value, (Box(page=page, left=0, top=0, right=0, bottom=0, end=len(value)),) if value else ())


def join(texts: Iterable[Text], separator: str = " ") -> Text:
    """Texts that follow one another, as one."""
    parts = [text for text in texts if text.value]
    if len(parts) == 1:
        return parts[0]
    boxes: list[Box] = []
    offset = 0
    for text in parts:
        boxes += [replace(box, start=box.start + offset, end=box.end + offset) for box in text.boxes]
        offset += len(text.value) + len(separator)
    return Text(separator.join(text.value for text in parts), tuple(boxes))


def clip(boxes: Sequence[Box], start: int, end: int) -> tuple[Box, ...]:
    """The boxes of a span, counted from its start. Part of a line gets a share of its width."""
    clipped = []
    since = bisect_right(boxes, start, key=lambda box: box.end)
    for box in boxes[since : bisect_left(boxes, end, key=lambda box: box.start)]:
        first, last = max(box.start, start), min(box.end, end)
        if first < last:
            step = (box.right - box.left) / (box.end - box.start)
            left, right = round(box.left + step * (first - box.start), 4), round(box.right - step * (box.end - last), 4)
            clipped.append(replace(box, left=left, right=right, start=first - start, end=last - start))
    return tuple(clipped)


def sentence_spans(value: str) -> Iterator[tuple[int, int]]:
    start = 0
    for stop in _SENTENCE_END.finditer(value):
        if not _ABBREVIATION.search(value[max(start, stop.start() - 12) : stop.start()]):
            yield start, stop.end()
            start = stop.end()
    yield start, len(value)
