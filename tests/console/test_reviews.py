from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import msgspec
import pytest
from sqlalchemy import delete, select

from covertrace.console.store import corrections, tables
from covertrace.console.store.database import Database
from covertrace.console.store.labels import label, teaching_reviews
from covertrace.console.store.reviews import Conflict, record, settled_answers, store_reviews, with_replies
from tests.console.samples import COSMETIC, NEEDLES, a_review, an_answer, kept, review, store

HOUR = timedelta(hours=1)


def correction(database, code=("gold", "v1", "27447")):
    with database.read() as connection:
        accepted = corrections.accepted(connection, [code]).get(code)
    return accepted and (accepted.indication, accepted.citation.provision_id)


def test_of_two_reviews_sent_at_once_one_is_refused(database):
    store(database, an_answer())

    def send(name):
        with closing(Database(database.settings)) as own:
            try:
                return record(own, a_review(an_answer(), name), 0) or "settled"
            except Conflict as conflict:
                return str(conflict)

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(send, ["ana", "bo", "cy", "di"]))
    (only,) = kept(database).reviews
    assert outcomes.count("settled") == 1
    assert sum(outcome.startswith(f"{only.reviewer} reviewed this case") for outcome in outcomes) == 3


def test_a_review_of_a_superseded_answer_is_refused(database):
    store(database, an_answer(age=HOUR), an_answer("r1", "excluded", COSMETIC, "s2"))
    with pytest.raises(Conflict, match="newer answer"):
        record(database, a_review(an_answer(), "ana"), 0)


def test_a_third_reviewer_settles_a_dispute_for_good(database):
    store(database, an_answer())
    assert (review(database, "ana", COSMETIC), review(database, "bo")) == ("second", "disputed")
    assert correction(database) is None
    assert review(database, "cy", COSMETIC) == "settled"
    assert correction(database) == ("excluded", "cosmetic")
    with pytest.raises(Conflict, match="final"):
        review(database, "bo")


def test_an_overturned_correction_is_undone(database):
    store(database, an_answer())
    for name, view in (("ana", COSMETIC), ("bo", COSMETIC), ("cy", "agree"), ("di", "agree")):
        review(database, name, view)
    assert correction(database) is None


def test_agreeing_with_another_case_leaves_a_correction_alone(database):
    store(database, an_answer("r1"), an_answer("r2"))
    review(database, "ana", COSMETIC)
    review(database, "bo", COSMETIC)
    review(database, "cy", request_id="r2")
    assert correction(database) == ("excluded", "cosmetic")


def test_the_corrected_answer_needs_no_second_review(database):
    store(database, an_answer(age=HOUR))
    review(database, "ana", COSMETIC)
    review(database, "bo", COSMETIC)
    store(database, an_answer("r1", "excluded", COSMETIC, "s2"))
    assert kept(database).case.row.status == "settled"


def test_a_repeated_answer_is_given_as_reviewers_settled_it(database):
    shown = an_answer()
    store(database, shown)
    seen = []
    for name, view in (("ana", "pass_on"), ("bo", "agree"), ("cy", COSMETIC), ("di", COSMETIC)):
        review(database, name, view)
        with database.read() as connection:
            seen.append([each.finding.indication for each in settled_answers(connection, [shown], quorum=2)])
    assert seen == [[], ["covered"], [], ["excluded"]]


def test_a_repeated_request_gains_the_facts_that_reviewers_gave_for_its_line(database):
    asked = an_answer(found={"questions": ("Is it cosmetic?",), "question_facts": ("cosmetic",)})
    store(database, asked)
    review(database, "ana", {"cosmetic": False})
    with database.read() as connection:
        again = with_replies(connection, [asked.request, an_answer(age=HOUR, code="15823").request])
    assert [each.facts for each in again] == [{"cosmetic": False}, {}]


