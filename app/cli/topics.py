"""Creating the topics."""

from typing import Annotated

import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.output import say
from covertrace.schemas.base import InputError

app = typer.Typer()


@app.command()
def create(
    partitions: Annotated[int | None, typer.Option(help="For requests and answers.  [default: 12]")] = None,
    replication_factor: Annotated[int | None, typer.Option(help="[default: 3, or every broker if fewer]")] = None,
    retention_days: Annotated[float | None, typer.Option(help="For requests and answers.  [default: 7]")] = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Create the topics that are missing, and check the others. It is safe to repeat, and changes none that exists."""
    from covertrace.streams.kafka import provisioning

    layout = {"partitions": partitions, "replication_factor": replication_factor, "retention_days": retention_days}
    with connect(servers, prefix, **layout) as client:
        created = len(provisioning.create_topics(client.cluster))
        copies = f", with a replication factor of {provisioning.replicas(client.cluster)}" if created else ""
        found = len(client.cluster.names) - created
        say(f"Created {created} topics{copies}; {found} were there already.")
        try:
            misfits = provisioning.misfits(client.cluster) if found else []
        except InputError as error:  # Reading a topic's settings needs a permission that creating it does not.
            say(f"Their settings were not checked: {error}")
            return
    for misfit in misfits:
        say(misfit)
    if misfits:
        raise InputError("some topics were made with other settings; change them with Kafka's own tools")
