import asyncio
import csv
import io
import re
from contextlib import closing
from datetime import date
from itertools import count
from uuid import uuid4

import openpyxl
import pytest
from msgspec.structs import replace

from covertrace.console import clock
from covertrace.console.pages.common import plan_path
from covertrace.console.pages.downloads import Download
from covertrace.console.plans import viewer
from covertrace.console.store import tables
from covertrace.console.store.database import Database
from covertrace.console.wording import why, without_heading
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.rules.explain.citations import cite
from covertrace.plans.jobs import Job
from covertrace.plans.publishing import Publisher
from covertrace.schemas.plans import Box, Diagnostic
from covertrace.streams.agents.builder import Builder
from covertrace.streams.client import Client
from tests.console.samples import COSMETIC, NEEDLES, PLAN, SURGERY, an_answer, case_id, kept, review, store
from tests.console.serving import parsed, send, serving, text_of
from tests.plans.samples import LabelRetriever
from tests.streams.fixtures import eventually, fresh_settings

PLAN_PAGE = plan_path("gold", "v1")


@pytest.fixture(scope="module")
def console(broker, tmp_path_factory):
    """No agent runs: the tests store answers themselves."""
    with Client(fresh_settings(broker)) as client:
        Builder(client, load_vocabulary()).on_plan(client.add_plan(PLAN))
        client.catalog.catch_up()
        with serving(client, f"sqlite:///{tmp_path_factory.mktemp('db')}/c.db", reviews_to_accept=2) as served:
            yield served


def a_case(console, *what, **fields):
    name = uuid4().hex
    fields.setdefault("rule_set", console.services.client.catalog.active("gold", "v1").version)
    store(console.database, an_answer(name, *what, **fields))
    return name, f"/cases/{case_id(name, fields.get('plan_id', 'gold'))}"


def words_in_workbook(response):
    sheets = openpyxl.load_workbook(io.BytesIO(response.content))
    return " ".join(str(cell) for sheet in sheets for row in sheet.values for cell in row if cell)


def test_a_plan_that_is_not_a_pdf_is_shown_as_text(console):
    _, path = a_case(console, "excluded", NEEDLES, code="97810")
    page = console.page(path)
    assert text_of(page.select_one("#document mark")) == NEEDLES.text
    assert COSMETIC.text in text_of(page.select_one("#document"))
    assert SURGERY.text in text_of(console.page(path, page=1).select_one("#document"))


def test_a_quotation_has_its_lead_in_and_marks_the_service(console):
    given = an_answer(uuid4().hex, "excluded", replace(NEEDLES, lead_in="We do not cover:"))
    cited = replace(given.finding.citations[0], focus="Acupuncture")
    store(console.database, replace(given, finding=replace(given.finding, citations=(cited,))))
    quote = console.page(f"/cases/{case_id(given.request.request_id)}").select_one(".quote")
    shown = [quote.select_one(part).text for part in (".lead-in", "blockquote", "mark")]
    assert shown == ["We do not cover:", NEEDLES.text, "Acupuncture"]


def test_a_cancelled_download_gives_back_its_connection(console):
    async def stall(message):
        if message.get("body"):
            started.set()
            await asyncio.sleep(60)

    async def receive():
        await started.wait()
        return {"type": "http.disconnect"}

    with closing(Database(console.database.settings)) as database:
        started, download = asyncio.Event(), Download("a.csv", database, lambda _: count(), {"number": str})
        asyncio.run(download({"type": "http"}, receive, stall))
        assert database.engine.pool.checkedout() == 0


def test_a_review_leads_to_the_next_case_of_the_filter(console):
    first, path = a_case(console, description="twin", urgency="urgent")
    _, following = a_case(console, description="twin")
    response = send(console, console.page(path, q="twin"), "ana", action="agree", note="Plain.")
    assert response.headers["location"] == f"{following}?q=twin&done={case_id(first)}"
    (stored,) = kept(console.database, first).reviews
    assert (stored.reviewer, stored.action, stored.note) == ("ana", "agree", "Plain.")
    last = send(console, console.page(response.headers["location"]), "ana", action="pass_on")
    assert "passed on" in text_of(console.page(last.headers["location"]).select_one(".done"))


