"""The forms that the model fills in. It points to sentences by id, so it cannot invent a quotation."""

from typing import Any, Literal

import msgspec


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Circumstance(Form, frozen=True):
    at: str
    facts: tuple[str, ...]
    ages: tuple[int, ...]


class Ruling(Form, frozen=True):
    kinds: tuple[str, ...]
    outcome: Literal["covered", "excluded", "covered_if", "excluded_if", "excluded_unless", "silent"]
    at: str
    provisos: tuple[Circumstance, ...]

    @property
    def is_conditional(self) -> bool:
        return self.outcome.endswith(("_if", "_unless"))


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
