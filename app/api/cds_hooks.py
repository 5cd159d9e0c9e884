"""The CDS Hooks services for order-sign and order-select."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response
from starlette.concurrency import run_in_threadpool

from covertrace.api.backend import Backend
from covertrace.api.bodies import HookCall
from covertrace.api.coverage_information import Assertion, assertion_of, update_action
from covertrace.api.guards import GuardedRoute, json_response
from covertrace.api.orders import read_orders
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request

WAIT = 4.0  # CRD gives a service five seconds.
_HOOKS = {"order-sign-crd": "order-sign", "order-select-crd": "order-select"}
_OPTION = "coverage-info"
_OUTCOME: dict[int | str, dict[str, Any]] = {"4XX": {"description": "A FHIR OperationOutcome that names the cause."}}


class _HookRoute(GuardedRoute):
    invalid_status = 400

    def refusal(self, message: str) -> object:
        issue = {"severity": "error", "code": "processing", "details": {"text": message}}
        return {"resourceType": "OperationOutcome", "issue": [issue]}


def _service(service_id: str, hook: str) -> dict[str, Any]:
    option = {
        "code": _OPTION,
        "type": "boolean",
        "name": "Coverage Information",
        "description": "Whether each order comes back with what the plan document says about it.",
        "default": True,
    }
    return {
        "id": service_id,
        "hook": hook,
        "title": f"covertrace: the plan's language at {hook}",
        "description": "Adds to each order what the member's plan document says about it, with the quotation.",
        "usageRequirements": "Send the prefetch. This service never calls the client's FHIR server.",
        "prefetch": {
            "patient": "Patient/{{context.patientId}}",
            "coverage": "Coverage?patient={{context.patientId}}&status=active",
        },
        "extension": {"davinci-crd.version": ["2.2"], "davinci-crd.configuration-options": [option]},
    }


async def _hook_of(service_id: str) -> str:
    """As a dependency, this is asked before the body is checked."""
    if service_id not in _HOOKS:
        raise HTTPException(404, "there is no such service: GET /cds-services lists them")
    return _HOOKS[service_id]


def cds_router(backend: Backend, default_plan: str | None) -> APIRouter:
    router = APIRouter(prefix="/cds-services", tags=["CDS Hooks"], route_class=_HookRoute, responses=_OUTCOME)

    @router.get("")
    async def discover() -> dict[str, Any]:
        """The services: order-sign-crd and order-select-crd."""
        return {"services": [_service(service_id, hook) for service_id, hook in _HOOKS.items()]}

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
    return not (isinstance(options, dict) and options.get(_OPTION) is False)


async def _actions(backend: Backend, call: HookCall, default_plan: str | None) -> list[dict[str, Any]]:
    plan_ids = {plan.plan_id for plan in await backend.plans()}
    orders = await run_in_threadpool(read_orders, call, plan_ids, default_plan)
    requests = [request for order in orders for request in order.requests]
    answers = await backend.ask_urgently(requests, WAIT) if requests else {}
    actions = []
    for order in orders:
        assertions = [await _assertion(backend, request, answers) for request in order.requests]
        if action := update_action(order.resource, order.coverage, assertions + order.unassessed):
            actions.append(action)
    return actions


async def _assertion(backend: Backend, request: Request, answers: Mapping[str, Answer]) -> Assertion:
    if answer := answers.get(request.request_id):
        reviewed = answer.finding.indication == "excluded" and await backend.reviewed(answer.answer_id)
        return assertion_of(answer, reviewed=reviewed)
    return Assertion(
        assertion_id=request.request_id,
        code=request.code,
        covered="indeterminate",
        pa_needed="indeterminate",
        reasons=["No answer came in time. Ask again shortly."],
    )
