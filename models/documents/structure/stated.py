"""The outline that a document states: in bookmarks, tags and contents pages, and by numbering its divisions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct, field

from covertrace.models.documents.blocks import BULLET, TABLE_RANK, TICKS, Block, Bookmark, number_of
from covertrace.models.documents.conventions import DIVISION, NOTE, SUBENTRY, bare, key_of
from covertrace.models.documents.structure.headings import MOST_WORDS, rank_of
from covertrace.models.documents.structure.lists import CLAUSE, marker_style
from covertrace.models.documents.tables.cells import Part

Number = tuple[int, ...]
Entry = tuple[int | None, int]  # The index of an entry's block, if it has one, and its depth.
_TEXT = re.compile(f"[{BULLET}{TICKS}]|.*[.,;]$")  # An item or a sentence, which no outline lists.
_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class Ties(Struct):
    """What is known of the headings whatever their type, by their indexes among the parts.

    A heading's section is open at least `until` some part. A heading `ends` the sections of some before it, and
    one at the top of an outline ends all that began since that outline did.
    """

    stated: set[int] = field(default_factory=set)
    until: dict[int, int] = field(default_factory=dict)
    ends: dict[int, list[int]] = field(default_factory=dict)
    ends_all_since: dict[int, int] = field(default_factory=dict)

    def hold(self, heading: int, until: int) -> None:
        self.until[heading] = max(self.until.get(heading, 0), until)


def tie(parts: list[Part], outlines: list[list[Bookmark]]) -> Ties:
    """Find the headings that each outline lists, rank those that type did not show, and note how they stand."""
    ties = Ties()
    blocks = {at: part for at, part in enumerate(parts) if isinstance(part, Block)}
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, block in blocks.items():
        if block.text.words <= MOST_WORDS + 10 and not NOTE.fullmatch(block.value):
            after = blocks[at + 1].value if at + 1 in blocks and block.rank and blocks[at + 1].rank else ""
            for key in {key_of(block.value), key_of(bare(block.value)), key_of(block.value + after)} - {""}:
                places[key].append(at)
    for outline in outlines:
        found = list(_found(outline, blocks, places))
        for at in (at for at, _ in found if at is not None):
            blocks[at].rank = blocks[at].rank or rank_of(blocks[at]) - 1
        in_text = {at for at, _ in found if at is not None and (blocks[at].rank or 0) > TABLE_RANK}
        _tie_outline([(at if at in in_text else None, depth) for at, depth in found], blocks, ties)
    _tie_numbers(blocks, ties)
    _keep_sections_in_chapters(blocks, ties)
    return ties


def _found(outline: list[Bookmark], blocks: dict[int, Block], places: dict[str, list[int]]) -> Iterator[Entry]:
    last = -1
    for entry in outline:
        same = places.get(key_of(entry.title)) or places.get(key_of(bare(entry.title)), [])
        later = [at for at in same[:200] if at > last and (blocks[at].rank or not _TEXT.match(blocks[at].value))]
        if entry.page is None:
            near = [at for at in later if blocks[at].rank and (last < 0 or blocks[at].page < blocks[last].page + 30)]
        else:
            near = [at for at in later if abs(blocks[at].page - entry.page) <= 1]
            near.sort(key=lambda at: (not blocks[at].rank, blocks[at].page != entry.page))
        last = near[0] if near else last
        is_subentry = bool(near) and blocks[last].is_bulleted and not entry.title.startswith(SUBENTRY)
        yield (near[0] if near else None), entry.depth + is_subentry


def _tie_outline(found: list[Entry], blocks: dict[int, Block], ties: Ties) -> None:
    """Tie the headings that no better outline has placed.

    A flat list says nothing of their levels, except that capitals at the top of a page end what it listed before.
    """
    depths = Counter(depth for at, depth in found if at is not None)
    is_flat = max(depths.values(), default=0) > 0.85 * depths.total()
    known = range(min(ties.ends, default=0), max(ties.ends, default=0))
    listed = [at for at, _ in found if at is not None]
    ties.stated.update(listed)
    above: list[Entry] = []
    passed: list[int] = []  # What an entry that was not found would have ended.
    for at, depth in found:
        ended = passed + [each for each, its in above if its >= depth and each is not None]
        above = [(each, its) for each, its in above if its < depth]
        parents = [each for each, _ in above if each is not None]
        if at is not None and at not in ties.ends and (parents or not (is_flat or at in known)):
            ties.ends[at] = ended
            ties.ends_all_since |= {at: listed[0]} if depth == min(depths) else {}
            for parent in parents:
                ties.hold(parent, at)
        elif at is not None and is_flat and blocks[at].tops_page and blocks[at].value.isupper():
            ties.ends.setdefault(at, ended)
        above.append((at, depth))
        passed = ended if at is None else []


def _number(block: Block) -> tuple[str, Number]:
    """The series that a division or clause belongs to, such as "section", and its number, such as (5, 2)."""
    division = DIVISION.match(block.value) if (block.rank or 0) > TABLE_RANK else None
    if not division:
        is_numbered = CLAUSE.match(block.marker) or (block.rank and re.fullmatch(r"\d+\.", block.marker))
        return "", tuple(map(int, re.findall(r"\d+", number_of(block.value)))) if is_numbered else ()
    first, *rest = re.findall(r"\w+", division[2].lower())
    whole = _NUMBER_WORDS.index(first) + 1 if first in _NUMBER_WORDS else marker_style(f"{first}.", roman=True)[1]
    return division[1].lower(), (whole, *(marker_style(f"{each}.")[1] for each in rest))


def _tie_numbers(blocks: dict[int, Block], ties: Ties) -> None:
    """Section 5 lasts through 5.1 and until Section 6, whatever their type or an outline says."""
    series: defaultdict[str, list[tuple[int, Number]]] = defaultdict(list)
    whole: tuple[int, Number] = (0, ())  # The last heading with a plain number, which may be a clause's.
    for at, block in blocks.items():
        name, number = _number(block)
        if len(number) == 1 and (name or not whole[1] or block.size >= blocks[whole[0]].size):
            whole = at, number
        if not number or (not name and len(number) == 1):
            continue
        parents = [(each, its) for each, its in series[name] if its == number[: len(its)] != number]
        others = [each for each in series[name] if each not in parents]
        before, its = others[0] if others else (at, number)
        if not (parents or 0 <= number[0] - its[0] <= 1) and block.size < blocks[before].size:
            continue  # A mention of another division, in bold.
        is_next = (*its[:-1], its[-1] + 1) == number and not _is_interrupted(blocks, before, at, ties)
        if parents or is_next:
            ties.ends[at] = []
            ties.ends_all_since.pop(at, None)
        ties.ends.setdefault(at, []).extend(each for each, _ in others)
        for each, _ in parents or ([whole] if not name and whole[1] == number[:1] else []):
            ties.hold(each, at)
        if is_next:
            ties.hold(before, at - 1)
        series[name] = [*parents, (at, number)]


def _keep_sections_in_chapters(blocks: dict[int, Block], ties: Ties) -> None:
    """A chapter or article lasts while its sections count on, even if they are in larger type."""
    chapter, last = None, 0
    for at, block in blocks.items():
        name, number = _number(block) if block.rank else ("", ())
        if name in ("chapter", "article"):
            chapter, last = at, 0
        elif name == "section" and chapter is not None and number[0] >= last:
            ties.hold(chapter, at)
            last = number[0]
        elif name == "section":
            chapter = None


def _is_interrupted(blocks: dict[int, Block], first: int, second: int, ties: Ties) -> bool:
    """Whether a greater heading between two divisions is meant to part them: it is stated, or opens the second.

    Where the format itself gives levels, an equal heading does too.
    """
    rank = blocks[first].rank or blocks[first].size
    ranks = {at: blocks[at].rank or 0 for at in range(first + 1, second) if at in blocks}
    if not blocks[first].text.boxes[0].bottom:
        return any(each >= rank and not _number(blocks[at])[0] for at, each in ranks.items())
    greater = {at: _number(blocks[at])[0] for at, each in ranks.items() if each > rank + 0.01}
    return any(at >= second - 2 or (name != "section" if name else at in ties.stated) for at, name in greater.items())
