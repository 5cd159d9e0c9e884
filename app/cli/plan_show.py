"""Showing what a plan file holds."""

import typer

app = typer.Typer()
