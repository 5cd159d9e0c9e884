"""`assess`, `rules` and `plan diff`, as a user runs them."""

import csv
import json
import os
import re
import subprocess
import sys
from importlib.resources import files

import pytest

from covertrace.assessment import assess_codes
from covertrace.schemas.base import InputError

SAMPLE = files("covertrace.sample")
PLAN, CODES = SAMPLE / "plan.pdf", SAMPLE / "codes.csv"
INTENDED = {
    "covered": ["S9212", "99213", "77067", "27447", "70553", "97110", "E0601", "43644"],
    "excluded": ["97810", "58970", "55400", "S0800"],
    "conditional": ["15823", "11055", "V5261"],
    "escalated": ["A9282", "T1013"],
}


def run(*words):
    return subprocess.run([sys.executable, "-m", "covertrace", *map(str, words)], capture_output=True, text=True)


def records(*words):
    done = run(*words, "--format", "jsonl")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def answers():
    return records("assess", "--plan", PLAN, "--codes", CODES)


def test_the_sample_shows_every_indication_and_the_papers_example(answers):
    assert [answer["code"] for answer in answers] == [row["code"] for row in csv.DictReader(CODES.open())]
    assert {answer["indication"] for answer in answers} == {"covered", "excluded", "conditional", "escalated"}
    example = next(answer for answer in answers if answer["code"] == "S9212")
    assert (example["indication"], example["citations"][0]["heading"][-1]) == (
        "covered",
        "Pregnancy and Maternity Services",
    )
    assert not re.search(r"approved|denied", " ".join(answer["summary"] for answer in answers))


def test_the_sample_is_answered_as_it_was_written_to_be(answers):
    """One answer may turn when the models are trained again, but not to the opposite pole."""
    said = {answer["code"]: answer["indication"] for answer in answers}
    misses = {
        code: {said[code], wanted} for wanted, codes in INTENDED.items() for code in codes if said[code] != wanted
    }
    assert len(misses) <= 1
    assert {"covered", "excluded"} not in misses.values()


def test_experta_gives_the_same_answers(answers):
    by_experta = records("assess", "--plan", PLAN, "--codes", CODES, "--engine", "experta")
    assert [each | {"answered_at": None} for each in by_experta] == [each | {"answered_at": None} for each in answers]


def test_a_bad_row_costs_only_that_row_and_text_stays_text(tmp_path):
    codes = tmp_path / "codes.csv"
    codes.write_text("code,description\n27447-RT,=1+1\nnonsense,\n97810,[bold]x[/oops]\n")
    done = run("assess", "--plan", PLAN, "--codes", codes, "--format", "csv")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["code"], row["modifiers"]) for row in rows] == [("27447", "RT"), ("97810", "")]
    assert rows[0]["description"] == "'=1+1"
    assert done.returncode == 1
    assert "'nonsense' is not a CPT" in done.stderr
    assert "[bold]x[/oops]" in run("assess", "--plan", PLAN, "--codes", codes).stdout


@pytest.mark.parametrize("content", [None, b"", b"%PDF-1.7 cut short"])
def test_a_bad_plan_is_one_line(tmp_path, content):
    plan = tmp_path / "plan.pdf"
    if content is not None:
        plan.write_bytes(content)
    done = run("assess", "--plan", plan, "--codes", CODES)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


def test_rules_can_be_shown_checked_and_exported(plan_file):
    plan = plan_file("### Acupuncture\nWe cover acupuncture.", ["Acupuncture."])
    assert "Excludes acupuncture." in [rule["reads"] for rule in records("rules", "show", plan)]
    found = {each["code"] for each in records("rules", "check", plan)}
    assert found & {"CONFLICTING_RULES", "PROVISION_WITHOUT_RULE"}
    assert "class PlanRules(KnowledgeEngine)" in run("rules", "export", plan).stdout
    assert run("rules", "show").stderr == "covertrace: name either a plan file or, with --id, a published plan\n"


def test_two_files_can_be_compared(plan_file):
    changes = records("plan", "diff", plan_file(), plan_file(exclusions=["Wigs."]))
    assert (changes[0]["change"], changes[0]["new"]) == ("added", "• Wigs.")
    assert ("answer", "Wigs", "excluded") in [(row["change"], row.get("service"), row["new"]) for row in changes]


def test_help_imports_nothing_heavy():
    code = "import sys, covertrace.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "openai", "confluent_kafka", "faust", "fastapi", "pypdfium2"} & set(loaded)


def test_most_of_the_shared_cases_pass(shared):
    environment = {**os.environ, "COVERTRACE": f"{sys.executable} -m covertrace"}
    done = subprocess.run([sys.executable, "-B", shared / "eval/cases.py"], capture_output=True, env=environment)
    passed, failed = map(int, re.findall(rb"(\d+) passed, (\d+) failed", done.stdout)[-1])
    assert passed / (passed + failed) >= 0.85, done.stdout.decode()


def test_python_callers_need_one_function():
    knee, needles = assess_codes(PLAN, ["27447-rt", "97810"])
    assert (knee.request.modifiers, knee.finding.indication, needles.finding.indication) == (
        ("RT",),
        "covered",
        "excluded",
    )
    with pytest.raises(InputError, match="leading zeros"):
        assess_codes(PLAN, ["170"])


def test_scoring_starts_no_telemetry(tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    environment = {name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")}
    environment |= {"TMPDIR": str(scratch), "COVERTRACE_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "covertrace", "assess", "--plan", PLAN, "--codes", CODES]
    subprocess.run(command, env=environment, capture_output=True, check=True)
    assert list(scratch.iterdir()) == []
