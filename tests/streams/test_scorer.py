"""Rankings are made once for each plan version and kind of service, and urgent requests pass all others."""

import threading

from covertrace.streams.agents.ranker import KINDS_IN_A_TURN
from covertrace.streams.topics import Topic
from tests.streams.fakes import ACUPUNCTURE, OverlapRetriever, make_plan, make_request
from tests.streams.fixtures import events, eventually, in_threads, scorer_with

KINDS = [(str(20000 + number), None) for number in range(40)]


def scored(client, count):
    return eventually(lambda: len(found := events(client, Topic.passages)) >= count and found)


def test_a_plan_is_warmed_and_a_restarted_scorer_repeats_nothing(client, settings):
    first, second = OverlapRetriever(kinds=KINDS), OverlapRetriever(kinds=KINDS)
    client.add_plan(make_plan())
    with in_threads(settings, scorer_with(first)):
        eventually(lambda: len(events(client, Topic.rankings)) == len(KINDS))
        client.submit(make_request(f"a{n}", code="20007", description=f"private {n}") for n in range(20))
        client.submit([make_request("unwarmed")])
        before = scored(client, 21)
    assert sorted(first.asked) == [*(code for code, _ in KINDS), "V5261"]
    assert [each.code for each in events(client, Topic.scorer_backlog)] == ["V5261"]
    assert "private" not in repr(events(client, Topic.rankings))

    with in_threads(settings, scorer_with(second)):
        client.submit([make_request("again"), make_request("b", code="20007")])
        after = scored(client, 23)
    assert second.asked == []
    assert {each.ranking for each in after} == {each.ranking for each in before}


def test_a_ranking_of_a_requests_own_words_is_kept_on_no_lasting_topic(client, agents):
    client.add_plan(make_plan())
    wordings = ["hearing aid", "acupuncture mat", "hearing aid"]
    list(client.ask([make_request(f"r{n}", code="E1399", description=each) for n, each in enumerate(wordings)], 60))
    assert (agents.asked, events(client, Topic.rankings)) == (["E1399"] * 2, [])


def test_another_models_rankings_are_not_used(client, settings):
    client.add_plan(make_plan())
    for count, version in enumerate(("old", "new"), 1):
        retriever = OverlapRetriever()
        retriever.model_version = version
        with in_threads(settings, scorer_with(retriever)):
            client.submit([make_request()])
            scored(client, count)
        assert retriever.asked == ["V5261"]


def test_new_kinds_hold_up_neither_known_kinds_nor_urgent_requests(client, agents):
    client.add_plan(make_plan())
    list(client.ask([make_request()], 60))
    agents.gate = threading.Event()
    try:
        client.submit(make_request(f"new{n}", code=str(20000 + n)) for n in range(2000))
        eventually(lambda: len(agents.asked) > 1)
        assert len(list(client.ask((make_request(f"r{n}") for n in range(50)), 60))) == 50

        client.publish(make_request("from a producer", urgency="urgent", **ACUPUNCTURE))
        eventually(lambda: events(client, Topic.urgent_requests))
        agents.seconds = 0.05
    finally:
        agents.gate.set()
    eventually(lambda: "97810" in agents.asked)
    answers = client.ask_urgently([make_request("hook", code="E0601")], 60)
    assert (list(answers), answers["hook"].request.urgency) == (["hook"], "standard")
    assert len(agents.asked) < 20 * KINDS_IN_A_TURN
    agents.seconds = 0


def test_an_urgent_request_is_answered_while_the_usual_topics_stand_still(client, agents, monkeypatch):
    client.add_plan(make_plan())
    list(client.ask([make_request()], 60))
    flowing = threading.Event()
    monkeypatch.setattr(agents, "kind", lambda code, description: (description != "slow" or flowing.wait(60)) and code)
    try:
        client.submit(make_request(f"r{n}", description="slow") for n in range(100))
        (answer,) = client.ask([make_request("urgent", urgency="urgent")], 60)
        assert (answer.finding.indication, len(events(client, Topic.rationales))) == ("excluded", 2)
    finally:
        flowing.set()


def test_asking_urgently_gives_what_came_in_time(client):
    assert client.ask_urgently([make_request()], 0.2) == {}


def test_going_between_many_plans_indexes_each_once(client, agents):
    names = [f"plan{number}" for number in range(30)]
    for name in names:
        client.add_plan(make_plan(name, filler=[name]))
    for wording in ("hearing aid", "acupuncture mat"):
        list(client.ask([make_request(name, name, code="E1399", description=wording) for name in names], 60))
    assert (len(agents.asked), sorted(agents.indexed)) == (60, sorted(names))
