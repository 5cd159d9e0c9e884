"""Records from other producers: JSON, and bytes that are no request."""

import json
from datetime import UTC, datetime

import pytest

from covertrace.models.rules.assessor import Assessor
from covertrace.schemas import codec
from covertrace.schemas.base import InputError
from covertrace.streams.replay import dead_letters, replay_dead_letters
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from covertrace.streams.validation import checked
from covertrace.streams.wire.framing import Wire
from tests.streams.fakes import ACUPUNCTURE, make_plan, make_request
from tests.streams.fixtures import events, eventually, send_raw


def as_json(**fields):
    return json.dumps({"request_id": "j1", "plan_id": "gold", "code": "V5261"} | fields).encode()


def test_unreadable_records_become_dead_letters_and_are_committed_past(client, agents):
    client.add_plan(make_plan())
    first, last = codec.encode(make_request("first")), codec.encode(make_request("last"))
    send_raw(client, Topic.requests, first, b"\xff\xfe", None, last)

    eventually(lambda: len(events(client, Topic.rationales)) == 2)
    eventually(lambda: client.cluster.lag(Topic.requests, Topic.requests) == 0)
    letters = dead_letters(client)
    assert [(each.offset, each.value, each.fault) for each in letters] == [
        (1, b"\xff\xfe", "unreadable"),
        (2, None, "unreadable"),
    ]
    assert {(each.topic, each.agent) for each in letters} == {(client.cluster.names[Topic.requests], "scorer")}


def test_a_json_request_is_answered_and_unknown_fields_go_no_further(client, agents):
    client.add_plan(make_plan())
    send_raw(client, Topic.requests, as_json(code="v5261-rt", description="Hearing aid", member_name="A. Person"))
    (answer,) = eventually(lambda: events(client, Topic.rationales))
    assert (answer.request.code, answer.request.modifiers, answer.finding.indication) == ("V5261", ("RT",), "excluded")
    assert "Person" not in repr(answer)


def test_a_huge_record_is_kept_in_part_and_not_replayed(client, agents):
    send_raw(client, Topic.requests, bytes(999_000))
    (letter,) = eventually(lambda: dead_letters(client))
    assert (letter.truncated, letter.fault) == (True, "invalid")
    assert replay_dead_letters(client, [letter]) == 0


def test_a_fault_in_the_rules_costs_one_request_which_can_be_replayed(client, agents, monkeypatch):
    client.add_plan(make_plan())
    list(client.ask([make_request()], 30))
    with monkeypatch.context() as patch:
        patch.setattr(Assessor, "assess", lambda *_: 1 / 0)
        client.submit([make_request("unlucky", **ACUPUNCTURE)])
        (letter,) = eventually(lambda: dead_letters(client))
    assert (letter.fault, letter.agent, letter.key) == ("failed", "inference", b"unlucky")

    assert replay_dead_letters(client, [letter]) == 1
    eventually(lambda: len(events(client, Topic.rationales)) == 2)
    assert [bool(each.replayed_at) for each in dead_letters(client)] == [True]


def test_a_code_that_the_retriever_chokes_on_costs_only_itself(client, agents, monkeypatch):
    def choking(plan, queries, rank=agents.rank):
        if any(code == "20003" for code, _ in queries):
            raise IndexError
        yield from rank(plan, queries)

    monkeypatch.setattr(agents, "rank", choking)
    client.add_plan(make_plan())
    client.submit(make_request(f"r{n}", code=str(20000 + n)) for n in range(20))
    eventually(lambda: len(events(client, Topic.rationales) + events(client, Topic.escalations)) == 19)
    assert [(each.key, each.fault) for each in eventually(lambda: dead_letters(client))] == [(b"r3", "failed")]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (as_json(code=170), "got `int`.*write it in quotes"),
        (as_json(code="170"), "leading zeros"),
        (as_json(code="not a code"), "not a CPT"),
        (as_json(request_id=""), "request_id"),
        (as_json(plan_id="a\nb"), "plan_id"),
        (as_json(age=10**30), "age"),
        (as_json(description="x" * 5000), "description"),
        (as_json(diagnoses=["A00"] * 101), "100 diagnoses"),
        (as_json(service_date="03/04/2026"), "service_date.*YYYY-MM-DD"),
        (as_json(serviceDate="2026-03-04"), "write service_date"),
        (as_json(diagnosis="E11.9"), "write diagnoses"),
        (as_json(urgency="URGENT"), "standard or urgent"),
        (as_json(modifiers=["RIGHT"]), "two letters or digits"),
        (as_json(diagnoses=["banana"]), "ICD codes"),
        (as_json(units=-1), "units"),
        (as_json(place_of_service="Office"), "two-digit"),
        (b"[" + as_json() + b"]", "neither one JSON object"),
        ('{"description": "é"}'.encode("latin-1"), "UTF-8"),
        (codec.encode(make_request(service_date=20260304)), "counts days"),
        (b'{"code": "V5261"}', "request_id"),
        (b'{"request_id": ', "JSON"),
        (b'{"x":' + b"[" * 30_000, "JSON"),
        (b"\x00\x00\x00\x00\x01abc", "set COVERTRACE_SCHEMA_REGISTRY_URL"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(value, cause):
    with pytest.raises(InputError, match=cause):
        checked(Wire(Settings()).request(value)[0])


def test_a_code_keeps_its_zeros_and_a_time_without_a_zone_is_utc():
    request = checked(Wire(Settings()).request(as_json(code="00170", submitted_at="2026-01-02T03:04:05"))[0])
    assert (request.code, request.submitted_at) == ("00170", datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC))


def test_json_as_other_languages_write_it_is_tidied():
    written = as_json(
        modifiers=None, urgency=None, diagnoses=[" i10,E11.9", ""], place_of_service="2", submitted_by="x"
    )
    request = checked(Wire(Settings()).request(b"\xef\xbb\xbf" + written)[0])
    assert request == make_request("j1", description=None, diagnoses=("I10", "E11.9"), place_of_service="02")
