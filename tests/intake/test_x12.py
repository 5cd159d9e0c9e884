import textwrap
from datetime import date

import pytest

from covertrace.schemas.base import InputError
from tests.intake.samples import ISA, MEMBER, PROFESSIONAL, read, x12

PLAIN = x12(PROFESSIONAL)


def test_a_professional_claim():
    found = read(PLAIN)
    knee, saline = found.requests
    assert (found.codes, found.bad, found.notices) == (["27447:RT:22", "J3490"], [], [])
    assert (knee.service_date, knee.age, knee.place_of_service) == (date(2026, 6, 14), 55, "21")
    assert (saline.service_date, saline.age, saline.place_of_service) == (date(2026, 6, 15), 56, "22")
    assert (knee.diagnoses, saline.diagnoses) == (("M1711",), ("E119", "M1711"))
    assert (saline.description, saline.units, saline.claim_line) == ("Saline", 2.125, "C77/2")


@pytest.mark.parametrize(
    "content",
    [
        x12(PROFESSIONAL, end="~\r\n"),
        x12(PROFESSIONAL, end="\n"),
        x12(PROFESSIONAL, end=" \r\n\t"),
        x12(PROFESSIONAL, end="\x1c").replace("*", "\x1d").replace(":", "\x1f"),
        PLAIN.translate(str.maketrans("*:~", "~^_")),
        PLAIN.replace("T*:~", "T*>~"),
        PLAIN.replace(ISA, ISA.replace(" ", "")),
        PLAIN[PLAIN.index("ST*837") :],
        "\ufeff# a note\n\n" + PLAIN,
        *("\r\n".join(textwrap.wrap(PLAIN, width, drop_whitespace=False)) for width in (80, 104, 105)),
    ],
    ids=range(12),
)
def test_delimiters_and_layout_change_nothing(content):
    assert read(content) == read(PLAIN)


def test_joined_interchanges_each_set_their_delimiters():
    found = read((PLAIN + "\n" + PLAIN.translate(str.maketrans("*~", "|\n"))) * 400)
    assert (found.codes, found.bad) == (["27447:RT:22", "J3490"] * 800, [])
    assert len(set(found.ids)) == 1600


def test_the_age_is_the_patients_and_no_one_elses():
    line = "LX*1 SV1*HC:99213*9*UN*1 DTP*472*D8*20260101"
    child = f"HL*3*2*23*0 DMG*D8*20200101 CLM*A*9 SBR*S DMG*D8*19400101 {line} CLM*B*9 {line}"
    found = read(x12(f"{MEMBER} {child} HL*4*2*23*0 CLM*C*9 {line}"))
    assert [request.age for request in found.requests] == [6, 6, None]


@pytest.mark.parametrize("number", ["ZX9910044-1", "Quillfeather02"])
def test_a_claim_number_that_names_the_member_is_replaced(number):
    assert read(x12(PROFESSIONAL.replace("C77", number))).requests[0].claim_line == "BATCH9.1/1"


def test_an_institutional_claim():
    found = read(
        x12(f"""{MEMBER} CLM*H5*900***13:A:1 DTP*434*RD8*20260301-20260302 DTP*435*DT*202602281200
        HI*ABK:S72001A HI*BBR:0SR9019 HI*DR:522 HI*BO:27130 HI*ABF:I10
        LX*1 SV2*0250**9*UN*1 LX*2 SV2*0022*HP:RUC10*0*DA*1
        LX*3 SV2*0320*HC:73502:RT*9*UN*2 LX*4 SV2*0001""")
    )
    request = found.requests[2]
    assert (found.codes, request.units) == (["REV0250", "REV0022", "73502:RT", "PCS0SR9019", "DRG522"], 2)
    assert [one.claim_line for one in found.requests[2:]] == ["H5/3", "H5/PCS0SR9019", "H5/DRG522"]
    assert {(r.claim, r.service_date, r.diagnoses) for r in found.requests} == {
        ("H5", date(2026, 3, 1), ("S72001A", "I10"))
    }
    assert request.place_of_service is None  # 13 is a type of bill here, not assisted living.
    assert (found.bad, found.notices) == ([], ["claim line H5/4: it was passed over: it is a claim's total"])


def test_a_stay_is_not_given_to_the_next_claim():
    found = read(x12(f"{MEMBER} CLM*H5*9 HI*DR:470 LX*1 SV2*120 CLM*H6*9 LX*1 SV2*0450"))
    assert [(r.claim, r.code) for r in found.requests] == [("H5", "REV0120"), ("H5", "DRG470"), ("H6", "REV0450")]


def test_the_emergency_indicator_and_our_notes_give_facts():
    lines = "LX*1 SV1*HC:99283*9*UN*1***1**Y LX*2 SV1*HC:97110*9 NTE*ADD*FACTS_UNITS_USED=18 NTE*ADD*CANCER=YES"
    content = x12(f"{MEMBER} CLM*A*9 NTE*ADD*FACTS_COSMETIC=NO {lines}").replace("FACTS_", "FACTS ")
    assert [(request.facts, request.units_used) for request in read(content).requests] == [
        ({"cosmetic": False, "emergency": True}, None),
        ({"cosmetic": False}, 18),
    ]


