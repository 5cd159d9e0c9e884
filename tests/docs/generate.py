"""Write the reference tables in docs/ again from the code: python -m tests.docs.generate

A generated table stands under a comment that names it. Where its last column is "Meaning", people write that column
in the page, and it is kept by the row's name. A row that is new gets an empty meaning, which fails the tests.
"""

import re
from pathlib import Path
from typing import get_args

import typer
from msgspec.structs import asdict

from covertrace.cli.main import app
from covertrace.console.settings import ConsoleSettings
from covertrace.models.llm.settings import Settings as LlmSettings
from covertrace.models.retrieval.settings import Settings as RetrieverSettings
from covertrace.models.training.recipe import Recipe
from covertrace.schemas.answers import Finding, Reason
from covertrace.schemas.dead_letters import Fault
from covertrace.schemas.requests import Request
from covertrace.streams.metrics import AGENTS, METRICS
from covertrace.streams.settings import Settings as StreamSettings
from covertrace.streams.topics import LAYOUTS

DOCS = Path(__file__).parents[2] / "docs"
TABLE = re.compile(r"^<!-- generated: (?P<name>[\w -]+) -->\n\n(?P<rows>(?:\|.*\n)*)", re.MULTILINE)


def code(*words):
    return ", ".join(f"`{word}`" for word in words)


def names(heading, values):
    yield heading, "Meaning"
    yield from ((code(value),) for value in values)


def settings(group):
    """An excluded field stands for a whole family of variables, which its page describes in prose."""
    yield "Name", "Default", "Meaning"
    defaults = group.model_construct()
    for name, field in group.model_fields.items():
        if not field.exclude:
            yield code(name.upper()), shown(getattr(defaults, name))


def recipe():
    yield "Field", "Default", "Meaning"
    yield from ((code(name), shown(value)) for name, value in asdict(Recipe()).items())


def shown(default):
    if isinstance(default, bool):
        return str(default).lower()
    if isinstance(default, int | float):
        return f"{default:g}"
    return code(default) if default else ""


def metrics():
    yield "Metric and labels", "Agents", "What it measures"
    for metric, agents in METRICS:
        name = metric._name + "_total" * (metric._type == "counter")
        labels = f" ({', '.join(metric._labelnames)})" if metric._labelnames else ""
        yield code(name) + labels, "all" if agents == AGENTS else ", ".join(agents), metric._documentation


def topics():
    yield "Topic", "Event", "Key"
    for topic, layout in LAYOUTS.items():
        key = "/".join(path.rpartition(".")[2] for path in layout.key)
        yield code(topic) + " (compacted)" * layout.compacted, layout.event.__name__, code(key)


def commands():
    yield "Command", "What it does"
    yield from sorted(commands_under(typer.main.get_command(app)))


def commands_under(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_under(command, f"{prefix}{name} ")
        else:
            yield code(prefix + name), re.split(r"\.(?:\s|$)", command.help)[0]


TABLES = {
    "stream settings": lambda: settings(StreamSettings),
    "console settings": lambda: settings(ConsoleSettings),
    "retriever settings": lambda: settings(RetrieverSettings),
    "llm settings": lambda: settings(LlmSettings),
    "request fields": lambda: names("Field", Request.__struct_fields__),
    "answer fields": lambda: names("Field", Finding.__struct_fields__),
    "reasons": lambda: names("Reason", get_args(Reason)),
    "faults": lambda: names("Fault", get_args(Fault)),
    "recipe": recipe,
    "metrics": metrics,
    "topics": topics,
    "commands": commands,
}


def table(found):
    heading, *rows = TABLES[found["name"]]()
    if heading[-1] == "Meaning":
        earlier = (line[1:-1].split("|") for line in found["rows"].splitlines())
        meanings = {cells[0].strip(): cells[-1].strip() for cells in earlier}
        rows = [(*row, meanings.get(row[0], "")) for row in rows]
    heading_line, *lines = (f"| {' | '.join(row)} |" for row in (heading, *rows))
    return "\n".join(
        (f"<!-- generated: {found['name']} -->", "", heading_line, "|---" * len(heading) + "|", *lines, "")
    )


def current(text):
    """A page with each generated table as the code now gives it."""
    return TABLE.sub(table, text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(current(page.read_text(encoding="utf-8")), encoding="utf-8")
