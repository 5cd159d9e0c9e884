import json

import pytest
from hypothesis import HealthCheck, given, settings

from covertrace.api.backend import Unavailable
from covertrace.api.coverage_information import CODES, URL
from covertrace.api.orders import MAX_ORDERS
from tests.intake.samples import PATIENT, bundle, concept, damaged, order

NOTE = {"url": "https://clinic.example/note", "valueString": "Keep me"}


def coverage(name="cov", status="active", **classes):
    entries = [{"type": {"coding": [{"code": kind}]}, "value": value} for kind, value in classes.items()]
    return {"resourceType": "Coverage", "id": name, "status": status, "subscriberId": "ZX9910044", "class": entries}


def hook(*orders, coverages=None, name="order-sign", instance="one", **context):
    if name == "order-select":
        context.setdefault("selections", ["ServiceRequest/o1"])
    prefetch = {"patient": PATIENT, "coverage": bundle(*(coverages or [coverage(plan="gold")])), "other": None}
    if name == "order-dispatch":
        context["dispatchedOrders"] = [f"ServiceRequest/{each['id']}" for each in orders]
        prefetch["serviceRequests"] = bundle(*orders)
    else:
        context["appointments" if name == "appointment-book" else "draftOrders"] = bundle(*orders)
    return {"hook": name, "hookInstance": instance, "context": {"patientId": "p1", **context}, "prefetch": prefetch}


def post(http, call):
    return http.post(f"/cds-services/{call['hook']}-crd", json=call)


def said(response):
    """Each coverage-information extension as lists of values by name, once it has met CRD's invariants."""
    assert (response.status_code, response.json()["cards"]) == (200, [])
    found = []
    for action in response.json().get("systemActions", []):
        assert (action["type"], bool(action["description"])) == ("update", True)
        for extension in action["resource"]["extension"]:
            if isinstance(extension, dict) and extension.get("url") == URL:
                parts = {}
                for name, value in (part.values() for part in extension["extension"]):
                    parts.setdefault(name, []).append(value)
                assert_conforms(parts)
                found.append(parts)
    return found


def assert_conforms(parts):
    assert [len(parts[name]) for name in ("coverage", "covered", "date", "coverage-assertion-id")] == [1] * 4
    assert parts["covered"] != ["not-covered"] or "pa-needed" not in parts  # crd-ci-q2
    assert ("conditional" in parts["covered"] + parts.get("pa-needed", [])) == ("info-needed" in parts)  # q3
    assert parts.get("info-needed") != ["OTH"] or parts["detail"]
    assert all([part["url"] for part in detail] == ["category", "code", "value"] for detail in parts.get("detail", []))
    assert all(reason["text"] for reason in parts["reason"])  # q6, q7, q9
    assert not {"questionnaire", "doc-purpose", "satisfied-pa-id"} & parts.keys()  # q1, q4, q5, q8


def reasons(parts):
    return " ".join(reason["text"] for reason in parts["reason"])


def test_each_discovered_service_answers(http):
    services = http.get("/cds-services").json()["services"]
    assert [service["hook"] for service in services] == [
        "order-sign",
        "order-select",
        "order-dispatch",
        "appointment-book",
    ]
    for service in services:
        assert service["prefetch"].keys() > {"patient", "coverage", "conditions", "locations"}
        assert said(http.post(f"/cds-services/{service['id']}", json=hook(order(), name=service["hook"])))


@pytest.mark.parametrize(
    ("code", "covered", "auth", "reason"),
    [
        ("27447", "covered", "auth-needed", 'page 7: "We cover joint surgery."'),
        ("27447", "covered", "auth-needed", 'the plan says, in rider 1, on page 7 (printed iv): "Ask us'),
        ("V5261", "conditional", "conditional", '"We do not cover: … Hearing aids."'),
        ("99213", "covered", "no-auth", "A benefit"),
        ("J3490", "covered", "conditional", "does not say whether prior authorization"),
        ("15823", "conditional", "conditional", "Is it cosmetic?"),
        ("V5261", "conditional", "conditional", "Needs review"),
        ("E0601", "conditional", "conditional", "Needs review"),
        ("27130", "indeterminate", "indeterminate", "in time"),
    ],
)
def test_indications(http, code, covered, auth, reason):
    (parts,) = said(post(http, hook(order(code))))
    assert (parts["covered"], parts["pa-needed"], parts["billingCode"][0]["code"]) == ([covered], [auth], code)
    assert parts["coverage"] == [{"reference": "Coverage/cov"}]
    assert reason in reasons(parts)


