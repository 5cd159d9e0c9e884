from tests.streams.fixtures import broker, client, settings  # noqa: F401
