import threading
import time
from functools import partial

import pytest

from covertrace.models.llm.asking import ATTEMPTS
from covertrace.models.llm.builder import build_rules
from covertrace.models.llm.errors import BuildFailed
from covertrace.models.llm.usage import totals
from covertrace.schemas.base import InputError
from tests.llm.mock import NEEDLES, TEXTS, answer, completion, make_plan

PLAN = make_plan()
_FILLER = "is paid in the usual way, " * 50
LONG = make_plan(
    [TEXTS[1], *(("benefit", f"{name} {n} {_FILLER}") for name in ("Surgery", "Hearing aid") for n in (1, 2))]
)
UNUSABLE = [
    (partial(completion, content='{"rules":[{"code":"274', finish="length"), "truncated"),
    (partial(completion, finish="length"), "truncated"),
    (partial(completion, refusal="No."), "refused"),
    (partial(completion, finish="content_filter"), "refused"),
    (partial(completion, prompt_tokens=200), "cut the prompt"),
    (partial(completion, content="Sure!"), "does not fit the schema"),
    (lambda body: "<html>", "not a chat completion"),
    (lambda body: (400, "the request exceeds the available context size"), "too large.*available context size"),
    (lambda body: (400, {"code": "invalid_prompt", "message": "Flagged."}), "refused"),
    (lambda body: completion(body) | {"choices": [{"finish_reason": "content_filter"}]}, "refused"),
]


def stored(tmp_path):
    return list((tmp_path / "home" / "llm").rglob("*.json"))


@pytest.mark.parametrize(("fault", "named"), UNUSABLE)
def test_an_unusable_answer_is_named_and_nothing_of_it_is_kept(vocabulary, server, tmp_path, fault, named):
    server.usual = fault
    with pytest.raises(BuildFailed, match=named):
        build_rules(PLAN, vocabulary)
    assert len(server.bodies) == ATTEMPTS
    assert not stored(tmp_path)
    server.usual, server.script = completion, [fault]
    assert build_rules(PLAN, vocabulary).rules


@pytest.mark.parametrize(
    "fault", [partial(completion, prompt_tokens=200), lambda body: (429, "Request too large on tokens per min")]
)
def test_a_prompt_too_long_for_the_server_is_split(vocabulary, server, monkeypatch, fault):
    monkeypatch.setenv("COVERTRACE_LLM_PROMPT_TOKENS", "3000")
    server.usual = lambda body: (fault if body == server.bodies[0] else completion)(body)
    assert "exclude" in {rule.effect for rule in build_rules(LONG, vocabulary).rules if rule.origin == "llm"}
    first, *_, last = server.prompts()
    assert len(last) < len(first)


def test_a_cut_answer_is_asked_for_again_with_fewer_kinds(vocabulary, server, every_kind):
    def kinds(body):
        return len(answer(body)["rulings"])

    server.usual = lambda body: completion(body, finish="length" if kinds(body) > 80 else "stop")
    assert build_rules(PLAN, vocabulary).rules
    assert max(map(kinds, server.bodies)) > 80


@pytest.mark.parametrize(("status", "named"), [(429, "rate limit"), (500, "answered 500"), (503, "answered 503")])
def test_a_busy_server_is_retried_then_named(vocabulary, server, status, named):
    server.script = [lambda body: (status, "later")] * 5
    with pytest.raises(BuildFailed, match=named):
        build_rules(PLAN, vocabulary)
    assert len(server.bodies) == 3
    assert build_rules(PLAN, vocabulary).rules


@pytest.mark.parametrize(
    ("status", "named"), [(401, r"accept the key \(401\)$"), (403, "403: sk-1"), (404, "404: sk-1")]
)
def test_a_lasting_error_stops_every_prompt(vocabulary, server, monkeypatch, status, named):
    monkeypatch.setenv("COVERTRACE_LLM_PROMPT_TOKENS", "500")
    monkeypatch.setenv("COVERTRACE_LLM_CONCURRENCY", "1")
    server.usual = lambda body: (status, "sk-1")
    with pytest.raises(BuildFailed, match=named):
        build_rules(LONG, vocabulary)
    assert len(server.bodies) == 1


def test_a_time_out_is_named(vocabulary, server, monkeypatch):
    monkeypatch.setenv("COVERTRACE_LLM_TIMEOUT", "0.2")
    monkeypatch.setenv("COVERTRACE_LLM_RETRIES", "0")
    server.usual = lambda body: time.sleep(2)
    with pytest.raises(BuildFailed, match="timed out"):
        build_rules(PLAN, vocabulary)


def test_a_dropped_connection_is_named(vocabulary, server, monkeypatch):
    monkeypatch.setenv("COVERTRACE_LLM_RETRIES", "0")
    server.usual = lambda body: 1 / 0
    with pytest.raises(BuildFailed, match="cannot reach"):
        build_rules(PLAN, vocabulary)


@pytest.mark.parametrize("change", [{"kinds": ["made_up"]}, {"at": "2.9"}])
def test_an_unknown_kind_or_sentence_is_rejected_and_asked_again(vocabulary, server, change):
    def wrong(body):
        rulings = answer(body)["rulings"]
        return completion(
            body, {"rulings": [one | change if "acupuncture" in one["kinds"] else one for one in rulings]}
        )

    server.script = [wrong]
    build_rules(PLAN, vocabulary)
    _, again = server.prompts()
    assert NEEDLES in again
    assert "knee_replacement" not in again


def test_the_cap_stops_a_build_that_can_then_resume(vocabulary, server, monkeypatch):
    monkeypatch.setenv("COVERTRACE_LLM_PROMPT_TOKENS", "100")
    monkeypatch.setenv("COVERTRACE_LLM_INPUT_PRICE", "0")
    monkeypatch.setenv("COVERTRACE_LLM_MAX_DOLLARS", "0.0407")
    before = totals()
    with pytest.raises(BuildFailed, match="spending cap"):
        build_rules(PLAN, vocabulary)
    assert 0 < totals().dollars - before.dollars <= 0.0407
    assert totals().output_tokens - before.output_tokens == 100 * len(server.bodies)
    monkeypatch.delenv("COVERTRACE_LLM_MAX_DOLLARS")
    build_rules(PLAN, vocabulary)
    assert len(set(server.prompts())) == len(server.bodies) > 2


def test_concurrency_is_bounded(vocabulary, server, monkeypatch):
    monkeypatch.setenv("COVERTRACE_LLM_PROMPT_TOKENS", "100")
    monkeypatch.setenv("COVERTRACE_LLM_CONCURRENCY", "2")
    seats, seated = threading.Semaphore(2), []

    def slow(body):
        seated.append(seats.acquire(blocking=False))
        time.sleep(0.03)
        seats.release()
        return completion(body)

    server.usual = slow
    build_rules(LONG, vocabulary)
    assert len(seated) > 2
    assert all(seated)


def test_a_bad_setting_is_named(vocabulary, monkeypatch):
    monkeypatch.setenv("COVERTRACE_LLM_CONCURRENCY", "0")
    with pytest.raises(InputError, match="COVERTRACE_LLM_CONCURRENCY"):
        build_rules(PLAN, vocabulary)