def test_the_second_of_two_reviewers_sees_the_first_and_keeps_their_note(console):
    name, path = a_case(console)
    page = console.page(path)
    send(
        console,
        page,
        "ana",
        action="correct",
        indication="excluded",
        provision="cosmetic",
        reach="code",
        note="Looks only.",
    )
    refused = send(console, page, "bo", action="agree", note="My words")
    shown = parsed(refused)
    assert refused.status_code == 409
    assert "ana reviewed this case" in text_of(shown.select_one("[role=alert]"))
    assert (shown.textarea.text, text_of(shown.select_one(".reviews .note"))) == ("My words", "Looks only.")

    send(console, shown, "bo", action="agree")
    disputed = console.page(path)
    assert "a third decides" in text_of(disputed)
    send(console, disputed, "cy", adopt=disputed.select_one("[name=adopt]")["value"])
    assert kept(console.database, name).case.row.status == "settled"
    assert "Reviewers corrected this code to excluded" in text_of(console.page(a_case(console)[1]))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"indication": "excluded"}, "Choose the provision"),
        ({"provision": "cosmetic"}, "Choose the right indication"),
        ({"indication": "excluded", "provision": "nothing"}, "no such provision"),
        ({"indication": "covered", "provision": "surgery"}, "already says"),
        ({"indication": "approved"}, "indication"),
    ],
)
def test_a_bad_correction_is_named_and_not_stored(console, fields, cause):
    name, path = a_case(console)
    response = send(console, console.page(path), "ana", action="correct", **fields)
    assert (response.status_code, kept(console.database, name).reviews) == (422, [])
    assert cause in response.text


def test_the_picker_suggests_and_searches(console):
    _, path = a_case(console, code="97810")

    def choices(**query):
        return [radio["value"] for radio in console.page(path, correct=1, **query).select("#choices input")]

    assert choices() == ["surgery", "needles", "cosmetic"]
    assert text_of(console.page(path, correct=1).select_one(".choice .escalated")).startswith("Escalated")
    assert (choices(find="COSM"), choices(find="exclusions kind"), choices(find="(")) == (["cosmetic"], ["needles"], [])


def test_an_unknown_plan_can_be_reviewed_without_a_document(console):
    _, path = a_case(console, "escalated", plan_id="no/such plan", reason="unknown_plan")
    page = console.page(path, correct=1)
    assert "no plan document" in text_of(page)
    assert send(console, page, "ana", action="agree").status_code == 303


def test_text_stays_text_in_pages_and_spreadsheets(console):
    markup = '=1+1 "><b id="injected">'
    name, path = a_case(console, description=markup, claim_line="@SUM(A1)", plan_id=markup)
    review(console.database, markup, "pass_on", name, note=markup, plan_id=markup)
    for address in (path, f"{path}/audit", "/?status=second", "/rates"):
        page = console.page(address)
        assert markup in page.get_text()
        assert not page.select("#injected")
    for address, column in (("/cases.csv?status=second", "description"), ("/reviews.csv", "note")):
        rows = csv.DictReader(io.StringIO(console.http.get(address).content.decode("utf-8-sig")))
        (row,) = (row for row in rows if row["request_id"] == name)
        assert row[column] == f"'{markup}"
        assert not any(value.startswith(("=", "@")) for value in row.values())


def test_the_audit_record_has_every_answer_version_and_review(console):
    name, path = a_case(console, rule_set="older-rules")
    review(console.database, "ana", COSMETIC, name, note="For looks.")
    newer = an_answer(name, "excluded", NEEDLES, "newer-rules")
    store(console.database, replace(newer, answered_at=clock.moment(clock.now())))
    record = text_of(console.page(f"{path}/audit").article)
    for part in (SURGERY.text, NEEDLES.text, COSMETIC.text, "needles_rule", "older-rules", "newer-rules", "For looks."):
        assert part in record
    assert not re.search("approved|denied", record, re.IGNORECASE)


def test_the_audit_record_tells_of_an_arbitration_and_a_withdrawal(console):
    name, path = a_case(console, code="27130")
    review(console.database, "di", "pass_on", name)
    review(console.database, "di", kept(console.database, name).reviews[0], name)
    for reviewer, view in (("ana", "agree"), ("bo", COSMETIC), ("cy", COSMETIC)):
        review(console.database, reviewer, view, name, widened=False)
    record = text_of(console.page(f"{path}/audit").article)
    for part in ("Arbitration between ana and bo, which overruled ana", "Settled as excluded, by cy", "Withdrawn on"):
        assert part in record
    overruled = parsed(console.http.get(path, headers={"Cookie": "covertrace_reviewer=Ana"}))
    assert not overruled.select("#review button, [name=withdraw]")
    assert console.http.get(f"/api/v1/answers/{name}").json()["indication"] == "excluded"


