from datetime import timedelta

import pytest

from covertrace.console import wording
from covertrace.console.arbitration import Status
from covertrace.console.store import queue
from covertrace.console.store.presence import note_viewer
from covertrace.console.store.queue import Filters, Queue
from covertrace.models.attributes.vocabulary import load_vocabulary
from tests.console.samples import COSMETIC, NEEDLES, an_answer, case_id, kept, queued, review, store

DAY = timedelta(days=1)


@pytest.fixture
def filled(database):
    store(
        database,
        an_answer("new", description="Total knee replacement", claim_line="CLM-100/1"),
        an_answer("late", "excluded", NEEDLES, age=9 * DAY, code="97810", claim_line="CLM-100/2"),
        an_answer("urgent", "escalated", urgency="urgent", plan_id="silver", description="100% knee"),
        an_answer("older", age=DAY, description="Surgery", claim_line="CLM-2/1"),
    )
    return database


def test_urgent_first_then_by_deadline(filled):
    assert queued(filled) == ["urgent", "late", "older", "new"]


@pytest.mark.parametrize("many", [False, True])
def test_filters_and_search(filled, many, monkeypatch):
    if many:  # The queries for a large database give the same answers.
        monkeypatch.setattr(queue, "SORTABLE", 1)
        monkeypatch.setattr(queue, "MAX_SUBJECTS", 0)
    assert queued(filled, plan="silver") == ["urgent"]
    assert queued(filled, plan="gold", indication="covered") == ["older", "new"]
    searches = {
        "978": ["late"],
        "KNEE": ["urgent", "new"],
        "replacement knee": ["new"],
        "needles_rule": ["late"],
        "silent": ["urgent"],
        "clm-100": ["late", "new"],
        "older": ["older"],
        "%": ["urgent"],
        "'; --\0": [],
    }
    assert {text: queued(filled, search=text) for text in searches} == searches


def test_pages_miss_and_repeat_nothing(database):
    store(database, *(an_answer(f"r{n}") for n in range(120)))
    with database.read() as connection:
        cases, seen = Queue(connection, Filters()), []
        while page := cases.page(Filters().place(seen[-1]) if seen else None):
            seen += page
        assert cases.count(Status.open) == len(seen) == len({entry.row.case_id for entry in seen}) == 120


def test_settled_cases_leave_the_queue(filled):
    review(filled, "ana", request_id="late")
    review(filled, "ana", COSMETIC, "new")
    assert queued(filled) == ["urgent", "older"]
    assert (queued(filled, status=Status.second), queued(filled, status=Status.settled)) == (["new"], ["late"])


def test_two_reviewers_are_given_different_cases(filled):
    first, second = case_id("urgent", "silver"), case_id("late")
    assert note_viewer(filled, first, "ana") is None
    assert note_viewer(filled, first, "bo") == "ana"
    with filled.read() as connection:
        assert [Queue(connection, Filters()).next_for(name, None) for name in ("ana", "bo")] == [first, second]


def test_a_second_look_goes_to_someone_else(filled):
    review(filled, "ana", "pass_on", "new")
    with filled.read() as connection:
        waiting = Queue(connection, Filters(Status.second))
        assert [waiting.next_for(name, None) for name in ("ANA", "bo")] == [None, case_id("new")]


def test_a_search_finds_what_the_queue_shows(database):
    store(
        database,
        an_answer("right knee", modifiers=("RT",)),
        an_answer("aid", "escalated", code="V5261", reason="retriever_disagrees", sender="Lakeside"),
    )
    shown = wording.service(kept(database, "aid", sender="Lakeside").answers[0].request, load_vocabulary())
    searches = {"27447-rt": ["right knee"], shown: ["aid"], "Rules and passages differ": ["aid"], "lakeside": ["aid"]}
    assert {text: queued(database, search=text) for text in searches} == searches


@pytest.mark.parametrize("many", [False, True])
def test_confidence_sorts_and_filters(database, many, monkeypatch):
    if many:
        monkeypatch.setattr(queue, "SORTABLE", 1)
    sure = {"a": 0.95, "b": 0.2, "c": None, "d": 0.799, "e": 0.8}
    store(database, *(an_answer(name, found={"confidence": value}) for name, value in sure.items()))
    assert queued(database, order="confidence") == queued(database, order="confidence", plan="gold") == list("cbdea")
    assert queued(database, order="confidence", confidence="under80", search="27447") == list("cbd")
    assert queued(database, confidence="from95") == ["a"]
    with database.read() as connection:
        assert Queue(connection, Filters(order="confidence")).next_for("ana", (20, case_id("b"))) == case_id("d")
