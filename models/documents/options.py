"""A document's plan options, such as Standard and Basic."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

from covertrace.models.documents.blocks import Block
from covertrace.models.documents.elements import Element

_SCHEDULE = re.compile(r"(?i)\b(?:schedule|summary of|highlights|option benefits)\b")
_NOT_A_NAME = (
    "Your|The|This|Our|Other|Health|Medical|Dental|Vision|Drug|Benefits?|Group|And|Primary|Secondary|Care|Payment"
)
_OPTION = re.compile(
    rf"\b((?!(?i:{_NOT_A_NAME})\b)[A-Z][\w-]+(?: Plus)?) (?i:option|plan(?! (?:pay|prov|allow|year)))\b"
    r"|\b((?i:option|plan) (?:[A-Z]|\d{1,4}|I{2,3}))\b"
)
_LONGEST_NAME, _FEWEST_HEADINGS = 4, 5


def option_in(words: str) -> str:
    """The option that a header or heading names, or nothing."""
    found = _OPTION.search(words)
    return found[1] or found[2] if found else ""


def names_option(asked: str, option: str) -> bool:
    """Whether what a user typed, such as "basic" or "Basic Option", names an option."""
    asked_words, option_words = ({*name.lower().split()} - {"option", "plan"} for name in (asked, option))
    return asked_words == option_words


def mark_options(elements: list[Element], margins: Sequence[Block]) -> tuple[str, ...]:
    """The options that columns stand for, or else that have schedules or chapters of their own.

    What stands under a heading that names only one of them is tied to it.
    """
    paths = dict.fromkeys(each.heading for each in elements)
    scheduled = dict.fromkeys(option_in(title) for path in paths for title in path if _SCHEDULE.search(title))
    in_columns = dict.fromkeys(cell.option for each in elements for cell in each.cells)
    options = tuple(filter(None, in_columns)) or tuple(filter(None, scheduled))
    if len(options) < 2 and not any(in_columns):
        return _mark_chapters(elements, margins)
    named = {path: _named(path, options) for path in paths}
    for each in elements:
        each.options = named[each.heading]
    return options


def _mark_chapters(elements: list[Element], margins: Sequence[Block]) -> tuple[str, ...]:
    """One running header is an option's name, and the pages under another go through the same headings again."""
    pages: defaultdict[str, set[int]] = defaultdict(set)
    for block in (each for each in margins if each.text.words <= _LONGEST_NAME):
        pages[block.value].add(block.text.boxes[0].page)
    running = {header: own for header, own in pages.items() if len(own) > 1}
    under = {header: [each for each in elements if each.text.boxes[0].page in own] for header, own in running.items()}
    titles = {header: {each.heading[-1] for each in own if each.heading} for header, own in under.items()}
    chapters: dict[str, str] = {}
    for named, other in permutations(running, 2):
        is_repeated = len(titles[named] & titles[other]) >= max(_FEWEST_HEADINGS, len(titles[named]) / 2)
        if _OPTION.fullmatch(named) and is_repeated and running[named].isdisjoint(running[other]):
            chapters |= {header: option_in(header) or header for header in (named, other)}
    for header, option in chapters.items():
        for each in under[header]:
            each.options = (option,)
    return tuple(dict.fromkeys(chapters.values()))


def _named(path: tuple[str, ...], options: tuple[str, ...]) -> tuple[str, ...]:
    titles = [title for title in path if option_in(title) in options]
    own = tuple(option for option in options if titles and re.search(rf"\b{re.escape(option)}\b", titles[-1]))
    return own if len(own) == 1 else ()
