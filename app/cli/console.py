"""The review console's commands."""

import typer

app = typer.Typer()