def test_the_case_shows_all_of_a_finding_and_a_citation_for_a_letter(console):
    cited = replace(cite(NEEDLES), printed_page="B-7")
    found = {"confidence": 0.876, "policy": "specific_beats_general", "out_of_network": "excluded"}
    name, path = a_case(console, found=found | {"criteria": (cited,), "cost": (cite(COSMETIC),)}, diagnoses=("M17.11",))
    page = console.page(path)
    for part in ("87%", "Specific beats general", "Out of network it is excluded", "B-7", COSMETIC.text, name):
        assert part in text_of(page.select_one(".scroll"))
    letter = "Gold plan (version v1), Exclusions, page B-7 (file page 2): “Acupuncture of any kind.”"
    assert page.select("[data-copies]")[1]["data-copies"] == letter
    assert text_of(console.page(path, cite=3).select_one("#document mark")) == COSMETIC.text

    send(console, page, "ana", action="answer", **{"fact.criteria_met": "no"})
    (reply,) = kept(console.database, name).reviews[0].replies
    assert (reply.fact, reply.value) == ("criteria_met", False)
    assert send(console, console.page(path), "ana", action="answer", **{"fact.other": "no"}).status_code == 422


def test_the_queue_shows_a_request_id_and_exports_what_a_reviewer_needs(console):
    found = {"confidence": 0.876, "questions": ("Is it cosmetic?",)}
    name, _ = a_case(console, "conditional", found=found, diagnoses=("M17.11",))
    assert name in text_of(console.page("/", q=name).select_one("tbody"))
    (row,) = csv.DictReader(io.StringIO(console.http.get("/cases.csv", params={"q": name}).content.decode("utf-8-sig")))
    assert [row[each] for each in ("confidence", "diagnoses", "questions", "age")] == [
        "0.876",
        "M17.11",
        "Is it cosmetic?",
        "",
    ]


def test_a_quotation_over_a_page_break_opens_at_its_key_words(console):
    lines = (1, 0, 17), (2, 18, 24)
    boxes = tuple(Box(page=page, left=0, top=0, right=1, bottom=1, start=start, end=end) for page, start, end in lines)
    cited = replace(cite(NEEDLES), page=1, boxes=boxes)
    pages = [
        viewer.view(console.services.client, "gold", "v1", replace(cited, focus=focus)).page for focus in ("kind", "")
    ]
    assert pages == [2, 1]


def test_a_correction_can_be_taken_to_the_grid_for_a_wider_reach(console):
    _, path = a_case(console, code="97810")
    assert console.page(console.page(path).select_one("#grid-row")["href"]).h1.text.startswith("Acupuncture")
    wider = console.page(console.page(path).select_one("#wider")["href"], indication="excluded", provision="needles")
    assert ("acupuncture" in wider.h1.text, wider.select_one("[name=provision][checked]")["value"]) == (True, "needles")


def test_a_link_from_the_first_release_still_opens_its_case(console):
    name, _ = a_case(console)
    assert name in text_of(console.page(f"/cases/{tables.request_key(name)}").select_one(".facts"))


@pytest.mark.parametrize(("back", "to"), [("/rates?days=7", "/rates?days=7"), ("//other.test", "/"), ("/\\x", "/")])
def test_giving_a_name_leads_back_only_within_the_console(console, back, to):
    assert console.http.post("/name", data={"name": "Ana", "back": back}).headers["location"] == to
    console.http.cookies.clear()


def test_a_plan_can_be_browsed_and_tried(console):
    assert [text_of(line) for line in console.page(PLAN_PAGE, tab="provisions", find="acup").select(".line mark")] == [
        "Acup"
    ]
    assert "Excludes acupuncture" in text_of(console.page(PLAN_PAGE, tab="rules", kind="exclude").select_one("#rows"))
    tried = console.page(PLAN_PAGE, tab="try", code="97810", description="Acupuncture")
    assert (text_of(tried.select_one(".finding .badge")), tried.select_one("#document mark").text) == (
        "Excluded",
        NEEDLES.text,
    )
    assert console.page(PLAN_PAGE, tab="try", code="12").select_one("[role=alert]")


