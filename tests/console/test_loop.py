"""The console with a broker and the agents."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import httpx2
import msgspec
from typer.testing import CliRunner

from covertrace.cli.main import app
from covertrace.console.pages.common import plan_path
from covertrace.local.ports import free_port
from covertrace.models.training.labels.format import Label
from covertrace.schemas.plans import Plan
from covertrace.streams.errors import Unavailable
from covertrace.streams.topics import Topic
from tests.console.samples import COSMETIC, PLAN, a_review, an_answer, case_id, kept, queued, review
from tests.console.serving import serving
from tests.streams.fakes import make_request
from tests.streams.fixtures import events, eventually

KNEE = {"code": "27447", "description": "Knee surgery"}


def indications(database, name):
    return [answer.finding.indication for answer in kept(database, name).answers]


def test_an_accepted_correction_changes_open_and_later_cases(client, agents, database_url):
    with serving(client, database_url, reviews_to_accept=2) as console:
        database = console.database
        client.add_plan(PLAN)
        client.submit(
            [
                make_request("r1", **KNEE),
                make_request("r2", **KNEE),
                make_request("r3", code="27130", description="Hip surgery"),
            ]
        )
        eventually(lambda: len(queued(database)) == 3)
        review(database, "ana", COSMETIC)
        review(database, "bo", COSMETIC)

        eventually(lambda: indications(database, "r1") == indications(database, "r2") == ["covered", "excluded"])
        assert (sorted(queued(database)), indications(database, "r3")) == (["r2", "r3"], ["covered"])
        assert [one.cause for one in client.catalog.rule_sets("gold")] == ["plan", "correction"]
        for _ in range(2):  # The same id again is answered again.
            body = {"plan_id": "gold", "lines": [KNEE | {"request_id": "r4"}]}
            (later,) = console.http.post("/api/v1/requests", json=body).json()["answers"]
            assert (later["indication"], later["citations"][0]["text"]) == ("excluded", COSMETIC.text)
        console.http.post(f"{plan_path('gold', 'v1')}/request", data={"code": "97810-59", "description": "Acupuncture"})
        assert eventually(lambda: queued(database, search="97810", indication="excluded"))
        assert console.http.get("/api/v1/answers/r1").json()["indication"] == "excluded"


def answer_now(client, request_id):
    (answer,) = client.ask([make_request(request_id, **KNEE)])
    return answer.finding.indication


def test_a_correction_takes_effect_again_after_a_rollback_and_ends_when_it_is_withdrawn(client, agents, tmp_path):
    with serving(client, f"sqlite:///{tmp_path}/console.db") as console:
        database = console.database
        client.add_plan(PLAN)
        client.submit([make_request("early", **KNEE), make_request("r1", **KNEE)])
        eventually(lambda: len(queued(database)) == 2)
        first = client.catalog.active("gold", "v1").version
        review(database, "bo", request_id="early")
        review(database, "ana", COSMETIC)
        eventually(lambda: indications(database, "r1") == ["covered", "excluded"])
        assert "Code since corrected" in console.page("/", status="settled", q="early").text

        client.activate("gold", first)
        eventually(lambda: answer_now(client, "r2") == "covered")
        eventually(lambda: indications(database, "r2")[-1:] == ["covered"])
        assert "were rolled back" in console.page(f"/cases/{case_id('r2')}").text
        review(database, "ana", COSMETIC, "r2")
        eventually(lambda: indications(database, "r2")[-1] == "excluded")

        review(database, "ana", kept(database, "r2").reviews[-1], "r2")
        eventually(lambda: indications(database, "r2")[-1] == "covered")
        assert (kept(database, "r2").case.row.status, client.catalog.active("gold", "v1").version) == ("open", first)


def test_reviews_wait_out_an_outage_and_the_topics_refill_a_new_database(client, tmp_path, monkeypatch):
    def refuse(*events):
        raise Unavailable("the broker is away")

    def published():
        with client.tail(Topic.reviews) as tail:
            return list(tail.drain())

    client.publish(an_answer("r1"), an_answer("r2", "escalated"))
    with serving(client, f"sqlite:///{tmp_path}/first.db") as console:
        eventually(lambda: len(queued(console.database)) == 2)
        with monkeypatch.context() as outage:
            outage.setattr(client, "publish", refuse)
            review(console.database, "ana", note="Kept")
            eventually(lambda: "Trouble publishing reviews" in console.http.get("/").text)
        (event,) = eventually(published)
        assert (event.reviewer, event.note) == ("ana", "Kept")

    with serving(client, f"sqlite:///{tmp_path}/second.db") as console:
        eventually(lambda: queued(console.database) == ["r2"] and kept(console.database).case)
        assert kept(console.database).reviews == [event]


def test_the_commands(client, settings, tmp_path, monkeypatch):
    def run(*arguments):
        result = CliRunner().invoke(app, ["reviews", *arguments], catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    for name, value in {**settings.environment(), "COVERTRACE_HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    client.add_plan(PLAN)
    client.publish(an_answer(), a_review(an_answer(), "ana", COSMETIC, "=note"))
    run("refill")
    run("refill")
    assert run("list", "--format", "csv").count("'=note") == 1
    assert "ana" in run("list")
    assert run("list", "--plan", "other", "--format", "jsonl") == ""

    client.publish(an_answer("r2", rule_set="earlier rules"))
    run("refill")
    CliRunner().invoke(app, ["plan", "answer-again", "--id", "gold"], catch_exceptions=False)
    assert [request.request_id for request in events(client, Topic.requests)] == ["r2"]

    run("export", str(tmp_path / "out"))
    assert (tmp_path / "out/labels.jsonl").stat().st_mode & 0o077 == 0
    label = msgspec.json.decode((tmp_path / "out/labels.jsonl").read_bytes(), type=Label)
    assert (label.code, label.indication, label.provisions[0].id) == ("27447", "excluded", "cosmetic")
    assert msgspec.json.decode((tmp_path / f"out/plans/{label.plan}.json").read_bytes(), type=Plan) == PLAN


def test_run_console_serves_until_it_is_told_to_stop(settings, tmp_path):
    def page():
        assert server.poll() is None
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{port}/", trust_env=False).text

    port = free_port()
    command = [sys.executable, "-m", "covertrace", "run", "console", "--port", str(port)]
    with subprocess.Popen(
        command, env=os.environ | settings.environment() | {"COVERTRACE_HOME": str(tmp_path)}
    ) as server:
        try:
            assert "No answers yet" in eventually(page)
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0
