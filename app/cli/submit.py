"""Sending a file's service lines to the stream."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import ColumnOption, Format, FormatOption, OutputOption, say

app = typer.Typer()


@app.command()
def submit(
    file: Annotated[Path, typer.Argument(help="A file of codes or claims.")],
    plan: Annotated[str, typer.Option(metavar="ID", help="The plan's id, for each line that names none.")],
    wait: Annotated[bool, typer.Option("--wait", help="Print one answer for each request, in order.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="With --wait, give up after so many silent seconds.")] = 300,
    sender: Annotated[str | None, typer.Option(metavar="NAME", help="Keeps your ids apart from others'.")] = None,
    column: ColumnOption = None,
    output: OutputOption = None,
    form: FormatOption = Format.table,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Send a file's service lines as requests."""
    from covertrace.cli.service_lines import ServiceLines
    from covertrace.streams.validation import check_id

    check_id("--plan", plan)
    with connect(servers, prefix) as client:
        plans = {entry.plan_id for entry in client.catalog.plans()}
        lines = ServiceLines(file, plan, plans=plans, columns=column, output=output)
        requests = (replace(request, sender=sender) for request in lines) if sender else lines
        if not client.catalog.plans(plan):
            hint = client.catalog.hint_at(plan)
            say(f"There is no plan {plan!r} yet. Its requests wait for it, then escalate.{hint}")
        if wait or output:
            lines.report(lines.as_whole_claims(client.ask(requests, timeout)), form)
        else:
            say(f"Requests sent: {client.submit(requests):,}.")
    lines.finish()
