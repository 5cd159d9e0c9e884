from tests.streams.fixtures import agents, broker, client, settings  # noqa: F401
