"""A plan and its rules, from a file or from the stream."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import Format, FormatOption, say
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.cli.plan_options import (
    OptionOption,
    OverridesOption,
    PagesOption,
    RiderOption,
    load_plan,
    say_diagnostics,
)
from covertrace.cli.rule_options import Builder, BuilderOption
from covertrace.models.payer.apply.lookup import PayerDocuments
from covertrace.plans.payer_files import PayerFiles, documents_from
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.catalog import PlanVersion
    from covertrace.schemas.plans import Plan
    from covertrace.schemas.rules import RuleSet
    from covertrace.streams.catalog.catalog import Catalog

PublishedOption = Annotated[
    str | None, typer.Option("--id", metavar="ID", help="A published plan, in place of a file.")
]
FileArgument = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The plan document.")]
VersionOption = Annotated[str | None, typer.Option(help="With --id: a rule set's version, or its start.")]


def plan_command(app: typer.Typer, report: Callable[..., None]) -> None:
    """Make a report into a command of its name, with the options that choose a plan and its rules.

    The report takes the plan, the rule set and the format. Any further parameters become options too, but for
    `payer_documents`, which is given the plan's lists and policies.
    """

    def command(
        file: FileArgument = None,
        plan_id: PublishedOption = None,
        version: VersionOption = None,
        pages: PagesOption = None,
        option: OptionOption = None,
        rider: RiderOption = None,
        overrides: OverridesOption = None,
        builder: BuilderOption = Builder.local,
        form: FormatOption = Format.table,
        servers: ServersOption = None,
        prefix: PrefixOption = None,
        *,
        payer: PayerFiles,
        **more: Any,
    ) -> None:
        payer_documents = documents_from(load_documents(payer))
        if any(each.name == "payer_documents" for each in own):
            more["payer_documents"] = (
                payer_documents if payer or not plan_id else _published_documents(plan_id, servers, prefix)
            )
        if plan_id and not file:
            report(*published(plan_id, version, servers, prefix), form, **more)
        elif file and not plan_id:
            report(*from_file(file, builder, pages, option, rider, overrides), form, **more)
        else:
            raise InputError("name either a plan file or, with --id, a published plan")

    shared, own = (list(inspect.signature(each).parameters.values()) for each in (command, report))
    options = [*shared[:-2], *(each for each in own[3:] if each.name != "payer_documents")]
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ |= {each.name: each.annotation for each in own[3:]}
    app.command(report.__name__, help=report.__doc__)(with_payer_files(command))


def _published_documents(plan_id: str, servers: str | None, prefix: str | None) -> PayerDocuments:
    with connect(servers, prefix) as client:
        return client.catalog.payer.serving(plan_id)


def from_file(
    path: Path, builder: str, pages: str | None, option: str | None, riders: list[Path] | None, overrides: Path | None
) -> tuple["Plan", "RuleSet"]:
    """Read a plan and build its rules."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.builders import build_rules

    plan = load_plan(path, pages=pages, option=option, riders=riders, overrides=overrides)
    return plan, build_rules(plan, load_vocabulary(), builder)


def versions_of(catalog: "Catalog", plan_id: str | None) -> list["PlanVersion"]:
    """The published versions of a plan, which must have some; or, with no id, those of every plan."""
    entries = catalog.plans(plan_id)
    if plan_id and not entries:
        raise InputError(f"there is no plan {plan_id!r}; see `covertrace plan list`")
    return entries


def version_named(catalog: "Catalog", plan_id: str, start: str | None) -> "PlanVersion":
    """A plan's version, by its start. With none, the one that answers today, or else the latest."""
    entries = versions_of(catalog, plan_id)
    if start is None:
        return catalog.choose(plan_id, None) or entries[-1]
    found = [entry for entry in entries if entry.version.startswith(start)]
    if len(found) != 1:
        raise InputError(
            f"{plan_id} has {len(found) or 'no'} versions that start {start!r}; see `covertrace plan list`"
        )
    return found[0]


def published(plan_id: str, version: str | None, servers: str | None, prefix: str | None) -> tuple["Plan", "RuleSet"]:
    """A rule set, by the start of its version or of its plan's. With neither, the one that answers today."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.write.rule_sets import is_stale

    with connect(servers, prefix) as client:
        catalog = client.catalog
        entries = versions_of(catalog, plan_id)
        if version:
            found = [each for each in catalog.rule_sets(plan_id) if each.version.startswith(version)]
            entries = [entry for entry in entries if entry.version.startswith(version)]
        else:
            found, entries = [], [version_named(catalog, plan_id, None)]
        found += filter(None, (catalog.present(plan_id, entry.version) for entry in entries))
        if len(found) != 1:
            which = f"whose version starts {version!r}" if version else "yet"
            raise InputError(f"{plan_id} has {len(found) or 'no'} rule sets {which}; see `covertrace rules list`")
        plan, rule_set = catalog.plan(plan_id, found[0].plan_version), catalog.rule_set(plan_id, found[0].version)
    say_diagnostics(plan)
    if is_stale(rule_set, load_vocabulary()):
        say(
            f"Rule set {rule_set.version} is from an earlier model or vocabulary, and may be wrong: see `plan rebuild`."
        )
    return plan, rule_set
