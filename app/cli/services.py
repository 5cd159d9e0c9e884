"""Running the long-lived services."""

import os
import socket
import time
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption
from covertrace.cli.output import say
from covertrace.cli.rule_options import Builder, BuilderOption
from covertrace.schemas.base import InputError

app = typer.Typer()


class Service(StrEnum):
    scorer = "scorer"
    inference = "inference"
    builder = "builder"
    console = "console"


HostOption = Annotated[str | None, typer.Option("--host", help="The address on which the console listens.")]
PortOption = Annotated[int | None, typer.Option("--port", min=0, max=65535, help="The console's port.")]


@app.command()
def run(
    service: Annotated[Service, typer.Argument(help="The service to run.")],
    builder: BuilderOption = Builder.local,
    instance_id: Annotated[str | None, typer.Option(help="This worker's stable name in its consumer groups.")] = None,
    metrics_port: Annotated[int | None, typer.Option(help="The port of /metrics, /healthz and /readyz.")] = None,
    host: HostOption = None,
    port: PortOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Run one service until SIGTERM or Ctrl-C. To scale an agent, run more of it."""
    from covertrace.streams.settings import Settings

    settings = Settings(
        bootstrap_servers=servers,
        topic_prefix=prefix,
        builder=builder.value,
        instance_id=instance_id,
        metrics_port=metrics_port,
    )
    os.umask(0o077)  # What a service writes can hold requests' text.
    if service is Service.console:
        from covertrace.console.server import serve

        os.environ.update(settings.environment() | _console_variables(host, port))
        serve()
    else:
        from covertrace.streams.agents import assembly, process

        agent = next(name for name in assembly.ASSEMBLE if name == service)
        process.run(settings, agent, assembly.ASSEMBLE[agent])


@app.command()
def up(
    builder: BuilderOption = Builder.local,
    host: HostOption = None,
    port: PortOption = None,
    broker_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Start a local broker here, even if another is configured.")
    ] = None,
    in_memory: Annotated[
        bool, typer.Option("--in-memory", help="Use a broker that needs no Java and no download, and keep nothing.")
    ] = False,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Run all the services until Ctrl-C, and a local Kafka node if no broker is configured."""
    from covertrace.console.settings import ConsoleSettings
    from covertrace.local.pipeline import USUAL_PORT, persistent, temporary
    from covertrace.streams.settings import Settings

    if servers and (in_memory or broker_port is not None):
        raise InputError("give --bootstrap-servers to use a broker, or the options that start one, but not both")
    settings = Settings(bootstrap_servers=servers, topic_prefix=prefix, builder=builder.value)
    os.environ.update(_console_variables(host, port))
    console = ConsoleSettings()
    console.check_exposure()
    _check_free(console.host, console.port)
    services = [each.value for each in Service]
    if in_memory:
        running = temporary(settings, services, USUAL_PORT if broker_port is None else broker_port)
    else:
        running = persistent(settings, services, broker_port, say)
    with suppress(KeyboardInterrupt), running as pipeline:
        address = pipeline.client.settings.bootstrap_servers
        say(f"Starting the services on the broker at {address}. Ctrl-C stops them.")
        if address != Settings().bootstrap_servers:
            say(f"For other commands: export COVERTRACE_BOOTSTRAP_SERVERS={address}")
        say(f"The console: {console.url}")
        while True:
            pipeline.check()
            time.sleep(0.2)


def _check_free(host: str, port: int) -> None:
    """Fail now if the console's port is taken, and not after everything else has started."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"the console cannot listen on port {port}; see --port and --host: {error}") from error


def _console_variables(host: str | None, port: int | None) -> dict[str, str]:
    given = {"COVERTRACE_CONSOLE_HOST": host, "COVERTRACE_CONSOLE_PORT": port}
    return {name: str(value) for name, value in given.items() if value is not None}
