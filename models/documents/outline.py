"""A flow of blocks and chart entries, as a tree of sections."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec import Struct, field

from covertrace.models.documents.blocks import Block, number_of, unmarked
from covertrace.models.documents.charts import GROUP_RANK, ROW_RANK, Entry
from covertrace.models.documents.headings import RUN_IN_RANK, is_clause, rank_headings, run_in_title
from covertrace.models.documents.lists import Item, inside_lists, nest
from covertrace.models.documents.text import Text, join
from covertrace.models.documents.tidy import mended
from covertrace.models.documents.titles import DIVISION, bare, role_of
from covertrace.models.documents.wording import CONTINUED


class Section(Struct, kw_only=True):
    """A heading with what stands under it. `opening` is the heading as printed, unless it runs into the body.

    Sections of one `series`, such as "Part 4" and "Part 5", follow one another whatever their type.
    """

    title: str = ""
    opening: Text = Text()
    rank: float = float("inf")
    size: float = 0
    series: str = ""
    parts: list[Block | Entry] = field(default_factory=list)
    sections: list["Section"] = field(default_factory=list)

    def body(self) -> Iterator[list[Item] | Entry]:
        """The section's own text: stretches of paragraphs and lists, and chart entries."""
        for is_entry, parts in groupby(self.parts, key=lambda part: isinstance(part, Entry)):
            if is_entry:
                yield from (part for part in parts if isinstance(part, Entry))
            else:
                yield nest([part for part in parts if isinstance(part, Block)])


def outline(flow: list[Block | Entry]) -> Section:
    parts = list(_mended(flow))
    rank_headings([part for part in parts if isinstance(part, Block)])
    open_sections = [Section()]
    in_lists = inside_lists([part for part in parts if isinstance(part, Block)])
    for part, following in pairwise([*parts, None]):
        if isinstance(part, Block) and part.rank is not None:
            _open_heading(part, _in_chart(part, following, open_sections) or part.rank, open_sections)
            continue
        if isinstance(part, Block) and (
            is_clause(part) or (not part.marker and id(part) not in in_lists and run_in_title(part))
        ):
            rank = part.size + 0.25 if is_clause(part) else RUN_IN_RANK
            _open(Section(title=run_in_title(part), rank=rank, series=_series(part.value)), open_sections)
        elif isinstance(part, Entry) and open_sections[-1].rank == RUN_IN_RANK:
            open_sections.pop()
        if part:
            open_sections[-1].parts.append(part)
    return open_sections[0]


def _mended(flow: list[Block | Entry]) -> Iterator[Block | Entry]:
    for _, group in groupby(flow, key=lambda part: isinstance(part, Entry)):
        parts = list(group)
        yield from (part for part in parts if isinstance(part, Entry))
        yield from mended(part for part in parts if isinstance(part, Block))


def _in_chart(block: Block, following: Block | Entry | None, open_sections: list[Section]) -> float | None:
    """The rank of a heading that interrupts a chart, in the chart's own type: it does not enclose the rows after it."""
    row = next((section for section in open_sections if section.rank == ROW_RANK), None)
    is_plain = row and block.rank and block.rank > row.size - 1 and block.size < row.size + 0.5
    if not is_plain or DIVISION.match(block.value) or role_of(block.value) != "unknown":
        return None
    return ROW_RANK if isinstance(following, Block) and not following.rank else GROUP_RANK


def _open_heading(block: Block, rank: float, open_sections: list[Section]) -> None:
    name, last = bare(block.value).lower(), open_sections[-1]
    repeats = [section for section in open_sections if name and bare(section.title).lower() == name]
    if repeats and (CONTINUED.search(block.value) or block.text.boxes[0].top < 0.15 < block.text.boxes[0].right):
        return
    if DIVISION.fullmatch(last.title) and not last.parts and not DIVISION.match(block.value):
        last.title, last.opening = f"{last.title} {block.value}", join((last.opening, block.text))
        last.rank = max(last.rank, rank + 0.6)
        return
    title = CONTINUED.sub(
        "", block.value if block.marker[:1].isalnum() and not block.value.startswith("•") else unmarked(block.value)
    )
    _open(
        Section(title=title.strip(" :"), opening=block.text, rank=rank, size=block.size, series=_series(block.value)),
        open_sections,
    )


def _series(title: str) -> str:
    division = DIVISION.match(title)
    number = division[2] if division else number_of(title).rstrip(".")
    depth = number.count(".") + number.count("(")
    return f"{division[1].lower() if division else ''}{depth}" if division or depth and number[0].isdecimal() else ""


def _open(section: Section, open_sections: list[Section]) -> None:
    series = [each.series for each in open_sections]
    if section.series and section.series in series:
        section.rank = open_sections[series.index(section.series)].rank
        del open_sections[series.index(section.series) :]
    elif section.series.startswith("section"):
        greater = [each.rank for each in open_sections if each.series.startswith(("chapter", "article", "section"))]
        section.rank = min([section.rank, *(rank - 0.05 for rank in greater)])
    while open_sections[-1].rank <= section.rank + 0.001:
        open_sections.pop()
    open_sections[-1].sections.append(section)
    open_sections.append(section)
