"""The layouts in which claims are exported, with invented rows."""

from datetime import date

import pytest

from covertrace.schemas.base import InputError
from tests.intake.samples import CLAIM, concept, order, read


def test_cms_names_and_empty_markers():
    found = read(
        "CUR_CLM_UNIQ_ID,CLM_LINE_NUM,CLM_POS_CD,CLM_FROM_DT,CLM_LINE_FROM_DT,CLM_LINE_HCPCS_CD,CLM_LINE_DGNS_CD,"
        "CLM_DGNS_1_CD,HCPCS_1_MDFR_CD,HCPCS_2_MDFR_CD,CLM_LINE_SRVC_UNIT_QTY\n"
        "77,2,22,2026-05-01,2026-05-04,29881,S83241A,\\N,LT,~,NA\n"
    )
    (line,) = found.requests
    assert (found.codes, line.claim, line.claim_line, line.place_of_service) == (["29881:LT"], "77", "77/2", "22")
    assert (line.service_date, line.diagnoses, line.units) == (date(2026, 5, 4), ("S83241A",), None)
    assert found.notices == ["line 2: these columns are not read: 'CLM_FROM_DT'"]


def test_omop_names():
    found = read(
        "procedure_occurrence_id,person_id,procedure_concept_id,procedure_date,quantity,visit_occurrence_id,"
        "procedure_source_value,modifier_source_value\n"
        "5,90210,2105103,2026-05-04,1,8,27447,RT\n6,90210,2105104,2026-05-04,1,8,02100Z9,\n7,90210,0,,,8,00170AA,\n"
    )
    assert found.codes == ["27447:RT", "PCS02100Z9", "00170:AA"]
    assert (found.requests[0].claim_line, found.requests[0].service_date) == ("8/5", date(2026, 5, 4))
    assert read("vocabulary_id,concept_code\nCPT4,27447\nSNOMED,12345\nDRG,470\n").codes == ["27447", "DRG470"]


def test_a_type_column_keeps_other_codes_from_passing_as_procedures():
    found = read(
        "Code type,Code,Description\nCDM,55400,Bed\nICD-10-CM,E1165,\nCPT,170,\nOurs,27130,\nHCPCS,J0585,\n,99213,\n"
    )
    assert found.codes == ["J0585", "99213"]
    assert [notice.split(", only ")[1] for notice in found.notices] == ["CDM", "ICD-10-CM"]
    assert ("leading zeros" in found.bad[0], "code type that is not known" in found.bad[1]) == (True, True)


def test_a_column_headed_only_type_may_be_about_something_else():
    assert read("code,type\n27447,Inpatient\n55400,CDM\n").codes == ["27447"]


def test_a_price_list_gives_its_procedures_and_notes_the_rest():
    found = read("description,code|1,code|1|type,code|2,code|2|type\nScan,350,RC,70450,CPT\nBed,12345,CDM,110,RC\n")
    assert found.codes == ["70450"]
    assert found.notices == [
        "line 3: it was passed over: it has no procedure code, only CDM and a price list's revenue code"
    ]


def test_each_code_in_a_row_is_a_line_of_its_own():
    found = read("request_id,CLM_ID,HCPCS_CD_1,HCPCS_CD_2,HCPCS_CD_3\na,9,97110,,97110\nb,10,,,\n")
    assert [(r.request_id, r.claim_line, r.code) for r in found.requests] == [
        ("a", "9", "97110"),
        ("a.2", "9.2", "97110"),
    ]
    assert found.bad == ["line 3: the code is missing"]
    assert read("CPT,HCPCS\n27447,\n,J0585\n27130,27130\n").codes == ["27447", "J0585", "27130"]


def test_a_stay_gives_each_line_and_its_own_codes_once():
    found = read(
        "claim_id,claim_line_number,revenue_center_code,hcpcs_code,drg_code_type,drg_code,procedure_code_type,"
        "procedure_code_1\n"
        "K,1,120,,ms-drg,470,icd-10-pcs,0SRC0J9\nK,2,0305,85025,ms-drg,470,icd-10-pcs,0SRC0J9\n"
        "K,3,0001,,ms-drg,470,icd-10-pcs,0SRC0J9\nL,1,0120,,apr-drg,302,icd-9-pcs,8154\nL,2,12A,,,,,\n"
    )
    assert found.codes == ["REV0120", "PCS0SRC0J9", "DRG470", "85025", "REV0120"]
    assert len({request.claim_line for request in found.requests}) == 5
    assert found.notices == ["line 4: it was passed over: it is a claim's total"]
    assert found.bad == ["line 6: '12A' is not a revenue code"]


def test_a_stays_code_takes_nothing_that_is_said_of_its_rows_own_line():
    room, stay = read("claim,line,rev code,drg,description,units,dx\nK,1.0,120,470,Room,3,M17.11\n").requests
    assert (room.claim_line, room.description, room.units) == ("K/1", "Room", 3)
    assert (stay.claim_line, stay.description, stay.units, stay.diagnoses) == ("K/1.2", None, None, ("M17.11",))


def test_a_file_may_have_only_a_facilitys_codes():
    assert read("Rev Code;Units\n0450;1\n250;2\n").codes == ["REV0450", "REV0250"]


def test_a_named_column_replaces_the_usual_one():
    found = read(
        "Code,Svc Ref,Why,Also\n10001,27447,M17.11,E119\n", columns=["code=svc ref", "diagnoses=Why", "diagnoses=Also"]
    )
    assert (found.codes, found.requests[0].diagnoses) == (["27447"], ("M17.11", "E119"))
    assert read([{"item": "27447"}], columns=["code=item"]).codes == ["27447"]


@pytest.mark.parametrize(("choice", "cause"), [("code=Svc", "is headed Svc"), ("cod=code", "FIELD is one of age")])
def test_a_wrong_choice_of_column_is_named(choice, cause):
    with pytest.raises(InputError, match=cause):
        read("code\n27447\n", columns=[choice])


def ours(name, **value):
    return {"url": f"https://payer.example/fhir/covertrace-{name}", **value}


def test_a_fhir_stay_and_its_facts():
    items = [
        {"sequence": 1, "revenue": concept("0120", "urn:x"), "extension": [ours("units-used", valueDecimal=3)]},
        {"sequence": 2, "revenue": concept("0305"), "productOrService": concept("85025")},
    ]
    found = read(
        {
            **CLAIM,
            "item": items,
            "extension": [ours("facts", valueString="diabetes=yes")],
            "procedure": [{"procedureCodeableConcept": concept("0SRC0J9", "http://www.cms.gov/Medicare/Coding/ICD10")}],
            "supportingInfo": [{"code": concept("470", "https://www.cms.gov/MS-DRG-Classifications-and-Software")}],
        }
    )
    assert found.codes == ["REV0120", "85025", "PCS0SRC0J9", "DRG470"]
    assert [(r.claim, r.facts) for r in found.requests] == [("Claim/c1", {"diabetes": True})] * 4
    assert [request.units_used for request in found.requests] == [3, None, None, None]
    (request,) = read(order(extension=[ours("facts", valueString="cosmetic=no")])).requests
    assert (request.facts, request.claim) == ({"cosmetic": False}, None)
