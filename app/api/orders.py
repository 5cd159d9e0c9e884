"""The orders of a CDS Hooks call: for each, its Coverage, its plan and the requests to send."""

from collections.abc import Collection

import msgspec
from fastapi import HTTPException

from covertrace.api.bodies import HookCall
from covertrace.api.coverage_information import Assertion
from covertrace.intake.fhir.messages import ORDERS, hook_resources, order_lines, why_withdrawn
from covertrace.intake.fhir.resources import Resource, Resources, each, name_of, text
from covertrace.intake.lines import BadRow
from covertrace.intake.requests import requests_from
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request

MAX_ORDERS = 200
MAX_CODES = 50
_PLAN_CLASSES = ("subplan", "plan", "subgroup", "group")
_ANSWERABLE = ORDERS.keys() - {"SupplyRequest"}  # CRD does not allow its extension there.


class Order(msgspec.Struct):
    """An order, with a request for each code that can be assessed and an assertion for whatever cannot."""

    resource: Resource
    coverage: str
    requests: list[Request]
    unassessed: list[Assertion]


def read_orders(call: HookCall, plan_ids: Collection[str], default_plan: str | None) -> list[Order]:
    """The orders that a call asks about. Only what it brought is used: its FHIR server is never called."""
    resources, drafts = hook_resources(
        {"context": {"draftOrders": call.context.draftOrders}, "prefetch": call.prefetch}
    )
    drafts = [draft for draft in drafts if text(draft, "resourceType") in _ANSWERABLE and not why_withdrawn(draft)]
    if call.hook == "order-select":
        if call.context.selections is None:
            raise HTTPException(400, "order-select needs `context.selections`")
        selected = {id(resources.resolve(reference, {})) for reference in call.context.selections}
        drafts = [draft for draft in drafts if id(draft) in selected]
    if len(drafts) > MAX_ORDERS:
        raise HTTPException(413, f"one call may hold {MAX_ORDERS} orders")
    coverages = resources.of_type("Coverage")
    candidates = list(filter(_is_active, coverages)) or coverages[:1]
    orders = []
    for number, draft in enumerate(drafts):
        reference, coverage = _coverage_of(draft, resources, candidates)
        order = Order(draft, reference, [], [])
        # An order with an id keeps its request id from call to call, so that a review of it is found again.
        source = digest(call.fhirServer, reference, text(draft, "id") or (call.hookInstance, number))
        try:
            _assess(order, resources, _plan_of(coverage, plan_ids, default_plan), source)
        except InputError as error:
            order.unassessed.append(Assertion(assertion_id=source, reasons=[f"Needs review: {error}."]))
        orders.append(order)
    return orders


def _is_active(coverage: Resource) -> bool:
    return text(coverage, "status") in ("", "active")


def _coverage_of(order: Resource, resources: Resources, candidates: list[Resource]) -> tuple[str, Resource]:
    """The Coverage that an order names, or else the only candidate. One that was named but not sent is empty."""
    reference = text(order, "insurance.reference")
    if named := resources.resolve(reference, order):
        return reference, named
    if reference:
        return reference, {}
    if len(candidates) > 1:
        raise HTTPException(400, "several active Coverages were sent, and an order names none of them in `insurance`")
    if not candidates:
        raise HTTPException(412, "send the patient's active Coverage in `prefetch`: this service fetches nothing")
    return name_of(candidates[0]), candidates[0]


def _plan_of(coverage: Resource, plan_ids: Collection[str], default_plan: str | None) -> str:
    """The plan that the Coverage's narrowest class names. The default never stands in for a plan that is named."""
    if not _is_active(coverage):
        raise InputError("the order's Coverage is not active")
    named = {text(entry, "type.coding.code type.code"): text(entry, "value") for entry in each(coverage, "class")}
    for kind in _PLAN_CLASSES:
        if named.get(kind) in plan_ids:
            return named[kind]
        if kind == "plan" and (named.get("plan") or named.get("subplan")):
            raise InputError("the plan that the Coverage names has not been added to this service")
    if default_plan is None or default_plan not in plan_ids:
        raise InputError("no Coverage that names a plan of this service was sent")
    return default_plan


def _assess(order: Order, resources: Resources, plan_id: str, source: str) -> None:
    lines = list(order_lines(order.resource, name_of(order.resource), resources))
    if len(lines) > MAX_CODES:
        raise InputError(f"the order has more than {MAX_CODES} codes")
    for row in requests_from(lines, plan_id, source=source):
        if isinstance(row, Request):
            order.requests.append(row)
        elif isinstance(row, BadRow):
            reason = f"The order cannot be read: {row.message}{'' if row.message.endswith('?') else '.'}"
            order.unassessed.append(Assertion(assertion_id=source, reasons=[reason]))
    if not (order.requests or order.unassessed):
        reasons = ["The order has no CPT or HCPCS code, and no billing option."]
        order.unassessed.append(Assertion(assertion_id=source, reasons=reasons, info_needed="detail-code"))
