import re

import pytest

from covertrace.api.backend import PlanInfo
from covertrace.api.bodies import Results
from covertrace.api.guards import MAX_BODY, MAX_LINES, MAX_WAIT
from tests.intake.samples import PROFESSIONAL, workbook, x12

JSON = {"content-type": "application/json"}


def submit(http, *lines, plan_id="gold", **params):
    return http.post("/api/v1/requests", json={"plan_id": plan_id, "lines": lines}, params=params)


def send_file(http, content, kind="application/octet-stream"):
    return http.post("/api/v1/files?plan_id=gold", content=content, headers={"content-type": kind})


def test_answers_come_in_order_and_in_the_described_form(http, backend):
    line = {
        "code": "27447 rt",
        "modifiers": ["22"],
        "service_date": "2026-03-04",
        "age": 0,
        "network": "out_of_network",
    }
    response = submit(http, line, {"code": "v5261"})
    results = Results.model_validate(response.json())
    assert response.status_code == 200
    assert [(row.code, row.modifiers, row.indication) for row in results.answers] == [
        ("27447", ["RT", "22"], "covered"),
        ("V5261", [], "excluded"),
    ]
    first = backend.sent[0]
    assert (str(first.service_date), first.age, first.network) == ("2026-03-04", 0, "out_of_network")
    assert first.submitted_at.microsecond % 1000 == 0


def test_a_line_takes_the_values_that_a_file_does_and_fails_alone(http, backend):
    line = {"code": "27447", "modifiers": "RT", "service_date": "20260304", "network": "in", "diagnoses": None}
    odd = {"code": "27447", "age": {"a": []}, "units": [[1]], "description": True, "urgency": "soon"}
    results = submit(http, line, {"code": "27447", "service_date": "soon"}, odd).json()
    first = backend.sent[0]
    assert (first.modifiers, str(first.service_date), first.network) == (("RT",), "2026-03-04", "in_network")
    assert [[said["where"] for said in results[kind]] for kind in ("bad_rows", "notices")] == [
        ["lines.1"],
        ["lines.2"] * 3,
    ]


def test_two_callers_with_the_same_line_do_not_share_an_id(http, backend):
    submit(http, {"code": "27447"})
    submit(http, {"code": "27447"})
    assert len({request.request_id for request in backend.sent}) == 2


def test_a_retry_with_the_same_key_and_body_keeps_its_ids(http):
    def ids(key, code="27447"):
        body = {"plan_id": "gold", "lines": [{"code": code}, {"code": code}]}
        answers = http.post("/api/v1/requests", json=body, headers={"Idempotency-Key": key}).json()["answers"]
        return {row["request_id"] for row in answers}

    assert ids("a") == ids("a")
    assert len(ids("a") | ids("b") | ids("a", "V5261")) == 6


def test_an_answer_can_be_fetched_later(http):
    assert http.get("/api/v1/answers/C77/1").status_code == 404
    response = submit(http, {"code": "27447", "request_id": "C77/1"}, wait=0)
    assert (response.status_code, response.json()["pending"]) == (202, ["C77/1"])
    assert http.get("/api/v1/answers/C77/1").json()["citations"][0]["text"] == "We cover joint surgery."


def test_late_answers_and_bad_lines_do_not_hold_up_the_rest(http):
    response = submit(http, {"code": "27130", "request_id": "slow"}, {"code": "170"}, {"code": "27447"})
    results = response.json()
    assert (response.status_code, results["pending"], len(results["answers"])) == (202, ["slow"], 1)
    assert [bad["where"] for bad in results["bad_rows"]] == ["lines.1"]


@pytest.mark.parametrize(
    "content", [x12(PROFESSIONAL), workbook(S=[["CPT"], [27447], ["J3490"]]), "code\n27447\nJ3490"], ids=range(3)
)
def test_a_file_sent_twice_keeps_its_ids(http, content):
    first, second = ([row["request_id"] for row in send_file(http, content).json()["answers"]] for _ in range(2))
    assert first == second
    assert len(set(first)) == 2


def test_facts_reach_the_request_and_a_claims_lines_are_read_together(http, backend):
    anesthesia = {"code": "00920", "claim": "A", "facts": {"cancer": False}, "units_used": 2}
    results = submit(http, anesthesia, {"code": "55400", "claim": "A"}, {"code": "27447", "facts": {"x": True}}).json()
    assert (backend.sent[0].facts, backend.sent[0].units_used) == ({"cancer": False}, 2)
    assert [row["indication"] for row in results["answers"]] == ["excluded", "excluded"]
    assert "unknown name 'x'" in results["bad_rows"][0]["message"]


