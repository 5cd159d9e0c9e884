import os

import pytest

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.llm import builder
from covertrace.models.llm.rulings.kinds import Kind
from tests.llm.mock import Server

CODES = ("27447", "97810", "15823", "44950", "V5261", "J0585")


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


@pytest.fixture(autouse=True)
def few_kinds(request, monkeypatch, vocabulary):
    """A build is quick, and fits one prompt, unless the test asks for `every_kind`."""
    if "every_kind" not in request.fixturenames:
        kinds = [Kind.of(vocabulary.profile(code)) for code in CODES]
        monkeypatch.setattr(builder, "all_kinds", lambda _: kinds)


@pytest.fixture
def every_kind():
    """Leave the builder all the vocabulary's kinds."""


@pytest.fixture
def vocabulary(server):
    return load_vocabulary()
