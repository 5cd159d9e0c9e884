"""Publishing, listing and reading a payer's lists and policies."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, Row, names, print_records, say
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.models.payer.describe import ROLES, STATUSES, codes_of, qualifiers_of
from covertrace.plans.payer_files import DocumentFile, PayerFiles
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.streams.client import Client

app = typer.Typer()

PlansOption = Annotated[list[str] | None, typer.Option("--plan", metavar="ID", help="A plan's id. Repeat it.")]
_DAY = ["%Y-%m-%d"]
_VERSIONS: Columns = {
    "Id": lambda row: row["document_id"],
    "Version": lambda row: row["version"][:8],
    "Kind": lambda row: ROLES[row["role"]],
    "From": lambda row: row["effective_from"] or "",
    "To": lambda row: row["effective_to"] or "",
    "Rows": lambda row: str(row["listings"]),
    "Plans": lambda row: ", ".join(row["plan_ids"]) or "withdrawn",
}
_ROWS: Columns = {
    "Codes": lambda row: ", ".join(row["codes"]),
    "Status": lambda row: "\n".join((STATUSES[row["status"]], *row["qualifiers"])),
    "Page": lambda row: str(row["page"]),
    "Text": lambda row: row["text"],
    "Criteria": lambda row: "\n".join(f"p. {each['page']}: {each['text'][:80]} …" for each in row["criteria"]),
}


@app.command()
@with_payer_files
def add(
    plans: PlansOption = None,
    document_id: Annotated[
        str | None, typer.Option("--id", help="What its versions share.  [default: the file's name]")
    ] = None,
    effective_from: Annotated[
        datetime | None, typer.Option(formats=_DAY, help="Its first day of service.  [default: the date it states]")
    ] = None,
    effective_to: Annotated[datetime | None, typer.Option(formats=_DAY, help="Its last day of service.")] = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
    *,
    payer: PayerFiles,
) -> None:
    """Publish lists and policies for some plans. With no --plan, a new version serves those of the last."""
    documents = _given(payer)
    if document_id and len(documents) > 1:
        raise InputError("--id goes with one file")
    with connect(servers, prefix) as client:
        for plan_id in (plan_id for plan_id in plans or () if not client.catalog.plans(plan_id)):
            raise InputError(f"there is no plan {plan_id!r}; see `covertrace plan list`")
        named = [each._replace(document_id=document_id or each.document_id) for each in documents]
        publish(
            client, named, plans or (), effective_from and effective_from.date(), effective_to and effective_to.date()
        )


def publish(
    client: "Client",
    documents: Iterable[DocumentFile],
    plan_ids: Sequence[str],
    first: date | None = None,
    last: date | None = None,
) -> None:
    for document_id, path, document in documents:
        entry = client.add_document(document_id, document, path, plan_ids, first, last)
        days = "".join(
            f" {end} {day}" for end, day in (("from", entry.effective_from), ("to", entry.effective_to)) if day
        )
        say(f"Version {entry.version[:8]} of {document_id} serves {names(entry.plan_ids)}{days}.")
        for other in client.catalog.payer.versions(document_id):
            starts_later = (other.effective_from or date.min) > (entry.effective_from or date.min)
            if starts_later and set(other.plan_ids) & set(entry.plan_ids):
                say(f"Version {other.version[:8]} still takes its place from {other.effective_from}.")


@app.command("list")
def list_documents(
    form: FormatOption = Format.table, servers: ServersOption = None, prefix: PrefixOption = None
) -> None:
    """List every version of every list and policy, with the plans that it serves."""
    with connect(servers, prefix) as client:
        print_records(map(msgspec.to_builtins, client.catalog.payer.versions()), form, _VERSIONS)


@app.command()
def withdraw(
    document_id: Annotated[str, typer.Argument(metavar="ID")],
    version: Annotated[str, typer.Option(help="Only this version, or the start of it.")] = "",
    plans: PlansOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Stop a list or policy from serving its plans, or only some. Earlier answers can still show it."""
    with connect(servers, prefix) as client:
        found = [each for each in client.catalog.payer.versions(document_id) if each.version.startswith(version)]
        found = [each for each in found if set(each.plan_ids) & set(plans or each.plan_ids)]
        if not found:
            raise InputError(f"no such version of {document_id!r} serves such a plan; see `covertrace document list`")
        for entry in found:
            left = tuple(plan_id for plan_id in entry.plan_ids if plans and plan_id not in plans)
            client.amend_document(msgspec.structs.replace(entry, plan_ids=left))
            say(f"Version {entry.version[:8]} of {document_id} now serves {names(left) or 'no plan'}.")


@app.command()
@with_payer_files
def show(form: FormatOption = Format.table, *, payer: PayerFiles) -> None:
    """Print the rows that are read from lists and policies."""
    print_records(records_of(_given(payer)), form, _ROWS)


def records_of(documents: Iterable[DocumentFile]) -> Iterator[Row]:
    """Each row, with the fields of a citation."""
    from covertrace.models.payer.apply.lookup import IndexedDocument, MatchedRow

    for document_id, _, document in documents:
        indexed = IndexedDocument(document_id, document)
        criteria = [msgspec.to_builtins(indexed.cite(each.excerpt, "other")) for each in document.statements]
        for listing in document.listings:
            yield msgspec.to_builtins(MatchedRow(indexed, listing).cite("")) | {
                "codes": codes_of(listing),
                "status": listing.status,
                "qualifiers": qualifiers_of(listing),
                "criteria": [criteria[number] for number in listing.statements],
            }


def _given(payer: PayerFiles) -> list[DocumentFile]:
    if not payer:
        raise InputError("give a file with --auth-list, --exclusion-list or --policy")
    return load_documents(payer)
