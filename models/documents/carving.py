"""Taking exclusions and authorization lists out of the text that they stand in."""

from collections.abc import Iterator

from msgspec.structs import replace

from covertrace.models.documents import wording
from covertrace.models.documents.blocks import unmarked
from covertrace.models.documents.context import Context, Draft
from covertrace.models.documents.exclusions import denies, leads_exclusions, listed, statement
from covertrace.models.documents.lists import Item, announces_exclusions
from covertrace.models.documents.packing import Kept, pack
from covertrace.models.documents.text import Text, join
from covertrace.models.documents.titles import is_clinical

Pieces = Iterator[Kept | Draft]


def carve(items: list[Item], context: Context, lead_in: str = "") -> Pieces:
    """The words that stay, in order, with a finished draft in place of each part that was taken out."""
    for item in _adopted(items) if context.role == "benefit" else items:
        text = item.block.text
        start = leads_exclusions(item) if _may_exclude(item, context) else None
        if start is not None:
            sentence = text.cut(start)
            yield from _sentences(text.cut(0, start), context, 0, lead_in)
            names_it = (
                is_clinical(sentence.value) and not wording.POINTS_AHEAD.search(sentence.value) and sentence.words > 8
            )
            if names_it:
                yield from statement(sentence, _local(context))
            yield from listed(item.children, _local(context).after(sentence.sentences()[0].value))
        elif asking := _leads_authorization(item, context):
            yield Kept(text, 0, lead_in)
            yield from authorizations(item.children, replace(context, lead_in=asking))
        elif item.children and context.role == "benefit" and _excludes(text.sentences()[-1].value):
            sentences = text.sentences()
            yield Kept(join(sentences[:-1]), 0, lead_in)
            yield from pack(
                map(Kept, [sentences[-1], *(child.text for child in item.children)]), "exclusion", _local(context)
            )
        else:
            yield from _sentences(text, context, item.words, lead_in)
            if item.children:
                yield from carve(item.children, context, text.sentences()[-1].value)


def _adopted(items: list[Item]) -> Iterator[Item]:
    """A lead-in to exclusions that has no list under it takes the paragraphs after it, up to one that covers."""
    lead: Item | None = None
    for item in items:
        first = item.block.text.sentences()[0].value if lead else ""
        if lead and (denies(first) or not (wording.GRANTS.search(first) or wording.REFERS.match(first))):
            lead.children.append(item)
            continue
        if lead:
            yield lead
        lead = Item(item.block) if not item.children and announces_exclusions(item.block) else None
        if not lead:
            yield item
    if lead:
        yield lead


def _may_exclude(item: Item, context: Context) -> bool:
    """Outside benefits, a list is believed to be of exclusions only if most of it is about services."""
    if context.role == "benefit":
        return True
    is_free = context.role != "definition" and not context.forced
    return is_free and 2 * sum(is_clinical(child.block.value) for child in item.children) > len(item.children)


def _local(context: Context) -> Context:
    return replace(context, lead_in="", notes=tuple(note for note in context.notes if note[0] == "footnote"))


def _excludes(sentence: str) -> bool:
    return denies(sentence) and not wording.NO_SERVICE_DENIED.search(unmarked(sentence)) and not _also_grants(sentence)


def _also_grants(sentence: str) -> bool:
    """Whether a sentence covers one thing before it denies another."""
    granted, denied = wording.GRANTS.search(sentence), wording.DENIES.search(sentence)
    return bool(
        granted and denied and granted.end() < denied.start() and "," in sentence[granted.end() : denied.start()]
    )


def _sentences(text: Text, context: Context, weight: int, lead_in: str) -> Pieces:
    """A paragraph, less its sentences that exclude (in a benefit) or that ask for authorization (elsewhere)."""
    in_benefit = context.role == "benefit"
    worth_a_look = wording.NEGATION.search(text.value) if in_benefit else wording.AUTHORIZATION.search(text.value)
    if not worth_a_look or context.role == "definition" or (context.forced and context.role == "other"):
        yield Kept(text, weight, lead_in)
        return
    groups: list[tuple[bool, list[Text]]] = []
    for sentence in text.sentences():
        value = sentence.value
        bracketed = bool(groups) and sum(each.value.count("(") - each.value.count(")") for each in groups[-1][1]) > 0
        follows = bracketed or wording.EXCEPTION.match(value) or wording.ELABORATES.match(value)
        taken = _excludes(value) if in_benefit else _asks(value) and is_clinical(value)
        if groups and ((groups[-1][0] and follows and (bracketed or not taken)) or not (groups[-1][0] or taken)):
            groups[-1][1].append(sentence)
        else:
            groups.append((taken, [sentence]))
    for taken, sentences in groups:
        if not taken:
            yield Kept(join(sentences), weight if len(groups) == 1 else 0, lead_in)
        elif in_benefit:
            yield from statement(join(sentences), _local(context))
        else:
            yield from pack(map(Kept, sentences), "prior_auth", context)


def _asks(sentence: str) -> bool:
    return bool(
        wording.AUTHORIZATION.search(sentence) and wording.REQUIRES.search(sentence)
    ) and not wording.WAIVES.search(sentence)


def _leads_authorization(item: Item, context: Context) -> str:
    """The sentence that says that each entry of an item's list needs authorization, or nothing."""
    if not item.children or context.role == "definition" or (context.forced and context.role == "other"):
        return ""
    if 3 * sum(is_clinical(child.block.value) for child in item.children) < len(item.children):
        return ""
    sentences = [sentence.value for sentence in item.block.text.sentences()]
    if wording.WAIVES.search(sentences[-1]) or (context.role == "benefit" and wording.GRANTS.search(item.block.value)):
        return ""
    for sentence in sentences if context.role == "prior_auth" else sentences[-2:]:
        if _asks(sentence) and (wording.POINTS_AHEAD.search(sentence) or sentence.endswith(":")):
            return sentence
    return ""


def authorizations(items: list[Item], context: Context) -> Iterator[Draft]:
    """A list of which each entry needs authorization."""
    for item in items:
        yield from pack((Kept(block.text) for block in item.blocks()), "prior_auth", context)
