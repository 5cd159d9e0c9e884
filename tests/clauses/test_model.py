"""The shipped clause model on the plainest wording, and stored plans that it types again."""

import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from covertrace.models.builders import build_rules
from covertrace.models.clauses.folder import MANIFEST, SUBFOLDER, open_folder
from covertrace.models.clauses.retyping import current
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request
from tests.clauses.samples import find, stances

PLAIN = "# Benefits\n## Dialysis\nWe cover dialysis.\n# Exclusions\nWe do not cover the following:\n- Acupuncture\n"
WARRANTY = """
    # Notebook Protection Plan
    ## What is covered
    We cover repair of the screen and the keyboard of your laptop. We cover shipping both ways.
    ## Exclusions
    We do not cover the following:
    - Theft or loss
    - Software and data
    - Scratches that do not affect use
    - Spilled liquids
"""


@pytest.fixture(scope="module")
def stored():
    """A plan as release 0.1.0 stored it: provisions with no clauses."""
    return msgspec.json.decode(Path(__file__).with_name("plan-0.1.0.json").read_bytes(), type=Plan)


def test_a_clause_gets_its_stance_and_subject(read):
    plan = read(PLAIN)
    for words, stance, subject in [
        ("We cover", "grants", "is_dialysis"),
        ("Acupuncture", "excludes", "is_acupuncture"),
    ]:
        clause = find(plan, words).clauses[-1]
        assert (clause.stance, clause.topics[0].attribute, clause.topics[0].relation) == (stance, subject, "about")


def test_a_laptops_warranty_is_refused(read):
    with pytest.raises(InputError, match="no benefits or exclusions for health services"):
        read(WARRANTY)


def test_a_short_plan_in_everyday_words_is_taken(read):
    plan = read(
        "# Benefits\nWe cover operations.\n# Exclusions\nWe do not cover:\n- Acupuncture\n- Cosmetic procedures\n"
    )
    assert [each.kind for each in plan.provisions].count("exclusion") == 2


def test_a_plan_that_is_up_to_date_is_left_alone(read, vocabulary):
    plan = read(PLAIN)
    assert current(plan, vocabulary) is plan


def test_typing_again_changes_only_the_clauses(stored, vocabulary):
    typed = current(stored, vocabulary)
    assert typed.read_by == open_folder().version(vocabulary)
    assert replace(typed, read_by="", provisions=tuple(replace(p, clauses=()) for p in typed.provisions)) == stored
    assert stances(find(typed, "Hearing aids")) == ["excludes"]
    assert "grants" in stances(find(typed, "laboratory tests"))


def test_what_a_user_marked_outlasts_a_new_model(read, vocabulary, tmp_path):
    (tmp_path / "marks.toml").write_text('[[section]]\nheading = "Dialysis"\nkind = "exclusion"\nscope = "hospice"')
    plan = read(PLAIN, overrides=tmp_path / "marks.toml")
    clause = find(current(replace(plan, read_by="an earlier model"), vocabulary), "We cover").clauses[-1]
    assert (clause.stance, clause.chances["hospice"]) == ("excludes", 1)


@pytest.mark.parametrize(
    ("code", "indication", "quoted"),
    [
        ("85025", "covered", "laboratory tests"),
        ("98940", "covered", "Chiropractic"),
        ("97810", "excluded", "Acupuncture"),
    ],
)
def test_a_plan_from_the_first_release_is_answered(stored, vocabulary, code, indication, quoted):
    (ranking,) = Retriever(vocabulary).rank(stored, [(code, None)])
    assessor = Assessor(stored, build_rules(stored, vocabulary), vocabulary)
    finding = assessor.assess(Request(request_id="", plan_id="gold", code=code), ranking)
    assert finding.indication == indication
    assert quoted in finding.citations[0].text


def test_a_clause_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / SUBFOLDER).mkdir()
    (tmp_path / SUBFOLDER / MANIFEST).write_text('{"format": 2, "base": "x"}')
    with pytest.raises(InputError, match="not a clause model"):
        open_folder(tmp_path)


def test_the_clause_model_alone_starts_no_telemetry_and_needs_no_torch():
    script = "import os, sys, covertrace.models.clauses.model\n"
    script += "print(os.environ['ORT_DISABLE_TELEMETRY'], 'torch' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split() == ["1", "False"]
