"""The sample's answers without the retriever, whose logits vary by processor. A change in reasoning shows as a diff.

python -m tests.rules.test_sample_trace   # rewrites the file; read the diff before committing it
"""

import csv
from importlib.resources import files
from pathlib import Path

from covertrace.models.clauses.reader import read_plan
from tests.rules.conftest import Written

SAMPLE, TRACE = files("covertrace.sample"), Path(__file__).with_name("sample_trace.txt")


def trace():
    codes = [row["code"] for row in csv.DictReader((SAMPLE / "codes.csv").read_text(encoding="utf-8").splitlines())]
    plan, lines = Written(read_plan(SAMPLE / "plan.pdf")), []
    for code in codes:
        finding = plan.ask(code)
        lines += [f"{code} {finding.indication} by {finding.rule or finding.reason}", f"  {finding.summary}"]
        lines += [f"  page {each.page}: {each.focus}" for each in finding.citations if finding.rule]
        lines += [f"  {question}" for question in finding.questions]
        lines += [f"  authorization {finding.prior_auth_in_words}"] if finding.prior_auth_in_words else []
        lines += [f"  limit: {each.text}" for each in finding.limits]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def test_the_samples_answers_are_those_on_record():
    assert trace() == TRACE.read_text(encoding="utf-8")


if __name__ == "__main__":
    TRACE.write_text(trace(), encoding="utf-8")