def test_a_files_lines_go_to_the_plans_that_they_name(http, backend):
    content = "Svc,Plan\n27447,Silver\n27447,\n27447,Tin\n"
    response = http.post(
        "/api/v1/files?plan_id=gold&column=code=Svc", content=content, headers={"content-type": "text/csv"}
    )
    assert ([request.plan_id for request in backend.sent], len(response.json()["bad_rows"])) == (["silver", "gold"], 1)


def test_a_sender_is_put_on_each_request(http, backend):
    submit(http, {"code": "27447"}, sender="clinic")
    assert backend.sent[0].sender == "clinic"


def test_plans_are_listed(http):
    assert [PlanInfo(**plan).plan_id for plan in http.get("/api/v1/plans").json()] == ["gold", "silver"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"code": 170}, "lines.0.code: Input should be a valid string"),
        ({"code": "170"}, "leading zeros"),
        ({"code": "27447", "member": "Quillfeather"}, "lines.0.member: Extra inputs"),
        ({"code": "27447", "service_date": "Quillfeather"}, "lines.0: service date is not a date"),
        ({"description": "Quillfeather"}, "lines.0.code: Field required"),
    ],
)
def test_a_refusal_names_the_field_and_repeats_no_contents(http, backend, caplog, line, cause):
    response = submit(http, line)
    assert (response.status_code, backend.sent) == (422, [])
    assert cause in response.json()["error"]
    assert "Quillfeather" not in response.text + caplog.text


@pytest.mark.parametrize(
    "body",
    [b'{"plan_id": "Quill', b"\xff\xfe\x00", b"[" * 100_000, b"", b'{"\\ud800": 1, "plan_id": "\\ud800", "lines": []}'],
    ids=range(5),
)
def test_broken_json_is_refused(http, body):
    response = http.post("/api/v1/requests", content=body, headers=JSON)
    assert response.status_code in (400, 422)
    assert "Quill" not in response.json()["error"]


def test_a_body_that_is_not_json_is_called_that(http):
    assert http.post("/api/v1/requests", content=b"{x", headers=JSON).json() == {"error": "the body is not valid JSON"}


def test_an_unknown_plan_is_refused_at_once(http, backend):
    assert (submit(http, {"code": "27447"}, plan_id="bronze").status_code, backend.sent) == (404, [])


def test_limits_refuse_the_whole_call(http, backend):
    assert submit(http, {"code": "27447"}, wait=MAX_WAIT + 1).status_code == 422
    assert submit(http, {"code": "27447"}, wait="nan").status_code == 422
    assert submit(http, *[{"code": "27447"}] * (MAX_LINES + 1)).status_code == 422
    assert send_file(http, "code\n" + "27447\n" * (MAX_LINES + 1)).status_code == 413
    assert send_file(http, b"x" * (MAX_BODY + 1)).status_code == 413
    undeclared = (b" " * (1 << 20) for _ in range((MAX_BODY >> 20) + 1))
    assert http.post("/api/v1/requests", content=undeclared, headers=JSON).status_code == 413
    assert backend.sent == []


@pytest.mark.parametrize("kind", ["text/plain", "Application/x-www-form-urlencoded", "multipart/form-data; a=b", ""])
def test_what_a_web_form_could_send_is_refused(http, kind):
    assert send_file(http, "code\n27447", kind).status_code == 415


def test_an_outage_is_a_503(http, backend):
    backend.down = True
    response = submit(http, {"code": "27447"})
    assert (response.status_code, response.json()) == (503, {"error": "the broker cannot be reached"})


def test_the_openapi_page_needs_no_other_host(http):
    links = [link for link in re.findall(r'(?:src|href)="(.*?)"', http.get("/api/docs").text) if link != "data:,"]
    assert [http.get(f"/api/{link}").status_code for link in links] == [200] * 4
    assert http.get("/api/docs/assets/docs.py").status_code == 404
    assert {"/api/v1/requests", "/cds-services/{service_id}"} < http.get("/openapi.json").json()["paths"].keys()


def test_an_id_never_fetches_the_answer_of_another_sender_or_plan(http):
    def send(code, plan_id, **query):
        http.post(
            "/api/v1/requests", params=query, json={"plan_id": plan_id, "lines": [{"code": code, "request_id": "1"}]}
        )

    send("V5261", "gold", sender="clinic")
    assert http.get("/api/v1/answers/1").status_code == 404
    send("27447", "gold")
    assert http.get("/api/v1/answers/1").json()["code"] == "27447"
    assert http.get("/api/v1/answers/1?sender=clinic").json()["code"] == "V5261"
    send("99213", "silver")
    assert http.get("/api/v1/answers/1").status_code == 409
    assert http.get("/api/v1/answers/1?plan_id=silver").json()["code"] == "99213"
