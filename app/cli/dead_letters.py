"""Listing, replaying and dismissing the records that the agents could not use."""

from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, Row, print_records, say
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.dead_letters import DeadLetter
    from covertrace.streams.client import Client

app = typer.Typer()

IdsArgument = Annotated[list[str] | None, typer.Argument(help="From the list.", show_default=False)]

_TABLE_ROWS = 200
_WORTH_REPLAYING = ("unknown_schema", "failed")  # With any other fault, the same bytes would fail again.
_COLUMNS: Columns = {
    "Id": lambda row: row["id"],
    "Key": lambda row: row["key_text"],
    "Failed at": lambda row: row["failed_at"][:19],
    "Agent": lambda row: row["agent"],
    "Fault": lambda row: row["fault"],
    "Message": lambda row: row["message"],
    "State": lambda row: "replayed" if row["replayed_at"] else "dismissed" if row["dismissed_at"] else "open",
}


@app.command("list")
def list_letters(
    everything: Annotated[bool, typer.Option("--all", help="Include those replayed or dismissed.")] = False,
    form: FormatOption = Format.table,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """List the dead letters. JSON lines also hold each record's key and value, in base64."""
    from covertrace.streams.replay import dead_letters, is_open

    with connect(servers, prefix) as client:
        letters = [letter for letter in dead_letters(client) if everything or is_open(letter)]
    shown = letters[-_TABLE_ROWS:] if form is Format.table else letters
    print_records(map(_row, shown), form, _COLUMNS)
    if len(shown) < len(letters):
        say(f"These are the latest {len(shown)} of {len(letters):,}. --format csv or jsonl gives them all.")


@app.command()
def replay(ids: IdsArgument = None, servers: ServersOption = None, prefix: PrefixOption = None) -> None:
    """Put dead letters back on their topics. With no id, the open ones whose fault is unknown_schema or failed."""
    from covertrace.streams.replay import replay_dead_letters

    with connect(servers, prefix) as client:
        chosen = _chosen(client, ids)
        count = replay_dead_letters(client, [letter for letter in chosen if ids or letter.fault in _WORTH_REPLAYING])
    say(f"Dead letters replayed: {count:,}.")
    if left := len(chosen) - count:
        say(f"Left, as their producer must send them again: {left:,}. See `covertrace dead-letters dismiss`.")


@app.command()
def dismiss(
    ids: IdsArgument = None,
    everything: Annotated[bool, typer.Option("--all", help="Every open one.")] = False,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Take dead letters off the list. They stay on their topic, and can still be replayed by id."""
    from covertrace.streams.replay import dismiss_dead_letters

    if bool(ids) == everything:
        raise InputError("give either ids from `covertrace dead-letters list`, or --all")
    with connect(servers, prefix) as client:
        chosen = _chosen(client, ids)
        dismiss_dead_letters(client, chosen)
    say(f"Dead letters dismissed: {len(chosen):,}.")


def _chosen(client: "Client", ids: list[str] | None) -> list["DeadLetter"]:
    """The letters with these ids, or with none the open ones."""
    from covertrace.streams.replay import dead_letters, is_open, place_of

    known = {place_of(letter): letter for letter in dead_letters(client)}
    if missing := [each for each in ids or () if each not in known]:
        raise InputError(f"there is no dead letter {missing[0]!r}; see `covertrace dead-letters list`")
    return [known[each] for each in ids] if ids else list(filter(is_open, known.values()))


def _row(letter: "DeadLetter") -> Row:
    from covertrace.streams.replay import place_of

    key = "".join(each if each.isprintable() else "?" for each in (letter.key or b"").decode(errors="replace"))
    return {"id": place_of(letter), "key_text": key, **msgspec.to_builtins(letter)}
