"""Lists and policies on the topics, and their commands."""

import json
from datetime import date

import pytest
from typer.testing import CliRunner

from covertrace.cli.demo import SAMPLE
from covertrace.cli.main import app
from covertrace.schemas.base import InputError
from tests.streams.fakes import ACUPUNCTURE, make_plan, make_request
from tests.streams.fixtures import agents, broker, client, eventually, settings  # noqa: F401


@pytest.fixture
def run(settings, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COVERTRACE_BOOTSTRAP_SERVERS", settings.bootstrap_servers)
    monkeypatch.setenv("COVERTRACE_TOPIC_PREFIX", settings.topic_prefix)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_one_upload_serves_many_plans_with_its_own_versions_and_dates(client, agents, run, tmp_path):  # noqa: F811
    for plan_id in ("gold", "silver", "bronze"):
        client.add_plan(make_plan(plan_id=plan_id))

    def answer(plan_id, day=None):
        return next(client.ask([make_request(plan_id=plan_id, service_date=day, **ACUPUNCTURE)], 60))

    before = answer("gold")
    (tmp_path / "list.csv").write_text("Code,Name\n97810,Acupuncture\n")
    run("document add --auth-list list.csv --plan gold --plan silver")
    eventually(lambda: answer("gold").finding.prior_auth)
    assert answer("gold").answer_id != before.answer_id
    assert answer("gold").versions.rule_set == before.versions.rule_set
    assert [answer(plan_id).finding.prior_auth for plan_id in ("silver", "bronze")] == [True, None]

    (tmp_path / "next.csv").write_text("Code,Authorization\n97810,No\n")
    run("document add --auth-list next.csv --id list --effective-from 2025-07-01")
    eventually(lambda: answer("silver").finding.prior_auth is False)
    assert answer("silver", date(2025, 6, 30)).finding.prior_auth is True

    run("document withdraw list --plan silver")
    eventually(lambda: answer("silver").finding.prior_auth is None)
    listed = [json.loads(line) for line in run("document list --format jsonl").stdout.splitlines()]
    assert [(each["plan_ids"], each["effective_from"]) for each in listed] == [
        (["gold"], None),
        (["gold"], "2025-07-01"),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("document add --auth-list list.csv --plan none", "there is no plan 'none'"),
        ("document add --auth-list list.csv --id other", "name the plans"),
        ("document add --exclusion-list list.csv --plan gold", "another kind of document"),
        ("document add --auth-list list.csv --effective-from 2025-02-01 --effective-to 2025-01-01", "before it starts"),
        ("document withdraw other", "no such version"),
    ],
)
def test_mistakes_are_refused(client, run, tmp_path, line, message):  # noqa: F811
    client.add_plan(make_plan(plan_id="gold"))
    (tmp_path / "list.csv").write_text("97810\n")
    run("document add --auth-list list.csv --plan gold")
    with pytest.raises(InputError, match=message):
        run(line)


def test_plan_add_publishes_the_documents_that_come_with_it(client, run):  # noqa: F811
    run(f"plan add {SAMPLE / 'plan.pdf'} --id gold --policy {SAMPLE / 'bariatric-policy.md'}")
    client.catalog.catch_up()
    (entry,) = client.catalog.payer.versions()
    assert (entry.role, entry.plan_ids, entry.effective_from) == ("policy", ("gold",), date(2025, 1, 1))
    assert client.catalog.payer.source(entry).read_bytes() == (SAMPLE / "bariatric-policy.md").read_bytes()
