"""A plan's life on the command line: versions, riders, dates, withdrawal and manifests."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest
from typer.testing import CliRunner

from covertrace.cli.main import app
from covertrace.models.rules.review.corrections import reviewed_in
from covertrace.schemas.answers import Signature
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Diagnostic
from covertrace.schemas.reviews import Reviewed, SignedRow, SignOff
from tests.plans.samples import OLDER_CHILDREN, RIDER, write
from tests.streams.fakes import make_plan
from tests.streams.fixtures import builder_without_faust, eventually, in_threads

TODAY = date.today()
LAST_WEEK, NEXT_WEEK = TODAY - timedelta(7), TODAY + timedelta(7)


@pytest.fixture
def run(settings, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "plan.md")
    write(tmp_path / "next.md", OLDER_CHILDREN)
    write(tmp_path / "rider.md", text=RIDER)

    def invoke(line):
        result = CliRunner(env=settings.environment()).invoke(app, line.split(), catch_exceptions=False)
        return [json.loads(row) for row in result.stdout.splitlines()] if "jsonl" in line else result.stderr

    with in_threads(settings, builder_without_faust):
        yield invoke


def statuses(run):
    return [row["status"] for row in run("plan list --format jsonl")]


def timeline(run):
    return [(row["first"], row["last"], row["documents"]) for row in run("plan timeline --id gold --format jsonl")]


def add(client, **fields):
    entry = client.add_plan(make_plan(**fields))
    return entry, eventually(lambda: client.catalog.active(entry.plan_id, entry.version))


def test_a_published_plan_gives_its_warnings_and_says_when_its_rules_are_stale(run, client, monkeypatch):
    add(client, diagnostics=(Diagnostic(code="UNREAD_TEXT", message="Slanted words.", page=3),))
    said = run("rules show --id gold")
    assert ("UNREAD_TEXT (page 3): Slanted words." in said, "earlier model" in said) == (True, False)
    monkeypatch.setattr("covertrace.models.rules.write.rule_sets.is_stale", lambda *_: True)
    assert "earlier model" in run("rules show --id gold")


def test_going_back_takes_the_days_of_a_version_that_started_later_but_not_of_one_to_come(run, client):
    first, rules = add(client)
    second, second_rules = add(client, effective_from=LAST_WEEK)
    third, _ = add(client, effective_from=NEXT_WEEK)
    assert statuses(run) == ["superseded", "active", "active"]
    said = run(f"rules activate {rules.version}")
    assert f"{first.version[:8]} until {NEXT_WEEK - timedelta(1)}; {third.version[:8]} from {NEXT_WEEK}" in said
    assert statuses(run) == ["active", "superseded", "active"]
    client.activate("gold", second_rules.version)
    assert client.catalog.choose("gold", None).version == second.version
    assert client.catalog.choose("gold", LAST_WEEK - timedelta(1)).version == first.version


def test_dates_are_changed_and_versions_withdrawn_and_brought_back(run, client):
    first, _ = add(client)
    second, rules = add(client, covers="Massage")
    run(f"plan withdraw --id gold --version {second.version[:8]}")
    assert statuses(run) == ["active", "withdrawn"]
    run(f"plan dates --id gold --effective-to {LAST_WEEK}")
    assert (statuses(run), timeline(run)) == (["ended", "withdrawn"], [(None, str(LAST_WEEK), [])])
    with pytest.raises(InputError, match="before it starts"):
        run(f"plan dates --id gold --version {first.version} --effective-from {TODAY}")
    assert "No version of gold answers" in run("plan withdraw --id gold --all")
    run(f"rules activate {rules.version}")
    assert statuses(run) == ["withdrawn", "active"]


def test_a_rider_is_added_to_a_version_and_outlasts_adding_that_version_again(run):
    run("plan add plan.md --id gold --wait")
    run(f"plan rider rider.md --id gold --effective-from {LAST_WEEK} --wait")
    both = [(None, str(LAST_WEEK - timedelta(1)), ["plan.md"]), (str(LAST_WEEK), None, ["plan.md", "rider.md"])]
    assert timeline(run) == both
    said = run("plan add plan.md --id gold --wait")
    assert ("already version" in said, "its version is superseded" in said, timeline(run)) == (True, True, both)


def test_a_version_that_changes_many_rows_is_a_draft_unless_that_is_meant(run):
    run("plan add plan.md --id gold --wait")
    assert "It is a draft because it would change" in run("plan add rider.md --id gold --wait")
    run("plan add next.md --id gold --wait")
    assert statuses(run) == ["superseded", "draft", "active"]
    run("plan add rider.md --id gold --activate --wait")
    assert statuses(run) == ["superseded", "superseded", "active"]


def test_an_id_that_differs_only_in_capitals_is_refused(client):
    client.add_plan(make_plan("Kaiser"))
    with pytest.raises(InputError, match="already a plan 'Kaiser'"):
        client.add_plan(make_plan("kaiser"))


def test_a_manifest_adds_every_plan_that_it_can_and_they_take_over_sign_offs(run, client, tmp_path):
    lines = [
        "ID;File;Effective from;Riders",
        "gold;plan.md;1/15/2026;",
        "lost;absent.md;;",
        "",
        "silver;next.md;;rider.md",
    ]
    (tmp_path / "plans.csv").write_text("\r\n".join(lines), encoding="utf-16")
    with pytest.raises(InputError, match="1 of the 3 plans"):
        run("plan add --manifest plans.csv --wait")
    client.catalog.catch_up()
    gold, silver = client.catalog.plans()
    assert (gold.effective_from, len(silver.documents)) == (date(2026, 1, 15), 2)

    def signed(plan_id):
        rules = client.catalog.present(plan_id, client.catalog.plans(plan_id)[-1].version)
        return {row.service: row.seen for row in reviewed_in(client.catalog.rule_set(plan_id, rules.version)).rows}

    ann = Signature(by="Ann", at=datetime.now(UTC))
    rows = tuple(SignedRow(service=name, seen=("a",), signature=ann, plan_id="gold") for name in ("wig", "acupuncture"))
    client.publish(SignOff(plan_id="gold", plan_version=gold.version, review_id="r", work=Reviewed(rows=rows)))
    eventually(lambda: signed("gold"))
    assert "silver takes 2 rows from gold" in run("plan carry-over --all")
    assert eventually(lambda: signed("silver")) == {"wig": ("a",), "acupuncture": ()}
    assert "take something over: 0" in run("plan carry-over --all")
    run("plan add plan.md --id bronze --wait")
    client.catalog.catch_up()
    assert signed("bronze") == signed("gold")


def test_a_manifest_gives_each_plan_its_own_lists_and_adds_none_without_them(run, client, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("precert", "imaging", "unproven"):
        (folder / f"{name}.csv").write_text(f"Code,Name\n27447,{name}\n")
    lines = [
        "id,file,Auth lists,exclusion_lists,policies",
        "gold,../plan.md,precert.csv | imaging.csv,unproven.csv,",
        "lost,../plan.md,precert.csv,,absent.pdf",
        "silver,../plan.md,precert.csv",
    ]
    (folder / "plans.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="1 of the 3 plans"):
        run("plan add --manifest in/plans.csv")
    client.catalog.catch_up()
    assert [entry.plan_id for entry in client.catalog.plans()] == ["gold", "silver"]
    assert {each.document_id: (each.role, each.plan_ids) for each in client.catalog.payer.versions()} == {
        "precert": ("auth_list", ("gold", "silver")),
        "imaging": ("auth_list", ("gold",)),
        "unproven": ("exclusion_list", ("gold",)),
    }
