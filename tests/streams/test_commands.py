"""The stream's commands, as a user runs them."""

import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from typer.testing import CliRunner

from covertrace.cli.demo import SAMPLE
from covertrace.cli.main import app
from covertrace.local.ports import free_port
from covertrace.schemas.base import InputError
from covertrace.streams.topics import Topic
from tests.streams.fixtures import events, eventually, send_raw

COVERTRACE = [sys.executable, "-m", "covertrace"]
PLAN = """# Covered Services

## {covers}

We cover {covers} when a licensed provider gives them.

# Exclusions

The following are not covered:

- {excludes}.
- Cosmetic surgery.
"""


@pytest.fixture
def run(settings, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.md").write_text(PLAN.format(covers="Acupuncture services", excludes="Hearing aids"))
    (tmp_path / "new.md").write_text(PLAN.format(covers="Hearing aids", excludes="Acupuncture"))
    (tmp_path / "codes.csv").write_text("code,description\nV5261,Hearing aid\n97810,Acupuncture\n")

    def invoke(line):
        result = CliRunner(env=settings.environment()).invoke(app, line.split())
        result.rows = [json.loads(row) for row in result.stdout.splitlines()] if "jsonl" in line else None
        return result

    return invoke


def indications(run):
    return [row["indication"] for row in run("submit codes.csv --plan gold --wait --format jsonl").rows]


def test_adding_submitting_drafting_and_rolling_back(run, agents):
    assert "Created 0 topics" in run("topics create").stderr
    assert "is active" in run("plan add old.md --id gold --wait").stderr
    assert indications(run) == ["excluded", "covered"]

    assert "rules activate" in run("plan add new.md --id gold --draft --wait").stderr
    assert [row["status"] for row in run("plan list --format jsonl").rows] == ["active", "draft"]
    old, new = run("rules list --format jsonl").rows
    assert (old["active"], new["active"]) == (True, False)
    assert run(f"rules activate {new['version'][:8]}").exit_code == 0
    assert indications(run) == ["covered", "excluded"]
    assert run(f"rules activate {old['version']} --plan gold").exit_code == 0
    assert indications(run) == ["excluded", "covered"]
    assert [row["active"] for row in run("rules list --format jsonl").rows] == [True, False]
    assert "gold" in run("plan list").stdout
    assert isinstance(run("rules activate zzz").exception, InputError)


def test_submit_routes_lines_checks_limits_and_writes_the_users_file(run, agents, tmp_path):
    limited = PLAN.replace("gives them.", "gives them. They are limited to 12 visits per calendar year.")
    (tmp_path / "old.md").write_text(limited.format(covers="Acupuncture services", excludes="Hearing aids"))
    (tmp_path / "codes.csv").write_text(
        "code,description,plan,units_used\n97810,Acupuncture,,12\n97810,Acupuncture,Silver,\n97810,,tin,\n"
    )
    run("plan add old.md --id gold --wait")
    run("plan add new.md --id silver --wait")
    assert "1 of 3 lines" in str(run("submit codes.csv --plan gold --sender clinic --output out.csv").exception)
    rows = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["covertrace_indication"], row["covertrace_limit_status"]) for row in rows] == [
        ("covered", "exceeds"),
        ("excluded", ""),
        ("", ""),
    ]


def test_a_wrong_plan_is_rolled_back_and_its_answers_replayed(run, client, agents):
    run("plan add old.md --id gold --wait")
    advice = run("plan add new.md --id gold --wait").stderr.partition("To go back: covertrace ")[2].splitlines()[0]
    wrong = run("submit codes.csv --plan gold --wait --format jsonl").rows[0]["versions"]["plan"]
    assert run(advice).exit_code == 0

    assert "replayed: 2" in run(f"answers replay {wrong} --plan gold").stderr
    eventually(lambda: sum(each.versions.plan != wrong for each in events(client, Topic.rationales)) == 2)
    assert "replayed: 0" in run(f"answers replay {wrong} --plan gold").stderr


def test_rebuilding_every_plan_keeps_the_order_of_its_versions(run, client, agents):
    run("plan add old.md --id gold --wait")
    run("plan add new.md --id gold --wait")
    assert run("plan rebuild --all --wait").stderr.count("rule set") == 2
    client.catalog.catch_up()
    assert {client.catalog.build("gold", each.version).cause for each in client.catalog.plans()} == {"rebuild"}
    assert indications(run) == ["covered", "excluded"]
    assert "--all" in str(run("plan rebuild").exception)


def test_a_bad_row_costs_only_that_row(run, agents, tmp_path):
    run("plan add old.md --id gold")
    (tmp_path / "codes.csv").write_text("code\nV5261\nnonsense\n97810\n")
    result = run("submit codes.csv --plan gold --wait --format jsonl")
    assert [row["code"] for row in result.rows] == ["V5261", "97810"]
    assert "1 of 3" in str(result.exception)


def test_listing_and_replaying_dead_letters(run, client, agents):
    send_raw(client, Topic.requests, b"\xff\xfe")
    (letter,) = eventually(lambda: run("dead-letters list --format jsonl").rows)
    assert (letter["fault"], letter["value"]) == ("unreadable", "//4=")
    assert letter["key_text"] == "raw"
    assert "replayed: 0" in run("dead-letters replay").stderr
    assert "replayed: 1" in run(f"dead-letters replay {letter['id']}").stderr
    eventually(lambda: [row["offset"] for row in run("dead-letters list --format jsonl").rows] == [1])
    assert isinstance(run("dead-letters replay nope").exception, InputError)
    assert "still no plan" in str(run("escalations replay --plan gold").exception)

    assert isinstance(run("dead-letters dismiss").exception, InputError)
    assert "dismissed: 1" in run("dead-letters dismiss --all").stderr
    assert run("dead-letters list --format jsonl").rows == []
    assert "dismissed" in run("dead-letters list --all").stdout