def test_reviews_may_come_again_backwards_and_before_their_answer(database):
    store(database, an_answer())
    for name, view in (("ana", COSMETIC), ("bo", NEEDLES), ("cy", NEEDLES)):
        review(database, name, view, note="é\0")
    events = kept(database).reviews
    with database.write() as connection:
        for table in set(tables.metadata.tables.values()) - {tables.state}:
            connection.execute(delete(table))
        for event in events[::-1] * 2:
            store_reviews(connection, [event], 2)
    store(database, an_answer())
    assert (kept(database).reviews, kept(database).case.row.status) == (events, "settled")
    assert correction(database) == ("excluded", "needles")


def test_labels_come_from_settled_reviews_that_say_something_of_the_plan(database):
    store(
        database,
        an_answer("agreed", description="Knee"),
        an_answer("again", description="Knee"),
        an_answer("corrected", code="15823"),
        an_answer("unconfirmed", code="97810"),
        an_answer("one patient", code="30400"),
        an_answer("with facts", code="19318", facts={"cosmetic": False}),
        an_answer("silent", "escalated", code="A0430"),
        an_answer("conflict", "escalated", code="E0601", reason="rules_conflict"),
    )
    for name in ("agreed", "again", "silent", "conflict", "with facts"):
        review(database, "ana", request_id=name)
    for reviewer in ("ana", "bo"):
        review(database, reviewer, COSMETIC, "one patient", widened=False)
    for reviewer, name in (("ana", "corrected"), ("bo", "corrected"), ("ana", "unconfirmed")):
        review(database, reviewer, COSMETIC, name)
    with database.read() as connection:
        labels = [label(one) for one in teaching_reviews(connection)]
    assert sorted((one.code, one.indication, [(p.id, p.pages) for p in one.provisions]) for one in labels) == [
        ("15823", "excluded", [("cosmetic", (2,))]),
        ("27447", "covered", [("surgery", (1,))]),
        ("A0430", "escalated", []),
    ]


def test_a_correction_is_for_its_request_unless_it_is_widened(database):
    store(database, an_answer())
    assert [review(database, name, COSMETIC, widened=False) for name in ("ana", "bo")] == ["second", "settled"]
    assert (kept(database).case.settled_answer.finding.indication, correction(database)) == ("excluded", None)


def test_a_review_is_withdrawn_only_by_its_reviewer_and_takes_its_correction_with_it(database):
    store(database, an_answer())
    review(database, "ana", COSMETIC)
    review(database, "bo", COSMETIC)
    with pytest.raises(Conflict, match="only your own"):
        review(database, "ana", kept(database).reviews[1])
    assert (review(database, "Bo", kept(database).reviews[1]), correction(database)) == ("second", None)
    assert review(database, "ana", kept(database).reviews[0]) == "open"


def test_an_overruled_reviewer_cannot_withdraw_to_get_another_say(database):
    store(database, an_answer())
    for name, view in (("ana", "agree"), ("bo", COSMETIC), ("cy", COSMETIC)):
        review(database, name, view)
    with pytest.raises(Conflict, match="third reviewer"):
        review(database, "ana", kept(database).reviews[0])


def test_replies_are_sent_with_the_request_until_they_are_withdrawn(database):
    def to_send():
        with database.read() as connection:
            return [msgspec.json.decode(one)["facts"] for one in connection.scalars(select(tables.resends.c.request))]

    asks = {"questions": ("Is it cosmetic?",), "question_facts": ("cosmetic",)}
    own, both = {"congenital": True}, {"congenital": True, "cosmetic": False}
    store(database, an_answer("r1", "conditional", COSMETIC, age=3 * HOUR, found=asks, facts=own))
    assert (review(database, "ana", {"cosmetic": False}), to_send()) == ("open", [both])
    store(database, an_answer(age=2 * HOUR, facts=both))
    assert to_send() == []
    store(database, an_answer("r1", "conditional", COSMETIC, age=HOUR, found=asks, facts=own))  # Sent again, as it was.
    assert to_send() == [both]
    store(database, an_answer(facts=both))
    review(database, "ana", kept(database).reviews[0])
    assert to_send() == [own]
