"""The options by which a command that takes a plan takes the payer's lists and policies too."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from covertrace.cli.output import progress, say
from covertrace.cli.plan_options import say_diagnostics
from covertrace.models.payer.describe import ROLES
from covertrace.plans.payer_files import PayerFiles

if TYPE_CHECKING:
    from covertrace.plans.payer_files import DocumentFile

_OPTIONS = {
    "auth_lists": ("--auth-list", "A list of codes that need prior authorization. Repeat it."),
    "exclusion_lists": ("--exclusion-list", "A list of codes that are not covered. Repeat it."),
    "policies": ("--policy", "A medical policy. Repeat it."),
}


def with_payer_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the three options, in place of its parameter `payer`."""

    @wraps(command)
    def wrapped(**given: Any) -> None:
        payer = PayerFiles(**{name: given.pop(name) or () for name in _OPTIONS})
        command(**given, payer=payer)

    options = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[list[Path] | None, typer.Option(flag, metavar="FILE", help=words)],
        )
        for name, (flag, words) in _OPTIONS.items()
    ]
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "payer"]
    wrapped.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in (*own, *options)}
    return wrapped


def load_documents(payer: PayerFiles) -> list["DocumentFile"]:
    """Read the lists and policies, and say what was found in each and what was doubtful."""
    if not payer:
        return []
    with progress() as bars:
        bars.add_task("Reading lists and policies", total=None)
        documents = list(payer.read())
    for document_id, _, document in documents:
        codes = len({span for listing in document.listings for span in listing.codes})
        criteria = f", {len(document.statements)} statements of criteria" if document.role == "policy" else ""
        dated = f", in force from {document.stated_date}" if document.stated_date else ""
        say(f"{document_id} ({ROLES[document.role]}): {codes:,} codes and ranges{criteria}{dated}.")
        say_diagnostics(document)
    return documents
