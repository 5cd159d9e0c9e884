import csv
import io
import sys
from datetime import date, datetime

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from covertrace.models.workbooks import sheets
from covertrace.schemas.base import InputError
from tests.intake.samples import read, workbook

ROWS = [
    ["00170", "Mouth; anesthesia, general", "2"],
    ["j0585", 'A "toxin" | unit', "1"],
    ["27447 rt", "Knee\nnew", "1"],
]
CODES = ["00170", "J0585", "27447:RT"]
TITLES = [
    [],
    [["Procedure codes"]],
    [["Codes"], [], ["Exported", "2026-01-05"]],
    [["Code set", "CPT"], ["Run by", "Billing"]],
]


@given(
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    heading=st.sampled_from(["code", "CODE ", "CPT/HCPCS", "Procedure Code", "proc_cd", "Code (CPT)"]),
    titles=st.sampled_from(TITLES),
    order=st.permutations(range(3)),
    gap=st.sampled_from([[], [[]], [["", "", ""]], [[" "]]]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_every_ordinary_saving_gives_the_same_requests(separator, end, quoting, heading, titles, order, gap, encoding):
    table = [[row[at] for at in order] for row in [[heading, "Description", "Qty"], *ROWS]]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerows([*titles, *table[:2], *gap, *table[2:], *gap])
    found = read(text.getvalue().replace("\r\n", end).encode(encoding))
    assert (found.codes, found.bad, found.notices) == (CODES, [], [])
    assert found.requests == read(workbook(Claims=[["code", "description", "units"], *ROWS])).requests


@pytest.mark.parametrize("typed", ["27447-RT", "27447RT", "27447 rt", " 27447–RT ", "２７４４７-RT"])
def test_a_modifier_is_split_from_its_code(typed):
    assert read(f"code\n{typed}\n").codes == ["27447:RT"]


def test_letters_and_zeros_survive():
    found = read('code\n00170\n1036F\n0075T\n="00100"\n\'00102\n27447.0\n')
    assert found.codes == ["00170", "1036F", "0075T", "00100", "00102", "27447"]


@pytest.mark.parametrize("content", ["code\n27447\n170\nJ0585\n", workbook(S=[["code"], [27447], [170], ["J0585"]])])
def test_a_stripped_zero_is_named_for_that_row_only(content):
    found = read(content)
    assert found.codes == ["27447", "J0585"]
    assert len(found.bad) == 1
    assert " 3: " in found.bad[0]
    assert "leading zeros" in found.bad[0]


def test_a_billing_export_gives_every_field_and_no_name():
    found = read(
        "Patient Name,Member ID,DOB,Claim #,Line,DOS,POS,CPT,Mod 1,Mod 2,Dx1,Dx2,Units,In network,Priority,Code\n"
        "Oda Quillfeather,ZX9910044,6/15/1970,C77,2,6/14/2026,2,27447,rt,22,m17.11,E119,1,N,Expedited,7\n"
    )
    (request,) = found.requests
    assert (found.codes, request.diagnoses, request.units) == (["27447:RT:22"], ("M17.11", "E119"), 1)
    assert (request.service_date, request.age, request.place_of_service) == (date(2026, 6, 14), 55, "02")
    assert (request.network, request.urgency, request.claim_line) == ("out_of_network", "urgent", "C77/2")
    assert not any(word in repr(request) for word in ("Quill", "ZX99", "1970"))


def test_a_bare_list_is_read_with_a_notice():
    found = read("Knee cases\n170\n27447,Oda Quillfeather\nj0585\n")
    assert (found.codes, len(found.bad)) == (["27447", "J0585"], 1)
    assert found.requests[0].description is None
    assert "column 1" in found.notices[0]


@pytest.mark.parametrize("content", ["name,zip\nOda,10001\n", "27447,27130\n", "just words\n"])
def test_codes_are_never_guessed_from_unknown_columns(content):
    with pytest.raises(InputError, match="headed code"):
        read(content)


def test_headings_that_were_sorted_among_the_codes_are_noticed():
    found = read("27130\n27447\ncode\nJ0585\n")
    assert found.codes == ["J0585"]
    assert "above the headings were passed over, in 2" in found.notices[0]


def test_joined_files_bring_their_own_headings():
    found = read("code,units\n27447,1\ncode,units\n27130,2\nunits,CPT\n3,J0585\n---,---\nTotal,54577\n")
    assert [(request.code, request.units) for request in found.requests] == [("27447", 1), ("27130", 2), ("J0585", 3)]
    assert (found.bad, found.notices) == ([], ["line 8: a row of totals was passed over"])


def test_an_unclosed_quote_costs_one_line():
    found = read('code,description\n27447,"Knee\n27130,Hip\nJ0585,"Toxin, a unit"\n170,x\n99213,"Visit\n99214,Longer\n')
    assert found.codes == ["27130", "J0585", "99214"]
    assert [bad.split(":")[0] for bad in found.bad] == ["line 2", "line 5", "line 6"]


def test_unquoted_commas_stay_in_a_last_description_and_are_refused_elsewhere():
    assert read("code,description\n27447,Knee, total\n").requests[0].description == "Knee, total"
    assert "3 cells under 2 headings" in read("description,code\nKnee, total,27447\n").bad[0]
    assert "2 cells under 1" in read("code\n27447,27130\n").bad[0]


def test_an_endless_line_and_a_missing_code_cost_only_themselves():
    found = read(f"code,description\n27447,{'x' * 400_000}\n,Hip\nJ0585,Toxin\n")
    assert found.codes == ["J0585"]
    assert found.bad == ["line 2: it is longer than 100,000 characters", "line 3: the code is missing"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize("start", ["code,description\n27447,{}", '{{"code": "27447", "description": "{}"}}'])
def test_text_keeps_its_accents(encoding, start):
    assert read(start.format("Ménière’s café").encode(encoding)).requests[0].description == "Ménière’s café"


@pytest.mark.parametrize("shift", ["", " "])
def test_a_character_across_the_end_of_the_first_megabyte_leaves_it_utf8(shift):
    found = read(f"code,description{shift}\n" + f"27447,{'é' * 3000}a\n" * 200)
    assert {request.description for request in found.requests} == {"é" * 3000 + "a"}


def test_a_workbook_gives_each_visible_table():
    found = read(
        workbook(
            hidden=["Old"],
            Notes=[["Ask", 10001]],
            June=[[], [None, "CPT", "DOS", "Units"], [None, 27447, datetime(2026, 6, 4), 1.125], [None, "#REF!"]],
            Old=[["code"], ["99213"]],
            July=[["code", "modifier"], ["99214", 25]],
            Empty=[],
        )
    )
    assert found.codes == ["27447", "99214:25"]
    assert (found.requests[0].service_date, found.requests[0].units) == (date(2026, 6, 4), 1.125)
    assert found.bad[0].startswith("sheet 'June' row 4: '#REF!'")
    assert [notice.split(":")[0] for notice in found.notices] == ["sheet 'Notes'", "sheet 'Old'"]


def test_a_damaged_or_swollen_workbook_is_refused(monkeypatch):
    content = workbook(S=[["code"], ["27447"]])
    with pytest.raises(InputError, match="cannot be opened as a workbook"):
        read(content[:-200])
    monkeypatch.setattr(sheets, "MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(content)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit on memory")
@pytest.mark.parametrize("cells", [[(row, 0) for row in range(1, 20_000)], [(1_000_000, 16_000)]], ids=["text", "far"])
def test_a_small_workbook_that_would_fill_the_memory_is_refused(cells):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet, long = book.add_worksheet(), "x" * 32_000
        sheet.write_string(0, 0, "code")
        for row, column in cells:
            sheet.write_string(row, column, long)
    with pytest.raises(InputError, match=r"far more memory|cannot be opened"):
        read(saved.getvalue())
