"""Training and evaluating the retriever."""

import typer

app = typer.Typer()
