"""A policy's statements of medical necessity, each as a tree of all-of and one-of."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Row, unmarked
from covertrace.models.documents.structure.lists import Item, nest
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.leaves import ages_in, criterion, excerpt, tested
from covertrace.models.payer.read.outline import Context, InContext
from covertrace.models.payer.read.wording import ruling_of, rulings
from covertrace.schemas.answers import Joining
from covertrace.schemas.payer import Criterion, Statement

_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_QUANTIFIER = re.compile(
    r"\b(?:(?P<all>all|both|each)(?= of\b| the following|\W*$| (?:\w+ )?(?:criteria|conditions|requirements))"
    r"|(?:at least |any )?(?P<count>one|two|three|four|five|[1-5])(?: \(\d\))?(?: or more)?(?= of\b)"
    r"|at least (?P<least>one|two|three|four|five|[1-5])\b|either\b|any(?= of\b| following))",
    re.I,
)
_NONE = re.compile(
    r"(?:\b(?:none|neither) of|\b(?:not (?:have|meet(?! all)|show)|without|absence of|free (?:of|from)|has no|are no)"
    r"(?: any| all| either)?(?: one)?(?: of)?) (?:the following|these)\b(?:(?!\b(?:following|and)\b).)*$"
    r"|\bno (?:\w+ ){0,2}contraindications?\b.{0,40}:$",
    re.I,
)
_CHOICES = re.compile(
    r"\b(?:following (?:indications|situations|circumstances|procedures|diagnoses|uses|reasons)|including"
    r"|for the indications|history of:$"
    r"|(?:for|with|treatment of) the following (?:\w+ )?conditions\W*$)",
    re.I,
)
_CONNECTIVE = re.compile(r"\b(and|or)\W*$", re.I)
_ASKS = re.compile(r"\b(?:when|if|for|in|to|provided|following)\b|:$", re.I)
_ABOUT_CODES = re.compile(r"\bcodes?\b|^when services|^considered\b|^\W*note\b", re.I)
_POINTS_BACK = re.compile(r"^(?:when|if)\b.{0,60}\bcriteria\b.{0,20}\babove\b", re.I)
_OWN_CONDITION = re.compile(
    r"\b(?:when|if) (?!(?:\w+ ){0,6}(?:following|criteria|all|any|either|both|one)\b)\w"
    r"|\b(?:individuals?|members?|patients?|persons?) with \w+ \w+ (?:when|if|who)\b",
    re.I,
)
_BARE_LEAD = re.compile(
    r"\b(?:following|criteria|these)\b.*\bmet:$|\bmeets? .*\b(?:following|criteria):$|^inclusion.*:$", re.I
)
_CRITERIA_HEADING = re.compile(
    r"^(?!.*\bexclu).*\b(?:inclusions|criteria|indications|medical necessity|requirements|coverage|guidelines?)\b", re.I
)
_NAMED_CHOICES = re.compile(r"(?:criteri\w+ |\()[A-Z\d](?:, [A-Z\d])*,? or [A-Z\d]\b")
_FORMULA = re.compile(r"\b[A-Z\d],? and (?:either |\()?([A-Z\d](?:, [A-Z\d])*),? or [A-Z\d]\b")  # A and B or C.
_OPENING_CONNECTIVE = re.compile(r"(and|or)\b", re.I)
_UNLESS_MET = re.compile(r" unless\b.*\bfollowing\b")
_PROMISES_CRITERIA = re.compile(r"\b(?:criteria below|following criteria)\b")
_NOTE = re.compile(r"\W*notes?\b", re.I)
_MEASURE = re.compile(r"\d(?![.)]| or \d)")
_AGE_GROUP = re.compile(r"\b(adult|adolescent|child|pediatric)\w*( \([^()]*\))?", re.I)
_OPENING = re.compile(r"(?:.*\bconsiders )?(.*?)(?:,| \(| is | are | may | for | of | medically|$)")


class FoundStatement(Struct, kw_only=True):
    """A statement where it stands. `table` is the context of the table that it leads into, if any.

    Of its own `words`, `subject` holds those for the service, and `opening` the first few of them.
    """

    statement: Statement
    context: Context
    words: str
    subject: str
    opening: str
    table: Context | None = None

    @property
    def has_list(self) -> bool:
        return len(self.statement.criteria) > 1


def statements(parts: Sequence[InContext]) -> list[FoundStatement]:
    """The statements outside the background and history, in order."""
    found: list[FoundStatement] = []
    groups = _age_groups(parts)
    for blocks, context, table in _stretches(parts):
        items = list(_stating(_gathered(nest(blocks))))
        for item in items:
            own_table = table if table and table.lead and table.lead.value in item.block.value else None
            earlier = next((each for each in reversed(found) if each.has_list), None)
            if earlier and _POINTS_BACK.search(item.block.value):
                found.append(replace(earlier, context=context, table=own_table))
            else:
                found.append(_stated(item, context, own_table, groups))
    return found or [
        _stated(item, context, None, groups)
        for blocks, context, _ in _stretches(parts)
        for item in _under_criteria_heading(blocks, context)
    ]


def _under_criteria_heading(blocks: list[Block], context: Context) -> list[Item]:
    """Where no sentence says "medically necessary", a heading such as "Criteria" says what its lists are."""
    if not context.titles or not _CRITERIA_HEADING.search(context.heading[-1]):
        return []
    if "not_covered" in (term.ruling for term in rulings(context.heading[-1])):
        return []
    items = nest(blocks)
    if all(item.is_listed for item in items):
        return [Item(Block(text=context.titles[-1]), items)]
    return [item for item in items if item.children and ruling_of(item.block.value) != "not_covered"]


def _stretches(parts: Sequence[InContext]) -> Iterator[tuple[list[Block], Context, Context | None]]:
    """Each run of paragraphs under one heading, with the context of the table that follows it."""
    runs = [list(run) for _, run in groupby(parts, lambda pair: (pair[0].titles, isinstance(pair[1], Row)))]
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        context, blocks = run[0][0], [part for _, part in run if isinstance(part, Block)]
        if blocks and not (context.is_history or context.is_background):
            table = following[0][0] if following and isinstance(following[0][1], Row) else None
            yield blocks, Context(context.titles), table


def _gathered(items: list[Item]) -> list[Item]:
    """A list under a bare "Must meet one of the following:" belongs to the sentence that promises criteria."""
    gathered: list[Item] = []
    opened = None
    for item in items:
        if opened and _is_bare(item):
            opened.children.append(item)
            continue
        is_promise = not item.children and _PROMISES_CRITERIA.search(item.block.value)
        opened = Item(item.block, []) if is_promise and _ruling_at(item.block.value) is not None else None
        gathered.append(opened or item)
    return gathered


def _is_bare(item: Item) -> bool:
    """Whether an item leads into criteria without saying what they are for."""
    value = unmarked(item.block.value)
    return bool(item.children and _BARE_LEAD.search(value)) and not any(rulings(value))


def _stating(items: list[Item]) -> Iterator[Item]:
    for item in items:
        if _ruling_at(unmarked(item.block.value)) is None and not _is_bare(item):
            yield from _stating(item.children)
        else:
            yield item


def _ruling_at(value: str) -> int | None:
    """Where a sentence calls a service medically necessary on some condition, unless it first says that it is not."""
    said = [each for each in rulings(value) if each.ruling in ("covered", "not_covered")]
    for each in said:
        if each.ruling == "not_covered" and _UNLESS_MET.match(value, each.end):
            return each.start
        if each.ruling == "not_covered" or _ABOUT_CODES.search(value[: each.start + 12]):
            return None
        is_verdict = re.search(
            r"\b(?:consider\w*|is|are|be|we|proven and)\b(?!.*\b(?:an?|the|using a) $)", value[: each.start], re.I
        )
        is_stated = is_verdict or each.start < 2 or value.startswith(("will", "meet"), each.start)
        if is_stated and _ASKS.search(value) and len(value.split()) > 5:
            return each.start
    return None


def _stated(
    item: Item, context: Context, table: Context | None, groups: dict[str, tuple[int | None, int | None]]
) -> FoundStatement:
    value, heading = unmarked(item.block.value), context.heading
    if table and item.children and item.children[-1].block.value.endswith(":") and not item.children[-1].children:
        item = Item(item.block, item.children[:-1])  # Being in the table is what meets it.
    root, *rest = _tree(item, 0, heading)
    youngest, oldest = ages_in(value)
    named = {found[1].lower() for found in _AGE_GROUP.finditer(heading[-1] if heading else "")} & set(groups)
    if youngest is None and oldest is None and len(named) == 1:
        youngest, oldest = groups[named.pop()]
    asks_age, asks_more = youngest is not None or oldest is not None, not rest or bool(_OWN_CONDITION.search(value))
    root = replace(
        root,
        requirement=asks_age or asks_more,
        min_age=youngest,
        max_age=oldest,
        diagnoses=(),
        sufficient=asks_age and not asks_more,
        necessary=asks_age,
    )
    opening = _OPENING.match(value)
    return FoundStatement(
        statement=Statement(excerpt=excerpt(join(_texts(item)), heading), criteria=(root, *rest)),
        context=context,
        words=item.block.value,
        subject=value[: _ruling_at(value)],
        opening=opening[1] if opening else "",
        table=table,
    )


def _texts(item: Item) -> Iterator[Text]:
    yield item.block.text
    for child in item.children:
        yield from _texts(child)


def _tree(item: Item, depth: int, heading: tuple[str, ...]) -> Iterator[Criterion]:
    value = item.block.value
    children = _listed_under(item)
    if not children:
        yield replace(tested(criterion(item.block.text, heading), value), depth=depth)
        return
    joins, at_least = _joining(value, children)
    quantifiers = list(_QUANTIFIER.finditer(value))
    own = unmarked(value[: quantifiers[-1].start()] if quantifiers else value)
    node = tested(criterion(item.block.text, heading, context=" ".join(c.block.value for c in children)), own)
    is_claim = _MEASURE.search(own) or re.search(r"\b(?:and|with)(?: has| have)?\W*$", own, re.I)
    yield replace(node, depth=depth, joins=joins, at_least=at_least, requirement=bool(is_claim))
    for run in _alternatives(value, children) if joins == "all_of" else [[child] for child in children]:
        if len(run) > 1:
            either = criterion(join(child.block.text for child in run), heading)
            yield replace(either, depth=depth + 1, joins="one_of", requirement=False)
        for child in run:
            yield from _tree(child, depth + 1 + (len(run) > 1), heading)


def _listed_under(item: Item) -> list[Item]:
    """The criteria under an item. A paragraph that hangs under it only explains it, unless its colon opens a list."""
    is_unmarked_list = item.block.value.endswith(":") and not any(child.is_listed for child in item.children)
    listed = (child for child in item.children if child.is_listed or is_unmarked_list or _is_bare(child))
    return [child for child in listed if not _NOTE.match(child.block.value)]


def _connective(item: Item) -> str:
    """The "and" or "or" that joins an item to the next."""
    if children := _listed_under(item):
        return _connective(children[-1])
    found = _CONNECTIVE.search(item.block.value)
    return found[1].lower() if found else ""


def _connectives(lead: str, children: list[Item]) -> list[str]:
    """The word between each item and the next: it ends the one, opens the other, or is in the lead-in's formula."""
    before_or = formula[1].split(", ") if (formula := _FORMULA.search(lead)) else None
    words = []
    for item, following in pairwise(children):
        opening = _OPENING_CONNECTIVE.match(unmarked(following.block.value))
        by_formula = before_or and ("or" if item.block.marker.strip("().") in before_or else "and")
        words.append(by_formula or _connective(item) or (opening[1].lower() if opening else ""))
    return words


