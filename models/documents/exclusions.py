"""Excluded items, one provision each."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec.structs import replace

from covertrace.models.documents import wording
from covertrace.models.documents.blocks import unmarked
from covertrace.models.documents.context import Context, Draft, stated_scope
from covertrace.models.documents.headings import run_in_title
from covertrace.models.documents.lists import Item, texts_of
from covertrace.models.documents.packing import Kept, pack
from covertrace.models.documents.text import Text, join
from covertrace.models.documents.titles import is_clinical

LONG_ITEM = 110
_CLAUSE = wording.words(r"(?:is|are|was|will|shall|must|may|can|means|you|we|apply|applies)\b")
_RESTRICTS = wording.pattern(wording.NEGATION.pattern, r"\b(?:only|except|unless|other than)\b")
_OPENS_A_LIST = wording.words(r"(?:including|such as|includes?|examples?|e\.g|for example)\b")


def denies(sentence: str) -> bool:
    """Whether a sentence says that the plan does not cover something."""
    return bool(wording.DENIES.search(unmarked(sentence)))


def leads_exclusions(item: Item) -> int | None:
    """Where the sentence starts that makes each entry of an item's list an exclusion, if one does."""
    if not item.children:
        return None
    sentences = item.block.text.sentences()
    for index in reversed(range(max(len(sentences) - 3, 0), len(sentences))):
        sentence = sentences[index].value
        is_last = index == len(sentences) - 1
        if denies(sentence) and (wording.POINTS_AHEAD.search(sentence) or (is_last and not sentence.endswith("."))):
            return None if wording.ENDS_IN_CONDITION.search(sentence[-120:]) else item.block.value.rindex(sentence)
        if wording.GRANTS.search(sentence) or wording.EXCEPTS.search(sentence):
            break
    return None


def exclusions(opening: Text, items: list[Item], context: Context) -> Iterator[Draft]:
    """The text under a heading of an exclusions section."""
    if context.name and not _is_category(items):
        words = join(texts_of(items)).value
        strayed = wording.GRANTS.search(words[:200]) and not _RESTRICTS.search(words) and not context.forced
        yield from pack(map(Kept, [opening, *texts_of(items)]), "other" if strayed else "exclusion", context)
        return
    introduced = bool(context.name) or context.forced
    for group in _with_exceptions(items):
        item = group[0]
        if item.is_listed:
            yield from _item(group, context)
        elif item.children and _introduces(item, context):
            start = leads_exclusions(item)
            lead_in = (
                item.block.text.cut(start).sentences()[0] if start is not None else item.block.text.sentences()[-1]
            )
            context = context.scoped(stated_scope(item.block.value))
            yield from _paragraph(item.block.text, context, introduced=False)
            yield from listed(
                item.children, with_conditions(context.after(lead_in.value), (later.text for later in group[1:]))
            )
        else:
            text = join(each.text for each in group)
            yield from _paragraph(text, context, introduced)
            if denies(text.value) and wording.POINTS_AHEAD.search(text.value):
                context, introduced = context.after(text.sentences()[-1].value), True
            if not is_clinical(text.value) or wording.POINTS_AHEAD.search(text.value):
                context = context.scoped(stated_scope(text.value))


def _is_category(items: list[Item]) -> bool:
    """Whether a named heading holds several exclusions, rather than one with its details."""
    lists = [item for item in items if not item.is_listed and len(item.children) > 1]
    numbered = any(item.children[0].block.marker[-1:] in (".", ")") and not _is_qualified(item) for item in lists)
    return (
        sum(item.is_listed for item in items) > 1
        or numbered
        or any(leads_exclusions(item) is not None for item in lists)
    )


def _is_qualified(item: Item) -> bool:
    """Whether the list under an item holds its conditions or exceptions."""
    last = item.block.text.sentences()[-1].value
    granted = wording.GRANTS.search(last) and not denies(last)
    return bool(wording.ENDS_IN_CONDITION.search(last[-120:]) or wording.EXCEPTION.match(last) or granted)


def _introduces(item: Item, context: Context) -> bool:
    return (
        leads_exclusions(item) is not None
        or not (_is_qualified(item) or is_clinical(item.block.text.sentences()[-1].value))
        or item.words > 2 * LONG_ITEM
        and not _is_qualified(item)
    )


def _with_exceptions(items: list[Item]) -> list[list[Item]]:
    """Each item, with those after it that only make an exception to it."""
    groups: list[list[Item]] = []
    for item in items:
        if groups and _qualifies(item.block.value):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def _qualifies(value: str) -> bool:
    words = unmarked(value)
    is_preamble = re.match(r"(?i)(?:except|unless|notwithstanding)\b[^,]*,", words)
    return bool(wording.EXCEPTION.match(words)) and not is_preamble


def with_conditions(context: Context, texts: Iterable[Text]) -> Context:
    return replace(context, notes=(*context.notes, *(("condition", text) for text in texts)))


def listed(items: list[Item], context: Context) -> Iterator[Draft]:
    """A list of which each entry is excluded."""
    for group in _with_exceptions(items):
        yield from _item(group, context)


