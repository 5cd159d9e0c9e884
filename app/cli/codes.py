"""Explaining and importing codes."""

import typer

app = typer.Typer()