def _alternatives(lead: str, children: list[Item]) -> list[list[Item]]:
    """In a list that mixes the two words, the items that "or" joins are one requirement."""
    runs: list[list[Item]] = []
    for word, child in zip(["", *_connectives(lead, children)], children, strict=True):
        if word == "or":
            runs[-1].append(child)
        else:
            runs.append([child])
    return runs if len(runs) > 1 else [[child] for child in children]


def _joining(lead: str, children: list[Item]) -> tuple[Joining, int]:
    """By the lead-in's own word, or else the word between the items. With neither, all are asked for."""
    if _NONE.search(lead):
        return "none_of", 1
    if _FORMULA.search(lead):
        return "all_of", 1
    if quantifiers := list(_QUANTIFIER.finditer(lead)):
        count = (quantifiers[-1]["count"] or quantifiers[-1]["least"] or "1").lower()
        return ("all_of", 1) if quantifiers[-1]["all"] else ("one_of", _NUMBERS.get(count) or int(count))
    between = set(_connectives(lead, children)) - {""}
    is_choice = _CHOICES.search(lead) or _NAMED_CHOICES.search(lead)
    return "one_of" if between == {"or"} or (not between and is_choice) else "all_of", 1


def _age_groups(parts: Sequence[InContext]) -> dict[str, tuple[int | None, int | None]]:
    """The ages that the policy itself gives to a word, as in "an adult (age ≥ 18 years)"."""
    blocks = (part for context, part in parts if isinstance(part, Block) and not context.is_background)
    named = [
        (found[1].lower(), ages_in(found[2])) for b in blocks for found in _AGE_GROUP.finditer(b.value) if found[2]
    ]
    return {name: span for name, span in reversed(named) if span != (None, None)}
