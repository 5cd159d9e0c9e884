"""The sample plan's grid: its rows, what changes between versions, and what carries over."""

import csv
import json
from datetime import UTC, datetime
from io import BytesIO, StringIO

import openpyxl
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from covertrace.assessment import assess_codes
from covertrace.cli.main import app
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.rules.inspect.diff import changed_provisions, changed_rows, differences
from covertrace.models.rules.inspect.grid import Grid, moves_among, to_check
from covertrace.models.rules.inspect.survey import Survey
from covertrace.models.rules.review.carrying import SAME_TEMPLATE, carried, likeness, sketch
from covertrace.models.rules.review.corrections import with_reviewed
from covertrace.models.rules.review.services import services
from covertrace.plans import sheets
from covertrace.plans.jobs import Job
from covertrace.schemas.answers import Finding, Signature
from covertrace.schemas.reviews import Quote, Reach, Reviewed, ReviewedRule
from tests.plans.samples import FIVE_CHANGES, RIDER, LabelRetriever, common_codes_only, write  # noqa: F401
from tests.streams.fakes import make_plan

ANN = Signature(by="=Ann", at=datetime(2027, 1, 2, tzinfo=UTC))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plans")


def grid_of(*files):
    plan, vocabulary = Job(plan_id="gold", files=tuple(map(str, files))).read(), load_vocabulary()
    return Grid(Survey(plan, build_rules(plan, vocabulary), vocabulary, LabelRetriever()))


@pytest.fixture(scope="module")
def grid(folder):
    return grid_of(write(folder / "plan.md"))


@pytest.fixture(scope="module")
def sibling(folder):
    return grid_of(write(folder / "sibling.md", FIVE_CHANGES))


def correction(grid, service, indication, words):
    provision = next(each for each in grid.survey.plan.provisions if words in each.text)
    return ReviewedRule(reach=Reach(service=service), indication=indication, quote=Quote(provision_id=provision.id))


@pytest.fixture(scope="module")
def work(grid):
    """Two corrections, and every row signed."""
    rules = (
        correction(grid, "wig", "excluded", "Air purifiers"),
        correction(grid, "acupuncture", "excluded", "naturopathy"),
    )
    return Reviewed(rules=rules, rows=tuple(grid.signed(name, Reviewed(rules=rules), ANN) for name in services()))


def carry(old, work, new):
    was, now = old.survey, new.survey
    return carried(was.plan, with_reviewed(was.rule_set, was.plan, work), now.plan, now.rule_set, now.vocabulary)


def waiting(grid, work):
    return [row.service.id for row in to_check(grid.rows(work), {}, load_vocabulary())]


def test_the_command_gives_each_service_the_answer_that_assess_gives(grid, folder):
    printed = CliRunner().invoke(app, ["plan", "grid", str(folder / "plan.md"), "--format", "jsonl"]).stdout
    rows = [json.loads(line) for line in printed.splitlines()]
    assert [row["service"] for row in rows] == [each.name for each in services().values()]
    shown = [each for row in rows for each in (row, *row["narrower"])]
    for row, answer in zip(shown, assess_codes(folder / "plan.md", [each["code"] for each in shown]), strict=True):
        finding = answer.finding
        assert (row["indication"], row["confidence"]) == (finding.indication, finding.confidence)
        assert [cited["text"] for cited in row["citations"]] == [cited.text for cited in finding.citations]
        assert [each["words"] for each in row["limit_amounts"]] == [each.words for each in finding.limit_amounts]
        assert row["reason"] != "unknown_code"
    assert any(row["limit_amounts"] for row in shown)
    as_csv = CliRunner().invoke(app, ["plan", "grid", str(folder / "plan.md"), "--format", "csv"]).stdout
    assert [row["code"] for row in csv.DictReader(StringIO(as_csv))] == [each["code"] for each in shown]


