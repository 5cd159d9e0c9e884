"""The examples, run as programs against the agents."""

import json
import os
import runpy
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

from covertrace.local import processes
from covertrace.streams.topics import Topic
from tests.infra.programs import ROOT, run
from tests.streams.fakes import make_plan
from tests.streams.fixtures import events, eventually, fresh_settings
from tests.streams.test_registry import registry  # noqa: F401

WITHOUT_COVERTRACE = (
    "import runpy, sys; sys.modules['covertrace'] = None; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


@pytest.fixture(params=["single-object", "registry"])
def settings(request, broker, registry):  # noqa: F811
    return fresh_settings(broker, schema_registry={"url": registry.url} if request.param == "registry" else {})


def command(name, settings, *arguments):
    where = ["--bootstrap-servers", settings.bootstrap_servers, "--topic-prefix", settings.topic_prefix]
    return [sys.executable, "-c", WITHOUT_COVERTRACE, str(ROOT / "examples" / name), *where, *arguments]


@contextmanager
def dashboard(settings, log):
    """It gives a function that reads the latest totals."""
    flags = [f"--registry={url.get_secret_value()}" for url in settings.schema_registry.values()]
    child = processes.Child("dashboard", command("dashboard.py", settings, *flags), os.environ, log)

    def latest():
        child.check()
        lines = [line for line in log.read_text().split("\n")[:-1] if line.startswith("{")]
        return json.loads(lines[-1]) if lines else {}

    try:
        yield latest
    finally:
        processes.stop([child], 5)


def test_what_the_producer_sends_reaches_the_dashboard(agents, client, settings, tmp_path):
    client.add_plan(make_plan())
    sent = run(*command("produce.py", settings, "gold", "V5261", "97810", "E0601"))
    assert [line.split()[1] for line in sent.splitlines()] == ["V5261", "97810", "E0601"]
    with dashboard(settings, tmp_path / "dashboard.log") as latest:
        eventually(lambda: sum(latest().get("gold", {}).values()) == 3)
        answers = events(client, Topic.rationales) + events(client, Topic.escalations)
        assert {answer.request.request_id for answer in answers} == {line.split()[0] for line in sent.splitlines()}
        assert latest() == {"gold": Counter(answer.finding.indication for answer in answers)}


def test_the_dashboard_counts_a_request_once_by_its_latest_answer():
    totals = runpy.run_path(str(ROOT / "examples/dashboard.py"))["Totals"]()
    for answered_at, indication in [(1, "escalated"), (3, "covered"), (3, "covered"), (2, "excluded")]:
        request = {"request_id": "r1", "plan_id": "gold"}
        totals.add({"request": request, "answered_at": answered_at, "finding": {"indication": indication}})
    assert +totals.counts["gold"] == {"covered": 1}
