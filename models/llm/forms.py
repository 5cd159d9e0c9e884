"""The forms that the model fills in. It points to sentences by id, so it cannot invent a quotation."""

from typing import Any, Literal

import msgspec


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Circumstance(Form, frozen=True):
    role: Literal["only_if", "unless"]
    at: str
    services: tuple[str, ...]
    facts: tuple[str, ...]
    ages: tuple[int, ...]


class Statement(Form, frozen=True):
    at: str
    effect: Literal["cover", "exclude", "exclude_unless_granted", "require_auth", "waive_auth"]
    how: Literal["title", "named", "local"]
    of: tuple[str, ...]
    provisos: tuple[Circumstance, ...]


class Reading(Form, frozen=True):
    rules: tuple[Statement, ...]
    limits: tuple[str, ...]
    none: tuple[int, ...]


class Ruling(Form, frozen=True):
    kinds: tuple[str, ...]
    outcome: Literal["covered", "excluded", "conditional", "silent"]
    at: str
    provisos: tuple[Circumstance, ...]


class Rulings(Form, frozen=True):
    rulings: tuple[Ruling, ...]


class Proposal(Form, frozen=True):
    name: str
    label: str


class Described(Form, frozen=True):
    code: str
    true: tuple[str, ...]
    maybe: tuple[str, ...]
    new: tuple[Proposal, ...]


class Descriptions(Form, frozen=True):
    codes: tuple[Described, ...]


def json_schema(form: type[Form]) -> dict[str, Any]:
    """A form as strict structured output takes it: an object at the root, and a type on every value."""
    parts = msgspec.json.schema(form)["$defs"]
    for part in parts.values():
        for field in part["properties"].values():
            if "enum" in field:
                field["type"] = "string"
    return {**parts.pop(form.__name__), "$defs": parts}
