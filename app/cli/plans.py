"""Publishing and listing plans."""

import typer

app = typer.Typer()
