"""Which blocks are headings, and which encloses which."""

import re
from collections import Counter
from itertools import pairwise

from covertrace.models.documents.blocks import BULLET, Block, unmarked
from covertrace.models.documents.lists import CLAUSE, announces_exclusions, hanging, inside_lists, marker_style
from covertrace.models.documents.titles import DIVISION, bare, is_subordinate, role_of
from covertrace.models.documents.wording import DENIES, GRANTS, POINTS_AHEAD

MOST_WORDS = 24
RUN_IN_RANK = 1.0
_DIVISIONS = {"chapter": 0.9, "part": 0.8, "article": 0.8, "appendix": 0.8, "attachment": 0.8, "exhibit": 0.8}
_AFTER_TITLE = re.compile(r"\s?[.:–—-]+\s?")
_SENTENCE = re.compile(
    r"\b(?:is|are|will|must|may|includes?|apply|means|call|see|visit)\b|[.;] \w|www\.|\d{3}-\d{4}|\$"
)
_ADDRESS = re.compile(r"\bBox \d|, [A-Z]{2} \d{5}|\d{3}-\d{4}|\bTTY\b|www\.|@")
_SMALL_WORDS = re.compile("a|an|and|as|at|by|for|from|in|is|of|on|or|that|the|to|we|with|not|are")


def rank_headings(blocks: list[Block]) -> None:
    """Set the rank of each block that is a heading."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        sizes[block.size] += len(block.value)
    body = sizes.most_common(1)[0][0] if sizes else 10
    is_marked_up = any(block.rank for block in blocks)
    in_lists = inside_lists(blocks)
    listed = _numbered_like_items([block for block in blocks if block.size < body + 2]) | hanging(blocks)
    listed |= {id(block) for block in blocks if id(block) in in_lists and block.value.endswith(":")}
    listed |= {
        id(label) for lead, label in pairwise(blocks) if label.size < lead.size + 0.5 and announces_exclusions(lead)
    }
    for index, block in enumerate(blocks):
        if block.rank is None and id(block) not in listed and _stands_out(block, _local_size(blocks, index, body)):
            block.rank = _rank(block)
    is_untyped = len(sizes) == 1 and not is_marked_up and not any(block.bold for block in blocks)
    if is_untyped or sum(block.rank is not None for block in blocks) < len(blocks) / 40 + 1:
        for block, following in pairwise(blocks):
            if block.rank is None and id(block) not in listed and _reads_as_title(block, following):
                block.rank = (
                    _rank(block)
                    - 1
                    + (role_of(block.value) in ("benefit", "exclusion") and not is_subordinate(block.value)) * 0.05
                )
    _demote_labels([block for block in blocks if block.rank])


def _local_size(blocks: list[Block], index: int, body: float) -> float:
    """The size of the running text near a block: bound booklets each have their own."""
    near = [block.size for block in blocks[index + 1 : index + 6] if len(block.value) > 150]
    return near[0] if near else body


def _numbered_like_items(blocks: list[Block]) -> set[int]:
    """Numbered blocks whose neighbour in the same list, and in the same size, is running text."""
    listed: set[int] = set()
    latest: dict[tuple[str, float], Block] = {}
    for block in blocks:
        if block.marker and not block.value.startswith(BULLET) and not CLAUSE.match(block.marker):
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
    if block.aside or block.depth is not None:
        return len(name) > 2
    if len(name) > 220 or block.text.words > MOST_WORDS or name.startswith(BULLET) or sum(map(str.isalpha, name)) < 3:
        return False
    if _ADDRESS.search(name):
        return False
    if name[0].islower() and not (larger or block.marker):
        return False
    if name.endswith(":") and (
        _SENTENCE.search(name)
        or GRANTS.search(name)
        or DENIES.search(name)
        or POINTS_AHEAD.search(name)
        or block.text.words > 8
    ):
        return False
    if (
        name.endswith((".", ",", ";"))
        and (block.text.words > 10 or _SENTENCE.search(name))
        and not DIVISION.match(name)
    ):
        return False
    shouts = name.isupper() and len(name) > 6 and not block.marker and not _SENTENCE.search(name.lower())
    bold = block.all_bold or (block.bold > 3 and name[block.bold :].lstrip().startswith("(") and name.endswith(")"))
    return larger or ((bold or shouts) and block.size > body - 2.1)


def _is_title_case(name: str) -> bool:
    return all(_SMALL_WORDS.fullmatch(word) or not word[0].islower() for word in unmarked(name).split())


def _reads_as_title(block: Block, following: Block) -> bool:
    """Where type shows nothing, a heading is a short line with no stop, before something longer or a list."""
    name = block.value
    if block.text.words > 10 or name.startswith(BULLET) or name.endswith((".", ",", ";", ":")) or name[0].islower():
        return False
    if DIVISION.match(name) or (role_of(name) != "unknown" and not block.marker):
        return True
    introduces = following.text.words > 8 or following.value.endswith((".", ":")) or following.value.startswith(BULLET)
    return introduces and (_is_title_case(name) or not block.marker) and not _SENTENCE.search(name)


def _rank(block: Block) -> float:
    """Size decides. Between equals, numbered divisions, bookmarks, capitals, centring and bold do, in that order."""
    if block.aside and not DIVISION.match(block.value):
        return block.size + 0.3 - min(block.indent, 400) / 1e3 / 4
    rank = round(block.size * 2) / 2
    if division := DIVISION.match(block.value):
        rank += _DIVISIONS.get(division[1].lower(), 0.6) - 0.15 * min(
            2, division[2].count(".") + division[2].count("(")
        )
    elif decimal := CLAUSE.match(block.marker):
        rank += 0.2 - 0.05 * decimal.group().count(".")
    shouts = block.value.isupper() and len(block.value) > 6
    return (
        rank
        + 0.1 * block.all_bold
        + 0.06 * shouts
        + 0.03 * block.centered
        - 0.02 * block.italic
        + 0.01 * bool(block.marker)
    )


def _demote_labels(headings: list[Block]) -> None:
    """A label that many benefits repeat, such as "Not covered", stands inside the heading before it."""
    counts = Counter(bare(block.value).lower() for block in headings)
    for block in headings:
        if (
            block.rank
            and is_subordinate(block.value)
            and counts[bare(block.value).lower()] >= 3
            and not DIVISION.match(block.value)
        ):
            block.rank -= 0.015


def run_in_title(block: Block) -> str:
    """The bold words that open a paragraph or item and name it, or nothing."""
    title, rest = block.value[: block.bold].rstrip(), block.value[block.bold :]
    if dash := re.search(r"[.:–—-](?=[A-Z][a-z]+$)", title):  # Bold is known word by word: "Ambulance-Charges".
        title, rest = title[: dash.end()], title[dash.end() :] + rest
    name = unmarked(title).strip(" .:–—-*†‡")
    if (
        not 2 < len(name) < 120
        or name[0].islower()
        or is_subordinate(name)
        or _SENTENCE.search(name)
        or _ADDRESS.search(name)
    ):
        return ""
    if not rest:
        return name if block.marker else ""
    stopped = title.endswith((".", ":", "–", "—", "-")) or _AFTER_TITLE.match(rest) or rest.startswith(" means")
    return name if stopped or (block.marker and rest.lstrip()[:1].isupper()) else ""


def is_clause(block: Block) -> bool:
    """Whether a block is a clause numbered like 9.03, which ends the clause before it."""
    return bool(CLAUSE.match(block.marker))
