"""`run builder --builder llm`, against a mock LLM."""

import os
import threading

from covertrace.streams.agents import assembly as assemble
from tests.llm import mock
from tests.streams.fakes import OverlapRetriever, make_request
from tests.streams.fixtures import eventually, in_threads, scorer_with
from tests.streams.workers import Worker

GADGETS = ("definition", "Gadgets are on us.")
KNOWING = mock.ruling(hearing_aid=("covered", "Gadgets", None))


def test_a_failure_a_slow_build_and_a_draft_from_a_gap(client, settings, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "AZURE_OPENAI_", "COVERTRACE_LLM_"))]:
        monkeypatch.delenv(name)
    plan, answering = mock.make_plan([*mock.TEXTS, GADGETS]), threading.Event()
    with mock.Server() as llm:
        variables = {
            "OPENAI_BASE_URL": f"{llm.url}/v1",
            "NO_PROXY": "127.0.0.1",
            "COVERTRACE_HOME": str(tmp_path / "home"),
            "COVERTRACE_BUILDER": "llm",
            "COVERTRACE_GAP_SECONDS": "0.5",
        }
        llm.usual = lambda body: mock.completion(body, finish="length")
        with (
            Worker("builder", settings, tmp_path, **variables) as builder,
            in_threads(settings, scorer_with(OverlapRetriever())),
            in_threads(settings, assemble.inference),
        ):
            entry = client.add_plan(plan)
            eventually(lambda: builder.child.check() or client.catalog.status(entry) == "failed")
            assert client.catalog.rule_sets("p") == []

            llm.usual = lambda body: answering.wait(60) and KNOWING(body)
            entry = client.add_plan(plan)
            eventually(lambda: client.catalog.status(entry) == "building")
            assert builder.get("/readyz")[0] == 200
            answering.set()

            (silent,) = client.ask([make_request(plan_id="p", description="A private hearing aid gadget")], 60)
            assert silent.finding.reason == "plan_silent"
            _, draft = eventually(lambda: len(found := client.catalog.rule_sets("p")) == 2 and found)
            assert draft.cause == "gaps"
            assert client.catalog.active("p", plan.version).version == silent.versions.rule_set
            assert "private" not in repr(llm.bodies)

            client.activate("p", draft.version)
            eventually(lambda: next(client.ask([make_request(plan_id="p")], 60)).finding.indication == "covered")
            eventually(lambda: builder.metric("covertrace_llm_tokens_total", direction="output") >= 100)
            assert builder.metric("covertrace_builds_total", state="failed") == 1
            assert builder.stop() == 0
        llm.shutdown()
