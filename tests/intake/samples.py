"""Invented claims and orders, and a way to read them."""

import json
from io import BufferedReader, BytesIO
from types import SimpleNamespace

import openpyxl
from hypothesis import strategies as st

from covertrace.intake.fhir.codes import CPT
from covertrace.intake.files import BadRow, Notice, read_stream
from covertrace.schemas.requests import Request

ICD = "http://hl7.org/fhir/sid/icd-10-cm"
POS = "https://www.cms.gov/Medicare/Coding/place-of-service-codes/Place_of_Service_Code_Set"
ISA = "ISA*00*          *00*          *ZZ*CLINIC         *ZZ*PAYER          *260401*0900*^*00501*000000001*0*T*:"
MEMBER = "HL*1**20*1 HL*2*1*22*0 NM1*IL*1*QUILLFEATHER*ODA****MI*ZX9910044 DMG*D8*19700615*F"
PROFESSIONAL = f"""{MEMBER} CLM*C77*900***22:B:1 HI*ABK:M1711*ABF:E119
    LX*1 SV1*HC:27447:RT:22*800*UN*1*21**1 DTP*472*D8*20260614
    LX*2 SV1*HC:J3490:::::Saline*100*UN*2.125***2:1 DTP*472*RD8*20260615-20260620 SVD*P*0*HC:99999**1"""


def read(content, plan_id="gold", **reading):
    """What some bytes, text or JSON give, sorted by kind."""
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    rows = list(
        read_stream(
            BufferedReader(BytesIO(content.encode() if isinstance(content, str) else content)), plan_id, **reading
        )
    )
    requests = [row for row in rows if isinstance(row, Request)]
    return SimpleNamespace(
        rows=rows,
        requests=requests,
        codes=[":".join([request.code, *request.modifiers]) for request in requests],
        ids=[request.request_id for request in requests],
        bad=[f"{row.where}: {row.message}" for row in rows if isinstance(row, BadRow)],
        notices=[f"{row.where}: {row.message}" for row in rows if isinstance(row, Notice)],
    )


def x12(body, kind="837", end="~"):
    """An interchange around some segments, which are given with spaces between them."""
    segments = [ISA, "GS*HC*A*B*20260401*0900*1*X*005010", f"ST*{kind}*0001", "BHT*0019*00*BATCH9*20260401"]
    return "".join(segment + end for segment in [*segments, *body.split(), "SE*9*0001", "GE*1*1", "IEA*1*000000001"])


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(saved := BytesIO())
    return saved.getvalue()


def concept(code, system=CPT):
    return {"coding": [{"system": system, "code": code}]}


def order(code="27447", system=CPT, **fields):
    return {"resourceType": "ServiceRequest", "id": "o1", "code": concept(code, system), **fields}


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in resources]}


def _slots(node):
    for key, child in enumerate(node) if isinstance(node, list) else node.items() if isinstance(node, dict) else ():
        yield node, key
        yield from _slots(child)


@st.composite
def damaged(draw, message):
    """Some JSON with a few values, anywhere in it, replaced by ones of the wrong shape."""
    message = json.loads(json.dumps(message))
    wrong = st.sampled_from(
        ["null", "7", "1e300", "true", '""', '"#"', '"\\n"', "[]", "{}", "[[7]]", '["a"]', '[{"a":1}]']
    )
    for parent, key in draw(st.lists(st.sampled_from(list(_slots(message))), min_size=1, max_size=4)):
        parent[key] = json.loads(draw(wrong))
    return message


PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "name": [{"family": "Quillfeather"}],
    "identifier": [{"value": "ZX9910044"}],
    "birthDate": "1970-06-15",
}
CLAIM = {
    "resourceType": "Claim",
    "id": "c1",
    "patient": {"reference": "https://clinic.example/fhir/Patient/p1/_history/2"},
    "priority": {"coding": [{"code": "stat"}]},
    "billablePeriod": {"start": "2026-06-20"},
    "contained": [{"resourceType": "Condition", "id": "d", "code": concept("E11.9", ICD)}],
    "diagnosis": [
        {"sequence": 4, "diagnosisCodeableConcept": concept("M17.11", ICD)},
        {"sequence": 7, "diagnosisReference": {"reference": "#d"}},
    ],
    "item": [
        {
            "sequence": 1,
            "diagnosisSequence": [7],
            "productOrService": concept("27447"),
            "modifier": [concept("RT")],
            "quantity": {"value": 1.125},
            "servicedPeriod": {"start": "2026-06-14T23:30:00-05:00"},
            "locationCodeableConcept": concept("21", POS),
        },
        {"sequence": 2, "productOrService": {"text": "Kit"}, "detail": [{"productOrService": concept("E0114")}]},
    ],
}
