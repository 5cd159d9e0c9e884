"""What happens to a plan after it is added: riders, new dates, withdrawal, and taking over sign-offs."""

from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, print_records, say
from covertrace.cli.plan_source import version_named, versions_of
from covertrace.cli.plans import (
    SHORT_VERSION,
    ActivateOption,
    DraftOption,
    FromOption,
    TimeoutOption,
    WaitOption,
    await_build,
    publish,
    read_job,
    say_timeline,
    start_of,
)
from covertrace.cli.reviews import open_database
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.streams.catalog.timeline import Period

app = typer.Typer()

IdOption = Annotated[str, typer.Option("--id", metavar="ID", help="The plan.")]
VersionOption = Annotated[
    str | None, typer.Option("--version", help="A version, or its start. By default, the one that answers today.")
]

_TIMELINE: Columns = {
    "From": lambda row: str(row["first"] or ""),
    "To": lambda row: str(row["last"] or ""),
    "Version": lambda row: row["version"][:SHORT_VERSION],
    "Option": lambda row: row["option"] or "",
    "Documents": lambda row: ", ".join(row["documents"]),
}


@app.command()
def rider(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The riders, the latest last.")],
    plan_id: IdOption,
    version: VersionOption = None,
    effective_from: FromOption = None,
    draft: DraftOption = False,
    activate: ActivateOption = False,
    wait: WaitOption = False,
    timeout: TimeoutOption = 900,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Publish a version that is an existing one with more riders. Before their first day, the existing one answers."""
    from covertrace.plans.jobs import job_of

    with connect(servers, prefix) as client, TemporaryDirectory(prefix="covertrace-rider-") as folder:
        base = version_named(client.catalog, plan_id, version)
        job = job_of(client.catalog, base, Path(folder))
        first = effective_from.date() if effective_from else job.effective_from
        job = replace(job, files=(*job.files, *map(str, files)), effective_from=first)
        if base.reading is None and not activate:
            draft = True
            say("Release 0.1.0 did not keep this version's --pages and --overrides, so check the draft against it.")
        entry = publish(client, job, read_job(job), start_of(draft, activate))
        if wait:
            await_build(client, entry, timeout)


@app.command()
def dates(
    plan_id: IdOption,
    version: VersionOption = None,
    first: Annotated[str | None, typer.Option("--effective-from", metavar="DAY", help="YYYY-MM-DD, or none.")] = None,
    last: Annotated[str | None, typer.Option("--effective-to", metavar="DAY", help="YYYY-MM-DD, or none.")] = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Change the days on which a version is in force. It keeps its rules and sign-offs."""
    if first is None and last is None:
        raise InputError("give --effective-from, --effective-to or both")
    with connect(servers, prefix) as client:
        entry = version_named(client.catalog, plan_id, version)
        client.set_dates(entry, _day(first, entry.effective_from), _day(last, entry.effective_to))
        say_timeline(client.catalog, plan_id)


@app.command()
def withdraw(
    plan_id: IdOption,
    version: Annotated[str | None, typer.Option("--version", help="A version, or its start.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every version of the plan.")] = False,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Stop a version, or a whole plan, from answering. `rules activate` brings a version back."""
    if everything == (version is not None):
        raise InputError("give either --version or --all")
    with connect(servers, prefix) as client:
        catalog = client.catalog
        for entry in versions_of(catalog, plan_id) if everything else [version_named(catalog, plan_id, version)]:
            client.withdraw(entry)
        say_timeline(catalog, plan_id)


@app.command()
def timeline(
    plan_id: IdOption, form: FormatOption = Format.table, servers: ServersOption = None, prefix: PrefixOption = None
) -> None:
    """Show which version, option and riders answer on which days."""
    with connect(servers, prefix) as client:
        versions_of(client.catalog, plan_id)
        print_records(map(_period, client.catalog.timeline(plan_id)), form, _TIMELINE)


@app.command("answer-again")
def answer_again(plan_id: IdOption, servers: ServersOption = None, prefix: PrefixOption = None) -> None:
    """Send again the console's unsettled cases that another version, rule set, list or policy would answer now."""
    from covertrace.console.store.plan_cases import outdated_requests

    with connect(servers, prefix) as client, open_database() as database, database.read() as connection:
        versions_of(client.catalog, plan_id)
        sent = client.submit(outdated_requests(connection, client.catalog, plan_id))
        say(f"Cases sent to be answered again: {sent:,}.")


@app.command("carry-over")
def carry_over(
    plan_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The plans that take over.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every plan.")] = False,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Let plans that were already added take over sign-offs that have since been made on others like them."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.plans.publishing import taken_over, work_in
    from covertrace.streams.catalog.templates import donor_for

    if everything == bool(plan_ids):
        raise InputError("give either plans' ids or --all")
    with connect(servers, prefix) as client:
        catalog, changed = client.catalog, 0
        entries = [entry for each in plan_ids for entry in versions_of(catalog, each)] if plan_ids else catalog.plans()
        for entry in (each for each in entries if catalog.status(each) in ("active", "draft")):
            rules = catalog.present(entry.plan_id, entry.version)
            donor = donor_for(catalog, catalog.plan(entry.plan_id, entry.version))
            if (
                rules
                and donor
                and (work := taken_over(catalog, donor, rules, work_in(catalog, rules), load_vocabulary()))
            ):
                client.publish(work)
                changed += 1
                say(f"{entry.plan_id} takes {len(work.work.rows)} rows from {donor.plan_id}.")
        say(f"Plan versions that take something over: {changed}.")


def _day(text: str | None, present: date | None) -> date | None:
    if text is None:
        return present
    try:
        return None if text.lower() == "none" else date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a day: write YYYY-MM-DD, or none") from None


def _period(period: "Period") -> dict[str, object]:
    entry = period.entry
    documents = [each.name for each in entry.documents]
    return {
        "first": period.first,
        "last": period.last,
        "version": entry.version,
        "option": entry.option,
        "documents": documents,
    }
