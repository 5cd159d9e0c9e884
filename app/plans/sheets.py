"""The grid and its changes as records, and as a workbook."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any

import msgspec

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.apply.lookup import NO_DOCUMENTS, PayerDocuments
from covertrace.models.payer.describe import listed_by_service
from covertrace.models.rules.inspect.diff import ProvisionChanges, RowChange, differences
from covertrace.models.rules.inspect.grid import Row, Sample, Variant
from covertrace.models.rules.inspect.kinds import ranges_of
from covertrace.results.columns import page_of
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Provision

Record = Mapping[str, Any]
Columns = Mapping[str, Callable[[Record], Any]]

STATES = {"open": "", "again": "look again", "signed": "signed off"}
_WIDEST, _CHARACTERS_IN_A_CELL = 60, 32_767


def codes_of(samples: Sequence[Sample], vocabulary: Vocabulary) -> list[str]:
    """The codes that some samples stand for."""
    ranges = ranges_of((each.kind for each in samples if not each.alone), vocabulary, [samples[0].code])
    return list(dict.fromkeys([*(each.code for each in samples if each.alone), *ranges]))


def grid_record(row: Row, vocabulary: Vocabulary, payer_documents: PayerDocuments = NO_DOCUMENTS) -> Record:
    """A row with the fields of its commonest code's answer. `narrower` has those of the kinds that differ from it.

    The answers are the plan's own. `documents` says which of its lists and policies name codes of the row.
    """
    own, *others = (_variant_record(variant, vocabulary) for variant in row.variants)
    about = {"service": row.service.name, "group": row.service.group, "state": row.state}
    documents = [each.words for each in listed_by_service(payer_documents, vocabulary).get(row.service.id, ())]
    return {**about, **own, "documents": documents, "narrower": [about | each for each in others]}


def with_narrower(records: Iterable[Record]) -> Iterator[Record]:
    """Each row, followed by its narrower kinds."""
    for record in records:
        yield record
        yield from (each | {"is_narrower": True} for each in record["narrower"])


def _variant_record(variant: Variant, vocabulary: Vocabulary) -> dict[str, Any]:
    return {
        "code": variant.samples[0].code,
        "kinds": variant.labels,
        "codes": codes_of(variant.samples, vocabulary),
        **msgspec.to_builtins(variant.finding),
        "authorization": variant.finding.prior_auth_in_words,
    }


def _quoted(citations: Sequence[Record]) -> str:
    return "\n".join(f"{each['text']} ({page_of(msgspec.convert(each, Citation))})" for each in citations)


def _deciding(record: Record, field: str) -> Any:
    return record["citations"][0][field] if record["citations"] and record["indication"] != "escalated" else ""


GRID: Columns = {
    "Group": lambda row: row["group"],
    "Service": lambda row: row["service"],
    "Narrower kinds": lambda row: "; ".join(row["kinds"]) if row.get("is_narrower") else "",
    "Code": lambda row: row["code"],
    "Indication": lambda row: row["indication"],
    "Out of network": lambda row: row["out_of_network"] or row["indication"],
    "Questions": lambda row: " ".join(row["questions"]),
    "Authorization": lambda row: row["authorization"],
    "Limits": lambda row: _quoted(row["limits"]),
    "Criteria": lambda row: _quoted(row["criteria"]),
    "Cost": lambda row: _quoted(row["cost"]),
    "Confidence": lambda row: "" if row["confidence"] is None else round(row["confidence"], 2),
    "Quotation": lambda row: _deciding(row, "text"),
    "Page": lambda row: _deciding(row, "page"),
    "Printed page": lambda row: _deciding(row, "printed_page"),
    "Rider": lambda row: _deciding(row, "document") or "",
    "Lists and policies": lambda row: "\n".join(row.get("documents", ())),
    "State": lambda row: STATES[row["state"]],
    "Signed off by": lambda row: (row["signed_off"] or {}).get("by", ""),
    "Signed off on": lambda row: (row["signed_off"] or {}).get("at", "")[:10],
    "Codes": lambda row: ", ".join(row["codes"]),
}
CHANGES: Columns = {
    "Change": lambda row: row["change"],
    "What": lambda row: row["what"],
    "Page": lambda row: row["page"] or "",
    "Old": lambda row: row["old"],
    "New": lambda row: row["new"],
    "Codes": lambda row: ", ".join(row["codes"]),
}


def provision_records(found: ProvisionChanges) -> Iterator[Record]:
    yield from (_provision_record("added", new, "", words_in(new)) for new in found.added)
    yield from (_provision_record("removed", old, words_in(old), "") for old in found.removed)
    yield from (_provision_record("changed", new, words_in(old), words_in(new)) for old, new in found.changed)


def change_records(changes: Iterable[RowChange], vocabulary: Vocabulary) -> Iterator[Record]:
    """One record for each part of each answer that changes. A new indication or authorization is the `answer`."""
    for change in changes:
        for move in change.moves:
            parts = differences(move)
            if parts.pop("indication", None) or (move.old.prior_auth or False) != (move.new.prior_auth or False):
                parts.pop("authorization", None)
                was, now = (
                    one.indication + ", with prior authorization" * bool(one.prior_auth) for one in (move.old, move.new)
                )
                parts = {"answer": (was, now), **parts}
            about = {
                "what": f"{move.samples[0].code} {move.samples[0].label}",
                "service": change.service.name,
                "page": move.new.citations[0].page if move.new.citations else None,
                "codes": codes_of(move.samples, vocabulary),
            }
            yield from ({"change": part, **about, "old": old, "new": new} for part, (old, new) in parts.items())


def words_in(provision: Provision) -> str:
    return " | ".join([provision.text, *(note.text for note in provision.notes)])


def _provision_record(change: str, provision: Provision, old: str, new: str) -> Record:
    what = ": ".join([provision.kind, *provision.heading[-1:]])
    return {"change": change, "what": what, "page": provision.page, "old": old, "new": new, "codes": []}


def grid_workbook(rows: Iterable[Row], vocabulary: Vocabulary, payer_documents: PayerDocuments = NO_DOCUMENTS) -> bytes:
    return _workbook({"Grid": (GRID, with_narrower(grid_record(row, vocabulary, payer_documents) for row in rows))})


def changes_workbook(rows: Iterable[RowChange], provisions: ProvisionChanges, vocabulary: Vocabulary) -> bytes:
    columns = {"Service": lambda row: row["service"], **CHANGES}
    return _workbook(
        {"Rows": (columns, change_records(rows, vocabulary)), "Provisions": (CHANGES, provision_records(provisions))}
    )


def _workbook(sheets: Mapping[str, tuple[Columns, Iterable[Record]]]) -> bytes:
    """An XLSX file in which text is never a formula or a link. Narrower kinds fold away under their row."""
    from xlsxwriter import Workbook

    content = BytesIO()
    with Workbook(content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}) as book:
        heading, wrapped = (
            book.add_format({"bold": True, "bottom": 1}),
            book.add_format({"valign": "top", "text_wrap": True}),
        )
        for name, (columns, given) in sheets.items():
            sheet, records = book.add_worksheet(name), list(given)
            sheet.outline_settings(symbols_below=False)
            for column, (title, value) in enumerate(columns.items()):
                cells = [value(record) for record in records]
                widest = max(len(str(each)) for each in (title, *cells))
                sheet.set_column(column, column, min(widest + 4, _WIDEST), wrapped)
                sheet.write_string(0, column, title, heading)
                for line, cell in enumerate(cells, 1):
                    if isinstance(cell, str):
                        sheet.write_string(line, column, cell[:_CHARACTERS_IN_A_CELL])
                    else:
                        sheet.write_number(line, column, cell)
            for line, record in enumerate(records, 1):
                sheet.set_row(line, 48, None, {"level": 1} if record.get("is_narrower") else {})
            sheet.freeze_panes(1, 2)
            sheet.autofilter(0, 0, len(records), len(columns) - 1)
    return content.getvalue()
