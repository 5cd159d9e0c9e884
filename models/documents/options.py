"""A document's plan options, such as Standard and Basic."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from covertrace.models.documents.titles import role_of
from covertrace.schemas.plans import Provision

_NOT_A_NAME = (
    "Your|The|This|Our|Other|Health|Medical|Dental|Vision|Drug|Benefits?|Group|And|Primary|Secondary|Care|Payment"
)
_OPTION = re.compile(
    rf"\b((?!(?i:{_NOT_A_NAME})\b)[A-Z][\w-]+(?: Plus)?) (?i:option|plan(?! (?:pay|prov|allow|year)))\b"
    r"|\b((?i:option|plan) (?:[A-Z]|\d{1,4}|I{2,3}))\b"
)


def option_in(words: str) -> str:
    """The option that a header or heading names, or nothing."""
    found = _OPTION.search(words)
    return found[1] or found[2] if found else ""


def names_option(asked: str, option: str) -> bool:
    """Whether what a user typed, such as "basic" or "Basic Option", names an option."""
    asked_words, option_words = ({*name.lower().split()} - {"option", "plan"} for name in (asked, option))
    return asked_words == option_words


def scheduled_options(provisions: list[Provision]) -> list[str]:
    """The options of a document that gives each its own schedule, under a heading that names it."""
    titles = dict.fromkeys(title for provision in provisions for title in provision.heading)
    names = dict.fromkeys(option_in(title) for title in titles if role_of(title) == "benefit")
    found = [name for name in names if name]
    return found if len(found) > 1 else []


def for_option(provisions: list[Provision], options: tuple[str, ...], asked: str | None) -> Iterator[Provision]:
    """Tie to an option what stands under a heading that names only that one, and drop it if another was asked for."""
    named = {option: re.compile(rf"\b{re.escape(option)}\b") for option in options}
    for provision in provisions:
        titles = [title for title in provision.heading if options and option_in(title) in options]
        own = tuple(option for option in options if titles and named[option].search(titles[-1]))
        if len(own) != 1 or provision.options:
            yield provision
        elif asked is None:
            yield replace(provision, options=own)
        elif names_option(asked, own[0]):
            yield provision
