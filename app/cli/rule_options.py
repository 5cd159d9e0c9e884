"""The options that choose how rules are built and run."""

from enum import StrEnum
from typing import Annotated

import typer


class Builder(StrEnum):
    local = "local"
    llm = "llm"


class Engine(StrEnum):
    compiled = "compiled"
    experta = "experta"


BuilderOption = Annotated[Builder, typer.Option(envvar="COVERTRACE_BUILDER", help="What writes the plan's rules.")]
EngineOption = Annotated[Engine, typer.Option(envvar="COVERTRACE_ENGINE", help="What runs the rules.")]
