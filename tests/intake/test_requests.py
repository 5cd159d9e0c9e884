import gzip
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.streams.validation import checked
from tests.intake.samples import read

VALUES = st.sampled_from([None, True, 1, 1.0, "1", 25, "", " a", "a  b", "n/a", "RT", ["RT"], {}, "x" * 300, "\u00a0"])
ODD = dict.fromkeys(["age", "units", "modifiers", "mod2", "claim_line", "network"], VALUES)


def one(name, value):
    return read([{"code": "27447", name: value}])


def test_ids_repeat_with_the_file_and_differ_within_it():
    content = "code\n27447\n27447\n"
    assert read(content).ids == read(content).ids
    assert len({*read(content).ids, *read(content, "silver").ids}) == 4


def test_mending_a_line_leaves_the_other_ids():
    before, after = read("code\n27447\n170\nJ0585\n"), read("code\n27447\n00170\nJ0585\n")
    assert before.ids == after.ids[::2]


def test_a_different_patient_on_the_same_line_gets_another_id():
    assert one("age", 7).ids != one("age", 70).ids


def test_given_ids_are_kept_and_may_not_repeat():
    found = read("request_id,code\na,27447\na,27130\n")
    assert (found.ids, found.bad) == (["a"], ["line 3: an earlier line has the same request id"])


@pytest.mark.parametrize("number", [170, 27447, 27447.0, True])
def test_a_json_number_is_never_a_code(number):
    found = read([{"code": "00170"}, {"code": number}])
    assert found.codes == ["00170"]
    assert "is not text" in found.bad[0]


@pytest.mark.parametrize(
    "written",
    ["2026-03-25", "2026/3/25", "20260325", "3/25/2026", "3/25/26 0:00", "25.03.2026", "25-Mar-26", "March 25, 2026"],
)
def test_dates(written):
    found = one("service_date", written)
    assert (found.requests[0].service_date, found.notices) == (date(2026, 3, 25), [])


def test_a_later_date_shows_the_order_of_an_earlier_one():
    found = read("code,date\n27447,04/03/2026\n27447,25/03/2026\n")
    assert ([request.service_date.month for request in found.requests], found.notices) == ([3, 3], [])


@pytest.mark.parametrize("opening", ["04/03/2026", ""])
def test_the_order_may_show_only_thousands_of_lines_on(opening):
    found = read("code,date\n" + f"27447,{opening}\n" * 1500 + "27447,04/03/2026\n" * 1500 + "27447,25/03/2026\n")
    assert {request.service_date.month for request in found.requests if request.service_date} == {3}
    assert (len(found.requests), found.notices, found.bad) == (3001, [], [])


def test_an_accent_past_the_first_megabyte_of_a_windows_file_is_kept():
    found = read(("code,description\n" + f"27447,{'x' * 3000}\n" * 400 + "69930,Ménière’s\n").encode("cp1252"))
    assert found.requests[-1].description == "Ménière’s"


def test_an_order_that_nothing_shows_is_said_once():
    found = read("code,date\n27447,03/04/2026\n27447,03/05/2026\n")
    assert found.requests[0].service_date == date(2026, 3, 4)
    assert len(found.notices) == 1
    assert "month first" in found.notices[0]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("service_date", "46085", "serial number"),
        ("service_date", "2026-02-30", "not on the calendar"),
        ("service_date", "soon", "not a date"),
        ("modifiers", "right", "two letters or digits"),
        ("modifiers", "left", "two letters or digits"),
        ("modifiers", {"a": 1}, "must be text"),
        ("plan", {"id": "silver"}, "must be text"),
    ],
)
def test_a_value_that_could_change_the_answer_fails_its_row(name, value, cause):
    found = one(name, value)
    assert found.requests == []
    assert cause in found.bad[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("units", "1.200"),
        ("units", "inf"),
        ("units", -1),
        ("units", "Quillfeather"),
        ("age", "6 months"),
        ("age", 400),
        ("dob", "6/15/70"),
        ("dob", "2999-01-01"),
        ("diagnoses", "knee pain"),
        ("pos", "office"),
        ("network", "tier 2"),
        ("urgency", "soon"),
        ("description", "x" * 5000),
    ],
)
def test_any_other_unreadable_value_is_left_out_with_a_notice(name, value):
    found = one(name, value)
    assert repr(found.requests[0]).partition("plan_id")[2] == repr(one("note", "").requests[0]).partition("plan_id")[2]
    assert len(found.notices) == 1
    assert "Quill" not in found.notices[0]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("units", "1,200", 1200),
        ("units", "2,5", 2.5),
        ("units", 1.125, 1.125),
        ("units", "n/a", None),
        ("age", "67 yrs", 67),
        ("age", 0, 0),
        ("modifiers", ["rt", 25, "RT"], ("RT", "25")),
        ("diagnoses", "M17.11 - Knee; type 2 diabetes (E11.9)", ("M17.11", "E11.9")),
        ("diagnoses", "I10, E986.0", ("I10", "E986.0")),
        ("place_of_service", "11 - Office", "11"),
        ("network", True, "in_network"),
        ("description", "\x1b[31mKnee\x00\n new", "Knee new"),
    ],
)
def test_values(name, value, expected):
    found = one(name, value)
    assert (getattr(found.requests[0], name), found.notices) == (expected, [])


@pytest.mark.parametrize("written", [["I10", "11.9"], "I10 high, B12 low", "E11..9; I10.0"])
def test_a_doubtful_diagnosis_beside_a_good_one_is_noted(written):
    found = one("diagnoses", written)
    assert [code[:3] for code in found.requests[0].diagnoses] == ["I10"]
    assert "not clearly an ICD code" in found.notices[0]


