"""Floors on the answers for the keyed files beside this repository.

The shipped models were trained on the real plans' keys, so those figures only show that nothing has broken. The small
plans and files were not trained on.
"""

import json
import shutil
import subprocess
import sys

import pytest

FLOORS = {"both": 0.92, "pa_f1": 0.68, "limits_f1": 0.77, "criteria_f1": 0.67}
MOST_REVERSED = 0.01


@pytest.fixture
def measure(shared, monkeypatch):
    """Runs one of the scoring scripts, and gives the lines that it printed."""
    monkeypatch.setenv("COVERTRACE", f"{sys.executable} -m covertrace")

    def run(script, *arguments):
        command = [sys.executable, shared / "eval" / script, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()

    return run


def test_most_answers_on_real_plans_are_right_and_rightly_quoted(measure):
    figures = json.loads(measure("score.py")[-1])
    assert not {name: figures[name] for name, floor in FLOORS.items() if figures[name] < floor}
    assert figures["reversed"] <= MOST_REVERSED


def test_a_requests_circumstances_decide_what_the_plan_makes_them_decide(measure, shared, tmp_path):
    for path in (shared / "eval" / "hard-cases").glob("context.*"):
        shutil.copy(path, tmp_path)
    printed = measure("cases.py", tmp_path)
    assert printed[-1].endswith(" 0 failed"), printed


def test_plans_and_claims_are_read_as_people_save_them(measure):
    printed = measure("files.py")
    assert printed[-1].endswith(" 0 failed"), printed
