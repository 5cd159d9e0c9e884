"""The protocol against a real server, such as llama.cpp's with a small model. Nothing here judges the answers."""

import os
from contextlib import closing

import pytest

from covertrace.models.llm import replies
from covertrace.models.llm.builder import judge_of
from covertrace.models.llm.client import Client
from covertrace.models.llm.errors import Unusable
from covertrace.models.llm.prompts.checking import Checked
from covertrace.models.llm.settings import Settings
from tests.llm.mock import TEXTS, make_plan

URL = os.environ.get("COVERTRACE_TEST_LLM_URL")
pytestmark = pytest.mark.skipif(not URL, reason="COVERTRACE_TEST_LLM_URL names no server")


def bounded(body):
    """A tiny model repeats itself until it is cut off, unless each list is held to one item."""
    schema = body["response_format"]["json_schema"]["schema"]
    for part in (schema, *schema["$defs"].values()):
        for field in part["properties"].values():
            field |= {"maxItems": 1} if field.get("type") == "array" else {}
    return body


@pytest.fixture
def ask(vocabulary, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", URL)

    def ask(texts, **given):
        settings = Settings(retries=0, **given)
        question, *_ = judge_of(make_plan(texts), vocabulary, settings).questions(settings.prompt_tokens)
        with closing(Client(settings)) as client:
            reply = replies.decode(client.complete(bounded(question.body(settings))))
        return Checked(question, reply.content(question), vocabulary)

    return ask


def test_the_answer_fits_the_schema(ask):
    checked = ask(TEXTS[1:2], output_tokens=400)
    assert len(checked.answers) + len(checked.unanswered) > 0


def test_a_cut_answer_is_named(ask):
    with pytest.raises(Unusable, match="truncated"):
        ask(TEXTS[1:2], output_tokens=4)


def test_a_prompt_beyond_the_context_is_named(ask):
    with pytest.raises(Unusable, match=r"too large for the server|cut the prompt"):
        ask([("benefit", " ".join(f"Surgery {number} is paid." for number in range(3000)))])
