import json
from datetime import date

import pytest

from covertrace.schemas.base import InputError
from tests.intake.samples import CLAIM, ICD, PATIENT, POS, bundle, concept, order, read

SNOMED = "http://snomed.info/sct"


@pytest.mark.parametrize(
    ("code", "system"),
    [
        ("E0601", "http://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets"),
        ("E0601", "https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets"),
        ("E0601", "urn:oid:2.16.840.1.113883.6.285"),
        ("E0601", "https://bluebutton.cms.gov/resources/codesystem/hcpcs"),
        ("E0601", "http://www.ama-assn.org/go/cpt"),
        ("27447", "http://www.ama-assn.org/go/cpt"),
        ("27447", "urn:oid:2.16.840.1.113883.6.12"),
    ],
)
def test_the_published_code_systems_agree(code, system):
    assert read(order(code, system)).requests == read(order(code)).requests


@pytest.mark.parametrize(
    "system", ["http://example.org/codes", "http://example.org/cpt", "http://notcms.gov/hcpcs", ""]
)
def test_an_invented_system_is_a_named_error(system):
    found = read(order("27447", system))
    assert found.requests == []
    assert (f"unknown code system '{system}'" if system else "no code system") in found.bad[0]


def test_five_digits_of_another_terminology_are_no_procedure():
    found = read(bundle(order("11289", "http://www.nlm.nih.gov/research/umls/rxnorm"), order("27130")))
    assert (found.codes, found.bad, len(found.notices)) == (["27130"], [], 1)


def test_a_claim():
    found = read(bundle(CLAIM, PATIENT))
    knee, crutches = found.requests
    assert (found.codes, found.bad, found.notices) == (["27447:RT", "E0114"], [], [])
    assert (knee.service_date, knee.age, knee.units, knee.place_of_service) == (date(2026, 6, 14), 55, 1.125, "21")
    assert (knee.diagnoses, knee.urgency, knee.claim_line) == (("E11.9",), "urgent", "Claim/c1/1")
    assert (crutches.diagnoses, crutches.age, crutches.claim_line) == (("M17.11", "E11.9"), 56, "Claim/c1/2.1")
    assert not any(word in repr(found.requests) for word in ("Quill", "ZX99", "1970"))


def test_a_service_request():
    fields = {
        "subject": {"reference": "urn:uuid:1"},
        "authoredOn": "2020-01-01",
        "occurrenceDateTime": "2020-02",
        "orderDetail": [concept("LT")],
        "quantityQuantity": {"value": 3},
        "locationCode": [concept("11", POS)],
        "reasonCode": [concept("M17.12", ICD), concept("239873007", SNOMED)],
    }
    entries = [{"resource": order(**fields)}, {"fullUrl": "urn:uuid:1", "resource": PATIENT}]
    (request,) = read({"resourceType": "Bundle", "entry": entries}).requests
    assert (request.modifiers, request.units, request.place_of_service) == (("LT",), 3, "11")
    assert (request.diagnoses, request.age, request.service_date) == (("M17.12",), 49, None)


def test_a_device_is_found_by_reference_and_is_no_order_itself():
    device = {"resourceType": "Device", "id": "d", "type": concept("E0601")}
    request = {"resourceType": "DeviceRequest", "codeReference": {"reference": "Device/d"}}
    parameters = {"resourceType": "Parameters", "parameter": [{"resource": bundle(bundle(device), request)}]}
    assert read(parameters).codes == ["E0601"]


def test_billing_options_are_each_a_line():
    url = "http://hl7.org/fhir/us/davinci-crd/StructureDefinition/ext-billing-options"
    coded = order("71651007", SNOMED)
    coded["code"]["extension"] = [{"url": url, "valueCodeableConcept": concept(code)} for code in ("77065", "77066")]
    assert read(coded).codes == ["77065", "77066"]


def test_a_hook_orders_only_what_is_in_its_context():
    call = {
        "hook": "order-sign",
        "context": {"draftOrders": bundle(order())},
        "prefetch": {"a": order("27130", id="o2")},
    }
    assert read(call).codes == ["27447"]
    assert read({**call, "context": {"dispatchedOrders": ["ServiceRequest/o2"]}}).codes == ["27130"]


def test_a_bulk_export_has_one_resource_a_line():
    found = read("\n".join(map(json.dumps, [PATIENT, order(), CLAIM])))
    assert (found.codes, found.notices) == (["27447", "27447:RT", "E0114"], [])


def test_a_message_with_no_order_is_refused():
    with pytest.raises(InputError, match="no service line"):
        read(bundle(PATIENT))
