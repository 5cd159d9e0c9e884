"""Answering codes with no broker."""

import typer

app = typer.Typer()
