"""A plan and its rules, from a file or from the stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.broker_options import connect
from covertrace.cli.plan_options import load_plan
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.catalog import PlanVersion
    from covertrace.schemas.plans import Plan
    from covertrace.schemas.rules import RuleSet
    from covertrace.streams.catalog.catalog import Catalog

PublishedOption = Annotated[
    str | None, typer.Option("--id", metavar="ID", help="A published plan, in place of a file.")
]


def from_file(
    path: Path, builder: str, pages: str | None, option: str | None, riders: list[Path] | None, overrides: Path | None
) -> tuple["Plan", "RuleSet"]:
    """Read a plan and build its rules."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.builders import build_rules

    plan = load_plan(path, pages=pages, option=option, riders=riders, overrides=overrides)
    return plan, build_rules(plan, load_vocabulary(), builder)


def versions_of(catalog: "Catalog", plan_id: str | None) -> list["PlanVersion"]:
    """The published versions of a plan, which must have some; or, with no id, those of every plan."""
    entries = catalog.plans(plan_id)
    if plan_id and not entries:
        raise InputError(f"there is no plan {plan_id!r}; see `covertrace plan list`")
    return entries


def published(plan_id: str, version: str | None, servers: str | None, prefix: str | None) -> tuple["Plan", "RuleSet"]:
    """A rule set, by the start of its version or of its plan's. With neither, the one that answers today."""
    with connect(servers, prefix) as client:
        catalog = client.catalog
        entries = versions_of(catalog, plan_id)
        if version:
            found = [each for each in catalog.rule_sets(plan_id) if each.version.startswith(version)]
            entries = [entry for entry in entries if entry.version.startswith(version)]
        else:
            found, entries = [], [catalog.choose(plan_id, None) or entries[-1]]
        for entry in entries:
            active = catalog.active(plan_id, entry.version)
            found += [active] if active else catalog.rule_sets(plan_id, entry.version)[-1:]
        if len(found) != 1:
            which = f"whose version starts {version!r}" if version else "yet"
            raise InputError(f"{plan_id} has {len(found) or 'no'} rule sets {which}; see `covertrace rules list`")
        return catalog.plan(plan_id, found[0].plan_version), catalog.rule_set(plan_id, found[0].version)
