"""Publishing and listing plans."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, Row, print_records, progress, say
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.catalog import PlanVersion
    from covertrace.streams.catalog.catalog import Catalog
    from covertrace.streams.client import Client

app = typer.Typer()

_DAY = ["%Y-%m-%d"]
SHORT_VERSION = 8  # Enough to tell versions apart, and every command takes a version's start.
_TABLE: Columns = {
    "Plan id": lambda row: row["plan_id"],
    "Version": lambda row: row["version"][:SHORT_VERSION],
    "Title": lambda row: row["title"],
    "In force": lambda row: "\n".join(f"{end} {day}" for end in ("from", "to") if (day := row[f"effective_{end}"])),
    "Status": lambda row: ": ".join(filter(None, (row["status"], row["problem"]))),
    "Rule set": lambda row: (row["rule_set"] or "")[:SHORT_VERSION],
}
_SHEET: Columns = {
    "Plan id": lambda row: row["plan_id"],
    "Version": lambda row: row["version"],
    "Title": lambda row: row["title"],
    "From": lambda row: row["effective_from"] or "",
    "To": lambda row: row["effective_to"] or "",
    "Provisions": lambda row: str(row["provisions"]),
    "Status": lambda row: row["status"],
    "Rule set": lambda row: row["rule_set"] or "",
    "Problem": lambda row: row["problem"] or "",
}


@app.command()
def add(
    file: Annotated[Path, typer.Argument(help="The plan document.")],
    plan_id: Annotated[str, typer.Option("--id", help="The id by which requests name the plan.")],
    effective_from: Annotated[datetime | None, typer.Option(formats=_DAY, help="Its first day of service.")] = None,
    effective_to: Annotated[datetime | None, typer.Option(formats=_DAY, help="Its last day of service.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Build its rules, but do not activate them.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for its rules, and fail if their build does.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="With --wait, give up after so many seconds.")] = 900,
    pages: PagesOption = None,
    option: OptionOption = None,
    riders: RiderOption = None,
    overrides: OverridesOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Publish a version of a plan, with its files. The builder then writes its rules."""
    plan = load_plan(
        file,
        plan_id=plan_id,
        pages=pages,
        option=option,
        riders=riders,
        overrides=overrides,
        effective_from=effective_from and effective_from.date(),
        effective_to=effective_to and effective_to.date(),
    )
    with connect(servers, prefix) as client:
        serving = [each for each in client.catalog.plans(plan_id) if client.catalog.status(each) == "active"]
        entry = client.add_plan(plan, [file, *(riders or ())], draft=draft)
        kind = "draft" if entry.draft else "version"
        say(f"Published {kind} {entry.version} of {plan_id}: {entry.provisions} provisions.")
        for old in serving:
            if client.catalog.status(old) == "superseded" and (rules := client.catalog.active(plan_id, old.version)):
                back = f"covertrace rules activate {rules.version}"
                say(f"It supersedes {old.version}, of {old.provisions} provisions. To go back: {back}")
        if wait:
            await_build(client, entry, timeout)


@app.command("list")
def list_plans(form: FormatOption = Format.table, servers: ServersOption = None, prefix: PrefixOption = None) -> None:
    """List every version of every plan, and how its rules stand."""
    with connect(servers, prefix) as client:
        print_records([_row(client.catalog, entry) for entry in client.catalog.plans()], form, _TABLE, _SHEET)


def await_build(
    client: "Client", entry: "PlanVersion", timeout: float, on_idle: Callable[[], None] = lambda: None
) -> None:
    """Wait until the builder has dealt with this publication of a plan version, and say how that went."""
    catalog, version, deadline = client.catalog, (entry.plan_id, entry.version), time.monotonic() + timeout
    with progress() as bars:
        bars.add_task("Building rules", total=None)
        while not (build := catalog.build(*version)) or "building" in (build.state, catalog.status(entry)):
            if time.monotonic() > deadline:
                raise InputError(f"no rules for {entry.plan_id} came in {timeout:g} s; is the builder running?")
            on_idle()
            catalog.wait(catalog.position, 0.1)
    catalog.catch_up()
    if build.state == "failed":
        raise InputError(f"the rules of {entry.plan_id} could not be built: {' '.join(build.message.split())}")
    active, newest = catalog.active(*version), catalog.rule_sets(*version)[-1:]
    if active:
        say(f"Rule set {active.version} is active: {active.rules} rules.")
    if newest and newest[0] != active:
        say(f"Rule set {newest[0].version} is a draft. To use it: covertrace rules activate {newest[0].version}")


def _row(catalog: "Catalog", entry: "PlanVersion") -> Row:
    active = catalog.active(entry.plan_id, entry.version)
    fields = {name: value for name, value in msgspec.to_builtins(entry).items() if name not in ("content", "sources")}
    return fields | {
        "status": catalog.status(entry),
        "rule_set": active and active.version,
        "rule_sets": [each.version for each in catalog.rule_sets(entry.plan_id, entry.version)],
        "problem": catalog.problem(entry),
    }
