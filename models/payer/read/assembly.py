"""A document's entries and statements, put together as listings and the sections that they share."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.codes import diagnoses_in, without
from covertrace.models.payer.read.criteria import FoundStatement
from covertrace.models.payer.read.entries import Entry
from covertrace.models.payer.read.leaves import criterion
from covertrace.models.payer.read.linking import Linker, ruled_out
from covertrace.models.payer.read.listings import ListingReader
from covertrace.models.payer.read.outline import Context, InContext
from covertrace.schemas.payer import Criterion, Listing, Section, Statement
from covertrace.schemas.rules import CodeRange


def sections_of(entries: Sequence[Entry]) -> dict[Context, Section]:
    """A table has the diagnoses under its own heading, or else those under headings with no table."""
    contexts = dict.fromkeys(entry.context for entry in entries if entry.codes)
    headings = {context.titles for context in contexts}
    diagnoses: dict[tuple[Text, ...] | None, list[Entry]] = defaultdict(list)
    for entry in (entry for entry in entries if entry.diagnoses):
        diagnoses[entry.context.titles if entry.context.titles in headings else None].append(entry)
    return {context: _section(context, diagnoses[context.titles] or diagnoses[None]) for context in contexts}


def _section(context: Context, diagnoses: Sequence[Entry]) -> Section:
    lead = context.governing()[1]
    if context.diagnoses and (own := diagnoses_in(context.diagnoses.value, undotted=True)):
        covering = Entry(context=Context(), text=context.diagnoses, diagnoses=own)
        diagnoses = [covering, *(each for each in diagnoses if each.context.governing()[0] == "not_covered")]
    return Section(
        lead_in=lead.value if lead else "",
        diagnoses=_among([each for each in diagnoses if each.context.governing()[0] in ("covered", "review", None)]),
        barred_diagnoses=_among([each for each in diagnoses if each.context.governing()[0] == "not_covered"]),
    )


def _among(rows: Sequence[Entry]) -> Criterion | None:
    """That the request has one of the diagnoses of some rows."""
    if not rows:
        return None
    leaf = criterion(join(row.text for row in rows), rows[0].context.heading)
    return replace(
        leaf, diagnoses=tuple(span for row in rows for span in row.diagnoses), sufficient=True, necessary=True
    )


def of_list(
    entries: Sequence[Entry], reader: ListingReader, sections: dict[Context, Section], removed: Sequence[CodeRange]
) -> list[Listing]:
    """A range lacks the codes that were `removed` from it. A code that still has a row of its own is still listed."""
    numbers = {context: at for at, context in enumerate(sections)}
    for entry in entries if removed else ():
        entry.codes = tuple(
            piece for span in entry.codes for piece in without((span,), () if span.first == span.last else removed)
        )
    coded = (entry for entry in entries if entry.codes)
    return [replace(each, section=numbers[entry.context]) for entry in coded for each in reader.listings(entry)]


def of_policy(
    entries: Sequence[Entry],
    reader: ListingReader,
    sections: dict[Context, Section],
    stated: Sequence[FoundStatement],
    parts: Sequence[InContext],
) -> tuple[list[Listing], tuple[Statement, ...]]:
    """A table that says nothing of its codes yields to the sentences that do. Prose that says nothing lists nothing."""
    contexts = {context: at for at, context in enumerate(sections)}
    numbers = {each: at for at, each in enumerate(dict.fromkeys(each.statement for each in stated))}
    linker = Linker(stated, entries, load_vocabulary())
    exclusions = list(ruled_out(parts))
    ruled: list[Listing] = []
    silent: list[Listing] = []
    decided: set[CodeRange] = set()
    for entry in (entry for entry in entries if entry.codes):
        is_ruled = reader.is_ruled_on(entry)
        is_labelled = entry.named_first and entry.name.lower().endswith(("code", "codes", "code(s)", "cpt", "hcpcs"))
        for each in reader.listings(entry) if is_ruled or is_labelled or entry.is_row or not entry.named_first else ():
            linked = linker.statements(entry) if each.status == "has_criteria" else ()
            name = each.name if entry.named_first or not entry.name.startswith(each.name) else ""
            statements = tuple(dict.fromkeys(numbers[one.statement] for one in linked))
            (ruled if is_ruled else silent).append(
                replace(each, section=contexts[entry.context], statements=statements, name=name)
            )
            if not is_ruled and (sentence := linker.exclusion(entry, exclusions)):
                only_if = (criterion(sentence, each.excerpt.heading),)
                silent.append(replace(silent[-1], status="not_covered", statements=(), only_if=only_if))
            if is_ruled and (linker.own(entry) if linked else not each.only_if):
                decided.update(each.codes)
    left = (replace(each, codes=tuple(span for span in each.codes if span not in decided)) for each in silent)
    return _reconciled([*ruled, *(each for each in left if each.codes)], list(sections.values())), tuple(numbers)


def _reconciled(listings: list[Listing], sections: Sequence[Section]) -> list[Listing]:
    """A policy that has criteria for a code cannot also rule it out in every case, whatever a row leaves unsaid."""
    judged = {span for each in listings if each.status == "has_criteria" for span in each.codes}
    for at, each in enumerate(listings):
        if each.status == "not_covered" and not (each.only_if or each.name) and judged.intersection(each.codes):
            row = criterion(Text(each.excerpt.text, each.excerpt.boxes), each.excerpt.heading)
            listings[at] = replace(each, only_if=(sections[each.section].barred_diagnoses or row,))
    return listings


def doubting(listings: list[Listing], defaced: Sequence[Text]) -> list[Listing]:
    """A row that is crossed or typed over holds only if a reviewer says so."""
    for text in defaced:
        for at, each in enumerate(listings):
            if each.excerpt.text in text.value:
                listings[at] = replace(each, only_if=(*each.only_if, criterion(text, each.excerpt.heading)))
    return listings
