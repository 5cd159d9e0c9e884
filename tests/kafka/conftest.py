from tests.streams.certificates import certificate  # noqa: F401
from tests.streams.fixtures import agents, broker, client, settings  # noqa: F401
