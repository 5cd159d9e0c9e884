"""A plan's pages, with the agents running: signing off, correcting, and its life."""

from contextlib import ExitStack
from datetime import date, timedelta
from uuid import uuid4

import pytest

from covertrace.console.pages.common import plan_path
from covertrace.plans.jobs import Job, override
from covertrace.schemas.requests import Request
from covertrace.streams.agents import assembly
from covertrace.streams.client import Client
from tests.console.samples import queued
from tests.console.serving import parsed, serving, text_of
from tests.plans.samples import RIDER, LabelRetriever, write
from tests.streams.fixtures import builder_without_faust, eventually, fresh_settings, in_threads, scorer_with

NEXT_YEAR = date.today() + timedelta(365)
SMALL = """# Covered Services

## Surgery

We cover surgery in a hospital.

## Hearing Aids

We cover hearing aids. We pay for one for each ear every three years.

## Acupuncture

We cover acupuncture.

# Exclusions

We do not cover the following:

- A member’s cosmetic surgery.
- Wigs.
"""
MARKS = override("benefit", "Covered Services") + override("exclusion", "Exclusions")  # So that no model need tell.


@pytest.fixture(scope="module")
def console(broker, tmp_path_factory):
    settings = fresh_settings(broker)
    with ExitStack() as stack:
        for parts in (scorer_with(LabelRetriever()), assembly.inference, builder_without_faust):
            stack.enter_context(in_threads(settings, parts))
        database_url = f"sqlite:///{tmp_path_factory.mktemp('db')}/c.db"
        served = stack.enter_context(serving(stack.enter_context(Client(settings)), database_url))
        served.http.headers["Cookie"] = "covertrace_reviewer=Ann"
        yield served


class Added:
    """A plan under an id of its own. It is withdrawn after its test, so that no other takes over its sign-offs."""

    def __init__(self, console, file, marks=MARKS):
        self.console, self.client, self.id = console, console.services.client, uuid4().hex
        overrides = marks and str(write(file.with_suffix(".toml"), text=marks))
        job = Job(plan_id=self.id, files=(str(file),), overrides=overrides)
        self.entry = self.client.add_plan(job.read(), [file], reading=job.reading)
        self.path, self.file = plan_path(self.id, self.entry.version), file
        eventually(lambda: self.client.catalog.active(self.id, self.entry.version))

    def ask(self, code, **fields):
        (answer,) = self.client.ask([Request(request_id=uuid4().hex, plan_id=self.id, code=code, **fields)])
        return answer

    def publish(self):
        self.console.http.post(f"{self.path}/publish")
        eventually(lambda: not self.console.services.sign_offs.waiting(self.id, self.entry.version))

    def uploaded(self, response):
        """The page that an upload ends on."""
        address = response.headers["location"]
        eventually(lambda: not self.console.page(address).select("#progress[data-live]"), 300)
        return self.console.page(address)


@pytest.fixture
def plan(console, tmp_path):
    added = Added(console, write(tmp_path / "plan.md", text=SMALL))
    yield added
    console.http.post(f"{added.path}/withdraw", data={"everything": "true"})


def submit(console, page, action, **changes):
    form = page.select_one(f"form[method=post][action$='{action}']")
    fields = {each["name"]: each["value"] for each in form.select("[name][value]")}
    return console.http.post(form["action"], data=fields | changes)


def test_a_confirmed_row_signs_its_answers_which_can_be_kept_out_of_the_queue(console, plan):
    grid = eventually(lambda: console.page(plan.path, find="V5261").select_one("#grid"))
    assert [text_of(each) for each in grid.select("a.cover")] == ["Hearing aids"]
    row = console.page(grid.select_one("a.cover")["href"])
    assert "changed=1" in submit(console, row, "confirm", stamp="of other answers").headers["location"]
    following = console.page(submit(console, row, "confirm").headers["location"])
    assert "Hearing aids: signed off" in text_of(following.select_one(".done"))
    submit(console, following, "confirm")
    plan.publish()
    assert [each.cause for each in plan.client.catalog.rule_sets(plan.id)] == ["plan", "correction"]

    signed = eventually(lambda: (answer := plan.ask("V5260", age=40)).finding.signed_off and answer)
    other = plan.ask("A9282")
    assert (signed.finding.signed_off.by, other.finding.signed_off) == ("Ann", None)
    eventually(lambda: other.request.request_id in queued(console.database, plan=plan.id, signed="no"))
    assert eventually(lambda: queued(console.database, signed="yes")) == [signed.request.request_id]
    assert signed.request.request_id not in queued(console.database, signed="no")

    submit(console, following, "hearing_care/clear")
    plan.publish()
    assert eventually(lambda: plan.ask("V5260").finding.signed_off is None)


