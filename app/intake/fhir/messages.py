"""FHIR R4 claims and orders, alone, in Bundles or in a CDS Hooks call."""

import re
from collections.abc import Iterator
from itertools import islice

from covertrace.intake import facility
from covertrace.intake.fhir import codes
from covertrace.intake.fhir.resources import Resource, Resources, each, extensions, text, unpack
from covertrace.intake.lines import CANCELLED, RANGE, Item, Notice, one_line
from covertrace.intake.values import URGENT_LEVELS, tidy
from covertrace.streams.validation import MAX_LIST

_CLAIMS = frozenset({"Claim", "ExplanationOfBenefit", "CoverageEligibilityRequest"})
# For each kind of order, where its code stands, and where a reference to a device or drug may stand instead.
ORDERS = {
    "ServiceRequest": ("code code.concept", ""),
    "DeviceRequest": ("codeCodeableConcept code.concept", "codeReference"),
    "MedicationRequest": ("medicationCodeableConcept medication.concept", "medicationReference"),
    "SupplyRequest": ("itemCodeableConcept", "itemReference"),
    "Appointment": ("serviceType", ""),
    "CommunicationRequest": ("payload.extension.valueCodeableConcept", ""),
    "NutritionOrder": ("enteralFormula.baseFormulaType supplement.type", ""),
    "VisionPrescription": ("lensSpecification.product", ""),
}
_READ = _CLAIMS | ORDERS.keys()
_SERVICED = "servicedDate servicedPeriod.start"
_OCCURRENCE = (
    "occurrenceDateTime occurrencePeriod.start occurrenceTiming.event occurrenceTiming.repeat.boundsPeriod.start "
    "start requestedPeriod.start"
)
_LOCATIONS = "locationReference participant.actor"
_URGENT = URGENT_LEVELS | {"urgent", "asap", "stat"}
_WITHDRAWN = frozenset({"entered-in-error", "cancelled", "revoked"})
_UNTRUE = frozenset({"entered-in-error", "refuted"})
_YEAR_OR_MONTH = re.compile(r"\d{4}(?:-\d\d)?")


def read_fhir(message: Resource, within: str = "") -> Iterator[Item]:
    """The lines of each claim and order in a message. An order in a hook's prefetch alone gives none."""
    if "resourceType" in message:
        resources, subjects = Resources([message]), [entry.resource for entry in unpack([message])]
    else:
        resources, subjects = hook_resources(message)
    wanted = [resource for resource in subjects if text(resource, "resourceType") in _READ]
    for number, resource in enumerate(wanted, 1):
        kind = text(resource, "resourceType")
        position = f"({within}, number {number})" if within else f"(number {number})"
        name = f"{kind}/{text(resource, 'id') or position}"
        if cause := why_withdrawn(resource):
            yield Notice(_where(name), f"it was passed over: {cause}")
        else:
            yield from (_claim_lines if kind in _CLAIMS else order_lines)(resource, name, resources)
    if not wanted and not within:
        yield Notice(f"the {text(message, 'resourceType hook')!r:.40}", "it holds no claim and no order")


def why_withdrawn(resource: Resource) -> str:
    """Why a claim or an order asks for nothing, if that is so."""
    if (status := text(resource, "status")) in _WITHDRAWN:
        return f"its status is {status}"
    return "it says that the service is not to be performed" if resource.get("doNotPerform") is True else ""


def hook_resources(call: Resource) -> tuple[Resources, list[Resource]]:
    """All that a CDS Hooks call brought, and the orders in its context."""
    bundles = each(call, "context.draftOrders context.orders context.appointments context.medications")
    prefetched = [
        value for prefetch in each(call, "prefetch") if isinstance(prefetch, dict) for value in prefetch.values()
    ]
    resources = Resources(bundles + prefetched)
    dispatched = [resources.resolve(str(name), call) for name in each(call, "context.dispatchedOrders context.order")]
    return resources, [entry.resource for entry in unpack(bundles + dispatched)]


def order_lines(order: Resource, name: str, resources: Resources) -> Iterator[Item]:
    """A line for each code that an order gives or may be billed as."""
    places = each(order, "locationCode") + each(resources.follow(order, _LOCATIONS, order), "type")
    reasons = each(order, "reasonCode") + _condition_codes(resources.follow(order, "reasonReference", order))
    values = {
        **_shared_values(order, resources),
        **_our_extensions([order]),
        "claim_line": name,
        "modifiers": codes.order_modifiers(each(order, "orderDetail")),
        "units": _quantity(order),
        "service_date": _day(order, _OCCURRENCE),
        "place_of_service": codes.place_of_service(places),
        "diagnoses": codes.diagnoses(reasons),
    }
    return codes.procedure_lines(_where(name), order_concepts(order, resources), values)


def order_concepts(order: Resource, resources: Resources) -> list[object]:
    """Wherever an order says what is ordered."""
    code, product = ORDERS[text(order, "resourceType")]
    products = resources.follow(order, product, order)
    concepts = each(order, code) + each(products, "type code")
    return concepts + codes.billing_options([order, *products, *concepts])


