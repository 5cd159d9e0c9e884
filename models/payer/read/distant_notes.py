"""A list's conditions that are printed far from their codes: in numbered notes, a preamble or a list of exceptions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from covertrace.models.documents.blocks import Block
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.codes import has_code, without
from covertrace.models.payer.read.entries import Entry
from covertrace.models.payer.read.leaves import ages_in
from covertrace.models.payer.read.listings import is_narrow
from covertrace.models.payer.read.outline import Context, InContext
from covertrace.models.payer.read.wording import EXCEPTION, OPPOSITES, Ruling, product_lines, ruling_of
from covertrace.schemas.rules import CodeRange

_LABEL = r"(\d{1,2}|[a-z])"
_DEFINED = re.compile(rf"(?:(?:foot)?note {_LABEL}\b|[(\[]?{_LABEL}[)\].])[\s:.–—-]+(?=\w)", re.I)
_REFERENCE = re.compile(rf"\b(?i:(?:foot)?notes? {_LABEL})\b|(?<= )[(\[]{_LABEL}[)\]]")
_ONLY_LABELS = re.compile(r"\d{1,2}(?:, ?\d{1,2})*")
_NOTES = re.compile(r"\b(?:foot)?notes?\b|\b(?:key|legend)\b", re.I)
_EXCEPTIONS = re.compile(r"(?:\w+ )?exceptions?(?: to .*)?", re.I)
_THE_LIST = re.compile(r"\bthis (?:list|document)\b", re.I)
_THESE = re.compile(r"^(?:These|They)\b|\b(?:these \w+|above|this (?:section|table|exclusion))\b(?! \d)", re.I)
_ITS_CODES = re.compile(r"\b(?:codes|services|procedures) (?:listed )?below|following (?:codes|services|procedures)")
_DEFERS = re.compile(  # Words that only give way to the plan, the law or a policy, which have their own say.
    r"contract|mandate|\blaws?\b|certificate|benefit (?:plan|document|booklet)|\bimply|guarantee|otherwise"
    r"|other (?:\w+ ){0,2}polic",
    re.I,
)
_LIMITS_IT = re.compile(r"\bappl(?:y|ies) only\b|\bonly appl(?:y|ies)\b", re.I)
_LONGEST_NAME = 6  # In words.


def with_distant_notes(found: list[Entry], parts: Sequence[InContext], usual: Ruling) -> list[Entry]:
    """Each entry with the notes that it refers to, and those that name its code, service, section or list.

    `usual` is what the list says of its codes.
    """
    prose = [(context, part) for context, part in parts if isinstance(part, Block) and not context.is_history]
    _add_labelled(found, prose)
    _add_uncoded(found, prose, usual)
    conditions = [(span, words) for each in found if (words := _condition_of(each, usual)) for span in each.codes]
    by_span: dict[CodeRange, list[Text]] = defaultdict(list)
    for span, words in conditions:
        by_span[span].append(words)
    ranges = [span for span in by_span if span.first != span.last]
    return [piece for entry in found for piece in _with_conditions(entry, by_span, ranges)]


def _add_labelled(found: list[Entry], prose: list[tuple[Context, Block]]) -> None:
    """Where notes are numbered afresh, a row's own is the first that is not on an earlier page."""
    notes: dict[str, list[Text]] = defaultdict(list)
    for context, block in prose:
        label = _DEFINED.match(block.value)
        if label and (label[1] or block.value[0] in "([" or any(map(_NOTES.search, context.heading[-1:]))):
            notes[(label[1] or label[2]).lower()].append(block.text.cut(label.end()))
    for entry in found if notes else ():
        page = entry.text.boxes[0].page
        for number in dict.fromkeys(filter(notes.__contains__, _references(entry))):
            note = next((each for each in notes[number] if each.boxes[0].page >= page), notes[number][-1])
            entry.notes = [*entry.notes, note]


def _references(entry: Entry) -> Iterator[str]:
    for cell in entry.cells:
        if _NOTES.search(cell.header.value) and _ONLY_LABELS.fullmatch(cell.text.value):
            yield from re.findall(r"\d+", cell.text.value)
    if not _DEFINED.match(entry.text.value):
        yield from ((found[1] or found[2]).lower() for found in _REFERENCE.finditer(entry.text.value))


