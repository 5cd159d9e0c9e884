import json

import pytest
from typer.testing import CliRunner

from covertrace.cli.llm import app
from covertrace.models.attributes.extensions import store_descriptions
from covertrace.models.attributes.vocabulary import load_vocabulary
from tests.llm.mock import LOOKS, NEEDLES, SURGERY, completion


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


@pytest.fixture
def plan(tmp_path):
    path = tmp_path / "plan.md"
    path.write_text(f"# Covered Services\n\n## Surgery\n\n{SURGERY}\n\n# Exclusions\n\n- {NEEDLES}\n- {LOOKS}\n")
    return path


def results(requests, **fault):
    lines = map(json.loads, requests.read_text().splitlines())
    replies = ((line["custom_id"], completion(line["body"], **fault)) for line in lines)
    return [json.dumps({"custom_id": one, "response": {"status_code": 200, "body": body}}) for one, body in replies]


def test_a_dry_run_sends_nothing_and_counts_only_what_is_left(plan, server):
    def dollars():
        rows = run("build", plan, "--dry-run", "--format", "jsonl").stdout.splitlines()
        return [json.loads(row)["dollars"] for row in rows]

    assert min(dollars()) > 0
    assert not server.bodies
    assert "The LLM read" in run("build", plan).stderr
    assert dollars() == [0]


def test_one_batch_builds_a_plan_with_no_server(plan, server, tmp_path):
    requests, answered = tmp_path / "requests.jsonl", tmp_path / "results.jsonl"
    assert "rule requests" in run("export", plan, "--output", requests).stderr
    answered.write_text("\n".join(results(requests)))
    assert run("import", answered).exit_code == 0
    assert "Nothing is left" in run("export", plan, "--output", requests).stderr
    assert run("build", plan).exit_code == 0
    assert not server.bodies


def test_bad_result_lines_are_named_and_lose_nothing_else(plan, tmp_path):
    requests, answered = tmp_path / "requests.jsonl", tmp_path / "results.jsonl"
    run("export", plan, "--output", requests)
    good = results(requests)[0]
    expired = {"custom_id": json.loads(good)["custom_id"], "response": None, "error": {"code": "batch_expired"}}
    bad = ["{", '{"custom_id": "../x"}', json.dumps(expired), *results(requests, finish="length")]
    answered.write_text("\n".join([*bad, good]))
    result = run("import", answered)
    assert result.exit_code == 1
    for number, cause in enumerate(["not a batch result", "was not exported", "batch_expired", "truncated"]):
        assert cause in result.stderr.splitlines()[number]
    assert "Nothing is left" in run("export", plan, "--output", requests).stderr


@pytest.mark.parametrize(
    "failure",
    [
        {
            "response": {"status_code": 400, "body": {"error": {"message": "No such\nmodel", "code": None}}},
            "error": None,
        },
        {"response": {"status_code": 400}, "error": {"code": None, "message": {"error": {"message": "No such model"}}}},
        {"response": {"status_code": 400, "body": None}, "error": "No such model"},
    ],
)
def test_a_failed_request_is_named_in_its_servers_words(plan, tmp_path, failure):
    requests, answered = tmp_path / "requests.jsonl", tmp_path / "errors.jsonl"
    run("export", plan, "--output", requests)
    answered.write_text(json.dumps(json.loads(results(requests)[0]) | failure))
    assert run("import", answered).stderr.splitlines()[0].endswith(": No such model")


def test_code_attributes_are_stored_and_a_new_one_waits_for_a_person(server):
    assert "no catalogue" in str(run("attributes").exception)
    store_descriptions("ours", {"E0118": "A wheeled rest for one knee"})
    assert "knee_scooter" in run("attributes", "E0118").stdout
    assert load_vocabulary().profile("E0118").true["is_mobility_aid"] == 0
    assert "is_knee_scooter" not in load_vocabulary().attributes
    assert "was not proposed" in str(run("attributes", "--accept", "other").exception)
    assert run("attributes", "--accept", "knee_scooter").exit_code == 0
    assert load_vocabulary().profile("E0118").true["is_knee_scooter"] == 0
    assert len(server.bodies) == 1


def test_repeating_an_export_of_attributes_stores_the_imported_answers(server, tmp_path):
    requests, answered = tmp_path / "requests.jsonl", tmp_path / "results.jsonl"
    store_descriptions("ours", {"E0118": "A wheeled rest for one knee"})
    run("attributes", "E0118", "--export", requests)
    answered.write_text("\n".join(results(requests)))
    run("import", answered)
    assert "knee_scooter" in run("attributes", "E0118", "--export", requests).stdout
    assert load_vocabulary().profile("E0118").true["is_mobility_aid"] == 0
    assert not server.bodies