def test_an_exclusion_is_not_covered_only_once_that_order_is_reviewed(http, backend):
    (before,) = said(post(http, hook(order("V5261"), name="order-select")))
    backend.agreed.update(before["coverage-assertion-id"])
    same, other = said(post(http, hook(order("V5261"), order("V5261", id="o2"), instance="two")))
    assert (same["covered"], other["covered"]) == (["not-covered"], ["conditional"])


def test_only_our_extension_changes_and_only_when_there_is_news(http):
    draft = order(extension=[NOTE], status="draft")
    signed = post(http, hook(draft)).json()["systemActions"][0]["resource"]
    assert {**signed, "extension": signed["extension"][:1]} == draft
    assert post(http, hook(signed)).json() == {"cards": []}
    (replaced,) = said(post(http, hook({**signed, "code": order("99213")["code"]})))
    assert replaced["pa-needed"] == ["no-auth"]


def test_the_request_has_an_age_and_nothing_of_the_member(http, backend):
    post(http, hook(order(subject={"reference": "Patient/p1"}, authoredOn="2026-01-01")))
    assert backend.sent[0].age == 55
    assert not any(word in repr(backend.sent) for word in ("Quill", "ZX99", "1970"))


def test_order_select_answers_only_the_selections(http):
    call = hook(order(), order("99213", id="o2"), name="order-select", selections=["ServiceRequest/o2"])
    assert [parts["billingCode"][0]["code"] for parts in said(post(http, call))] == ["99213"]


@pytest.mark.parametrize(
    ("given_coverage", "default", "plan"),
    [
        (coverage(plan="gold", subplan="silver"), None, "silver"),
        (coverage(group="gold"), "silver", "gold"),
        (coverage(group="12345"), "silver", "silver"),
        (coverage(group="12345"), None, None),
        (coverage(plan="bronze", group="gold"), "silver", None),
    ],
)
def test_the_plan_comes_from_the_coverage(serve, backend, given_coverage, default, plan):
    call = hook(
        order(insurance=[{"reference": "Coverage/cov"}]), coverages=[given_coverage, coverage("x", plan="gold")]
    )
    (parts,) = said(post(serve(default_plan=default), call))
    assert [request.plan_id for request in backend.sent] == ([plan] if plan else [])
    assert parts["covered"] == ["covered" if plan else "conditional"]


def test_an_order_with_no_usable_code_still_gets_an_answer(http):
    uncoded, invented = said(
        post(http, hook(order("71651007", "http://snomed.info/sct"), order("27447", "urn:x", id="b")))
    )
    assert uncoded["info-needed"] == ["detail-code"]
    assert "unknown code system" in reasons(invented)


def test_an_escalation_claims_nothing_about_authorization(http):
    assert "authorization" not in reasons(said(post(http, hook(order("E0601"))))[0])


def cause(parts):
    ((coding,),) = (reason["coding"] for reason in parts["reason"] if "coding" in reason)
    assert coding["system"] == CODES
    return parts["covered"][0], coding["code"]


@pytest.mark.parametrize(
    ("prefetched", "expected"),
    [
        (coverage(plan="gold", status="cancelled"), ("not-covered", "no-active-coverage")),
        (None, ("not-covered", "coverage-not-found")),
        (bundle(), ("not-covered", "coverage-not-found")),
        (bundle(coverage("a"), coverage("b")), ("not-covered", "coverage-not-found")),
        ({"resourceType": "OperationOutcome"}, ("indeterminate", "technical")),
    ],
)
def test_with_no_coverage_to_go_by_crds_reason_is_given_until_there_is_one(http, backend, prefetched, expected):
    response = post(http, {**hook(order()), "prefetch": {"coverage": prefetched}})
    assert (cause(*said(response)), backend.sent) == (expected, [])
    (later,) = said(post(http, hook(response.json()["systemActions"][0]["resource"])))
    assert later["covered"] == ["covered"]


def test_of_several_coverages_the_one_for_our_plan_is_taken(http):
    (parts,) = said(post(http, hook(order(), coverages=[coverage("a", plan="tin"), coverage("b", plan="gold")])))
    assert parts["coverage"] == [{"reference": "Coverage/b"}]


@pytest.mark.parametrize("failing", ["plans", "ask_urgently"])
def test_an_outage_is_told_on_the_order(http, backend, monkeypatch, failing):
    async def fail(*_):
        raise Unavailable("the broker cannot be reached")

    monkeypatch.setattr(backend, failing, fail)
    assert cause(*said(post(http, hook(order())))) == ("indeterminate", "technical")


def test_the_code_comes_back_under_the_system_that_it_was_sent_with(http):
    system = "https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets"
    assert said(post(http, hook(order("J3490", system))))[0]["billingCode"] == [{"system": system, "code": "J3490"}]


