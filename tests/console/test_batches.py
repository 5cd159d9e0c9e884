"""Files of claims, through a broker and the agents."""

import csv
import io
from datetime import date, timedelta

import openpyxl
import pytest
from msgspec.structs import replace
from sqlalchemy import func, select

from covertrace.console import clock
from covertrace.console.store import plan_cases, tables
from covertrace.console.store.retention import expire
from covertrace.models.payer.read.reader import read_payer_document
from covertrace.schemas.answers import Signature, answer
from tests.console.samples import COSMETIC, NOW, PLAN, an_answer, case_id, kept, queued, review, store
from tests.console.serving import serving, text_of
from tests.streams.fixtures import eventually

FIRST = "Request ID,Code,Description,Our ref\n1,27447,Knee surgery,A-1\nx,knee,,A-2\n2,97810,Acupuncture,A-3\n"
SECOND = "Request ID,Code,Description\n1,97810,Acupuncture\n3,27447,Knee surgery\n"


@pytest.fixture
def console(client, agents, database_url):
    client.add_plan(PLAN)
    client.add_plan(replace(PLAN, plan_id="silver"))
    with serving(client, database_url) as served:
        yield served


def upload(console, content, answered, **form):
    """Send a file, and wait until so many of its lines are answered. Returns the batch's address."""
    sent = console.http.post("/batches", data={"plan": "gold"} | form, files={"file": ("día 1.csv", content.encode())})
    path = sent.headers["location"]
    eventually(lambda: f"{answered} of " in text_of(console.page(path).select_one("#progress strong")))
    return path


def results(console, path, *columns):
    rows = csv.DictReader(io.StringIO(console.http.get(f"{path}/results.csv").content.decode("utf-8-sig")))
    return [tuple(row.get(name) or row.get(f"covertrace_{name}") for name in columns) for row in rows]


def test_a_file_comes_back_in_its_own_layout_as_reviewers_left_it(console):
    path = upload(console, FIRST, 2)
    other = upload(console, FIRST, 2, plan="silver")
    assert "1 row left out" in text_of(console.page(path))
    assert (len(queued(console.database)), sorted(queued(console.database, batch=path[-32:]))) == (4, ["1", "2"])

    review(console.database, "=ana", "pass_on", "2", note="Ask the clinic")
    assert results(console, path, "review_notes") == [("",), ("",), ("'=ana: Ask the clinic",)]
    review(console.database, "=ana", kept(console.database, "2").reviews[-1], "2")
    assert results(console, path, "review_notes") == [("",)] * 3
    review(console.database, "ana", COSMETIC, "1", widened=False)
    assert results(console, path, "Our ref", "indication", "review", "settled_by") == [
        ("A-1", "excluded", "Settled", "ana"),
        ("A-2", "", "", ""),
        ("A-3", "excluded", "To review", ""),
    ]
    assert "knee" in results(console, path, "note")[1][0]
    assert results(console, other, "indication")[0] == ("covered",)
    sheet = openpyxl.load_workbook(io.BytesIO(console.http.get(f"{path}/results.xlsx").content)).active
    assert [cell.value for cell in sheet["D"]] == ["Our ref", "A-1", "A-2", "A-3"]


def test_signed_answers_are_kept_out_of_review_unless_they_need_a_person(console):
    path = upload(console, SECOND + "4,15823,Eyelid surgery\n5,E0601,CPAP\n", 4)
    for name, indication in {"1": "excluded", "3": "covered", "4": "conditional", "5": "escalated"}.items():
        given = kept(console.database, name).case.answer
        signed = an_answer(indication=indication, found={"signed_off": Signature(by="Ann", at=NOW)}).finding
        versions = replace(given.versions, rule_set="signed")
        store(console.database, answer(given.request, versions, signed, given.answered_at + timedelta(seconds=1)))
    assert results(console, path, "review") == [("Signed off",)] * 2 + [("To review",)] * 2
    link = console.page(path).select_one("#review-batch")
    assert text_of(link).startswith("Review the other 2")
    assert [text_of(each) for each in console.page(link["href"]).select("[data-row]")] == ["15823", "E0601"]


