"""A user's corrections to how sections were read."""

import tomllib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from covertrace.models.documents.conventions import bare
from covertrace.models.documents.pages import page_range
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Kind, Scope


class Mark(NamedTuple):
    """What a user says that some text is."""

    kind: Kind | None = None
    scope: Scope | None = None


class Override(Struct, frozen=True, forbid_unknown_fields=True):
    """Gives a kind or a scope to the section under a heading, or to the text that starts on some pages."""

    heading: str | None = None
    pages: str | None = None
    kind: Kind | None = None
    scope: Scope | None = None

    def __post_init__(self) -> None:
        if (self.heading is None) == (self.pages is None) or not (self.kind or self.scope):
            raise ValueError("a section needs either heading or pages, and a kind or a scope")


class _File(Struct, forbid_unknown_fields=True):
    section: list[Override] = []


class Overrides:
    """The overrides of a TOML file, for a document of so many pages."""

    def __init__(self, text: str = "", pages: int = 1) -> None:
        try:
            sections = msgspec.convert(tomllib.loads(text), _File).section
        except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
            raise InputError(f"the overrides are not valid: {error}") from error
        self._by_heading = {_name(each.heading): each for each in sections if each.heading is not None}
        self._by_pages = [(page_range(each.pages, pages), each) for each in sections if each.pages is not None]
        self.unused = {name: each.heading for name, each in self._by_heading.items()}

    def mark(self, headings: Sequence[str], page: int, stated: Mark) -> Mark:
        """An inner heading's override beats an outer one's, and one for pages beats both."""
        names = [name for name in map(_name, headings if self._by_heading else ()) if name in self._by_heading]
        for name in names:
            self.unused.pop(name, None)
        for each in (*map(self._by_heading.__getitem__, names), *(one for at, one in self._by_pages if page in at)):
            stated = Mark(each.kind or stated.kind, each.scope or stated.scope)
        return stated


def _name(heading: str) -> str:
    return (bare(heading) or heading).casefold()
