import os

import pytest

from covertrace.models.attributes.vocabulary import load_vocabulary


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("COVERTRACE_RETRIEVER_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def vocabulary(private_home):
    return load_vocabulary()
