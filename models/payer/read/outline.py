"""A document in stretches of text and tables, each with the headings and the lead-in that govern it."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Row, Source, unmarked
from covertrace.models.documents.conventions import DOTS, FINISHED, SENTENCE, bare
from covertrace.models.documents.structure.paragraphs import mended
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.boxed_text import unboxed
from covertrace.models.payer.read.codes import has_code
from covertrace.models.payer.read.wording import BACKGROUND, CODE_SYSTEM, HISTORY, POINTS_ON, Ruling, ruling_of

_LONGEST_TITLE, _FEWEST_REPEATS = 18, 3
_CONNECTIVES = ("and", "or", "and/or")
_CAPTION = re.compile(r"\bcodes?\b.*:|^table \w+\b", re.I)
Prominence = tuple[float, bool]


class Context(Struct, frozen=True):
    """Where something stands: under which headings, outermost first, and after which sentence that rules on it.

    A row that gives its own `diagnoses` is a context to itself.
    """

    titles: tuple[Text, ...] = ()
    lead: Text | None = None
    diagnoses: Text | None = None

    @property
    def heading(self) -> tuple[str, ...]:
        return tuple(bare(title.value) for title in self.titles)

    @property
    def is_history(self) -> bool:
        """Whether it is in a revision history or the references, whose codes are not listed."""
        return any(HISTORY.search(title) for title in self.heading)

    @property
    def is_background(self) -> bool:
        return any(BACKGROUND.fullmatch(title) for title in self.heading)

    def governing(self) -> tuple[Ruling | None, Text | None]:
        """The nearest words above that say where codes stand, and what they say."""
        for text in (self.lead, *reversed(self.titles)):
            if text and (ruling := ruling_of(bare(text.value))):
                return ruling, text
        return None, None


InContext = tuple[Context, Block | Row]


def outline(source: Source, *, is_policy: bool) -> list[InContext]:
    """Every paragraph and row but the headings."""
    flow = _tidied(replace(source, flow=unboxed(source.flow, is_policy=is_policy)))
    labels = Counter(part.value for part in flow if isinstance(part, Block) and CODE_SYSTEM.fullmatch(part.value))
    ruling: list[Block] = []  # The paragraphs that rule on something, since the last table or heading.
    parts: list[InContext] = []
    open_titles: list[tuple[Prominence, Text]] = []
    context = Context()
    for before, part, after in zip([None, *flow], flow, [*flow[1:], None], strict=False):
        follows_lead = context.lead and isinstance(before, Block) and context.lead.value in before.value
        if isinstance(part, Block) and not _is_in_list(part, before, context) and _is_title(part, after, before):
            prominence = (part.rank or part.size, part.all_bold)
            open_titles = [
                *(each for each in open_titles if _encloses(*each, prominence, part)),
                (prominence, part.text),
            ]
            # A caption such as "Group 2 Codes:" does not part a table from its lead-in.
            is_caption = follows_lead and _CAPTION.search(part.value) and not ruling_of(part.value)
            context, ruling = Context(tuple(text for _, text in open_titles), context.lead if is_caption else None), []
            continue
        if isinstance(part, Block) and CODE_SYSTEM.fullmatch(part.value) and _is_larger(part, after):
            # A heading such as "Codes" ends the sections beside it, and is too general to open one.
            open_titles = [each for each in open_titles if each[0] > (part.rank or part.size, part.all_bold)]
            titles = tuple(text for _, text in open_titles)
            context = Context(titles, context.lead if follows_lead or titles == context.titles else None)
        if _ends_a_list_of_names(before, part):
            context = Context(context.titles)
        if isinstance(part, Block) and (lead := _lead(part, after)):
            context = Context(context.titles, lead)
        if isinstance(part, Row) or has_code(part.value):
            ruling = []
        elif ruling_of(part.value):
            ruling.append(part)
        elif is_policy and labels[part.value] > 1 and len(ruling) == 1 and not _is_larger(part, after):
            # Each statement has its codes beneath it.
            has_lead = context.lead and context.lead.value in ruling[0].value
            context = context if has_lead else Context(context.titles, ruling[0].text)
        parts.append((context, part))
    return parts


def _encloses(outer: Prominence, title: Text, inner: Prominence, block: Block) -> bool:
    """A heading that names codes ends the history or background, however small it is."""
    is_aside = Context((title,)).is_background or (
        Context((title,)).is_history and not block.rank and inner[0] >= outer[0]
    )
    return outer > inner and not (is_aside and "cod" in block.value.lower())


def _is_in_list(block: Block, before: Block | Row | None, context: Context) -> bool:
    """Whether words belong to the list that a lead-in has opened, however bold they are."""
    if block.rank or not (context.lead and isinstance(before, Block) and (before.marker or before.value[-1] == ":")):
        return False
    if block.size > before.size + 2:
        return False
    return block.indent > before.indent + 4 or (bool(block.marker) and block.indent > before.indent - 4)


def _is_title(block: Block, after: Block | Row | None, before: Block | Row | None) -> bool:
    value = unmarked(block.value)
    if (
        not any(map(str.isalpha, value))
        or CODE_SYSTEM.fullmatch(value)
        or has_code(value)
        or block.is_bulleted
        or value.lower().endswith("contents")
    ):
        return False
    if block.text.words > _LONGEST_TITLE or " = " in value or value.endswith((".", ";", ",", " or", " and")):
        return False
    if value.endswith(":") and (SENTENCE.search(value) or (ruling_of(value) and value.count(" ") > 3)):
        return False
    if block.rank or block.all_bold:
        return True
    is_apart = (
        not isinstance(before, Block) or bool(FINISHED.search(before.value)) or not before.marker or before.all_bold
    )
    is_cased = _is_cased(value) or not block.marker
    is_plain = value[0].isupper() and is_apart and is_cased and not (SENTENCE.search(value) or ruling_of(value))
    return _is_larger(block, after) or (
        is_plain and (_rules(after) or (block.text.words < 5 and bool(HISTORY.search(value))))
    )


def _is_larger(block: Block, after: Block | Row | None) -> bool:
    return bool(block.rank) or block.size >= 14 or (isinstance(after, Block) and block.size > after.size + 1)


def _rules(part: Block | Row | None) -> bool:
    return isinstance(part, Block) and not part.is_bulleted and ruling_of(part.value) in ("covered", "not_covered")


def _lead(block: Block, after: Block | Row | None) -> Text | None:
    """The sentence of a paragraph that rules on what follows it, and not on codes of its own."""
    if not ruling_of(block.value) or has_code(block.value) or block.value[0] in "*†‡(" or " = " in block.value:
        return None
    is_caption = block.text.words < 8 or (block.text.words < _LONGEST_TITLE and CODE_SYSTEM.match(block.value))
    if is_caption and not block.marker and isinstance(after, Row):
        return block.text
    sentences = reversed(block.text.sentences())
    return next((each for each in sentences if ruling_of(each.value) and POINTS_ON.search(each.value)), None)


def _ends_a_list_of_names(before: Block | Row | None, part: Block | Row) -> bool:
    """A lead-in is spent on a list of services without codes, unless its last item opens a table."""
    is_name = isinstance(before, Block) and before.marker and not has_code(before.value) and before.value[-1] != ":"
    return bool(is_name) and (isinstance(part, Row) or not (part.marker or has_code(part.value)))


def _tidied(source: Source) -> list[Block | Row]:
    """The flow with its cut paragraphs joined. An "and" or "or" on a line of its own ends the item before it."""
    flow: list[Block | Row] = []
    for part in _without_furniture(source):
        last = flow[-1] if flow else None
        if not (isinstance(part, Block) and isinstance(last, Block)):
            flow.append(part)
        elif part.value.lower().strip(",; ") in _CONNECTIVES:
            flow[-1] = replace(last, text=join((last.text, part.text)), full=False)
        elif part.page > last.page and not (has_code(part.value) or _is_whole(last, part)):
            flow[-1:] = mended([last, part])
        else:
            flow.append(part)
    return flow


def _is_whole(last: Block, following: Block) -> bool:
    """Whether the last words of a page are a list item or a title, though no stop ends them."""
    return last.value.lower().endswith(("; and", "; or")) or (_is_cased(last.value) and following.value[0].isupper())


def _is_cased(value: str) -> bool:
    words = value.split()
    return 2 * sum(word[0].isupper() for word in words) > len(words)


def _without_furniture(source: Source) -> Iterator[Block | Row]:
    """A header or footer that is too long to have been stripped would cut a list of criteria at each page."""
    seen = Counter(part.value for part in (*source.flow, *source.margins) if isinstance(part, Block) and _at_edge(part))
    running = "\n".join(value for value, count in seen.items() if count >= _FEWEST_REPEATS)
    for part in source.flow:
        if isinstance(part, Row) or has_code(part.value):
            yield part
        elif not DOTS.search(part.value):
            is_running = _at_edge(part) and part.value in running and not (part.marker or _lead(part, None))
            is_fragment = seen[part.value] < _FEWEST_REPEATS and part.value.replace(" ", "").isalpha()
            if not is_running or is_fragment or CODE_SYSTEM.fullmatch(part.value):
                yield part


def _at_edge(block: Block) -> bool:
    box = block.text.boxes[0]
    return bool(box.bottom) and not 0.15 < box.top < 0.8