def _item(group: list[Item], context: Context) -> Iterator[Draft]:
    item, *exceptions = group
    if wording.REFERS.match(unmarked(item.block.value)) and not denies(item.block.value) and not item.is_listed:
        yield from pack((Kept(each.text) for each in group), "other", context)
        return
    title = run_in_title(item.block)
    context = replace(context, heading=(*context.heading, title)) if title else context
    only_leads = _only_leads(item)
    if item.children and (
        only_leads or (item.words > LONG_ITEM and len(item.children) > 1 and not _is_qualified(item))
    ):
        shared = [
            child for child in item.children[1:] if _qualifies(child.block.value) and not child.is_listed
        ] + exceptions
        own = [sentence for sentence in item.block.text.sentences()[1:] if _qualifies(sentence.value)]
        context = with_conditions(context, (each.text for each in shared))
        if not only_leads:
            yield from _whole([item.block.text], context)
        inner = with_conditions(context.after(item.block.text.sentences()[-1].value), own)
        yield from listed([child for child in item.children if all(child is not each for each in shared)], inner)
    elif item.children or exceptions:
        yield from _whole(texts_of(group), context)
    else:
        yield from statement(item.block.text, context)


def _only_leads(item: Item) -> bool:
    """Whether an item excludes nothing itself: it is a label, or a lead-in such as "Services for:"."""
    words = item.block.value
    if len(item.children) < 2 or _is_qualified(item):
        return False
    if leads_exclusions(item) is not None and wording.POINTS_AHEAD.search(words):
        return True
    return (item.block.all_bold and not item.is_listed) or (
        words.endswith(":") and len(words) < 40 and not is_clinical(words)
    )


def _paragraph(text: Text, context: Context, introduced: bool) -> Iterator[Draft]:
    """A paragraph of an exclusions section is an exclusion if it denies a service, or only names one."""
    first = text.sentences()[0].value
    names_only = (
        not _CLAUSE.search(" ".join(first.split()[:8])) and not wording.REFERS.match(first) and not denies(first)
    )
    refuses = any(
        denies(each.value) and is_clinical(each.value) and not wording.POINTS_AHEAD.search(each.value)
        for each in text.sentences()
    )
    if refuses or (
        names_only
        and not first.endswith(":")
        and (introduced or is_clinical(first))
        and not wording.POINTS_AHEAD.search(first[:30])
    ):
        return statement(text, context)
    return pack([Kept(text)], "other", context)


def _whole(texts: list[Text], context: Context) -> Iterator[Draft]:
    return pack(map(Kept, texts), "exclusion", context)


def statement(text: Text, context: Context) -> Iterator[Draft]:
    """One excluding statement, or each item of it where its first sentence is a list parted by semicolons."""
    first, *rest = text.sentences()
    stops = _semicolons(first.value)
    colon = first.value.find(":", 0, stops[0]) + 1 if stops else 0
    lead_in = first.value[:colon]
    if not stops or len(stops) + bool(colon) < 2 or not _is_plain_list(first.value, colon, stops[0]):
        yield from _whole([text], context)
        return
    parts = [first.cut(start, end) for start, end in pairwise([colon, *(stop + 1 for stop in stops), len(first.value)])]
    ends = next(
        (index for index, part in enumerate(parts) if index and wording.EXCEPTION.match(part.value)), len(parts)
    )
    remainder = [join(parts[ends:])] * (ends < len(parts)) + [join(rest)] * bool(rest)
    if ends < 2 or any(wording.EXCEPTS.search(part.value) and part.value.count(":") for part in parts[:ends]):
        yield from _whole([text], context)
        return
    context = with_conditions(
        context.after(lead_in) if colon else context, [each for each in remainder if wording.EXCEPTS.search(each.value)]
    )
    for part in parts[:ends]:
        start = re.match(r"(?:(?:and|or) )?", part.value)
        yield from _whole([part.cut(start.end() if start else 0, len(part.value.rstrip(";")))], context)
    for each in remainder:
        yield from (
            statement(each, context)
            if denies(each.value) and not wording.EXCEPTS.search(each.value)
            else pack([Kept(each)], "other", context)
        )


def _semicolons(value: str) -> list[int]:
    """Those outside brackets that have something after them."""
    depth, stops = 0, []
    for found in re.finditer(r"[()]|;(?! (?:and|or)$|$)", value):
        depth = max(0, depth + (found.group() == "(") - (found.group() == ")"))
        if found.group() == ";" and not depth:
            stops.append(found.start())
    return stops


def _is_plain_list(value: str, colon: int, first_stop: int) -> bool:
    """Whether a sentence's list holds excluded things, rather than the exceptions or examples of one."""
    if colon:
        lead_in = value[:colon]
        return denies(lead_in) and not wording.ENDS_IN_CONDITION.search(lead_in) and not is_clinical(lead_in)
    opening = value[:first_stop]
    return not (wording.EXCEPTS.search(opening) or _OPENS_A_LIST.search(opening)) and len(opening.split()) <= 14