@pytest.mark.parametrize(
    ("topic", "line"),
    [
        (Topic.plans, "plan list"),
        (Topic.dead_letters, "dead-letters list"),
        (Topic.escalations, "escalations replay --plan gold"),
    ],
)
def test_a_command_that_cannot_read_a_record_fails_and_says_why(run, client, topic, line):
    run("plan add old.md --id gold")
    send_raw(client, topic, b"\x00\x00\x00\x00\x01\x08gold")
    for _ in range(2):  # The first try has moved no bookmark.
        assert re.search(f"{topic}/.*set COVERTRACE_SCHEMA_REGISTRY_URL", str(run(line).exception))


def test_a_plan_id_that_nearly_matches_is_pointed_out(run):
    run("plan add old.md --id gold")
    assert "was 'gold' meant?" in run("submit codes.csv --plan Gold").stderr


@pytest.mark.parametrize(
    ("line", "variables", "cause"),
    [
        ("plan list", {}, "cannot reach the Kafka broker"),
        ("run inference", {}, "cannot reach the Kafka broker"),
        ("topics create", {"COVERTRACE_PARTITIONS": "many"}, "COVERTRACE_PARTITIONS"),
        ("topics create", {"COVERTRACE_KAFKA_NO_SUCH": "1"}, "no.such"),
        ("plan list", {"COVERTRACE_CLIENT_PROPERTIES": "absent"}, "CLIENT_PROPERTIES, absent: No such file"),
        ("up --broker-port 0 --bootstrap-servers 127.0.0.1:1", {}, "not both"),
        ("demo --plan absent.pdf", {}, "absent.pdf"),
        ("plan add absent.pdf --id gold", {}, "absent.pdf"),
    ],
)
def test_a_failure_is_one_line(line, variables, cause):
    nowhere = {"COVERTRACE_BOOTSTRAP_SERVERS": f"127.0.0.1:{free_port()}", "COVERTRACE_BROKER_TIMEOUT_SECONDS": "1"}
    environment = os.environ | nowhere | variables
    result = subprocess.run([*COVERTRACE, *line.split()], env=environment, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1), result.stderr
    assert cause in result.stderr


def test_the_demo_answers_as_assess_does():
    def answers(*line):
        printed = subprocess.check_output([*COVERTRACE, *line, "--format", "jsonl"], text=True)
        return [row | {"answered_at": None, "submitted_at": None} for row in map(json.loads, printed.splitlines())]

    streamed = answers("demo")
    assert {row["indication"] for row in streamed} == {"covered", "excluded", "conditional", "escalated"}
    cited = (each for row in streamed for each in (*row["citations"], row["prior_auth_citation"]) if each)
    assert {each["source"]["role"] for each in cited if each["source"]} == {"auth_list", "exclusion_list", "policy"}
    files = {
        "--plan": "plan.pdf",
        "--codes": "codes.csv",
        "--auth-list": "authorization-list.csv",
        "--exclusion-list": "investigational-list.csv",
        "--policy": "bariatric-policy.md",
    }
    assert streamed == answers("assess", *(f"{flag}={SAMPLE / name}" for flag, name in files.items()))


def running(processes):
    """Those that are neither gone nor dead and waiting to be reaped."""
    alive = []
    for process in psutil.wait_procs(processes, timeout=0)[1]:
        with suppress(psutil.NoSuchProcess):
            alive += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return alive


@pytest.mark.parametrize("ending", [signal.SIGINT, *([signal.SIGKILL] if sys.platform == "linux" else [])])
def test_an_interrupted_demo_leaves_nothing_running(ending, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen([*COVERTRACE, "demo"], env=environment, stderr=subprocess.PIPE, text=True) as demo:
        children = eventually(lambda: len(found := demo.children(recursive=True)) >= 4 and found, 120)
        demo.send_signal(ending)
        assert "Traceback" not in demo.communicate(timeout=60)[1]
    assert demo.returncode != 0
    eventually(lambda: not running(children), 30)


def test_up_in_memory_builds_a_plan_and_keeps_nothing(run, tmp_path):
    ports, home = [str(free_port()), str(free_port())], tmp_path / "home"
    own = {"COVERTRACE_HOME": str(home), "COVERTRACE_METRICS_PORT": "0", "COVERTRACE_DRAIN_SECONDS": "1"}
    line = [*COVERTRACE, "up", "--in-memory", "--broker-port", ports[0], "--port", ports[1]]
    with subprocess.Popen(line, env=os.environ | own, stderr=subprocess.PIPE, text=True) as up:
        try:
            assert any('"url"' in said for said in up.stderr)
            where = f"--bootstrap-servers 127.0.0.1:{ports[0]} --topic-prefix covertrace."
            assert "is active" in run(f"plan add old.md --id gold --wait {where}").stderr
        finally:
            up.terminate()
            up.communicate()
    assert not [*home.glob("kafka"), *home.glob("jars"), *home.glob("broker"), *home.glob("console/*.db")]


def test_up_names_a_console_port_that_is_taken(run, monkeypatch):
    monkeypatch.setenv("COVERTRACE_CONSOLE_PORT", "8080")  # So that what `up` sets is undone.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "see --port" in str(run(f"up --broker-port 0 --port {taken.getsockname()[1]}").exception)
