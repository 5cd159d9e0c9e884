"""Publishing and listing plans."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.documents import publish as publish_documents
from covertrace.cli.output import Columns, Format, FormatOption, Row, print_records, progress, say
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.cli.plan_options import (
    OptionOption,
    OverridesOption,
    PagesOption,
    RiderOption,
    reading,
    say_diagnostics,
)
from covertrace.plans.payer_files import DocumentFile, PayerFiles
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.plans.jobs import Job
    from covertrace.plans.publishing import Start
    from covertrace.schemas.catalog import PlanVersion
    from covertrace.schemas.plans import Plan
    from covertrace.streams.catalog.catalog import Catalog
    from covertrace.streams.client import Client

app = typer.Typer()

_DAY = ["%Y-%m-%d"]
FromOption = Annotated[
    datetime | None, typer.Option("--effective-from", formats=_DAY, help="Its first day of service.")
]
DraftOption = Annotated[bool, typer.Option("--draft", help="Build its rules, but do not activate them.")]
ActivateOption = Annotated[bool, typer.Option("--activate", help="Activate it even if it changes many rows.")]
WaitOption = Annotated[bool, typer.Option("--wait", help="Wait for its rules, and fail if their build does.")]
TimeoutOption = Annotated[float, typer.Option(min=0, help="With --wait, give up after so many seconds.")]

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
@with_payer_files
def add(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The plan document.")] = None,
    plan_id: Annotated[str | None, typer.Option("--id", help="The id by which requests name the plan.")] = None,
    manifest: Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV file that lists many plans.")] = None,
    effective_from: FromOption = None,
    effective_to: Annotated[datetime | None, typer.Option(formats=_DAY, help="Its last day of service.")] = None,
    draft: DraftOption = False,
    activate: ActivateOption = False,
    wait: WaitOption = False,
    timeout: TimeoutOption = 900,
    pages: PagesOption = None,
    option: OptionOption = None,
    riders: RiderOption = None,
    overrides: OverridesOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
    *,
    payer: PayerFiles,
) -> None:
    """Publish a version of a plan, with its files. The builder then writes its rules."""
    from covertrace.plans.jobs import Job

    start, documents = start_of(draft, activate), load_documents(payer)
    if manifest and not any((file, plan_id, effective_from, effective_to, pages, option, riders, overrides)):
        with connect(servers, prefix) as client:
            return _add_listed(client, manifest, start, documents, timeout if wait else None)
    if manifest or file is None or plan_id is None:
        raise InputError("give either a plan's file and --id, or a --manifest that says how to read each plan")
    job = Job(
        plan_id=plan_id,
        files=tuple(map(str, (file, *(riders or ())))),
        pages=pages,
        option=option,
        overrides=str(overrides) if overrides else None,
        effective_from=effective_from and effective_from.date(),
        effective_to=effective_to and effective_to.date(),
    )
    plan = read_job(job)
    with connect(servers, prefix) as client:
        entry = _publish_with(client, job, plan, start, documents)
        return await_build(client, entry, timeout) if wait else None


def _add_listed(
    client: "Client", manifest: Path, start: "Start", documents: list[DocumentFile], timeout: float | None
) -> None:
    """A bad line is named, and holds up no other."""
    from covertrace.plans.manifest import read_manifest
    from covertrace.streams.errors import Unavailable

    listed, failed = list(read_manifest(manifest)), 0
    documents_of = cache(load_documents)  # Many plans have the same lists.
    for line, job, payer in listed:
        try:
            if isinstance(job, InputError):
                raise job
            entry = _publish_with(client, job, read_job(job), start, [*documents, *documents_of(payer)])
            if timeout is not None:
                await_build(client, entry, timeout)
        except Unavailable:
            raise
        except InputError as error:
            failed += 1
            say(f"{manifest.name}, line {line}: {error}")
    if failed:
        raise InputError(f"{failed} of the {len(listed)} plans in {manifest.name} failed; the others were added")


def _publish_with(
    client: "Client", job: "Job", plan: "Plan", start: "Start", documents: list[DocumentFile]
) -> "PlanVersion":
    """The lists and policies go first, so that the plan never answers without them."""
    client.catalog.check_spelling(job.plan_id)
    publish_documents(client, documents, [job.plan_id])
    return publish(client, job, plan, start)


def start_of(draft: bool, activate: bool) -> "Start":
    if draft and activate:
        raise InputError("give either --draft or --activate")
    return "draft" if draft else "active" if activate else "checked"


def read_job(job: "Job") -> "Plan":
    """Read a plan behind a progress bar, and say what was doubtful."""
    with reading(Path(job.files[0])) as on_page:
        plan = job.read(on_page)
    say_diagnostics(plan)
    if plan.options and not plan.option:
        say(f"It has the options {', '.join(plan.options)}. Add each under an id of its own, with --option.")
    return plan


def publish(client: "Client", job: "Job", plan: "Plan", start: "Start") -> "PlanVersion":
    """Publish what a job has read, and say what follows from that."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.retrieval.retriever import Retriever
    from covertrace.plans.publishing import Publisher

    catalog, vocabulary = client.catalog, load_vocabulary()
    entry, is_repeat, held, rival = Publisher(client, vocabulary, lambda: Retriever(vocabulary)).publish(
        job, plan, start
    )
    if is_repeat:
        say(f"This is already version {entry.version} of {job.plan_id} ({catalog.status(entry)}). No answer changes.")
        return entry
    kind = "draft" if entry.draft else "version"
    say(f"Published {kind} {entry.version} of {job.plan_id}: {entry.provisions} provisions.")
    if rival and held:
        versions = f"{rival.version[:SHORT_VERSION]} {entry.version[:SHORT_VERSION]}"
        say(f"It is a draft because {held}. To see how: covertrace plan diff --id {job.plan_id} {versions}")
    elif rival and catalog.status(rival) == "superseded" and (rules := catalog.active(job.plan_id, rival.version)):
        back = f"covertrace rules activate {rules.version}"
        say(f"It supersedes {rival.version}, of {rival.provisions} provisions. To go back: {back}")
    if rival and not entry.draft:
        say_timeline(catalog, job.plan_id)
    return entry


def say_timeline(catalog: "Catalog", plan_id: str) -> None:
    """Say which version answers on which days."""
    from covertrace.plans.publishing import days_of

    periods = [f"{each.entry.version[:SHORT_VERSION]} {days_of(each)}" for each in catalog.timeline(plan_id)]
    say(f"{plan_id} is answered by version {'; '.join(periods)}." if periods else f"No version of {plan_id} answers.")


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
    if active and (status := catalog.status(entry)) != "active":
        say(f"Rule set {active.version} has {active.rules} rules, but its version is {status}.")
    elif active:
        say(f"Rule set {active.version} is active: {active.rules} rules.")
    if newest and newest[0] != active:
        say(f"Rule set {newest[0].version} is a draft. To use it: covertrace rules activate {newest[0].version}")


def _row(catalog: "Catalog", entry: "PlanVersion") -> Row:
    active = catalog.active(entry.plan_id, entry.version)
    fields = {
        name: value
        for name, value in msgspec.to_builtins(entry).items()
        if name not in ("content", "sources", "reading")
    }
    return fields | {
        "status": catalog.status(entry),
        "rule_set": active and active.version,
        "rule_sets": [each.version for each in catalog.rule_sets(entry.plan_id, entry.version)],
        "problem": catalog.problem(entry),
    }
