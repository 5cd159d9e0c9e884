"""The CDS Hooks services, and what each asks its client to send."""

from typing import Any

HOOKS = {f"{hook}-crd": hook for hook in ("order-sign", "order-select", "order-dispatch", "appointment-book")}
OPTION = "coverage-info"
DISPATCHED = {
    kind: f"{kind[0].lower()}{kind[1:]}s"
    for kind in (
        "CommunicationRequest",
        "DeviceRequest",
        "MedicationRequest",
        "NutritionOrder",
        "ServiceRequest",
        "VisionPrescription",
    )
}
"""The prefetch key for each kind of order. A dispatch names its orders, and does not bring them."""

_DRAFTS, _BOOKED = "context.draftOrders.entry.resource", "context.appointments.entry.resource"
_SERVICES = "%serviceRequests.entry.resource"
_REASONS = "reasonReference.resolve().ofType(Condition).id"


def _search(kind: str, *paths: str) -> str:
    return f"{kind}?_id={{{{{'|'.join(paths)}}}}}"


def _referred_to(devices: str, drugs: str, services: str) -> dict[str, str]:
    """What orders refer to and an answer needs: the product, the place and the diagnoses."""
    return {
        "devices": _search("Device", f"{devices}.code.resolve().id"),
        "medications": _search("Medication", f"{drugs}.medication.resolve().id"),
        "locations": _search("Location", f"{services}.locationReference.resolve().id"),
        "conditions": _search("Condition", *(f"{orders}.{_REASONS}" for orders in (devices, drugs, services))),
    }


_OF_DRAFTS = _referred_to(*(f"{_DRAFTS}.ofType({kind}Request)" for kind in ("Device", "Medication", "Service")))
_PREFETCH = {
    "order-sign": _OF_DRAFTS,
    "order-select": _OF_DRAFTS,
    "order-dispatch": {
        **{
            key: _search(kind, f"context.dispatchedOrders.resolve().ofType({kind}).id")
            for kind, key in DISPATCHED.items()
        },
        **_referred_to("%deviceRequests.entry.resource", "%medicationRequests.entry.resource", _SERVICES),
    },
    "appointment-book": {
        "serviceRequests": _search("ServiceRequest", f"{_BOOKED}.basedOn.resolve().ofType(ServiceRequest).id"),
        "locations": _search(
            "Location",
            f"{_BOOKED}.participant.actor.resolve().ofType(Location).id",
            f"{_SERVICES}.locationReference.resolve().id",
        ),
        "conditions": _search("Condition", f"{_BOOKED}.{_REASONS}", f"{_SERVICES}.{_REASONS}"),
    },
}


def service(service_id: str) -> dict[str, Any]:
    """A service as discovery lists it."""
    hook = HOOKS[service_id]
    option = {
        "code": OPTION,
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
            **_PREFETCH[hook],
        },
        "extension": {"davinci-crd.version": ["2.2"], "davinci-crd.configuration-options": [option]},
    }
