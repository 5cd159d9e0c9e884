import os
from pathlib import Path

import pytest
from hypothesis import settings

from covertrace.models.attributes.vocabulary import load_vocabulary

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kafka", action="store_true", help="Run the tests that use a broker, on Apache Kafka.")


def pytest_collection_modifyitems(config, items):
    """Those in tests/kafka need Java and downloads, so they run only with --kafka."""
    on_kafka = config.getoption("--kafka")

    def wanted(item):
        return on_kafka if item.path.parent.name == "kafka" else not on_kafka or "broker" in item.fixturenames

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep every test, and every process that it starts, out of the user's own state."""
    os.environ["COVERTRACE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("COVERTRACE_RETRIEVER_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def vocabulary(private_home):
    return load_vocabulary()


@pytest.fixture(scope="session")
def shared():
    """The folder of real plans, code sets and claims, which is not part of this repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder
