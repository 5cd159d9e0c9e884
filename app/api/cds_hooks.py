"""The CDS Hooks services of HL7 Da Vinci CRD."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool

from covertrace.api.backend import Backend, Unavailable
from covertrace.api.bodies import HookCall
from covertrace.api.coverage_information import Assertion, assertion_of, unanswered, update_action
from covertrace.api.discovery import HOOKS, OPTION, service
from covertrace.api.guards import GuardedRoute, json_response
from covertrace.api.orders import read_orders
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request

WAIT = 4.0  # CRD gives a service five seconds.
_OUTCOME: dict[int | str, dict[str, Any]] = {"4XX": {"description": "A FHIR OperationOutcome that names the cause."}}


class _HookRoute(GuardedRoute):
    invalid_status = 400

    def refusal(self, message: str) -> object:
        issue = {"severity": "error", "code": "processing", "details": {"text": message}}
        return {"resourceType": "OperationOutcome", "issue": [issue]}


async def _hook_of(service_id: str) -> str:
    """A dependency, so that an unknown service gets 404 before its body is validated."""
    if service_id not in HOOKS:
        raise HTTPException(404, "there is no such service: GET /cds-services lists them")
    return HOOKS[service_id]


def cds_router(backend: Backend, default_plan: str | None) -> APIRouter:
    router = APIRouter(prefix="/cds-services", tags=["CDS Hooks"], route_class=_HookRoute, responses=_OUTCOME)

    @router.get("")
    async def discover() -> dict[str, Any]:
        """The services, each with the prefetch that it needs."""
        return {"services": list(map(service, HOOKS))}

    @router.post("/{service_id}")
    async def call_service(hook: Annotated[str, Depends(_hook_of)], call: HookCall) -> Response:
        """Each order comes back in a system action, with Da Vinci CRD's coverage-information extension."""
        if call.hook != hook:
            raise HTTPException(400, f"this service answers {hook}")
        actions = await _actions(backend, call, default_plan) if _is_wanted(call) else []
        return json_response({"cards": [], "systemActions": actions} if actions else {"cards": []})

    return router


def _is_wanted(call: HookCall) -> bool:
    options = (call.extension or {}).get("davinci-crd.configuration")
    return not (isinstance(options, dict) and options.get(OPTION) is False)


async def _actions(backend: Backend, call: HookCall, default_plan: str | None) -> list[dict[str, Any]]:
    """A system action for each order with news. An outage is reported on each order, and the call succeeds."""
    plan_ids = None
    with suppress(Unavailable):
        plan_ids = {plan.plan_id for plan in await backend.plans()}
    orders = await run_in_threadpool(read_orders, call, plan_ids, default_plan)
    answers: Mapping[str, Answer] = {}
    settled: Mapping[str, Answer] = {}
    if requests := [request for order in orders for request, _ in order.requests]:
        with suppress(Unavailable):
            answers = await backend.ask_urgently(requests, WAIT)
            settled = await backend.settled(list(answers.values()))
    actions = []
    for order in orders:
        assertions = [replace(_assertion(asked, answers, settled), coding=coding) for asked, coding in order.requests]
        if call.hook == "order-select":  # CRD forbids asking for documentation before an order is complete.
            assertions = [replace(assertion, needs=()) for assertion in assertions]
        if action := update_action(order.resource, order.coverage, assertions + order.unassessed):
            actions.append(action)
    return actions


def _assertion(request: Request, answers: Mapping[str, Answer], settled: Mapping[str, Answer]) -> Assertion:
    request_id = request.request_id
    if answer := settled.get(request_id) or answers.get(request_id):
        return assertion_of(answer, reviewed=request_id in settled)
    return unanswered(request_id, "technical", "No answer came in time. Ask again shortly.")
