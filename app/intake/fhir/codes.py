"""The procedure codes, modifiers, diagnoses and places in FHIR's codings."""

import re
from collections.abc import Iterator

from covertrace.intake import facility
from covertrace.intake.fhir.resources import Resource, each, extensions, text
from covertrace.intake.lines import BadRow, Item, Notice, one_line
from covertrace.intake.values import bare_code
from covertrace.models.attributes.codes import CODE

CPT = "http://www.ama-assn.org/go/cpt"
HCPCS = "http://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets"

_REVENUE = "https://www.nubc.org/CodeSystem/RevenueCodes"
_OID = r"(?:urn:oid:)?2\.16\.840\.1\.113883\.6\."
# The AMA, ADA, CMS and HL7 have each published several addresses for these. Senders mix the systems up.
_PROCEDURES = re.compile(
    rf"(?:https?://)?(?:[\w-]+\.)*(?:ama-assn\.org|ada\.org|cms\.gov|hl7\.org)/.*(?:cpt|hcpcs|cdt).*"
    rf"|{_OID}(?:12|13|14|285)|cpt|hcpcs",
    re.IGNORECASE,
)
_OTHER_TERMINOLOGIES = re.compile(rf"snomed|loinc|rxnorm|icd|ndc|nubc\.org|x12\.org|{_OID}(?:1|88|96)$", re.IGNORECASE)
_FACILITY_SYSTEMS = {
    facility.PCS: re.compile(rf"icd-?10-?pcs|cms\.gov/medicare/coding/icd10/?$|{_OID}4$", re.IGNORECASE),
    facility.DRG: re.compile(r"ms-?drg", re.IGNORECASE),
    facility.REVENUE: re.compile(rf"nubc.*revenue|rev_cntr|{_OID}301\.3$", re.IGNORECASE),
}
_DIAGNOSES = re.compile(rf"icd|{_OID}(?:3|90|103)$", re.IGNORECASE)
_PLACES = re.compile(rf"place.of.service|ex-serviceplace|{_OID}50$", re.IGNORECASE)
_LOOKS_LIKE_A_CODE = re.compile(CODE, re.IGNORECASE)


def billing_options(nodes: list[object]) -> list[object]:
    """The concepts that Da Vinci CRD hangs on a clinical code, a Device or a NutritionOrder."""
    return each(extensions(nodes, "ext-billing-options"), "valueCodeableConcept")


def procedure_lines(where: str, concepts: list[object], values: dict[str, object]) -> Iterator[Item]:
    """A line for each CPT or HCPCS code in some concepts, or else for a facility's code, or why there is none."""
    codings = [(coding, concept) for concept in concepts for coding in each(concept, "coding")]
    seen = set()
    for coding, concept in codings:
        code = text(coding, "code")
        if isinstance(coding, dict) and _PROCEDURES.fullmatch(text(coding, "system")) and code not in seen:
            seen.add(code)
            description = text(coding, "display") or text(concept, "text")
            yield one_line(where, {**values, "code": coding.get("code"), "description": description})
    if not seen:
        uncoded, theirs = _why_uncoded(where, [coding for coding, _ in codings]), facility_codes(concepts)[:1]
        if theirs == [facility.TOTAL]:
            yield Notice(where, "it was passed over: it is a claim's total")
        else:
            yield one_line(where, {**values, "code": theirs[0]}) if theirs and type(uncoded) is Notice else uncoded


def facility_codes(concepts: list[object]) -> list[str]:
    """The ICD-10-PCS codes, MS-DRGs and revenue codes in some concepts, in that order."""
    found = (
        facility.code(kind, code) for kind, system in _FACILITY_SYSTEMS.items() for code in _codes(concepts, system)
    )
    return list(dict.fromkeys(found))


def revenue_concepts(item: object) -> list[object]:
    """An item's `revenue` holds a revenue code, whatever system it names."""
    codes = [code for coding in each(item, "revenue.coding") if (code := text(coding, "code")).isdecimal()]
    return [{"coding": [{"system": _REVENUE, "code": code}]} for code in codes]


def coding_of(code: str, concepts: list[object]) -> Resource:
    """The code that a request holds, under the system that it was sent with."""
    for coding in each(concepts, "coding"):
        system, sent = text(coding, "system"), text(coding, "code")
        if code in facility_codes([{"coding": coding}]):
            return {"system": system, "code": sent}
        if _PROCEDURES.fullmatch(system) and code in bare_code(sent).upper():
            return {"system": system, "code": code}
    return {"code": code}


def _why_uncoded(where: str, codings: list[object]) -> BadRow | Notice:
    for coding in codings:
        system, code = text(coding, "system"), text(coding, "code")
        if _LOOKS_LIKE_A_CODE.fullmatch(code) and not _OTHER_TERMINOLOGIES.search(system):
            named = f"the unknown code system {system!r:.100}" if system else "no code system"
            return BadRow(where, f"{code} has {named}: CPT is {CPT} and HCPCS is {HCPCS}")
    system = next((text(coding, "system") for coding in codings), "")
    return Notice(where, "it has no CPT or HCPCS code" + (f", only one from {system!r:.100}" if system else ""))


def _codes(concepts: list[object], system: re.Pattern[str]) -> list[str]:
    return [text(coding, "code") for coding in each(concepts, "coding") if system.search(text(coding, "system"))]


def claim_modifiers(concepts: list[object]) -> list[str]:
    """On a claim, any code of two characters is a modifier: no one system is agreed for them."""
    return [code for concept in concepts if len(code := text(concept, "coding.code")) == 2]


def order_modifiers(concepts: list[object]) -> list[str]:
    return [code for code in _codes(concepts, _PROCEDURES) if len(code) == 2]


def diagnoses(concepts: list[object]) -> list[str]:
    return _codes(concepts, _DIAGNOSES)


def place_of_service(concepts: list[object]) -> str:
    return next(iter(_codes(concepts, _PLACES)), "")