def _add_uncoded(found: list[Entry], prose: list[tuple[Context, Block]], usual: Ruling) -> None:
    """A sentence with no code bears on the services or headings that it names, or else on those that it points to."""
    named: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in found:
        for name in {entry.name, *entry.context.heading[1:][-1:]} - {""}:
            named[_words(name)].append(entry)
    for context, block in prose:
        is_footnote = block.value[0] in "*†‡" or _DEFINED.match(block.value)
        for sentence in () if context.is_background or has_code(block.value) else block.text.sentences():
            if _is_condition(sentence.value, usual) and not _DEFERS.search(sentence.value):
                bearing = [entry for name in _openings(sentence.value) for entry in named.get(name, ())]
                for entry in bearing or ([] if is_footnote else _pointed_to(sentence, context, found, usual)):
                    if sentence != entry.context.lead and sentence not in entry.provisos:
                        entry.provisos = [*entry.provisos, sentence]


def _pointed_to(sentence: Text, context: Context, found: list[Entry], usual: Ruling) -> list[Entry]:
    """The entries that are "these codes" or "this list". A lead-in has its own already, but not its subsections'.

    A list is given only to the plans that it is for, so no product line is a condition of the whole. Nor are the
    general terms of authorization, such as that an emergency needs none.
    """
    value = sentence.value
    is_preamble = sentence == context.lead and all(each.context.lead != sentence for each in found)
    if not (_THE_LIST.search(value) or _THESE.search(value) or (is_preamble and _ITS_CODES.search(value))):
        return []
    depth = 0 if _THE_LIST.search(value) else len(context.titles)
    within = [each for each in found if each.context.titles[:depth] == context.titles[:depth]] or found
    if sentence == context.lead:
        within = [each for each in within if each.context.titles != context.titles and ruling_of(value) == usual]
    is_specific = usual == "not_covered" or "only" in value.split() or ages_in(value) != (None, None)
    return within if len(within) < len(found) or (is_specific and not product_lines(value)) else []


def _words(value: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") for word in re.findall(r"[a-z0-9]+", value.lower()))


def _openings(sentence: str) -> list[tuple[str, ...]]:
    """The phrases that may be a sentence's subject, or what it says an exclusion does not apply to."""
    openers = re.finditer(r"^(?:The|An?|Note:|Exception:) |\b(?:apply to|cover) ", sentence)
    starts = [0, *(found.end() for found in openers)]
    return [_words(sentence[start:])[:count] for start in starts for count in range(1, _LONGEST_NAME + 1)]


def _is_condition(value: str, usual: Ruling) -> bool:
    """Whether some words lift or limit, in some cases, what the list says."""
    said = ruling_of(value)
    if said is None:
        return bool(_LIMITS_IT.search(value) or (EXCEPTION.search(value) and "apply" in value))
    is_limited = said == usual and (EXCEPTION.search(value) or "only" in value.split())
    return bool(is_limited) or (said in OPPOSITES[usual] and is_narrow(value))


def _condition_of(entry: Entry, usual: Ruling) -> Text | None:
    """The words of an entry that is a condition on its codes, wherever else they are listed."""
    context = entry.context
    value = entry.text.value
    is_sentence = not entry.is_row and value.endswith(".")
    if is_sentence and (ruling_of(value) in OPPOSITES[usual] or _is_condition(value, usual)):
        return entry.text
    if context.lead and ruling_of(context.lead.value) != usual and _is_condition(context.lead.value, usual):
        return join((context.lead, entry.text))
    if context.titles and _EXCEPTIONS.fullmatch(context.heading[-1]):
        return join((context.titles[-1], entry.text), ": ")
    return None


def _with_conditions(entry: Entry, by_span: dict[CodeRange, list[Text]], ranges: list[CodeRange]) -> Iterator[Entry]:
    """An entry is parted if a condition names only some of its codes."""
    has_range = any(span.first != span.last for span in entry.codes)
    for span in by_span if has_range else [*filter(by_span.__contains__, entry.codes), *ranges]:
        rest = without(entry.codes, [span])
        if rest != entry.codes and (words := [each for each in by_span[span] if each != entry.text]):
            yield replace(entry, codes=without(entry.codes, rest), conditions=[*entry.conditions, *words])
            entry = replace(entry, codes=rest)
    if entry.codes or entry.diagnoses:
        yield entry