def test_two_versions_are_compared_and_a_draft_is_activated(console):
    client = console.services.client
    builder = Builder(client, load_vocabulary())
    builder.on_plan(client.add_plan(replace(PLAN, plan_id="silver")))
    reworded = replace(SURGERY, text="We cover surgery in a clinic.")
    draft = replace(PLAN, plan_id="silver", version="v2", provisions=(reworded, COSMETIC))
    builder.on_plan(client.add_plan(draft, draft=True))
    client.catalog.catch_up()
    path = plan_path("silver", "v2")

    eventually(lambda: console.page(f"{path}/compare").select("#changes"))
    page = console.page(f"{path}/compare", tab="provisions")
    assert (page.select_one("del").text, page.select_one("ins").text) == ("hospital.", "clinic.")
    (row,) = console.page(f"{path}/compare", find="97811").select(".change")
    assert re.search("Acupuncture.*97810.*Excluded → Escalated", text_of(row))
    assert not console.page(f"{path}/compare", tab="provisions", start=100).select("del")
    exported = words_in_workbook(console.http.get(page.select_one("#export")["href"]))
    assert ("97810" in exported, reworded.text in exported) == (True, True)

    assert client.catalog.choose("silver", None).version == "v1"
    console.http.post(
        f"{path}/activate", data={"rules": console.page(path, tab="builds").select_one("td button")["value"]}
    )
    assert client.catalog.choose("silver", None).version == "v2"
    console.http.post(f"{path}/dates", data={"effective_from": "2031-01-01"})
    before, after = map(text_of, console.page(f"{path}/versions").select(".timeline li"))
    assert (before, after) == ("Until 31 Dec 2030 v1 Today gold.md", "From 1 Jan 2031 v2 gold.md")


def test_a_version_for_another_option_is_a_draft(console):
    client, basic = console.services.client, replace(PLAN, plan_id="both", version="v2", option="Basic")
    Builder(client, load_vocabulary()).on_plan(client.add_plan(replace(PLAN, plan_id="both", option="Standard")))
    publisher = Publisher(client, load_vocabulary(), LabelRetriever)
    published = publisher.publish(Job(plan_id="both", files=()), basic)
    assert published.held == "it is for the option Basic, and would replace one for the option Standard"
    assert client.catalog.choose("both", None).option == "Standard"


def test_a_plan_says_at_its_head_that_it_has_options_and_warnings_and_has_ended(console):
    client, doubt = console.services.client, Diagnostic(code="UNREADABLE_PAGE", message="A scan.", page=2)
    old = replace(
        PLAN, plan_id="old", options=("Basic", "Standard"), diagnostics=(doubt,), effective_to=date(2020, 1, 1)
    )
    Builder(client, load_vocabulary()).on_plan(client.add_plan(old))
    client.catalog.catch_up()
    head = text_of(console.page(plan_path("old", "v1"), tab="try").select_one("#state"))
    assert re.search("Ended.*the options Basic and Standard.*1 warning from reading the document: A scan", head)


def test_a_case_shows_its_plans_warnings_and_cites_its_dates_as_they_are_now(console):
    client, doubt = console.services.client, Diagnostic(code="STRUCK_TEXT", message="Some words were struck.", page=2)
    warnings = doubt, replace(doubt, message="rider.md: So were these.")
    documents = *PLAN.documents, replace(PLAN.documents[0], name="rider.md")
    entry = client.add_plan(
        replace(PLAN, plan_id="marked", documents=documents, diagnostics=warnings, effective_from=date(2020, 1, 1))
    )
    client.set_dates(entry, date(2021, 7, 1), None)
    _, path = a_case(console, "excluded", NEEDLES, plan_id="marked", rule_set="")
    page = console.page(path)
    assert [text_of(each) for each in page.select("#warnings, .doubt")] == ["2 warnings", doubt.message]
    assert not console.page(path, page=1).select(".doubt")
    assert "effective 1 Jul 2021" in page.select_one("[data-copies]")["data-copies"]


def test_stale_rules_say_so(console, monkeypatch):
    assert "earlier model" not in text_of(console.page(PLAN_PAGE, tab="try"))
    monkeypatch.setattr("covertrace.console.pages.plans.heading.is_stale", lambda *_: True)
    assert "earlier model" in text_of(console.page(PLAN_PAGE, tab="try"))


def test_a_row_lists_all_its_answers_before_it_gives_each(console):
    console.http.post(
        f"{PLAN_PAGE}/rows/joint_replacement/correct",
        data={"code": "27130", "indication": "excluded", "provision": COSMETIC.id},
    )
    page = console.page(f"{PLAN_PAGE}/rows/joint_replacement")
    console.http.post(f"{PLAN_PAGE}/rows/joint_replacement/clear", data={"corrections": "true"})
    listed = page.select(".answers a")
    assert [each["href"] for each in listed] == [f"#{each['id']}" for each in page.select(".variant")]
    assert re.search("Excluded.*27130", text_of(listed[-1]))


