"""A user's corrections to how sections were read."""

import tomllib

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.documents.context import Context
from covertrace.models.documents.pages import page_range
from covertrace.models.documents.titles import bare
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Kind, Scope


class Override(Struct, frozen=True, forbid_unknown_fields=True):
    """Gives a kind or a scope to the section under a heading, or to the text that starts on some pages."""

    heading: str | None = None
    pages: str | None = None
    kind: Kind | None = None
    scope: Scope | None = None

    def __post_init__(self) -> None:
        if (self.heading is None) == (self.pages is None) or not (self.kind or self.scope):
            raise ValueError("a section needs either heading or pages, and a kind or a scope")

    def apply(self, context: Context) -> Context:
        if self.kind and self.kind != context.role:
            context = replace(context, role=self.kind, name="", within="")
        return replace(context, forced=context.forced or bool(self.kind), scope=self.scope or context.scope)


class _File(Struct, forbid_unknown_fields=True):
    section: list[Override] = []


class Overrides:
    """The overrides of a TOML file, for a document of so many pages."""

    def __init__(self, text: str = "", pages: int = 1) -> None:
        try:
            sections = msgspec.convert(tomllib.loads(text), _File).section
        except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
            raise InputError(f"the overrides are not valid: {error}") from error
        self._by_heading = {bare(each.heading).lower(): each for each in sections if each.heading is not None}
        self._by_pages = [(page_range(each.pages, pages), each) for each in sections if each.pages is not None]
        self.unused = {name: each.heading for name, each in self._by_heading.items()}

    def for_heading(self, title: str, context: Context) -> Context:
        name = bare(title).lower()
        self.unused.pop(name, None)
        return self._by_heading[name].apply(context) if name in self._by_heading else context

    def for_page(self, page: int, context: Context) -> Context:
        for pages, override in self._by_pages:
            if page in pages:
                context = override.apply(context)
        return context