def test_questions_and_criteria_are_documentation_needs_once_the_order_is_complete(http):
    (signed,), (selected,) = (
        said(post(http, hook(order("15823"), name=name))) for name in ("order-sign", "order-select")
    )
    assert (signed["doc-needed"], "doc-needed" in selected) == (["clinical"], False)
    assert [(detail[0]["valueCode"], detail[2]["valueString"]) for detail in signed["detail"]] == [
        ("cat-decisional", "Is it cosmetic? [cosmetic=yes|no]"),
        ("cat-decisional", 'The plan\'s criteria, on page 7: "A field test shows a loss."'),
        ("cat-limitation", "This holds in network. Out of network, the indication is excluded."),
    ]


def test_an_appointment_is_answered_on_the_order_that_it_is_for(http):
    booked = {"resourceType": "Appointment", "id": "a1", "basedOn": [{"reference": "ServiceRequest/o1"}]}
    alone = {"resourceType": "Appointment", "id": "a3", "serviceType": [concept("99213")]}
    call = hook(booked, {**booked, "id": "a2"}, alone, name="appointment-book")
    call["prefetch"]["serviceRequests"] = bundle(order())
    response = post(http, call)
    assert [action["resource"]["id"] for action in response.json()["systemActions"]] == ["o1", "a3"]
    assert [parts["billingCode"][0]["code"] for parts in said(response)] == ["27447", "99213"]


def test_a_dispatch_is_refused_only_if_its_orders_were_never_fetched(http):
    call = hook(order(), name="order-dispatch")
    call["prefetch"]["serviceRequests"] = None
    assert post(http, call).json() == {"cards": []}
    del call["prefetch"]["serviceRequests"]
    assert post(http, call).status_code == 412


def test_an_unknown_service_and_missing_selections_are_named(http):
    assert post(http, {**hook(order()), "hook": "encounter-start"}).status_code == 404
    assert "needs `context.selections`" in post(http, hook(order(), name="order-select", selections=None)).text


def test_an_order_that_asks_for_nothing_gets_no_answer(http, backend):
    call = hook(order(doNotPerform=True), order(id="o2", status="entered-in-error"))
    assert (post(http, call).json(), backend.sent) == ({"cards": []}, [])


def test_a_client_may_turn_coverage_information_off(http, backend):
    call = {**hook(order()), "extension": {"davinci-crd.configuration": {"coverage-info": False}}}
    assert (post(http, call).json(), backend.sent) == ({"cards": []}, [])


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ({**hook(order()), "prefetch": None, "fhirServer": "https://clinic.example/fhir"}, 412),
        ({**hook(order()), "context": {"patientId": "Quillfeather"}}, 400),
        (hook(order(), name="order-select"), 400),
        (hook(*[order()] * (MAX_ORDERS + 1)), 413),
    ],
)
def test_a_refusal_is_an_operation_outcome(http, call, status):
    response = http.post("/cds-services/order-sign-crd", json=call)
    assert (response.status_code, response.json()["resourceType"]) == (status, "OperationOutcome")
    assert "Quillfeather" not in response.text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(call=damaged(hook(order(extension=[NOTE], insurance=[{"reference": "Coverage/cov"}]))))
def test_a_misshapen_call_is_answered_or_refused(http, call):
    response = http.post("/cds-services/order-sign-crd", json=call)
    if response.status_code not in (400, 412):
        said(response)


def test_the_shared_calls(shared, serve, backend):
    http = serve(default_plan="silver")
    responses = {path.stem: post(http, json.loads(path.read_text())) for path in shared.glob("claims/cds-hooks/*.json")}
    assert len(said(responses["order-sign-crd-guide"])) == 5
    assert "has not been added" in reasons(said(responses["order-sign-device-prefetch"])[0])
    assert said(responses["order-sign-device-no-prefetch"])[0]["billingCode"][0]["code"] == "A5500"
    assert responses["order-select-imaging"].status_code == 412
    assert sorted(request.plan_id for request in backend.sent) == ["gold"] * 5 + ["silver"]


@pytest.mark.parametrize(
    ("period", "covered"),
    [
        ({"start": "2026-01-01", "end": "2026"}, "covered"),
        ({"end": "2026-03-25T23:59:59Z"}, "covered"),
        ({"end": "2026-03-24"}, "conditional"),
        ({"start": "2026-04"}, "conditional"),
    ],
)
def test_a_service_outside_the_coverages_period_needs_review(http, period, covered):
    call = hook(order(occurrenceDateTime="2026-03-25"), coverages=[coverage(plan="gold") | {"period": period}])
    (parts,) = said(post(http, call))
    assert parts["covered"] == [covered]
    assert ("outside the Coverage's period" in reasons(parts)) == (covered == "conditional")
