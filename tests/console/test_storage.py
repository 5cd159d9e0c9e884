from datetime import timedelta
from itertools import permutations

import pytest
from sqlalchemy import func, select

from covertrace.console import clock
from covertrace.console.arbitration import Status
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store import tables
from covertrace.console.store.database import Database
from covertrace.console.store.rates import active_plans, rates
from covertrace.console.store.retention import expire
from covertrace.schemas.base import InputError
from tests.console.samples import COSMETIC, an_answer, kept, queued, review, store

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def totals(database):
    with database.read() as connection:
        return {plan.plan_id: plan.total for plan in rates(connection, 360, active_plans(connection, 360))}


def test_an_answer_comes_back_whole(database):
    given = an_answer(modifiers=("RT",), description="Knee\0 é", claim_line="C\0/1", diagnoses=("M17.11",), age=HOUR)
    store(database, given)
    (found,) = kept(database).answers
    assert (found.request, found.finding, found.versions) == (given.request, given.finding, given.versions)
    assert (found.answer_id, found.answered_at) == (given.answer_id, given.answered_at)


def test_repeats_change_nothing(database):
    store(database, an_answer(age=HOUR), an_answer(age=HOUR))
    review(database, "ana")
    due = kept(database).case.row.due_at
    store(database, an_answer(age=HOUR))
    store(database, an_answer())
    found = kept(database)
    assert (len(found.answers), found.case.row.status, found.case.row.due_at) == (1, "settled", due)
    assert totals(database)["gold"].answered == 1


def test_the_latest_answer_wins_in_any_order(database):
    for number, order in enumerate(permutations(range(3))):
        name = f"r{number}"
        rolled_back = [
            an_answer(name, age=3 * DAY),
            an_answer(name, "excluded", COSMETIC, "s2", age=2 * DAY),
            an_answer(name, age=DAY),
        ]
        for place in order:
            store(database, rolled_back[place])
        assert [one.finding.indication for one in kept(database, name).answers] == ["excluded", "covered"]
    assert +totals(database)["gold"].indications == {"covered": 6}


def test_a_new_answer_reopens_a_case_only_if_it_says_something_else(database):
    store(database, an_answer(age=3 * HOUR))
    review(database, "ana")
    store(database, an_answer(rule_set="s2", age=2 * HOUR))
    assert kept(database).case.row.status == "settled"
    store(database, an_answer("r1", "excluded", COSMETIC, "s3", age=HOUR))
    assert queued(database) == ["r1"]


@pytest.mark.parametrize("other", [{"code": "27130"}, {"diagnoses": ("Z41.1",)}])
def test_a_reused_request_id_is_marked_and_does_not_inherit_the_other_lines_review(database, other):
    store(database, an_answer(age=HOUR))
    review(database, "ana")
    assert not kept(database).case.row.clash
    store(database, an_answer(**other))
    assert (kept(database).case.row.status, kept(database).case.row.clash) == ("open", True)


def test_an_id_is_unique_only_within_its_plan_and_sender(database):
    store(database, an_answer(age=HOUR))
    review(database, "ana")
    store(database, an_answer(plan_id="silver"), an_answer(sender="Lakeside"))
    assert (queued(database), queued(database, search="r1", status=Status.settled)) == (["r1", "r1"], ["r1"])


def test_a_corrected_case_counts_once(database):
    store(database, an_answer(age=HOUR))
    review(database, "ana", COSMETIC)
    review(database, "bo", COSMETIC)
    store(database, an_answer("r1", "excluded", COSMETIC, "s2"))
    review(database, "cy")
    total = totals(database)["gold"]
    assert (total.answered, total.decided, total.agreed) == (1, 1, 0)


def test_answers_expire_and_reviews_stay(database, monkeypatch):
    store(database, an_answer("r1", description="old words", age=80 * DAY), an_answer("too old", age=91 * DAY))
    store(database, an_answer("r2", "excluded", COSMETIC, age=DAY))
    review(database, "ana")
    assert kept(database, "too old").case is None
    later = clock.now() + 20 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)

    assert expire(database) == 1

    assert (kept(database).answers, len(kept(database).reviews), queued(database)) == ([], 1, ["r2"])
    assert (totals(database)["gold"].answered, totals(database)["gold"].agreement) == (2, 1.0)
    with database.read() as connection:
        for table in (tables.answers, tables.findings, tables.subjects):
            assert connection.scalar(select(func.count()).select_from(table)) == 1


def test_rates(database):
    store(database, *(an_answer(f"r{n}", "escalated" if n == 0 else "covered", age=n * DAY) for n in range(4)))
    store(database, an_answer("other", plan_id="silver"))
    review(database, "ana", request_id="r1")
    review(database, "ana", COSMETIC, "r2")
    review(database, "bo", COSMETIC, "r2")
    review(database, "ana", COSMETIC, "r3")
    with database.read() as connection:
        gold, silver = rates(connection, 7, active_plans(connection, 7))
    assert (gold.total.escalation, gold.total.agreement, silver.total.agreement) == (0.25, 0.5, None)
    assert [day.answered for day in gold.series.values() if day.answered] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("url", "cause"),
    [("nonsense", "not of the form"), ("mysql://x/y", "SQLite or PostgreSQL"), ("sqlite:///{}/no/x.db", "cannot open")],
)
def test_a_bad_url_is_named(url, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        Database(ConsoleSettings(database_url=url.format(tmp_path)))
