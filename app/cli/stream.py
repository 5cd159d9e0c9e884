"""Running and feeding the stream."""

import typer

app = typer.Typer()
