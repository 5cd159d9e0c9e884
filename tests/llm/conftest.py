import os

import pytest

from covertrace.models.attributes.vocabulary import load_vocabulary
from tests.llm.mock import Server


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Every test has an empty store, and an SDK that can reach nothing but the mock."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_OPENAI_", "COVERTRACE_LLM_")):
            monkeypatch.delenv(name)
    with Server() as mock:
        monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("COVERTRACE_LLM_RETRIES", "2")
        yield mock
        mock.shutdown()


@pytest.fixture
def vocabulary(server):
    return load_vocabulary()
