"""Writing published plans' rules afresh."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import say
from covertrace.cli.plan_source import versions_of
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.catalog import Build, PlanVersion
    from covertrace.streams.catalog.catalog import Catalog

app = typer.Typer()


@app.command()
def rebuild(
    plan_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="The plan.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every plan.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the rules, and fail if a build does.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="With --wait, the seconds allowed for each.")] = 900,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Rebuild rules from the stored plans, keeping corrections. Local rules are activated; an LLM's become a draft."""
    if everything == (plan_id is not None):
        raise InputError("give either a plan's id or --all")
    with connect(servers, prefix) as client:
        catalog = client.catalog
        before = {entry: catalog.build(entry.plan_id, entry.version) for entry in versions_of(catalog, plan_id)}
        for entry in before:
            client.rebuild(entry)
        say(f"Plan versions to rebuild: {len(before):,}.")
        if wait and (failed := sum(not _rebuilt(catalog, *each, timeout) for each in before.items())):
            raise InputError(f"{failed} of {len(before)} builds failed; their earlier rules are unchanged")


def _rebuilt(catalog: "Catalog", entry: "PlanVersion", before: "Build | None", timeout: float) -> bool:
    """Wait for the next build to end, and say how it went."""
    deadline = time.monotonic() + timeout
    while not (build := catalog.build(entry.plan_id, entry.version)) or build == before or build.state == "building":
        if time.monotonic() > deadline:
            raise InputError(f"no rules for {entry.plan_id} came in {timeout:g} s; is the builder running?")
        catalog.wait(catalog.position, 0.1)
    say(f"{entry.plan_id}, version {entry.version}: {catalog.problem(entry) or 'rule set ' + build.rule_set_version}")
    return build.state == "built"
