"""Inspecting a plan's rules."""

import typer

app = typer.Typer()