def test_a_workbook_holds_every_row_and_runs_no_ones_text(grid, work):
    content = sheets.grid_workbook(grid.rows(work), load_vocabulary())
    titles, *lines = openpyxl.load_workbook(BytesIO(content))["Grid"].iter_rows()
    columns = {title.value: [line[at] for line in lines] for at, title in enumerate(titles)}
    assert {cell.value for cell in columns["Service"]} == {each.name for each in services().values()}
    assert {(cell.value, cell.data_type) for cell in columns["Signed off by"]} == {("=Ann", "s")}


def test_the_rows_most_used_come_first_and_signed_ones_not_at_all(grid, work):
    rows, vocabulary = grid.rows(Reviewed()), load_vocabulary()
    last = [row for row in to_check(rows, {}, vocabulary) if row.expected_errors({})][-1]
    used = {sample.code: 10**6 for sample in last.samples}
    assert to_check(rows, used, vocabulary)[0] == last
    assert waiting(grid, work) == []


def test_a_correction_shows_the_codes_that_it_would_move(grid):
    rule = correction(grid, "joint_replacement", "excluded", "naturopathy")
    knees = replace(rule, reach=Reach(code="27447"))
    assert [[each.code for each in move.samples] for move in grid.moves(knees, Reviewed())] == [["27447"]]
    moved = {each.code for move in grid.moves(rule, Reviewed()) for each in move.samples}
    assert moved == {each.code for each in grid.row("joint_replacement", Reviewed()).samples}
    assert grid.moves(rule, Reviewed(rules=(rule,))) == []


def test_a_swap_of_covered_and_excluded_is_the_first_move_shown(grid):
    (sample, *_), old = grid.row("wig", Reviewed()).samples, Finding(indication="covered", summary="")
    changes = [{"prior_auth": True}, {"indication": "conditional"}, {"indication": "excluded"}]
    moves = moves_among((sample, old, replace(old, **change)) for change in changes)
    assert [move.new.indication for move in moves] == ["excluded", "conditional", "covered"]


def test_a_new_age_changes_a_row_and_a_new_deductible_a_provision(grid, sibling):
    changes = {each.service.id: each for each in changed_rows(grid, Reviewed(), sibling, Reviewed())}
    was, now = differences(changes["hearing_care"].moves[0])["quotation"]
    assert ("under age 19" in was, "under age 26" in now) == (True, True)
    assert "V5261" in [each.code for each in changes["hearing_care"].moves[0].samples]
    reworded = changed_provisions(grid.survey.plan, sibling.survey.plan).changed
    assert any("$1,500" in old.text and "$2,500" in new.text for old, new in reworded)
    assert changed_rows(grid, Reviewed(), grid, Reviewed()) == []


def test_a_plan_from_the_same_template_asks_only_for_the_rows_that_changed(grid, sibling, work):
    assert likeness(sketch(grid.survey.plan), sketch(sibling.survey.plan)) >= SAME_TEMPLATE
    assert likeness(sketch(grid.survey.plan), sketch(make_plan())) < SAME_TEMPLATE
    taken = carry(grid, work, sibling)
    asked = waiting(sibling, taken)
    assert {"hearing_care", "spinal_manipulation", "bariatric_surgery", "hospice"} <= set(asked)
    assert len(asked) <= 15
    wigs = sibling.row("wig", taken).finding
    assert (wigs.indication, wigs.policy, wigs.signed_off) == ("excluded", "reviewer", ANN)


def test_a_rider_ends_the_corrections_that_it_touches_and_no_others(grid, work, folder):
    ridden = grid_of(folder / "plan.md", write(folder / "rider.md", text=RIDER))
    taken = carry(grid, work, ridden)
    needles = ridden.row("acupuncture", taken)
    assert (needles.state, needles.finding.indication, needles.finding.signed_off) == ("again", "covered", None)
    assert [rule.lapsed for rule in taken.rules] == [False, True]
    assert "wig" not in waiting(ridden, taken)
    assert changed_rows(grid, Reviewed(), ridden, Reviewed())[0].service.id == "acupuncture"