@pytest.mark.parametrize(
    ("text", "shown"),
    [("Surgery We cover it.", "We cover it."), ("Surgery is covered.", "Surgery is covered."), ("• Wigs", "Wigs")],
)
def test_the_grid_quotes_without_a_heading_or_bullet(text, shown):
    assert without_heading(replace(cite(SURGERY), text=text)) == shown


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ({"indication": "covered", "provision": "surgery"}, "Out of network Also covered"),
        ({"authorization": "required", "authorized_by": "surgery"}, "Authorization Required"),
        ({"limited": "yes", "limit": "cosmetic"}, "Limits Cosmetic procedures."),
        ({"indication": "conditional", "provision": "surgery", "question": "Is it worn?"}, "Question Is it worn?"),
        ({"indication": "excluded", "provision": "cosmetic", "network": "out_of_network"}, "Out of network Excluded"),
        ({"indication": "excluded", "provision": "cosmetic", "fact": "work_related"}, "Conditional"),
    ],
)
def test_a_correction_changes_any_part_of_a_row_for_any_reach(console, draft, shown):
    row = f"{PLAN_PAGE}/rows/joint_replacement"
    assert shown not in text_of(console.page(row).select_one(".scroll"))
    assert "27447" in text_of(console.page(f"{row}/correct", code="27447", **draft).select_one("#moves .moves"))
    console.http.post(f"{row}/correct", data={"code": "27447", **draft})
    page = console.page(row)
    console.http.post(f"{row}/clear", data={"corrections": "true"})
    assert shown in text_of(page.select_one(".scroll"))


def test_the_grid_is_exported(console):
    link = eventually(lambda: console.page(PLAN_PAGE, find="wig").find("a", string="Export XLSX"))
    assert NEEDLES.text in words_in_workbook(console.http.get(link["href"]))


def test_rates_come_twenty_plans_to_a_page_and_the_busiest_first(console):
    store(console.database, *(an_answer(uuid4().hex, plan_id=f"many-{min(number, 24)}") for number in range(124)))
    first = console.page("/rates")
    second = console.page(first.find("a", string="Next")["href"])
    names = [title.text for page in (first, second) for title in page.select(".rates h2")]
    assert (len(first.select(".rates")), names[0]) == (20, "many-24")
    assert sorted(name for name in names if "many-" in name) == sorted(f"many-{number}" for number in range(25))


def test_bad_files_are_named(console):
    empty = console.http.post("/batches", data={"plan": "gold"}, files={"file": ("../day 1.csv", b"")})
    assert "day 1.csv: it is empty" in text_of(parsed(empty).select_one("[role=alert]"))
    form = {"plan_id": "broken", "effective_from": "", "pages": ""}
    started = console.http.post("/plans", data=form, files={"file": ("plan.pdf", b"%PDF-1.7 nothing")})
    alert = eventually(lambda: console.page(started.headers["location"]).select_one("[role=alert]"))
    assert "plan.pdf" in alert.text.lower()
    assert "covertrace-upload" not in alert.text


@pytest.mark.parametrize(
    "address",
    [
        "/cases/" + "0" * 24,
        "/cases/x",
        "/plans/x",
        "/uploads/x",
        f"{PLAN_PAGE}/documents/0/1.png",
        "/?after=x",
        "/rates?start=-1",
        "/x",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(console, address):
    response = console.http.get(address)
    assert response.status_code in (404, 422)
    assert parsed(response).h1.text in ("Not found", "That did not work")
    assert "0-9" not in response.text


def test_the_key_that_agrees_gives_anesthesia_the_answer_of_its_excluded_operation(console):
    claim = {"claim": "K1", "claim_line": "K1/1"}
    store(console.database, an_answer("lift", "excluded", COSMETIC, code="19325", **claim))
    store(console.database, an_answer("gas", code="00402", **claim))
    page = console.page(f"/cases/{case_id('gas')}")
    key = page.select_one(".when-unanswered[data-key=a]")
    assert send(console, page, "ana", with_claim="conditional").status_code == 409
    for reviewer in ("ana", "ben"):
        send(console, console.page(f"/cases/{case_id('gas')}"), reviewer, **{key["name"]: key["value"]})
    decision = kept(console.database, "gas").case.decision
    assert (decision.indication, decision.citation.provision_id, decision.widened) == ("excluded", COSMETIC.id, False)


@pytest.mark.parametrize(
    ("indication", "rule", "said"),
    [("covered", "mri_benefit", "MRI benefit"), ("excluded", "hearing_aid_benefit", "Outside the hearing aid benefit")],
)
def test_the_queue_says_why_in_a_reviewers_words(indication, rule, said):
    assert why(replace(an_answer(indication=indication).finding, rule=rule)) == said
