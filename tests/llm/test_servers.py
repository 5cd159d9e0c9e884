"""Which server is called, and with what."""

from contextlib import closing

import pytest

from covertrace.models.llm.builder import build_rules
from covertrace.models.llm.client import Client
from covertrace.models.llm.errors import BuildFailed
from covertrace.models.llm.settings import DEFAULT_MODEL, Settings
from tests.llm.mock import make_plan

PLAN = make_plan()


@pytest.fixture
def variables(monkeypatch):
    def set_all(**given):
        for name, value in given.items():
            monkeypatch.setenv(name, value)

    return set_all


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({}, {"reasoning_effort": "low"}),
        ({"COVERTRACE_LLM_MODEL": "other"}, {}),
        ({"COVERTRACE_LLM_MODEL": "other", "COVERTRACE_LLM_TEMPERATURE": "0"}, {"temperature": 0}),
        ({"COVERTRACE_LLM_REASONING_EFFORT": "high"}, {"reasoning_effort": "high"}),
    ],
)
def test_no_parameter_is_sent_that_a_model_might_refuse(vocabulary, server, variables, given, sent):
    variables(**given)
    build_rules(PLAN, vocabulary)
    always = {"model", "messages", "response_format", "max_completion_tokens"}
    assert {name: value for name, value in server.bodies[0].items() if name not in always} == sent


@pytest.mark.parametrize(
    ("version", "path", "header"),
    [
        ("2024-10-21", f"/openai/deployments/{DEFAULT_MODEL}/chat/completions?api-version=2024-10-21", "api-key"),
        ("", "/openai/v1/chat/completions", "Authorization"),
    ],
)
def test_azure(vocabulary, server, variables, version, path, header):
    variables(AZURE_OPENAI_ENDPOINT=server.url, AZURE_OPENAI_API_KEY="ours", OPENAI_API_VERSION=version)
    variables(OPENAI_BASE_URL="", AZURE_OPENAI_AD_TOKEN="", OPENAI_API_KEY="another")
    build_rules(PLAN, vocabulary)
    assert server.paths[0] == path
    assert server.headers[0][header].endswith("ours")


@pytest.mark.parametrize("version", ["2024-10-21", ""])
def test_an_azure_token_that_is_renewed_is_used(vocabulary, server, variables, tmp_path, version):
    build_rules(PLAN, vocabulary)
    token = tmp_path / "token"
    token.write_text("first\n")
    variables(AZURE_OPENAI_ENDPOINT=server.url, OPENAI_BASE_URL="", OPENAI_API_VERSION=version)
    variables(COVERTRACE_LLM_AZURE_TOKEN_FILE=str(token), AZURE_OPENAI_AD_TOKEN="expired")
    with closing(Client(Settings())) as client:
        client.complete(server.bodies[0])
        token.write_text("second\n")
        client.complete(server.bodies[0])
    assert [each["Authorization"] for each in server.headers[-2:]] == ["Bearer first", "Bearer second"]


def test_only_the_default_model_has_the_default_models_prices(variables):
    assert Settings().dollars(10**6, 10**6) == 6
    variables(COVERTRACE_LLM_MODEL="other", COVERTRACE_LLM_INPUT_PRICE="3")
    assert Settings().dollars(10**6, 10**6) == 11


def test_a_key_that_ends_in_a_line_break_is_sent_without_it(vocabulary, server, variables):
    variables(OPENAI_API_KEY="ours\n")
    build_rules(PLAN, vocabulary)
    assert server.headers[0]["Authorization"] == "Bearer ours"


def test_openai_itself_is_told_to_keep_nothing(variables):
    variables(OPENAI_BASE_URL="", OPENAI_API_KEY="unused")
    with closing(Client(Settings())) as client:  # Making one connects to nothing.
        assert (client.host, client.privacy) == ("api.openai.com", {"store": False})


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"OPENAI_BASE_URL": ""}, "set OPENAI_API_KEY"),
        ({"OPENAI_BASE_URL": "127.0.0.1:8080/v1"}, "OPENAI_BASE_URL must be an http"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:port/v1"}, "Port"),
        ({"OPENAI_API_KEY": "“pasted”"}, "OPENAI_API_KEY holds"),
        ({"OPENAI_BASE_URL": "", "AZURE_OPENAI_ENDPOINT": "http://127.0.0.1"}, "set AZURE_OPENAI_API_KEY"),
    ],
)
def test_a_wrong_address_or_key_is_named_before_any_call(variables, given, named):
    variables(**given)
    with pytest.raises(BuildFailed, match=named):
        Client(Settings())
