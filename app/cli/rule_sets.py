"""Listing the published rule sets, and choosing the one that answers."""

from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Columns, Format, FormatOption, print_records, say
from covertrace.cli.plan_source import versions_of
from covertrace.cli.plans import SHORT_VERSION, say_timeline
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.catalog import RuleSetVersion
    from covertrace.streams.catalog.catalog import Catalog

app = typer.Typer()

PlanOption = Annotated[str | None, typer.Option("--plan", metavar="ID", help="Look only at this plan's rule sets.")]

_SHEET: Columns = {
    "Plan id": lambda row: row["plan_id"],
    "Plan version": lambda row: row["plan_version"],
    "Version": lambda row: row["version"],
    "Rules": lambda row: str(row["rules"]),
    "Builder": lambda row: row["builder"],
    "Cause": lambda row: row["cause"],
    "Built at": lambda row: row["built_at"][:19],
    "Active": lambda row: "yes" if row["active"] else "",
}
_TABLE: Columns = {
    **_SHEET,
    "Plan version": lambda row: row["plan_version"][:SHORT_VERSION],
    "Version": lambda row: row["version"][:SHORT_VERSION],
    "Built at": lambda row: row["built_at"][:16].replace("T", " "),
}


@app.command("list")
def list_rule_sets(
    plan: PlanOption = None,
    form: FormatOption = Format.table,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """List the published rule sets, drafts included, oldest first."""
    with connect(servers, prefix) as client:
        rows = [
            {name: value for name, value in msgspec.to_builtins(each).items() if name not in ("content", "sketch")}
            | {"active": _is_active(client.catalog, each)}
            for each in _rule_sets(client.catalog, plan)
        ]
    print_records(rows, form, _TABLE, _SHEET)


@app.command()
def activate(
    version: Annotated[str, typer.Argument(help="A rule set's version, or its start, from `rules list`.")],
    plan: PlanOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Make a rule set answer for its plan version. Activating an older one rolls back."""
    with connect(servers, prefix) as client:
        plans = {each.plan_id for each in _rule_sets(client.catalog, plan) if each.version.startswith(version)}
        if not plans:
            raise InputError(f"no rule set's version starts {version!r}; see `covertrace rules list`")
        if len(plans) > 1:
            raise InputError(f"{len(plans)} plans have a rule set that starts {version!r}; name one with --plan")
        chosen = client.activate(plans.pop(), version)
        say(f"Rule set {chosen.version} is active for version {chosen.plan_version} of {chosen.plan_id}.")
        say_timeline(client.catalog, chosen.plan_id)


def _is_active(catalog: "Catalog", rules: "RuleSetVersion") -> bool:
    version = rules.plan_id, rules.plan_version
    return catalog.active(*version) == rules and catalog.status(catalog.known(*version)) == "active"


def _rule_sets(catalog: "Catalog", plan_id: str | None) -> list["RuleSetVersion"]:
    entries = versions_of(catalog, plan_id)
    return [each for entry in entries for each in catalog.rule_sets(entry.plan_id, entry.version)]