def _our_extensions(nodes: list[Resource]) -> dict[str, object]:
    """What our own two extensions say, on an order or on an item and its claim."""
    facts = each(extensions(nodes, "covertrace-facts"), "valueString")
    used = each(extensions(nodes, "covertrace-units-used"), "valueDecimal valueInteger")
    return {"facts": facts, "units_used": used[0] if used else None}


def _claim_lines(claim: Resource, name: str, resources: Resources) -> Iterator[Item]:
    about = {**_shared_values(claim, resources), "service_date": _day(claim, f"{_SERVICED} billablePeriod.start")}
    about |= {"claim": name, **_our_extensions([claim])}
    diagnoses = {
        text(entry, "sequence") or f"#{at}": _diagnoses(entry, claim, resources)
        for at, entry in enumerate(each(claim, "diagnosis")[:MAX_LIST])
    }
    items = each(claim, "item") or each(claim, "procedure")
    for number, item in enumerate(items, 1):
        pointers = [str(pointer) for pointer in each(item, "diagnosisSequence diagnosisLinkId")] or diagnoses
        own = [code for entry in each(item, "diagnosis") for code in _diagnoses(entry, claim, resources)]
        places = each(item, "locationCodeableConcept")
        places += each(resources.follow(item, "locationReference", claim), "type")
        values = {
            **about,
            **_our_extensions([item, claim]),
            "service_date": _day(item, f"{_SERVICED} date") or about["service_date"],
            "place_of_service": codes.place_of_service(places),
            "diagnoses": list(islice(own or (code for at in pointers for code in diagnoses.get(at, ())), MAX_LIST)),
        }
        reference = f"{name}/{text(item, 'sequence') or number}"
        yield from _item_lines(item, reference, values)
        yield from (Notice(_where(reference), remark) for remark in _remarks(item))
    paths = "diagnosis.packageCode supportingInfo.code" + " procedure.procedureCodeableConcept" * ("item" in claim)
    stay_codes = [code for code in codes.facility_codes(each(claim, paths)) if not code.startswith(facility.REVENUE)]
    for code in stay_codes:
        every = [diagnosis for several in diagnoses.values() for diagnosis in several][:MAX_LIST]
        reference = f"{name}/{code}"
        yield one_line(_where(reference), {**about, "code": code, "claim_line": reference, "diagnoses": every})
    if not (items or stay_codes):
        yield Notice(_where(name), "it has no items")


def _item_lines(item: Resource, name: str, values: dict[str, object]) -> list[Item]:
    """The codes of an item and of its details. An item that only groups others needs no code itself."""
    found: list[Item] = []
    for at, part in enumerate([item, *each(item, "detail detail.subDetail")]):
        reference = f"{name}.{at}" if at else name
        modifiers = codes.claim_modifiers(each(part, "modifier"))
        own = {**values, "claim_line": reference, "modifiers": modifiers, "units": _quantity(part)}
        concepts = each(part, "productOrService service procedureCodeableConcept")
        if not each(part, "detail"):
            concepts += codes.revenue_concepts(part)
        found += codes.procedure_lines(_where(reference), concepts, own)
    return [line for line in found if not isinstance(line, Notice)] or found[:1]


def _remarks(item: Resource) -> Iterator[str]:
    """What Da Vinci PAS can say of an item, and a request cannot."""
    if True in each(extensions(item, "modifierextension-infoCancelled"), "valueBoolean"):
        yield CANCELLED
    if extensions(item, "extension-productOrServiceCodeEnd"):
        yield RANGE


def _where(name: str) -> str:
    return tidy(name[:100])


def _shared_values(resource: Resource, resources: Resources) -> dict[str, object]:
    """What holds for the whole of a claim or an order. Of the patient, only the birth date is looked at."""
    people = resources.follow(resource, "patient subject participant.actor", resource)
    patients = [person for person in people if person.get("resourceType") == "Patient"]
    levels = [
        text(level, "valueCodeableConcept.coding.code")
        for level in extensions(resource, "extension-levelOfServiceCode")
    ]
    urgent = _URGENT.intersection([text(resource, "priority priority.coding.code"), *levels])
    return {
        "birth_date": _day(patients[0], "birthDate") if patients else "",
        "written_on": _day(resource, "authoredOn dateWritten dateTime created"),
        "urgency": "urgent" if urgent else "",
    }


def _diagnoses(entry: Resource, claim: Resource, resources: Resources) -> list[str]:
    conditions = resources.follow(entry, "diagnosisReference", claim)
    return codes.diagnoses(each(entry, "diagnosisCodeableConcept") + _condition_codes(conditions))


def _condition_codes(conditions: list[Resource]) -> list[object]:
    return each([one for one in conditions if text(one, "verificationStatus.coding.code") not in _UNTRUE], "code")


def _quantity(node: Resource) -> object:
    return next(iter(each(node, "quantity.value quantityQuantity.value")), None)


def _day(node: Resource, paths: str) -> str:
    """FHIR lets a date be only a year or a month, which settles neither an age nor a plan version."""
    day = text(node, paths)
    return "" if _YEAR_OR_MONTH.fullmatch(day) else day