def test_columns_that_are_not_read_are_named_once():
    assert read("code,Svc Begin,,units,qty\n" + "27447,2020-01-01,,1,2\n" * 2500).notices == [
        "line 2: these columns are not read: 'Svc Begin', 'qty'"
    ]


PLANS = [{"code": "27447", "plan_id": plan} for plan in ("gold", "Silver PPO", None, "tin")]


def test_each_line_goes_to_the_plan_that_it_names():
    found = read(PLANS, plans=["silver-ppo"])
    assert [request.plan_id for request in found.requests] == ["gold", "silver-ppo", "gold"]
    assert found.bad == ["record 4: it names the plan 'tin', and the plans to choose from are: gold, silver-ppo"]


def test_with_one_plan_the_lines_of_others_are_refused_unless_the_column_is_set_aside():
    assert [bad.split(":")[0] for bad in read(PLANS).bad] == ["record 2", "record 4"]
    assert len(read(PLANS, columns=["plan="]).requests) == 4


def test_with_no_default_a_line_must_name_its_plan():
    assert "record 3: it names no plan" in read(PLANS, "", plans=["gold", "Silver PPO", "tin"]).bad[0]


@pytest.mark.parametrize(
    "written",
    [
        "cosmetic=no functional_impairment=yes criterion_ab12=yes",
        "criterion_ab12 = 1; Functional-Impairment: Y, is_cosmetic=FALSE",
        '{"cosmetic": false, "functional_impairment": true, "criterion_ab12": true}',
        {"functional_impairment": True, "cosmetic": "no", "criterion_ab12": 1, "diabetes": None},
    ],
)
def test_facts_give_one_request_however_they_are_written(written):
    facts = {"cosmetic": False, "criterion_ab12": True, "functional_impairment": True}
    assert one("facts", written).requests == one("facts", facts).requests
    assert one("facts", written).requests[0].facts == facts


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("cosmetics=no", "facts include the unknown name 'cosmetics': write cosmetic"),
        ("knee_replacement=yes", "unknown name"),
        ("cosmetic", "names with yes or no"),
        ("cosmetic=perhaps", "names with yes or no"),
        ("cosmetic=no cosmetic=yes", "both yes and no"),
        ({"Oda Quillfeather": True}, "names in lower case"),
    ],
)
def test_a_fact_that_cannot_be_used_fails_its_row(written, cause):
    found = one("facts", written)
    assert (found.requests, cause in found.bad[0]) == ([], True)


def test_the_stream_refuses_the_same_names():
    request = Request(
        request_id="a", plan_id="gold", code="15823", facts={"criteria_met": True, "infant_formula": False}
    )
    assert checked(request) is request
    with pytest.raises(InputError, match="write cosmetic"):
        checked(replace(request, facts={"cosmetics": False}))


def test_facts_and_units_used_change_the_id_only_when_given():
    assert one("facts", "").ids == one("units_used", None).ids == one("note", "").ids
    assert len({*one("facts", "").ids, *one("facts", "cosmetic=no").ids, *one("Units used", 0).ids}) == 3


def test_a_broken_json_line_costs_only_itself():
    found = read('{"code": "27447",\n{"CPT": "j0585"}\n\n{"name": "Oda"}\n{"code": "27130"}')
    assert found.codes == ["J0585", "27130"]
    assert [bad.split(":")[0] for bad in found.bad] == ["line 1", "line 4"]


@pytest.mark.parametrize(
    "document",
    [
        '{"code": "27447", "modifiers": []}',
        '["27447"]',
        '{"codes": ["27447"]}',
        '{"plan": "a", "lines": [\n{"code": "27447"}\n]}',
    ],
)
def test_json_documents(document):
    assert read(document).codes == ["27447"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"code\n", "no service line"),
        (gzip.compress(b"code\n27447", mtime=0), "compressed"),
        (b"%PDF-1.7", "PDF"),
        (b'<Claim xmlns="http://hl7.org/fhir">', "XML"),
        (b'```json\n{"code": "27447"}', "code fence"),
        (b'{"code": "27447",}', "not valid JSON"),
        pytest.param(b'{"a":' * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_faults_keep_their_places_across_batches():
    odd = {0: "170,1", 249: "27447,old", 250: '27447,"', 999: ",5", 1000: "27447,old", 2499: "170,old"}
    content = "code,age\n" + "".join(f"{odd.get(at, '27447,1')}\n" for at in range(2500))
    rows = read(content).rows
    remarks = [(at, type(row).__name__, row.where) for at, row in enumerate(rows) if not isinstance(row, Request)]
    assert remarks == [
        (0, "BadRow", "line 2"),
        (250, "Notice", "line 251"),
        (251, "BadRow", "line 252"),
        (1000, "BadRow", "line 1001"),
        (1002, "Notice", "line 1002"),
        (2501, "BadRow", "line 2501"),
    ]
    assert read(content).ids[-1] == read("code,age\n" + "27447,1\n" * 2499).ids[-1]


@given(st.lists(st.fixed_dictionaries({"code": st.sampled_from(["27447", "27447-RT", "170", 27447])}, optional=ODD)))
def test_a_line_reads_the_same_whatever_stands_around_it(records):
    records = [{"code": "27447"}, *records]
    alone = [request for record in records for request in read([record]).requests]
    assert [replace(one, request_id="") for one in read(records).requests] == [
        replace(one, request_id="") for one in alone
    ]