@pytest.mark.parametrize(
    ("event", "service", "units"),
    [
        ("", "SV1*HC:97110 HSD*VS*12", 12),
        ("HSD*VS*1*DA*3*7*21", "SV1*HC:97110", 7),
        ("HSD*VS*5", "SV1*HC:97110 HSD*VS*2*WK**35*6", 12),
        ("HSD*VS*5", "SV1*HC:97110**UN*20", 20),
        ("", "SV1*HC:97110 HSD*VS*2*WK", None),
    ],
)
def test_a_delivery_pattern_gives_the_units(event, service, units):
    assert read(x12(f"{MEMBER} HL*3*2*EV*1 UM*HS*I {event} HL*4*3*SS*0 {service}", "278")).requests[0].units == units


def test_a_request_for_review():
    found = read(
        x12(
            f"""{MEMBER} HL*3*2*EV*1 UM*HS*I*2*22:B**U DTP*AAH*D8*20260701 HI*ABK:M1711
            HL*4*3*SS*0 UM*HS*I*2*24:B DTP*472*D8*20260704 SV1*HC:29881**UN*1 HL*5*3*SS*0 SV1*HC:97110::::::97140
            HL*6*2*EV*1 UM*HS*I HL*7*6*SS*0 HI*BO:T1016::::12""",
            "278",
        )
    )
    assert [(r.code, r.place_of_service, r.urgency, r.service_date, r.diagnoses, r.units) for r in found.requests] == [
        ("29881", "24", "urgent", date(2026, 7, 4), ("M1711",), 1),
        ("97110", "22", "urgent", date(2026, 7, 1), ("M1711",), None),
        ("T1016", None, "standard", None, (), 12),
    ]
    assert "range of codes" in found.notices[0]


def test_a_file_cut_short_says_so():
    found = read(PLAIN[: PLAIN.index("UN*2.125")])
    assert found.codes == ["27447:RT:22"]
    assert found.bad == ["transaction '0001': it has no SE: the file may be cut short, and its last line was left out"]


def test_another_transaction_is_named():
    assert "'835'" in read(x12("SVC*HC:99213*9", "835") + PLAIN).notices[0]
    with pytest.raises(InputError, match=r"no service line.*'835', not an 837"):
        read(x12("SVC*HC:99213*9", "835"))


def test_an_endless_segment_is_refused():
    with pytest.raises(InputError, match="segment is longer"):
        read(ISA + "~" + "A" * 2_000_000)


def test_a_dental_claim():
    claim = "CLM*D1*90***11:B:1 DTP*472*D8*20260301 HI*ABK:K029*ABF:K0530"
    found = read(x12(f"{MEMBER} {claim} LX*1 SV3*AD:D2150*90*22*10**2*****2 TOO*JP*3 LX*2 SV3*AD:D1110*9"))
    assert [(r.code, r.units, r.place_of_service, r.diagnoses, r.service_date) for r in found.requests] == [
        ("D2150", 2, "22", ("K0530",), date(2026, 3, 1)),
        ("D1110", None, "11", ("K029", "K0530"), date(2026, 3, 1)),
    ]


def test_a_4010_review_dates_a_procedure_or_its_surgery():
    found = read(x12(f"{MEMBER} HL*3*2*SS*0 UM*HS*I DTP*456*D8*20260801 HI*BO:27447*BO:97110:D8:20260815", "278"))
    assert [request.service_date for request in found.requests] == [date(2026, 8, 1), date(2026, 8, 15)]


REVIEW = f"{MEMBER} HL*3*2*EV*1 UM*HS*I HL*4*3*SS*0 UM*SC*I SV1*HC:29881"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("22:B:1", "22:B:8"), "voids an earlier claim"),
        (x12(REVIEW.replace("UM*HS*I", "UM*HS*3"), "278"), "cancels an earlier request"),
        (x12(REVIEW, "278").replace("BHT*0019*00", "BHT*0007*01"), "cancels an earlier request"),
        (x12(REVIEW, "278").replace("BHT*0019*00", "BHT*0007*11"), "is a response"),
        (x12(REVIEW, "278").replace("BHT*0019*00", "BHT*0007*28"), "is an inquiry"),
        (x12(REVIEW, "278").replace("BHT*0019*00", "BHT*0007*49"), "is a response"),
        (x12(REVIEW, "278").replace("BHT*0019*00", "BHT*0007*CN"), "'CN', which is no request"),
        (x12(f"{MEMBER} HL*3*2*EV*0 UM*AR*I", "278"), "has no service line"),
    ],
    ids=range(8),
)
def test_what_asks_for_nothing_is_passed_over_with_its_cause(content, cause):
    found = read(content + PLAIN)
    assert found.codes == ["27447:RT:22", "J3490"]
    assert cause in found.notices[0]


def test_a_cancelled_line_of_a_live_request_is_noted():
    found = read(x12(REVIEW.replace("UM*SC*I", "UM*SC*3") + " HL*5*3*SS*0 SV1*HC:97110", "278"))
    assert (found.codes, len(found.notices)) == (["29881", "97110"], 1)
    assert "/1: it is marked as cancelled" in found.notices[0]
