"""Listing and exporting reviews, and refilling the console's database."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, Row, print_records, say
from covertrace.models.home import private
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.console.store.database import Database

app = typer.Typer()

PlanOption = Annotated[str | None, typer.Option("--plan", help="Only this plan's reviews.")]
TABLE = "reviewed_at", "reviewer", "plan", "code", "action", "indication", "note"


def _columns(names: Iterable[str]) -> Columns:
    return {name.replace("_", " ").capitalize(): partial(_cell, name) for name in names}


def _cell(name: str, row: Row) -> str:
    return "" if row[name] is None else str(row[name])


def open_database() -> "closing[Database]":
    from covertrace.console.settings import ConsoleSettings
    from covertrace.console.store.database import Database

    return closing(Database(ConsoleSettings()))


@app.command("list")
def list_reviews(plan: PlanOption = None, form: FormatOption = Format.table) -> None:
    """Print every review in the console's database, oldest first."""
    from covertrace.console.exports import REVIEW_COLUMNS
    from covertrace.console.store.history import all_reviews

    with open_database() as database, database.read() as connection:
        wanted = (review for review in all_reviews(connection) if plan in (None, review.plan_id))
        rows = ({name: value(review) for name, value in REVIEW_COLUMNS.items()} for review in wanted)
        print_records(rows, form, _columns(TABLE), _columns(REVIEW_COLUMNS))


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="Where to write labels.jsonl and plans/.")],
    plan: PlanOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Write settled reviews as labels for `covertrace train`, with the plans that they point into."""
    from covertrace.console.store.labels import label, plan_name, teaching_reviews

    with open_database() as database, database.read() as connection:
        settled = teaching_reviews(connection, plan)
    if not settled:
        raise InputError("there are no settled reviews to export")
    files = {folder / "labels.jsonl": msgspec.json.Encoder().encode_lines([label(review) for review in settled])}
    with connect(servers, prefix) as client:
        for name, review in {plan_name(review): review for review in settled}.items():
            if client.catalog.entry(review.plan_id, review.plan_version):
                content = client.catalog.plan(review.plan_id, review.plan_version)
                files[folder / "plans" / f"{name}.json"] = msgspec.json.encode(content)
            else:
                say(f"The topics no longer hold {name}: put its document in plans/ under that name.")
    try:
        (folder / "plans").mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            private(path).write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    say(f"Labels written: {len(settled):,}.")
    say(f"To train on them: covertrace train {folder}/labels.jsonl --plans {folder}/plans --out MODEL")


@app.command()
def refill(servers: ServersOption = None, prefix: PrefixOption = None) -> None:
    """Read the answer and review topics again from their start. Nothing already stored is lost or doubled."""
    from covertrace.console.relay import feed

    with open_database() as database, connect(servers, prefix) as client:
        say(f"Events read: {feed.refill(database, client):,}.")
