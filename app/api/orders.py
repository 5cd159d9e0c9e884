"""The orders of a CDS Hooks call: for each, its Coverage, its plan and the requests to send."""

from collections.abc import Collection
from datetime import date

import msgspec
from fastapi import HTTPException

from covertrace.api.bodies import HookCall
from covertrace.api.coverage_information import NO_COVERAGE, Assertion, Cause, unanswered
from covertrace.api.discovery import DISPATCHED
from covertrace.intake.fhir.codes import coding_of
from covertrace.intake.fhir.messages import ORDERS, hook_resources, order_concepts, order_lines, why_withdrawn
from covertrace.intake.fhir.resources import Resource, Resources, each, name_of, text
from covertrace.intake.lines import BadRow
from covertrace.intake.requests import requests_from
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request

MAX_ORDERS = 200
MAX_CODES = 50
_PLAN_CLASSES = ("subplan", "plan", "subgroup", "group")
_ANSWERABLE = ORDERS.keys() - {"SupplyRequest"}  # CRD does not allow its extension there.
_CONTEXT = {
    "order-sign": "draftOrders",
    "order-select": "draftOrders",
    "order-dispatch": "dispatchedOrders",
    "appointment-book": "appointments",
}


class Order(msgspec.Struct):
    """An order, with a request and its coding for each code that can be assessed, and an assertion for what cannot."""

    resource: Resource
    coverage: Resource
    requests: list[tuple[Request, Resource]]
    unassessed: list[Assertion]


class _Unanswerable(Exception):
    """Nothing can be said of an order, for one of the causes that CRD names."""

    def __init__(self, cause: Cause, reason: str) -> None:
        self.cause, self.reason = cause, reason


def read_orders(call: HookCall, plan_ids: Collection[str] | None, default_plan: str | None) -> list[Order]:
    """The orders that a call asks about. `plan_ids` is None if the plans cannot be reached.

    Only what the call brought is used: its FHIR server is never called.
    """
    resources, asked = _asked_about(call)
    candidates = _likely_coverages(resources.of_type("Coverage"), plan_ids or ())
    orders = []
    for number, resource in enumerate(asked):
        reference, coverage = _coverage_of(resource, resources, candidates)
        if not reference and not candidates and call.prefetch is None:
            raise HTTPException(412, "send the patient's active Coverage in `prefetch`: this service fetches nothing")
        order = Order(resource, {"reference": reference} if reference else NO_COVERAGE, [], [])
        # An order with an id keeps its request id from call to call, so that a review of it is found again.
        source = digest(call.fhirServer, reference, text(resource, "id") or (call.hookInstance, number))
        try:
            if not reference:
                raise _why_no_coverage(call, candidates)
            _add_requests(order, resources, _plan_of(coverage, plan_ids, default_plan), source, coverage)
        except _Unanswerable as error:
            order.unassessed.append(unanswered(source, error.cause, error.reason))
        except InputError as error:
            order.unassessed.append(Assertion(assertion_id=source, reasons=[f"Needs review: {error}."]))
        orders.append(order)
    return orders


def _asked_about(call: HookCall) -> tuple[Resources, list[Resource]]:
    """All that the call brought, and the orders to answer. An appointment for an order is answered on that order."""
    name = _CONTEXT[call.hook]
    if (given := getattr(call.context, name)) is None:
        raise HTTPException(400, f"{call.hook} needs `context.{name}`")
    resources, asked = hook_resources({"context": {name: given}, "prefetch": call.prefetch})
    if call.hook == "order-select":
        if call.context.selections is None:
            raise HTTPException(400, "order-select needs `context.selections`")
        selected = {id(resources.resolve(reference, {})) for reference in call.context.selections}
        asked = [order for order in asked if id(order) in selected]
    if call.hook == "order-dispatch":
        _require_dispatched(given, resources, call.prefetch or {})
    live = [order for order in asked if text(order, "resourceType") in _ANSWERABLE and not why_withdrawn(order)]
    orders = {id(each): each for order in live for each in _based_on(order, resources) or [order]}
    if len(orders) > MAX_ORDERS:
        raise HTTPException(413, f"one call may hold {MAX_ORDERS} orders")
    return resources, list(orders.values())


