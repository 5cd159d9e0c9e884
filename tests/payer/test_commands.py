"""The commands that show lists and policies with no broker."""

import json

from typer.testing import CliRunner

from covertrace.cli.demo import SAMPLE
from covertrace.cli.main import app

DOCUMENTS = [f"--auth-list={SAMPLE / 'authorization-list.csv'}", f"--policy={SAMPLE / 'bariatric-policy.md'}"]


def rows(*line):
    printed = CliRunner().invoke(app, [*line, *DOCUMENTS, "--format=jsonl"], catch_exceptions=False).stdout
    return [json.loads(row) for row in printed.splitlines()]


def test_document_show_prints_each_row_with_its_criteria():
    bypass = [row for row in rows("document", "show") if row["codes"] == ["43644"]]
    assert [(row["status"], len(row["criteria"])) for row in bypass] == [
        ("needs_authorization", 0),
        ("has_criteria", 1),
    ]


def test_the_grid_names_the_documents_that_list_a_rows_codes(tmp_path):
    plan = tmp_path / "plan.md"
    plan.write_text("# Plan\n\n## Covered Services\n\nWe cover bariatric surgery.\n\n## Exclusions\n\n- Wigs\n")
    (row,) = [row for row in rows("plan", "grid", str(plan)) if "43644" in " ".join(row["documents"])]
    assert row["documents"][0] == "authorization-list: needs authorization (43644, 43775)"
    assert "bariatric-policy: has criteria (43644, 43775)" in row["documents"]