def test_a_correction_is_shown_before_it_is_saved_and_holds_after_a_rider(console, plan):
    form = f"{plan.path}/rows/hearing_care/correct"
    wigs = console.page(form, find="wigs").select_one("[name=provision]")["value"]
    assert "Choose the provision" in text_of(console.page(form, indication="excluded").select_one("#moves"))
    draft = {"indication": "excluded", "provision": wigs, "min_age": "19"}
    assert "not in this row" in text_of(console.page(form, **draft, code="27447").select_one("#moves"))
    preview = console.page(form, **draft)
    assert "Covered → Excluded Hearing aid" in text_of(preview.select_one(".moves"))
    assert plan.ask("V5261", age=40).finding.indication == "covered"
    submit(console, preview, "correct")
    plan.publish()
    eventually(lambda: plan.ask("V5261", age=40).finding.indication == "excluded")
    assert [plan.ask("V5261", age=age).finding.indication for age in (12, None)] == ["covered", "conditional"]

    plan.uploaded(console.http.post(f"{plan.path}/riders", files={"file": ("rider.md", RIDER.encode())}))
    later = plan.ask("V5261", age=40)
    assert (later.versions.plan != plan.entry.version, later.finding.indication) == (True, "excluded")


def test_a_plan_takes_over_what_was_since_signed_on_one_like_it(console, plan, tmp_path):
    other = Added(console, write(tmp_path / "other.md", {"three years": "two years"}, SMALL))
    for service in ("wig", "hearing_care"):
        submit(console, console.page(f"{plan.path}/rows/{service}"), "confirm")
    plan.publish()
    eventually(lambda: console.page(other.path, find="wig").select("[action$=take-over]"))
    submit(console, console.page(other.path, find="wig"), "take-over")
    rows = [list(map(text_of, console.page(other.path, show=show).select("a.cover"))) for show in ("signed", "again")]
    console.http.post(f"{other.path}/withdraw")
    assert rows == [["Wigs"], ["Hearing aids"]]


def test_a_section_is_marked_again_and_its_earlier_cases_answered_again(console, plan):
    before = plan.ask("97810")
    found = console.page(plan.path, tab="provisions", find="member's")
    assert text_of(found.select_one(".line mark")) == "member’s"
    chosen = console.page(console.page(plan.path, tab="provisions", find="acupuncture").select_one(".line")["href"])
    assert chosen.select(".line.shown")
    plan.uploaded(submit(console, chosen, "marks", heading="Acupuncture", kind="exclusion"))
    after = plan.ask("97810")
    assert (before.finding.indication, after.finding.indication) == ("covered", "excluded")

    eventually(lambda: len(queued(console.database, plan=plan.id)) == 2)
    assert text_of(console.page("/", plan=plan.id).select_one("tbody")).count("Former version") == 1
    assert "answered: 1." in text_of(console.page(f"{plan.path}/versions"))
    grid = eventually(lambda: console.page(plan.path).select_one("#waiting"))
    assert "sent=1" in submit(console, grid, "answer-again").headers["location"]
    eventually(lambda: len(queued(console.database, plan=plan.id, indication="excluded")) == 2)
    assert "Former version" not in text_of(console.page("/", plan=plan.id))
    assert not console.page(plan.path).select("#waiting form")


def test_a_trial_goes_to_the_queue_once_and_under_its_own_version(console, plan):
    console.http.post(f"{plan.path}/dates", data={"effective_from": str(NEXT_YEAR), "effective_to": ""})
    tried = console.page(plan.path, tab="try", code="V5261", age="12", diagnoses="H90.3", facts="cosmetic=no")
    for _ in range(2):
        submit(console, tried, "request")
    plan.ask("27447")
    eventually(lambda: queued(console.database, plan=plan.id, search="27447"))
    (name,) = eventually(lambda: queued(console.database, plan=plan.id, search="V5261"))
    answer = console.http.get(f"/api/v1/answers/{name}").json()
    assert (answer["versions"]["plan"], answer["age"], answer["facts"]) == (plan.entry.version, 12, {"cosmetic": False})
    too_soon = console.page(plan.path, tab="try", code="V5261", service_date=str(date.today()))
    assert "does not answer for" in text_of(too_soon.select_one("#trial"))
    assert "age" in text_of(console.page(plan.path, tab="try", code="V5261", age="old").select_one("[role=alert]"))


def test_uploads_say_when_they_fail_repeat_or_misspell_an_id(console, tmp_path):
    plan = Added(console, write(tmp_path / "plan.md", text=SMALL), marks=None)

    def upload(plan_id, content):
        return console.http.post("/plans", data={"plan_id": plan_id}, files={"file": ("plan.md", content)})

    assert "already version" in text_of(plan.uploaded(upload(plan.id, plan.file.read_bytes())))
    assert "already a plan" in text_of(parsed(upload(plan.id.upper(), b"x")).select_one("[role=alert]"))
    upload("minutes", b"The minutes of a meeting.")
    failure = eventually(lambda: console.page("/plans").select_one(".notice.bad"), 300)
    assert "minutes was not added" in text_of(failure)
    console.http.post(failure["action"])
    assert not console.page("/plans").select(".notice.bad")
