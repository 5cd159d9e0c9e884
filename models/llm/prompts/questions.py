"""One prompt, with what is needed to check and keep its answer."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal, Protocol

import msgspec

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.prompts import forms, tokens
from covertrace.models.llm.prompts.names import short_name
from covertrace.models.llm.settings import Settings
from covertrace.schemas.base import digest

Task = Literal["rule", "describe"]

FORMS: Mapping[Task, type[forms.Form]] = {"rule": forms.Rulings, "describe": forms.Descriptions}
_ALWAYS_LISTED: Mapping[Task, tuple[str, ...]] = {
    "rule": ("fact", "purpose"),
    "describe": ("class", "purpose"),
}


class Question(msgspec.Struct, frozen=True, kw_only=True):
    """`items` gives the cache key of each thing asked about, and `sentences` the lasting address of each id."""

    task: Task
    system: str
    text: str
    items: dict[str, str]
    sentences: dict[str, str] = {}

    @property
    def id(self) -> str:
        return f"{self.task}-{digest(self)[:12]}"

    @property
    def input_tokens(self) -> int:
        schema = msgspec.json.encode(forms.json_schema(FORMS[self.task])).decode()
        return tokens.likely(self.system + self.text + schema)

    def body(self, settings: Settings) -> dict[str, Any]:
        """The request for a chat completion."""
        schema = {"name": self.task, "strict": True, "schema": forms.json_schema(FORMS[self.task])}
        return {
            "model": settings.model,
            "messages": [{"role": "system", "content": self.system}, {"role": "user", "content": self.text}],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_completion_tokens": settings.output_tokens,
            **settings.sampling,
        }


class Job(Protocol):
    def questions(self, size: int) -> list[Question]:
        """Prompts of about `size` tokens at most, for just what has no answer yet."""


@cache
def instructions(task: Task) -> str:
    return (files(__package__) / f"{task}.md").read_text(encoding="utf-8")


def store_key(task: Task, settings: Settings, *content: object) -> str:
    """Where the answer about some content is kept. Another model, or other instructions, must answer afresh."""
    return digest(instructions(task), settings.model, content)


def system_prompt(task: Task, vocabulary: Vocabulary) -> str:
    """The instructions, and the few attributes that bear on everything."""
    lists = (
        f"{kind.capitalize()} attributes: "
        + ", ".join(short_name(name) for name, attribute in vocabulary.attributes.items() if attribute.kind == kind)
        for kind in _ALWAYS_LISTED[task]
    )
    return "\n".join([instructions(task), *lists])
