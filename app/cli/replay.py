"""Listing and replaying what the stream could not answer."""

from typing import Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, print_records, say
from covertrace.schemas.base import InputError

app, letters, escalations, answers = typer.Typer(), typer.Typer(), typer.Typer(), typer.Typer()
app.add_typer(letters, name="dead-letters", help="List and replay unusable records.", no_args_is_help=True)
app.add_typer(escalations, name="escalations", help="Replay requests whose plan was missing.", no_args_is_help=True)
app.add_typer(answers, name="answers", help="Answer requests again after a rollback.", no_args_is_help=True)

_COLUMNS: Columns = {
    "Id": lambda row: row["id"],
    "Failed at": lambda row: row["failed_at"][:19],
    "Agent": lambda row: row["agent"],
    "Fault": lambda row: row["fault"],
    "Message": lambda row: row["message"],
    "Replayed at": lambda row: (row["replayed_at"] or "")[:19],
}


@letters.command("list")
def list_letters(
    everything: Annotated[bool, typer.Option("--all", help="Include those that have been replayed.")] = False,
    form: FormatOption = Format.table,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """List the dead letters. JSON lines also hold each record's key and value, in base64."""
    from covertrace.streams.replay import dead_letters, place_of

    with connect(servers, prefix) as client:
        shown = [letter for letter in dead_letters(client) if everything or not letter.replayed_at]
    print_records(({"id": place_of(letter), **msgspec.to_builtins(letter)} for letter in shown), form, _COLUMNS)


@letters.command("replay")
def replay_letters(
    ids: Annotated[list[str] | None, typer.Argument(help="From the list.  [default: all not yet replayed]")] = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Put dead letters back on their topics, once what stopped them has been mended."""
    from covertrace.streams.replay import dead_letters, place_of, replay_dead_letters

    with connect(servers, prefix) as client:
        known = {place_of(letter): letter for letter in dead_letters(client)}
        if missing := [each for each in ids or () if each not in known]:
            raise InputError(f"there is no dead letter {missing[0]!r}; see `covertrace dead-letters list`")
        chosen = [known[each] for each in ids] if ids else [each for each in known.values() if not each.replayed_at]
        count = replay_dead_letters(client, chosen)
    left = f"; {len(chosen) - count} were empty or truncated" if count < len(chosen) else ""
    say(f"Replayed {count} dead letters{left}.")


@answers.command("replay")
def replay_version(
    version: Annotated[str, typer.Argument(help="The plan version or rule set that was wrong, or its start.")],
    plan: Annotated[str, typer.Option(metavar="ID", help="Its plan.")],
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Submit again the requests whose latest answer came from a version. The new answers supersede the old."""
    from covertrace.streams.replay import replay_answers

    with connect(servers, prefix) as client:
        known = [each.version for each in client.catalog.plans(plan)]
        known += [each.version for each in client.catalog.rule_sets(plan)]
        if sum(each.startswith(version) for each in known) != 1:
            raise InputError(f"{version!r} does not name one version or rule set of {plan!r}")
        say(f"Replayed {replay_answers(client, plan, version)} requests.")


@escalations.command("replay")
def replay_plan(
    plan: Annotated[str, typer.Option(metavar="ID", help="The plan that has now been added.")],
    again: Annotated[bool, typer.Option("--all", help="Include those from before the last replay.")] = False,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Submit again the requests that were escalated because a plan, its version or its rules were missing."""
    from covertrace.streams.replay import replay_escalations

    with connect(servers, prefix) as client:
        if not client.catalog.plans(plan):
            raise InputError(f"there is still no plan {plan!r}; add it first")
        say(f"Replayed {replay_escalations(client, plan, again=again)} requests.")
