"""The options of every command that takes a plan file, and reading that file with progress and warnings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from covertrace.cli.output import progress, say
from covertrace.schemas.payer import PayerDocument
from covertrace.schemas.plans import Plan

MOST_PAGES_NAMED = 12

PagesOption = Annotated[str | None, typer.Option("--pages", metavar="A-B", help="Read only these pages of the plan.")]
OptionOption = Annotated[
    str | None, typer.Option("--option", metavar="NAME", help="The plan option to read, where there are several.")
]
RiderOption = Annotated[
    list[Path] | None,
    typer.Option("--rider", metavar="FILE", help="A rider or amendment. Repeat it; later ones take precedence."),
]
OverridesOption = Annotated[
    Path | None, typer.Option("--overrides", metavar="FILE", help="A TOML file that corrects misread sections.")
]


def load_plan(
    path: Path,
    *,
    plan_id: str | None = None,
    pages: str | None = None,
    option: str | None = None,
    riders: Sequence[Path] | None = None,
    overrides: Path | None = None,
    warn: bool = True,
) -> Plan:
    """Read a plan behind a progress bar and, unless told not to, say what was doubtful."""
    from covertrace.models.clauses.reader import read_plan

    with reading(path) as on_page:
        plan = read_plan(
            path,
            plan_id=plan_id,
            pages=pages,
            option=option,
            riders=riders or (),
            overrides=overrides,
            on_page=on_page,
        )
    if warn:
        say_diagnostics(plan)
    return plan


@contextmanager
def reading(path: Path) -> Iterator[Callable[[int, int], None]]:
    """A progress bar for a file's pages."""
    with progress() as bars:
        bar = bars.add_task(f"Reading {path.name}", total=None)
        yield lambda done, total: bars.update(bar, completed=done, total=total)


def say_diagnostics(read: Plan | PayerDocument) -> None:
    """One line for each thing that was doubtful, with the pages that it was doubtful on."""
    pages: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for diagnostic in read.diagnostics:
        pages[diagnostic.code, diagnostic.message] += [diagnostic.page] if diagnostic.page else []
    for (code, message), numbers in pages.items():
        named = ", ".join(map(str, numbers[:MOST_PAGES_NAMED]))
        more = f" and {len(numbers) - MOST_PAGES_NAMED} more" if len(numbers) > MOST_PAGES_NAMED else ""
        say(f"{code}{f' (page {named}{more})' if numbers else ''}: {message}")
