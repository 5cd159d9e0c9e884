"""Placed passages, written out as the layout's elements."""

from collections import deque
from itertools import count, groupby

from msgspec.structs import replace

from covertrace.models.documents.blocks import Block
from covertrace.models.documents.elements import Element
from covertrace.models.documents.structure.footnotes import Footnotes
from covertrace.models.documents.structure.lists import Item, nest
from covertrace.models.documents.structure.outline import Passage, Section
from covertrace.models.documents.structure.riders import find_riders
from covertrace.models.documents.tables.cells import TableHeader, TableRow
from covertrace.models.documents.text import Text, join

LONGEST_NAME = 40  # With more words, a row's name is given as paragraphs.


def assemble(passages: list[Passage], footnotes: Footnotes) -> list[Element]:
    writer, is_amending = _Writer(footnotes.at_foot), find_riders(passages)
    for section, group in groupby(passages, key=lambda passage: passage.section):
        writer.add_notes(before=section.page)
        first = len(writer.elements)
        writer.add_section(section, list(group))
        for each in writer.elements[first:]:
            each.amends = is_amending(section, each.text.boxes[0].page)
    writer.add_notes(before=float("inf"))
    for each in reversed(writer.elements):
        if not each.text.boxes[0].bottom:  # With no pages to tell them apart, a mark has the next legend after it.
            footnotes.add(Block(text=each.text))
        marked = " ".join((*each.heading[-1:], each.text.value, *(cell.text.value for cell in each.cells)))
        legends = footnotes.explain(marked, each.text.boxes[-1].page)
        each.footnotes = tuple(legend for legend in legends if legend.value not in each.text.value)
    return writer.elements


def _path(section: Section | None) -> tuple[str, ...]:
    return tuple(each.title for each in section.chain() if each.title)[::-1] if section else ()


class _Writer:
    def __init__(self, notes: list[Block]) -> None:
        self.elements: list[Element] = []
        self._notes = deque(notes)
        self._rows = count()
        self._lead: int | None = None  # The paragraph whose list a row of items would go on with.

    def add_section(self, section: Section, passages: list[Passage]) -> None:
        like, self._lead = Element(form="paragraph", text=Text(), heading=_path(section)), None
        parts = (passage.part for passage in passages)
        for is_text, group in groupby(parts, key=lambda part: isinstance(part, Block) and not part.rank):
            if is_text:
                self._add_items(nest([part for part in group if isinstance(part, Block)]), like)
            for part in () if is_text else group:
                if isinstance(part, TableHeader):
                    self.elements.append(replace(like, form="heading", text=part.text))
                elif isinstance(part, Block):
                    self.elements.append(replace(like, form="heading", text=part.text, heading=_path(section.parent)))
                else:
                    self._add_row(part, replace(like, row=next(self._rows)), _path(section.parent))

    def add_notes(self, before: float) -> None:
        """Add the footnotes of the pages before one, under the headings of the text that they follow."""
        while self._notes and self._notes[0].page < before:
            heading = self.elements[-1].heading if self.elements else ()
            self.elements.append(Element(form="paragraph", text=self._notes.popleft().text, heading=heading))

    def _add_row(self, row: TableRow, like: Element, outer: tuple[str, ...]) -> None:
        first, blocks = len(self.elements), row.blocks
        text, is_titled = join(block.text for block in blocks), bool(blocks[0].rank)
        parent = self._lead if blocks[0].marker else None
        is_list = len(blocks) > 1 and (is_titled or any(block.marker or block.value.endswith(":") for block in blocks))
        if text.words <= LONGEST_NAME and not is_list:
            heading = outer if is_titled else like.heading
            self.elements.append(replace(like, form="row", text=text, heading=heading, parent=parent))
            self._lead = first if text.value.endswith(":") else parent
        else:
            self.elements += [replace(like, form="heading", text=blocks[0].text, heading=outer)] if is_titled else []
            self._add_items(nest(blocks[is_titled:]), replace(like, parent=parent))
        self.elements[first].cells = tuple(row.cells)

    def _add_items(self, items: list[Item], like: Element, is_outermost: bool = True) -> None:
        for item in items:
            parent = like.parent if item.is_listed or not is_outermost else None
            form = "item" if item.is_listed else "paragraph"
            self.elements.append(replace(like, form=form, text=item.block.text, parent=parent))
            if is_outermost and not item.is_listed:
                self._lead = len(self.elements) - 1 if item.block.value.endswith(":") else None
            self._add_items(item.children, replace(like, parent=len(self.elements) - 1), False)
