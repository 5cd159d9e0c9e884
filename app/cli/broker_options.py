"""The options of every command that talks to the broker."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from covertrace.streams.client import Client


ServersOption = Annotated[
    str | None,
    typer.Option("--bootstrap-servers", metavar="HOST:PORT", help="The Kafka brokers.  [default: 127.0.0.1:9092]"),
]
PrefixOption = Annotated[
    str | None, typer.Option("--topic-prefix", help="What every topic's name starts with.  [default: covertrace.]")
]


def connect(servers: str | None, prefix: str | None, **more: Any) -> "Client":
    """A client, with the flags in place of their variables."""
    from covertrace.streams.client import Client
    from covertrace.streams.settings import Settings

    return Client(Settings(bootstrap_servers=servers, topic_prefix=prefix, **more), strict=True)
