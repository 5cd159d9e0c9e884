"""Which blocks are headings, and how their type ranks them."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from covertrace.models.documents.blocks import TABLE_RANK, Block, unmarked
from covertrace.models.documents.conventions import ADDRESS, DIVISION, NOTE, SENTENCE, bare, dangles, key_of
from covertrace.models.documents.structure.lists import CLAUSE, hanging, inside_lists, marker_style
from covertrace.models.documents.tables.cells import Part, TableHeader
from covertrace.models.documents.text import SUPERSCRIPTS

MOST_WORDS = 24
STEP = 0.004  # Less than any difference that type makes to a rank.
_DIVISIONS = {"chapter": 0.9, "part": 0.8, "article": 0.8, "appendix": 0.8, "attachment": 0.8, "exhibit": 0.8}
_SMALL_WORDS = re.compile("a|an|and|as|at|by|for|from|in|into|is|of|on|or|that|the|to|we|with|not|are|under")
_LABELS = re.compile(
    r"(?:not )?covered(?: services)?|exclusions?|exceptions?|limit(?:s|ations?)|coverage|benefits?", re.IGNORECASE
)
_GENERAL = re.compile(
    r".*\b(?:exclusions|not covered|covered services|definitions|provisions|claims|appeals|eligibility)\b.*",
    re.IGNORECASE,
)
_AFTER_TITLE = re.compile(r"\s?[.:–—-]+\s?")


def rank_headings(parts: list[Part]) -> None:
    """Set the rank of each block whose type or place makes it a heading."""
    blocks = [part for part in parts if isinstance(part, Block)]
    sizes: Counter[float] = Counter()
    for block in blocks:
        sizes[block.size] += len(block.value)
    body = sizes.most_common(1)[0][0] if sizes else 10
    is_untyped = len(sizes) == 1 and not any(block.bold or block.rank for block in blocks)
    listed = _parts_of_lists(blocks, body)
    following = {id(part): after for part, after in pairwise(parts)}
    for index, block in enumerate(blocks):
        if NOTE.fullmatch(block.value) and not block.aside:
            block.rank = None
        elif block.rank is None and id(block) not in listed:
            size = _local_size(blocks, index, body)
            if _stands_out(block, size) and not _leads_list(block, following.get(id(block)), size):
                block.rank = rank_of(block)
    _rank_plain_titles(parts, listed, is_untyped)


def _leads_list(block: Block, following: Part | None, body: float) -> bool:
    is_over_item = isinstance(following, Block) and bool(following.marker) and not following.all_bold
    return is_over_item and block.value.endswith(":") and block.size < body + 0.9 and not block.aside


def _parts_of_lists(blocks: list[Block], body: float) -> set[int]:
    """The ids of the blocks that are no headings, however they look, because they stand in a list."""
    in_lists = inside_lists(blocks)
    listed = _numbered_like_items([block for block in blocks if block.size < body + 2]) | hanging(blocks)
    return listed | {id(block) for block in blocks if id(block) in in_lists and block.value.endswith(":")}


def _rank_plain_titles(parts: list[Part], listed: set[int], is_untyped: bool) -> None:
    """Titles in the size and weight of the text. Where type shows most headings, only the surest of them count."""
    titles = [
        (block, _parts_passages(before, block, following))
        for before, block, following in zip([None, *parts], parts, parts[1:], strict=False)
        if isinstance(block, Block) and block.rank is None and id(block) not in listed
        if not _follows_lead(before, following)
        if _reads_as_title(block, following, is_untyped)
    ]
    typed = sum(isinstance(part, Block) and part.rank is not None for part in parts)
    is_habit = is_untyped or typed < max(len(parts) / 40 + 1, sum(between for _, between in titles))
    for block, between in titles:
        if is_habit or (between and (block.set_off or _is_title_case(block.value))):
            block.rank = rank_of(block) - 1


def _follows_lead(before: Part | None, after: Part) -> bool:
    """Whether a line comes after a colon, and heads no list of its own."""
    return isinstance(before, Block) and before.value.endswith(":") and not (isinstance(after, Block) and after.marker)


def _parts_passages(before: Part | None, block: Block, following: Part) -> bool:
    """Whether a line stands between the end of one passage and the start of another."""
    has_ended = not isinstance(before, Block) or before.rank or before.marker or before.value.rstrip(")”").endswith(".")
    starts = not isinstance(following, Block) or (not following.rank and (following.marker or following.text.words > 4))
    return bool(has_ended and starts) and not (block.marker or block.in_table or ADDRESS.search(block.value))


def _local_size(blocks: list[Block], index: int, body: float) -> float:
    """The size of the running text near a block: bound booklets each have their own."""
    near = [block.size for block in blocks[index + 1 : index + 6] if len(block.value) > 150]
    return near[0] if near else body


def _numbered_like_items(blocks: list[Block]) -> set[int]:
    """Numbered blocks whose neighbour in the same list, and in the same size, is running text."""
    listed: set[int] = set()
    latest: dict[tuple[str, float], Block] = {}
    for block in blocks:
        if block.marker and not block.is_bulleted and not CLAUSE.match(block.marker):
            style, ordinal = marker_style(block.marker)
            last = latest.get((style, block.size))
            if last and marker_style(last.marker)[1] == ordinal - 1 and not (_is_bare(last) and _is_bare(block)):
                listed |= {id(last), id(block)}
            latest[style, block.size] = block
    return listed


def _is_bare(block: Block) -> bool:
    return block.all_bold or (not block.bold and _is_title_case(block.value) and block.text.words < 8)


def _stands_out(block: Block, body: float) -> bool:
    name, larger = block.value, block.size > body + 0.9
    if block.aside:
        return len(name) > 2 and name[0] not in "*†‡"
    if is_prose(block) or (name[0].islower() and not (larger or block.marker)):
        return False
    shouts = _shouts(name) and not block.marker and (len(name) < 50 or not SENTENCE.search(bare(name).lower()))
    bold = block.all_bold or (block.bold > 3 and name[block.bold :].lstrip().startswith("(") and name.endswith(")"))
    return larger or ((bold or shouts) and block.size > body - 2.1)


def is_prose(block: Block) -> bool:
    """Whether some words cannot be a heading in any type: a sentence, a lead-in, an item or an address."""
    name, words = block.value.rstrip(SUPERSCRIPTS), block.text.words
    if len(name) > 220 or words > MOST_WORDS or block.is_bulleted or sum(map(str.isalpha, name)) < 3:
        return True
    if ADDRESS.search(name) or (words > 7 and name.isupper() and " MUST " in name):
        return True
    if name.endswith(":"):
        return words > 6 or bool(SENTENCE.search(name)) or "following" in name.lower()
    is_sentence = words > 10 or SENTENCE.search(unmarked(name).lower()) or not _is_title_case(name)
    return name.endswith((".", ",", ";")) and bool(is_sentence) and not DIVISION.match(name) and words > 2


def _shouts(name: str) -> bool:
    return name.isupper() and len(name) > 6


def _is_title_case(name: str) -> bool:
    return all(_SMALL_WORDS.fullmatch(word) or not word[0].islower() for word in unmarked(name).split())


def _reads_as_title(block: Block, following: Part, is_untyped: bool) -> bool:
    """Where type shows nothing, a heading is a short line with no stop, before something longer, a list or a table."""
    name = block.value
    if block.text.words > 10 or is_prose(block) or name.endswith((".", ",", ";", ":")) or name[0].islower():
        return False
    if NOTE.fullmatch(name) or dangles(name) or (SENTENCE.search(name) and not _is_title_case(name)):
        return False
    if DIVISION.match(name) or not isinstance(following, Block):
        return isinstance(following, Block | TableHeader)
    introduces = following.text.words > 8 or following.value.endswith((".", ":")) or following.is_bulleted
    is_over_title = is_untyped and _is_title_case(name) and _is_title_case(following.value) and not block.marker
    return (introduces or is_over_title) and (_is_title_case(name) or not block.marker)


def rank_of(block: Block) -> float:
    """Size decides. Between equals, numbered divisions, bold, capitals and centring do, in that order."""
    if block.aside and not DIVISION.match(block.value):
        return block.size + 0.3 - min(block.indent, 400) / 1e3 / 4
    rank = round(block.size * 2) / 2
    if division := DIVISION.match(block.value):
        depth = division[2].count(".") + division[2].count("(")
        rank += _DIVISIONS.get(division[1].lower(), 0.6) - 0.15 * min(2, depth)
    elif decimal := CLAUSE.match(block.marker):
        rank += 0.2 - 0.05 * decimal.group().count(".")
    rank = rank + 0.1 * block.all_bold + 0.06 * _shouts(block.value) + 0.03 * block.centered
    return rank - 0.02 * block.italic + 0.01 * bool(block.marker)


def adjust_ranks(parts: list[Part], stated: set[int]) -> None:
    """Correct the ranks where the order of the headings says more than their type. `stated` holds indexes of parts."""
    headings = {at: part for at, part in enumerate(parts) if isinstance(part, Block) and (part.rank or 0) > TABLE_RANK}
    _raise_part_titles(headings)
    _raise_stated(headings, stated)
    _lower_labels([block for at, block in headings.items() if at not in stated and not DIVISION.match(block.value)])


def _raise_part_titles(headings: dict[int, Block]) -> None:
    """Small centred capitals that stand straight above larger headings, and never below them, enclose those."""
    stacked = {(block.rank or 0, headings[at + 1].rank or 0) for at, block in headings.items() if at + 1 in headings}
    for block in (block for block in headings.values() if block.centered and block.value.isupper()):
        rank = block.rank or 0
        below = [low for high, low in stacked if high == rank < low < rank + 4 and (low, high) not in stacked]
        block.rank = max(below) + STEP if below else rank


def _raise_stated(headings: dict[int, Block], stated: set[int]) -> None:
    """Where a contents page lists only a few of the headings in one type, those enclose the rest."""
    styles: defaultdict[float, list[int]] = defaultdict(list)
    for at, block in headings.items():
        styles[block.rank or 0] += [at] if stated and at >= min(stated) else []
    for rank, members in styles.items():
        listed = [at for at in members if at in stated]
        for at in listed if 2 * len(listed) < len(members) else ():
            headings[at].rank = rank + STEP


def _lower_labels(headings: list[Block]) -> None:
    """A heading that comes again and again, such as "Limitations", labels a part of the one before it in its type."""
    showings: defaultdict[tuple[str, float], list[int]] = defaultdict(list)
    for at, block in enumerate(headings):
        showings[key_of(block.value), block.rank or 0].append(at)
    for (_, rank), places in showings.items():
        if any(later - at <= 12 for at, later in zip(places, places[2:], strict=False)):
            for at in places:
                headings[at].rank = rank - 2 * STEP


def is_general(title: str) -> bool:
    """Whether a title, such as "Definitions", is one that plans give to their parts, and names no subject."""
    return bool(_GENERAL.fullmatch(bare(title)))


def run_in_title(block: Block, among_titles: bool) -> str:
    """The bold words that open a paragraph and name it, or nothing. Among others like it, they need no stop."""
    title, rest = block.value[: block.bold].rstrip(), block.value[block.bold :]
    # Bold is known word by word, so the title may have taken in the first word after it: "Ambulance-Charges".
    if not rest.startswith(" means") and (dash := re.search(r"[.:–—-](?=[A-Z][a-z]+$)", title)):
        title, rest = title[: dash.end()], title[dash.end() :] + rest
    name = unmarked(title).strip(" .:–—-*†‡")
    if not 2 < len(name) < 120 or name[0].islower() or any(each.fullmatch(name) for each in (NOTE, _LABELS)):
        return ""
    if SENTENCE.search(name) or ADDRESS.search(name) or not (rest.strip() or block.marker):
        return ""
    stopped = title.endswith((".", ":", "–", "—", "-")) or _AFTER_TITLE.match(rest) or rest.startswith(" means")
    is_apart = rest.lstrip()[:1].isupper() and (block.marker or (among_titles and _is_title_case(name)))
    return name if stopped or is_apart or not rest else ""
