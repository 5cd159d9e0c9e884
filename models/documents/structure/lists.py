"""Paragraphs and list items, nested by their markers and indents."""

import re

from msgspec import Struct, field

from covertrace.models.documents.blocks import Block, unmarked
from covertrace.models.documents.conventions import ROMAN

Markers = list[tuple[str, int]]

DEEPEST = 12
FARTHEST_ITEM = 60
CLAUSE = re.compile(r"\d+(?:\.\d+)+")
_STYLE = re.compile(r"(\(?)([0-9A-Za-z]+)([.)])")


class Item(Struct):
    """A paragraph with the list that it leads into, or a list item with what stands under it."""

    block: Block
    children: list["Item"] = field(default_factory=list)
    style: str = ""
    ordinal: int = 0

    @property
    def is_listed(self) -> bool:
        return bool(self.block.marker) and not CLAUSE.match(self.block.marker)


def marker_style(marker: str, roman: bool = False) -> tuple[str, int]:
    """What the markers of one list share, and this one's place in it: 0 for a bullet."""
    found = _STYLE.fullmatch(marker)
    if not found:
        return marker, 0
    opening, label, closing = found.groups()
    if label.isdecimal():
        return f"{opening}1{closing}", int(label)
    lower = label.lower()
    if lower in ROMAN[:16] and (roman or len(label) > 1):
        return f"{opening}{'i' if label.islower() else 'I'}{closing}", ROMAN.index(lower)
    return f"{opening}{'a' if label.islower() else 'A'}{closing}", ord(lower[0]) - 96 + 26 * (len(label) - 1)


def inside_lists(blocks: list[Block]) -> set[int]:
    """The ids of the blocks that stand under a list item, or between two numbered ones."""
    inside = hanging(blocks)
    latest: dict[tuple[str, int], int] = {}
    for index, block in enumerate(blocks):
        style, ordinal = marker_style(block.marker)
        if ordinal:
            before = latest.pop((style, ordinal - 1), index)
            if index - before < FARTHEST_ITEM:
                inside.update(map(id, blocks[before:index]))
            latest[style, ordinal] = index
    return inside


def hanging(blocks: list[Block]) -> set[int]:
    """The ids of the paragraphs that hang under a list item, in line with its words."""
    found: set[int] = set()
    item: Block | None = None
    for block in blocks:
        if block.marker:
            item = block if not (item and block.indent > item.indent + 4 and block.page == item.page) else item
        elif item and not (block.rank or item.all_bold) and _hangs_under(item, block):
            found.add(id(block))
        else:
            item = None
    return found


def _hangs_under(item: Block, block: Block) -> bool:
    is_in_line = item.holds(block.indent) and block.indent < item.indent + 45
    return is_in_line and block.size < item.size + 0.5 and (block.page == item.page or not block.all_bold)


def nest(blocks: list[Block]) -> list[Item]:
    roots: list[Item] = []
    levels: list[Item] = []
    markers = [marker_style(block.marker) for block in blocks]
    for index, block in enumerate(blocks):
        item, ahead = Item(block), markers[index + 1 : index + FARTHEST_ITEM]
        if item.is_listed:
            item.style, item.ordinal = _style_in(levels, block.marker)
            del levels[min(_depth_of_item(levels, block, item.style, item.ordinal, ahead), DEEPEST) :]
        else:
            opens_list = block.value.endswith(":") and ahead and ahead[0][0]
            indent = min(block.indent, blocks[index + 1].indent) if opens_list else block.indent
            depth = _depth_of_paragraph(levels, indent, ahead)
            del levels[depth or _is_unmarked_item(levels, block) :]
        (levels[-1].children if levels else roots).append(item)
        levels.append(item)
    return roots


def _is_unmarked_item(levels: list[Item], block: Block) -> bool:
    """Whether a paragraph is in a list with no markers: after a colon, it is the first, is indented or is short."""
    lead = levels[0] if levels and not levels[0].style else None
    if not lead or not lead.block.value.endswith(":") or block.value.endswith(":") or CLAUSE.match(block.marker):
        return False
    if lead.children and lead.children[0].is_listed:
        return False
    is_indented = bool(lead.children) and lead.children[0].block.indent > lead.block.indent + 4
    return block.indent > lead.block.indent + 4 if is_indented else not lead.children or block.text.words <= 20


def _style_in(levels: list[Item], marker: str) -> tuple[str, int]:
    """A lone i, v or x is a letter if it follows the letter before it, and otherwise a numeral."""
    style, ordinal = marker_style(marker)
    if any(level.style == style and level.ordinal == ordinal - 1 for level in levels):
        return style, ordinal
    return marker_style(marker, roman=True)


def _depth_of_item(levels: list[Item], block: Block, style: str, ordinal: int, ahead: Markers) -> int:
    """How many of the open levels enclose a list item."""
    is_led = levels and ordinal <= 1 and levels[-1].block.value.endswith(":")
    if is_led and (ordinal or not levels[-1].style or _is_fragment(block)):
        return len(levels)
    peers = [depth for depth, level in enumerate(levels) if level.style == style]
    if len(peers) > 1 and _is_fragment(levels[peers[-1]].block) and not _is_fragment(block):
        is_level = abs(levels[peers[-1]].block.indent - levels[peers[-2]].block.indent) < 3
        peers = peers[:-1] if is_level and not ordinal else peers
    if ordinal:
        following = [depth for depth in peers if 0 < ordinal - levels[depth].ordinal <= 2]
        in_line = [depth for depth in following if abs(levels[depth].block.indent - block.indent) < 7]
        if following or (peers and ordinal > 1):
            return (in_line or following or peers)[-1]
        if peers and _goes_on(levels[peers[-1]], [(style, ordinal), *ahead]):
            return len(levels)
    for depth in reversed(peers):
        last = levels[depth].block
        turned = last.page != block.page and depth == peers[-1] and len(peers) == 1 and not last.value.endswith(":")
        if abs(last.indent - block.indent) < 7 or turned:
            return depth
    depth = len(levels)
    while depth and levels[depth - 1].style and _is_outside(block, ordinal, levels[depth - 1]):
        depth -= 1
    return depth


def _is_fragment(item: Block) -> bool:
    """Whether an item goes on with its lead's sentence. That nests it even where its indent does not."""
    return unmarked(item.value)[:1].islower()


def _is_outside(block: Block, ordinal: int, level: Item) -> bool:
    last = level.block
    if level.ordinal:
        return block.indent < last.indent - 25
    return block.indent < last.indent + 3 and not last.value.endswith(":")


def _depth_of_paragraph(levels: list[Item], indent: float, ahead: Markers) -> int:
    """A paragraph stands in an item that is only a title, that it hangs under, or whose list goes on afterwards."""
    for depth in reversed(range(len(levels))):
        level = levels[depth]
        is_title = level.ordinal and level.block.all_bold
        if level.style and (is_title or level.block.holds(indent) or _goes_on(level, ahead)):
            return depth + 1
    return 0


def _goes_on(level: Item, ahead: Markers) -> bool:
    """Whether an item's successor comes, other than as part of a later list that has started again."""
    ordinals = (ordinal for style, ordinal in ahead if style == level.style and ordinal >= level.ordinal)
    return bool(level.ordinal) and next(ordinals, 0) == level.ordinal + 1
