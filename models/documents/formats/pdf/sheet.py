"""What is drawn on one page, in points from its top left corner with the text upright."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from msgspec import Struct, field

from covertrace.models.documents.blocks import BULLET, TICKS, Bookmark, is_all_bold, number_of
from covertrace.models.documents.text import raised
from covertrace.schemas.plans import Box

Bounds = tuple[float, float, float, float]  # Left, top, right and bottom.
Point = tuple[float, float]
T = TypeVar("T")
RAISED = {digit: raised(digit) for digit in "123456789"}
SMALLER = 0.85  # A superscript is less than so much of the type beside it.
_DASH = re.compile(r"[-–—−o°>»]")
_MARKER = re.compile(f"[{BULLET}*{TICKS}]|{_DASH.pattern}")


class Run(Struct, gc=False):
    """Words side by side on one baseline.

    `bold` counts the bold characters that open it. `first` is the width of its first word, `glyph` its bullet,
    and `inset` the distance from its marker to its words. It is `set_off` if it differs from the page's text in colour
    or face, or is underlined.
    """

    text: str
    left: float
    right: float
    base: float
    size: float
    bold: int = 0
    italic: bool = False
    first: float = 0
    glyph: str = ""
    inset: float = 0
    set_off: bool = False

    @property
    def top(self) -> float:
        return self.base - 0.8 * self.size

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.base - 0.3 * self.size

    @property
    def heart(self) -> Bounds:
        """The middle part, which a patch covers even if it is a little small."""
        (x, y), wide, high = self.middle, 0.3 * (self.right - self.left), 0.35 * self.size
        return x - wide, y - high, x + wide + 1, y + high

    @property
    def all_bold(self) -> bool:
        return is_all_bold(self.text, self.bold)

    @property
    def is_marker(self) -> bool:
        """Whether this is only a bullet or a number, which belongs to the words on its right."""
        return len(self.text) < 8 and bool(_MARKER.fullmatch(self.text) or number_of(f"{self.text} A") == self.text)

    def lies_in(self, areas: list[Bounds]) -> bool:
        return any(is_inside(self.middle, area) for area in areas)

    def extend(self, other: "Run") -> "Run":
        """Take in the words that follow on the line."""
        small, large = (self, other) if self.size < other.size else (other, self)
        if small.size < SMALLER * large.size and small.base < large.base - 1:
            small.text = RAISED.get(small.text, small.text)
        if self.is_marker:
            if _DASH.fullmatch(self.text):
                self.text, self.glyph = BULLET, self.text
            self.size, self.base, self.italic = other.size, other.base, other.italic
            self.bold, self.inset = len(self.text) if other.bold else 0, other.left - self.left
        elif other.size > self.size and len(other.text) > len(self.text):
            self.size, self.base = other.size, other.base
        if other.bold and self.bold == len(self.text):
            self.bold += 1 + other.bold
        self.text += " " + other.text
        self.right = other.right
        self.italic, self.set_off = self.italic and other.italic, self.set_off and other.set_off
        return self


class Look(NamedTuple):
    """A font's name, a colour as red, green, blue and opacity, and how the letters are painted."""

    font: bytes
    colour: bytes
    mode: int


class Word(Struct, gc=False):
    """`start` is the index of its first character. It is in the marked `content` and text object (`drawn`) named."""

    run: Run
    start: int
    look: Look
    turns: int | None
    content: int
    drawn: int


class Rule(Struct, gc=False):
    """A horizontal or vertical line at `at`, running from `start` to `end`."""

    at: float
    start: float
    end: float


class Sheet(Struct, kw_only=True):
    """One page. `turns` counts the clockwise quarter turns that were needed to set its text upright.

    `shift` is how far a mirrored margin moves it. It is `pictured` if an image fills much of it, and
    `scanned` if it was read by OCR. Words that run up or down the page are on sheets of their own, `sideways`, and
    those at any other angle are `slanted`. `marks` are the places of small pictures and drawings, such as ticks,
    and `figures` those of wide pictures with no text on them. `tagged` holds the words that the page's tags call
    headings, and `defaced` and `clipped` the places of words that are crossed or typed over, or cut off.
    `buried` holds the addresses of the text objects that lie under a patch.
    """

    number: int
    width: float
    height: float
    turns: int = 0
    shift: float = 0
    runs: list[Run] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    pictured: bool = False
    scanned: bool = False
    has_struck: bool = False
    buried: list[int] = field(default_factory=list)
    marks: list[Bounds] = field(default_factory=list)
    figures: list[Bounds] = field(default_factory=list)
    sideways: list["Sheet"] = field(default_factory=list)
    slanted: list[Run] = field(default_factory=list)
    tagged: list[Bookmark] = field(default_factory=list)
    defaced: list[Box] = field(default_factory=list)
    clipped: list[Box] = field(default_factory=list)

    def box(self, run: Run, start: int = 0, end: int = 0) -> Box:
        left, right = max(run.left / self.width, 0), min(run.right / self.width, 1)
        top, bottom = max(run.top / self.height, 0), min((run.base + 0.25 * run.size) / self.height, 1)
        for _ in range(self.turns):
            left, top, right, bottom = top, 1 - right, bottom, 1 - left
        left, top, right, bottom = round(left, 4), round(top, 4), round(right, 4), round(bottom, 4)
        return Box(page=self.number, left=left, top=top, right=right, bottom=bottom, start=start, end=end)


def middle_of(area: Bounds) -> tuple[float, float]:
    return (area[0] + area[2]) / 2, (area[1] + area[3]) / 2


def size_of(area: Bounds) -> float:
    return (area[2] - area[0]) * (area[3] - area[1])


def is_inside(point: tuple[float, float], area: Bounds) -> bool:
    return area[0] <= point[0] <= area[2] and area[1] <= point[1] <= area[3]


def grouped(items: Iterable[T], is_apart: Callable[[list[T], T], bool]) -> list[list[T]]:
    """Each item with the group before it, unless it is apart from that."""
    groups: list[list[T]] = []
    for item in items:
        if not groups or is_apart(groups[-1], item):
            groups.append([])
        groups[-1].append(item)
    return groups


def by_line(runs: Iterable[Run]) -> list[list[Run]]:
    """Runs that share a baseline, top to bottom and left to right."""
    ordered = sorted(runs, key=lambda run: run.base)
    lines = grouped(ordered, lambda line, run: run.base - line[0].base >= 0.5 * max(run.size, line[0].size))
    return [sorted(line, key=lambda run: run.left) for line in lines]
