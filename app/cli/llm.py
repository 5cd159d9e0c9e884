"""The LLM builder's own commands."""

import typer

app = typer.Typer()
