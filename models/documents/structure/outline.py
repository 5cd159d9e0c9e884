"""The parts of a document, each placed in its section."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from covertrace.models.documents.blocks import BULLET, TABLE_RANK, Block, Source
from covertrace.models.documents.conventions import CONTINUED, DIVISION, bare, dangles, key_of, uncontinued
from covertrace.models.documents.structure.headings import STEP, adjust_ranks, is_general, rank_headings, run_in_title
from covertrace.models.documents.structure.lists import CLAUSE, inside_lists, marker_style
from covertrace.models.documents.structure.stated import Ties, tie
from covertrace.models.documents.tables.cells import Part, TableHeader, TableRow
from covertrace.models.documents.text import Text, join

RUN_IN_RANK = 1.0
FRONT_PAGES, LONG_DOCUMENT = 3, 30
COVER_REACH, NOTICE_REACH = 12, 45  # A section of the front pages that lasts beyond such a page is front matter.


class Section(Struct, eq=False):
    """What stands under one title, from the part with the index `start` to that with the index `end`."""

    title: str = ""
    rank: float = float("inf")
    start: int = -1
    parent: "Section | None" = None
    page: int = 0
    last_page: int = 0
    end: int = 0

    def chain(self) -> Iterator["Section"]:
        """This section and those around it, innermost first."""
        section: Section | None = self
        while section:
            yield section
            section = section.parent


class Passage(Struct):
    """A part, and its section. If it `opens` that, it is its heading or starts with its title."""

    part: Part
    section: Section
    opens: bool = False


def outline(parts: list[Part], source: Source, repeats: list[Text]) -> list[Passage]:
    """Headings that only say again, on a new page, that their section goes on are added to `repeats`."""
    rank_headings(parts)
    parts = _with_whole_headings(parts)
    ties = tie(parts, [*source.outlines, source.tagged])
    adjust_ranks(parts, ties.stated)
    _lead_empty_headings(parts, ties)
    tree = _Tree(parts, ties)
    passages = []
    for at, part in enumerate(parts):
        if isinstance(part, Block) and part.rank and tree.is_repeat(part):
            repeats.append(part.text)
        else:
            passages.append(tree.place(at, part))
    _confine_front_matter(passages, source.pages)
    return passages


def _with_whole_headings(parts: list[Part]) -> list[Part]:
    """Join the lines of a heading that were read apart, and a bare "Part 4" to the title under it."""
    whole: list[Part] = []
    for part in parts:
        last = whole[-1] if whole else None
        if isinstance(last, Block) and isinstance(part, Block) and last.rank and part.rank and _is_rest(last, part):
            last.rank = max(last.rank, part.rank + 0.6 * bool(DIVISION.fullmatch(last.value)))
            last.text = join((last.text, part.text))
        else:
            whole.append(part)
    return whole


def _is_rest(first: Block, second: Block) -> bool:
    if first.page != second.page or DIVISION.match(second.value) or second.marker or (second.rank or 0) <= TABLE_RANK:
        return False
    end, start = first.text.boxes[-1], second.text.boxes[0]
    is_numbered, height = bool(DIVISION.fullmatch(first.value)), end.bottom - end.top
    if is_numbered or not height:
        return is_numbered
    if first.value.endswith("-") or dangles(first.value) or second.value[0].islower():
        return True
    are_capitals = first.value.isupper() and second.value.isupper()
    are_alike = (first.size, first.all_bold, first.italic) == (second.size, second.all_bold, second.italic)
    is_bracketed = second.value.startswith("(") and second.value.endswith(")")
    return is_bracketed or (are_capitals and are_alike and 0 < start.top - end.top < 1.25 * height)


def _lead_empty_headings(parts: list[Part], ties: Ties) -> None:
    """Where the greatest headings are all alike, one with no text of its own encloses those after it.

    It ends at the next such, or at the next with a general title.
    """
    ranks = Counter(part.rank for part in parts if isinstance(part, Block) and part.rank and part.rank > TABLE_RANK)
    top = max((rank for rank, count in ranks.items() if count > 2), default=None)
    level = [(at, part) for at, part in enumerate(parts) if isinstance(part, Block) and top and part.rank == top]
    bodies = [(block, parts[at + 1 : after]) for (at, block), (after, _) in pairwise(level) if after - at < 3]
    empty = [block for block, body in bodies if all(isinstance(each, Block) and each.value[-1] == ":" for each in body)]
    if top and not ties.stated and any(not DIVISION.match(block.value) for block in empty):
        for block in (*empty, *(block for _, block in level if is_general(block.value) or DIVISION.match(block.value))):
            block.rank = top + STEP


class _Tree:
    def __init__(self, parts: list[Part], ties: Ties) -> None:
        self._open = Section()
        self._ties = ties
        blocks = [part for part in parts if isinstance(part, Block)]
        self._in_lists = inside_lists(blocks)
        self._run_ins = Counter(run_in_title(block, False) for block in blocks if block.bold and not block.rank)
        self._lone_row: Section | None = None
        self._follows_colon = False
        self._lists: dict[tuple[str, int], tuple[int, Section]] = {}  # The last item's number and section, by list.
        self._table: tuple[str, Section] | None = None  # The last header, and its section, while its table may go on.

    def is_repeat(self, block: Block) -> bool:
        name = key_of(bare(block.value))
        is_continued = bool(CONTINUED.search(block.value))
        earlier = (each for each in self._open.chain() if is_continued or (block.tops_page and each.page < block.page))
        return bool(name) and any(key_of(bare(each.title)) == name for each in earlier)

    def place(self, at: int, part: Part) -> Passage:
        if self._open is self._lone_row and self._open.parent:
            self._open = self._open.parent
        if isinstance(part, TableHeader):
            self._place_header(at, part)
            return Passage(part, self._open)
        block = part.blocks[0] if isinstance(part, TableRow) else part
        if block.rank:
            self._start(at, uncontinued(block.value.removeprefix(BULLET)).strip(" :"), block.rank, block)
            self._lone_row = self._open if isinstance(part, TableRow) and part.stands_alone else None
        elif isinstance(part, Block):
            self._place_text(at, part)
        else:
            self._close(at, RUN_IN_RANK)
        for section in self._open.chain():
            section.last_page, section.end = block.page, at
        self._follows_colon = block.value.endswith(":")
        return Passage(part, self._open, self._open.start == at)

    def _place_header(self, at: int, header: TableHeader) -> None:
        """A table that goes on after a list under a heading such as "Exclusions:" is no part of that."""
        name = key_of(header.text.value)
        if self._table and self._table[0] == name:
            section = self._table[1]
            if any(each.rank > TABLE_RANK and section.start < each.start < at - 2 for each in self._open.chain()):
                self._open = section
        self._close(at, TABLE_RANK if header.is_fresh else RUN_IN_RANK)
        self._table = name, self._open

    def _place_text(self, at: int, block: Block) -> None:
        """A numbered clause, or a paragraph with a title of its own, starts a section. Other text ends a table's."""
        follows_title = self._open.start == at - 1 and self._open.rank <= TABLE_RANK
        is_under_row = any(RUN_IN_RANK < each.rank <= TABLE_RANK for each in self._open.chain())
        if is_under_row and not (block.in_table or follows_title):
            self._close(at, TABLE_RANK)
        if block.marker:
            self._resume_list(at, block)
        title = run_in_title(block, self._open.rank == RUN_IN_RANK) if block.bold else ""
        if CLAUSE.match(block.marker):
            self._start(at, title, block.size - 1.5, block)
        elif title and not (block.marker or id(block) in self._in_lists or self._run_ins[title] > 4):
            self._start(at, title, RUN_IN_RANK, block)

    def _resume_list(self, at: int, item: Block) -> None:
        """The next item of a numbered list ends the sections that began inside the item before it."""
        style, ordinal = marker_style(item.marker)
        if not ordinal:
            return
        last, section = self._lists.get((style, round(item.indent / 20)), (0, None))
        is_after_text = self._open.start < at - 1 and not self._follows_colon
        if section and last == ordinal - 1 and is_after_text and section in self._open.chain():
            self._open = section
        self._lists[style, round(item.indent / 20)] = ordinal, self._open

    def _close(self, at: int, rank: float) -> None:
        """Close the sections of no greater rank, as far as one that is known to go on."""
        while self._open.parent and self._open.rank <= rank + 0.001 and self._ties.until.get(self._open.start, -1) < at:
            self._open = self._open.parent

    def _start(self, at: int, title: str, rank: float, block: Block) -> None:
        self._table = self._table if block.value.endswith(":") or rank <= TABLE_RANK else None
        ends, since = self._ties.ends.get(at, ()), self._ties.ends_all_since.get(at, at)
        ended = [each for each in self._open.chain() if each.start in ends or each.start >= since]
        if ended and ended[-1].parent:
            self._open = ended[-1].parent
        opens_page = block.centered and block.tops_page and block.page > self._open.last_page
        self._close(at, rank + 0.2 * opens_page)
        self._open = Section(title, rank, at, self._open, block.page)


def _confine_front_matter(passages: list[Passage], pages: int) -> None:
    """A cover's title, or a notice that is bound in front, does not enclose the whole document after it."""
    for section in dict.fromkeys(passage.section for passage in passages if pages >= LONG_DOCUMENT):
        while (parent := section.parent) and parent.parent and _is_front(parent, pages) and section.page > parent.page:
            section.parent = parent.parent


def _is_front(section: Section, pages: int) -> bool:
    reach = COVER_REACH if section.page == 1 else min(0.9 * pages, NOTICE_REACH)
    return section.page <= FRONT_PAGES and section.last_page > reach
