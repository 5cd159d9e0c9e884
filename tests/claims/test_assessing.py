"""Files and Python calls, from the lines to their answers."""

import csv
import json

import pytest
from typer.testing import CliRunner

from covertrace.assessment import assess_file, open_plan
from covertrace.cli.main import app
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request

BENEFITS = """# Plan

## Covered Services

### Surgery

We cover surgery and anesthesia.

### Inpatient hospital care

We cover inpatient hospital room and board.

### Physical therapy

We cover physical therapy. It is limited to 20 visits per calendar year.
"""
EXCLUSIONS = "\n## Exclusions\n\nWe do not cover:\n\n- Reversal of sterilization.\n- Acupuncture.\n"
ACUPUNCTURE = "\n### Acupuncture\n\nWe cover acupuncture.\n"
CLAIMS = "Plan,Claim,Svc\nGold,1,97810\nSilver,2,97810\nTin,3,97810\nGold,4,55400\nGold,4,00920\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    (folder / "gold.md").write_text(BENEFITS + EXCLUSIONS)
    (folder / "other.md").write_text(BENEFITS + ACUPUNCTURE + EXCLUSIONS.removesuffix("- Acupuncture.\n"))
    (folder / "claims.csv").write_text(CLAIMS)
    return folder


@pytest.fixture(scope="module")
def gold(folder):
    return open_plan(str(folder / "gold.md"))


def run(folder, *more):
    words = ["assess", "--plan", folder / "gold.md", "--codes", folder / "claims.csv", "--column", "code=Svc", *more]
    return CliRunner().invoke(app, list(map(str, words)))


def test_the_command_answers_each_line_under_its_plan_in_the_users_file(folder, tmp_path):
    result = run(folder, "--plan", f"silver={folder / 'other.md'}", "--output", tmp_path / "out.csv")
    assert "1 of 5 lines" in str(result.exception)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as written:
        rows = list(csv.DictReader(written))
    assert [row["covertrace_indication"] for row in rows] == ["excluded", "covered", "", "excluded", "excluded"]
    assert (rows[2]["Plan"], "names the plan 'Tin'" in rows[2]["covertrace_note"]) == ("Tin", True)


def test_with_one_plan_the_command_refuses_the_others_and_says_what_to_do(folder):
    result = run(folder, "--format", "jsonl")
    assert [json.loads(row)["claim"] for row in result.stdout.splitlines()] == ["1", "4", "4"]
    assert "--plan ID=FILE" in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("claims.csv", "being read"), ("out.pdf", "must end in .csv or .xlsx")])
def test_results_go_only_where_they_harm_nothing(folder, name, cause):
    assert cause in str(run(folder, "--output", folder / name).exception)
    assert (folder / "claims.csv").read_text() == CLAIMS


def test_python_takes_codes_fields_and_requests(gold):
    own = Request(request_id="a", plan_id="gold", code="97810")
    used_up = {"code": "97110-GP", "units_used": 20, "network": "in", "facts": {"stroke": True}}
    stay, therapy, needles = gold.assess(["REV0120", used_up, own])
    assert (stay.finding.indication, needles.finding.indication, needles.request) == ("covered", "excluded", own)
    assert (therapy.request.facts, therapy.finding.limit_status) == ({"stroke": True}, "exceeds")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"code": "27447", "age": "old"}, "line 1: age must be"),
        ({"code": "27447", "fatcs": {}}, "not read: 'fatcs'"),
        (Request(request_id="a", plan_id="tin", code="27447"), "names the plan 'tin'"),
    ],
)
def test_python_drops_no_value_in_silence(gold, line, cause):
    with pytest.raises(InputError, match=cause):
        gold.assess([line])


def test_python_takes_a_file(gold, folder, tmp_path):
    found = assess_file(folder / "claims.csv", gold, columns={"code": "Svc"}, output=tmp_path / "out.xlsx")
    assert (len(found.answers), [bad.where for bad in found.bad_rows]) == (3, ["line 3", "line 4"])
    assert len(assess_file(tmp_path / "out.xlsx", gold, columns={"code": "Svc"}).answers) == 3