def test_a_batch_answers_its_own_lines_again_when_any_of_their_plans_has_changed(client, console, monkeypatch):
    monkeypatch.setattr(plan_cases, "LOOKED_AT", 1)
    path = upload(console, "Code,Plan\n97810,gold\n27447,silver\n97810,silver\n", 3)
    other = upload(console, SECOND, 2, plan="silver")
    assert not console.page(path).select("#progress form")
    client.add_plan(replace(PLAN, plan_id="silver", version="v2"))
    eventually(lambda: client.catalog.active("silver", "v2"))
    assert results(console, path, "review") == [("To review",)] + [("Former version",)] * 2
    sent = console.http.post(console.page(path).select_one("#progress form")["action"])
    assert sent.headers["location"] == f"{path}?sent=2"
    eventually(lambda: results(console, path, "review") == [("To review",)] * 3)
    assert not console.page(path).select("#progress form")
    assert results(console, other, "review") == [("Former version",)] * 2


def test_a_new_list_leaves_open_lines_to_be_answered_again(client, console, tmp_path):
    path = upload(console, SECOND, 2)
    (file := tmp_path / "list.csv").write_text("Code,Name\n27447,Knee\n")
    client.add_document("list", read_payer_document(file, "auth_list"), file, ["gold"], date(2020, 1, 1))

    def answered_again():
        if form := console.page(path).select_one("#progress form"):
            console.http.post(form["action"])
        return not form

    eventually(answered_again)
    assert results(console, path, "prior_auth") == [("",), ("yes",)]


def test_an_id_that_is_taken_is_left_out_unless_the_sender_differs_or_it_is_to_replace(console):
    first = upload(console, FIRST, 2)
    clashing = upload(console, SECOND, 1)
    assert "request 1 Left out a different line has this request id" in text_of(console.page(clashing))
    (refused, _), (_, answered) = results(console, clashing, "note", "indication")
    assert ("a different line" in refused, answered) == (True, "covered")

    upload(console, SECOND, 2, sender="Lakeside")
    assert len(queued(console.database)) == 5

    replacing = upload(console, SECOND, 2, replaces="on")
    assert [results(console, path, "indication")[0] for path in (first, replacing)] == [("covered",), ("excluded",)]
    assert "Id reused" in text_of(console.page("/"))


def test_lines_go_to_the_plans_that_they_name_and_columns_can_be_chosen(console):
    content = "Ours,Plan,Description\n27447,silver,Knee surgery\n97810,gold,Acupuncture\n"
    path = upload(console, content, 2, columns="code=Ours; ")
    assert results(console, path, "plan_id", "indication") == [("silver", "covered"), ("gold", "excluded")]


def test_every_bad_row_is_listed_and_a_draft_plan_is_named(client, agents, tmp_path):
    client.add_plan(PLAN, draft=True)
    eventually(lambda: client.catalog.status(client.catalog.entry("gold", "v1")) == "draft")
    with serving(client, f"sqlite:///{tmp_path}/console.db") as console:
        assert "Add a plan" not in text_of(console.page("/"))
        path = upload(console, "code\n27447\n" + "knee\n" * 120, 0)
        assert "This plan is a draft" in text_of(console.page(path))
        assert sum(len(console.page(path, start=start).select("#remarks .late")) for start in (0, 50, 100)) == 120

        client.add_plan(replace(PLAN, plan_id="silver"))
        routed = console.page(upload(console, "code,plan\n27447,gold\n", 0, plan="silver"))
        assert "it has no active version (its latest: draft)" in text_of(routed.select_one("#remarks"))


def test_a_file_is_deleted_when_asked_or_after_the_retention_period(console, monkeypatch):
    def files():
        with console.database.read() as connection:
            return connection.scalar(select(func.count()).select_from(tables.batch_files))

    path = upload(console, FIRST, 2)
    upload(console, FIRST, 2)
    console.http.post(f"{path}/delete")
    assert (console.http.get(path).status_code, files(), len(queued(console.database))) == (404, 1, 2)
    later = clock.now() + 91 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    expire(console.database)
    assert files() == 0


def test_anesthesia_goes_with_its_operation_on_its_page_and_in_results_until_it_is_settled(console):
    path = upload(console, "Request ID,Claim,Line,Code\na,C1,1,19325\nb,C1,2,00402\n", 2)
    review(console.database, "ana", COSMETIC, "a", widened=False)
    assert "this line is excluded" in text_of(console.page(f"/cases/{case_id('b')}").select_one("#claim"))
    assert results(console, path, "indication") == [("excluded",), ("excluded",)]
    given = kept(console.database, "b").case.answer
    signed = an_answer(found={"signed_off": Signature(by="Ann", at=NOW)}).finding
    later = given.answered_at + timedelta(seconds=1)
    store(console.database, answer(given.request, replace(given.versions, rule_set="signed"), signed, later))
    assert results(console, path, "indication", "review")[1] == ("excluded", "See its claim")
    review(console.database, "ana", "agree", "b")
    assert results(console, path, "indication") == [("excluded",), ("covered",)]