def _require_dispatched(references: list[str], resources: Resources, prefetch: Collection[str]) -> None:
    """Refuse a call that lacks the prefetch of its orders. One that was sent and came back empty is accepted."""
    for reference in references:
        key = DISPATCHED.get(f"/{reference}".split("/")[-2])
        if key and key not in prefetch and not resources.resolve(reference, {}):
            raise HTTPException(412, f"send the dispatched orders in `prefetch.{key}`: this service fetches nothing")


def _based_on(order: Resource, resources: Resources) -> list[Resource]:
    bases = resources.follow(order, "basedOn", order) if order["resourceType"] == "Appointment" else []
    return [base for base in bases if text(base, "resourceType") == "ServiceRequest" and not why_withdrawn(base)]


def _is_active(coverage: Resource) -> bool:
    return text(coverage, "status") in ("", "active")


def _classes(coverage: Resource) -> dict[str, str]:
    return {text(entry, "type.coding.code type.code"): text(entry, "value") for entry in each(coverage, "class")}


def _likely_coverages(coverages: list[Resource], plan_ids: Collection[str]) -> list[Resource]:
    """The active Coverages that name one of our plans; failing that, the active ones; failing that, an inactive one."""
    active = list(filter(_is_active, coverages))
    ours = [one for one in active if any(_classes(one).get(kind) in plan_ids for kind in _PLAN_CLASSES)]
    return ours or active or coverages[:1]


def _coverage_of(order: Resource, resources: Resources, candidates: list[Resource]) -> tuple[str, Resource]:
    """The Coverage that an order names, or else the only candidate. One that was named but not sent is empty."""
    if reference := text(order, "insurance.reference"):
        return reference, resources.resolve(reference, order) or {}
    return (name_of(candidates[0]), candidates[0]) if len(candidates) == 1 else ("", {})


def _why_no_coverage(call: HookCall, candidates: list[Resource]) -> _Unanswerable:
    if candidates:
        return _Unanswerable("coverage-not-found", "Several active Coverages were sent, and the order names none.")
    if text(call.prefetch, "coverage.resourceType") == "OperationOutcome":
        return _Unanswerable("technical", "The client could not fetch the patient's Coverage.")
    return _Unanswerable("coverage-not-found", "No Coverage was sent for the patient.")


def _plan_of(coverage: Resource, plan_ids: Collection[str] | None, default_plan: str | None) -> str:
    """The plan that the Coverage's narrowest class names. The default never stands in for a plan that is named."""
    if not _is_active(coverage):
        raise _Unanswerable("no-active-coverage", "The order's Coverage is not active.")
    if plan_ids is None:
        raise _Unanswerable("technical", "The plans cannot be reached. Ask again shortly.")
    named = _classes(coverage)
    for kind in _PLAN_CLASSES:
        if named.get(kind) in plan_ids:
            return named[kind]
        if kind == "plan" and (named.get("plan") or named.get("subplan")):
            raise InputError("the plan that the Coverage names has not been added to this service")
    if default_plan is None or default_plan not in plan_ids:
        raise InputError("no Coverage that names a plan of this service was sent")
    return default_plan


def _is_in_period(coverage: Resource, day: date) -> bool:
    """Either end of a FHIR period may be missing, or be only a year or a month."""
    start, end = text(coverage, "period.start")[:10], text(coverage, "period.end")[:10]
    return start <= day.isoformat() and day.isoformat()[: len(end)] <= end


def _add_requests(order: Order, resources: Resources, plan_id: str, source: str, coverage: Resource) -> None:
    lines = list(order_lines(order.resource, name_of(order.resource), resources))
    if len(lines) > MAX_CODES:
        raise InputError(f"the order has more than {MAX_CODES} codes")
    concepts = order_concepts(order.resource, resources)
    for row in requests_from(lines, plan_id, source=source):
        if isinstance(row, Request):
            if not _is_in_period(coverage, row.service_date or date.today()):
                raise InputError("the day of service is outside the Coverage's period")
            order.requests.append((row, coding_of(row.code, concepts)))
        elif isinstance(row, BadRow):
            reason = f"The order cannot be read: {row.message}{'' if row.message.endswith('?') else '.'}"
            order.unassessed.append(Assertion(assertion_id=source, reasons=[reason]))
    if not (order.requests or order.unassessed):
        reasons = ["The order has no CPT or HCPCS code, and no billing option."]
        order.unassessed.append(Assertion(assertion_id=source, reasons=reasons, info_needed="detail-code"))
