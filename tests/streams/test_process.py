"""Agents as processes: endpoints, logs, imports and signals."""

import subprocess
import sys
from pathlib import Path

from covertrace.local.broker import LocalBroker
from covertrace.streams import metrics
from covertrace.streams.topics import Topic
from tests.streams.fakes import UNMENTIONED, make_plan, make_request
from tests.streams.fixtures import builder_without_faust, events, eventually, fresh_settings, in_threads, send_raw
from tests.streams.workers import Worker


def test_metrics_health_logs_and_draining(client, settings, tmp_path):
    with (
        in_threads(settings, builder_without_faust),
        Worker("scorer", settings, tmp_path) as scorer,
        Worker("inference", settings, tmp_path, COVERTRACE_LOG_LEVEL="debug") as inference,
    ):
        client.add_plan(make_plan())
        for _ in range(2):
            list(client.ask([make_request("a"), make_request("b", **UNMENTIONED)], 90))
        send_raw(client, Topic.requests, b'{"request_id": "c", "plan_id": "gold", "code": "private words"}')

        for worker in (scorer.ready(), inference.ready()):
            assert [worker.get(path)[0] for path in ("/healthz", "/readyz", "/other")] == [200, 200, 404]
            assert worker.metric("covertrace_cache_lookups_total", result="hit") >= 2
            assert "gold" not in worker.get("/metrics")[1]
        assert inference.metric("covertrace_answers_total", indication="excluded") == 2
        assert inference.metric("covertrace_answers_total", reason="plan_silent") == 2
        assert inference.metric("covertrace_end_to_end_seconds_count") == 4
        eventually(lambda: inference.metric("covertrace_plan_versions", status="active") == 1)
        eventually(lambda: scorer.metric("covertrace_dead_letters_total", fault="invalid") == 1)

        client.submit(make_request(f"r{n}") for n in range(5000))
        assert (scorer.stop(), inference.stop()) == (0, 0)

    assert {"a", "b"} <= {line["request_id"] for line in inference.lines("answered")}
    logged = scorer.log.read_text() + inference.log.read_text()
    assert not [secret for secret in ("V5261", "Hearing", "private words") if secret in logged]
    left = sum(client.cluster.lag(topic, topic) for topic in (Topic.requests, Topic.passages))
    assert len(events(client, Topic.rationales)) - 2 + left == 5000


def test_an_outage_is_logged_briefly_and_does_not_hold_up_stopping(tmp_path):
    with LocalBroker(tmp_path) as local:
        settings = fresh_settings(local.address, broker_timeout_seconds=4, drain_seconds=60)
        with Worker("builder", settings, tmp_path) as builder:
            builder.ready()
            local.stop()
            eventually(lambda: builder.lines("cannot measure the lag"))
            assert (builder.get("/healthz")[0], builder.metric("covertrace_broker_up")) == (200, 0)
            assert builder.stop() == 0
    assert builder.lines("stopped")[0]["agent"] == "builder"
    assert len(builder.log.read_text().splitlines()) < 40


def test_inference_imports_no_model_library():
    script = (
        "import sys, covertrace.cli.main, covertrace.streams.agents.process, covertrace.streams.agents.inference\n"
        "print([name for name in ('torch', 'openai', 'transformers', 'faust') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_docs_list_every_metric():
    page = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text()
    names = [metric._name + "_total" * (metric._type == "counter") for metric, _ in metrics.METRICS]
    assert [name for name in names if f"`{name}`" not in page] == []
