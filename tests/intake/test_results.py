import csv
import io
from datetime import UTC, datetime

import openpyxl
import pytest
from msgspec.structs import replace

from covertrace.results.columns import OF_THE_FINDING, cells_of
from covertrace.results.files import results_file
from covertrace.schemas.answers import Citation, Finding, Versions, answer
from tests.intake.samples import PROFESSIONAL, read, workbook, x12

QUOTED = Citation(
    text="=20 visits", page=7, last_page=7, heading=(), kind="benefit", provision_id="p", printed_page="iv"
)


def find(request):
    finding = Finding(indication="covered", summary=request.code, citations=(QUOTED,), limits=(QUOTED,), confidence=0.9)
    return None if request.code == "27130" else answer(request, Versions(), finding, datetime.now(UTC))


def as_csv(content, separator=",", **options):
    written = results_file(content.encode() if isinstance(content, str) else content, "gold", find, "csv", **options)
    return list(csv.reader(io.StringIO(written.decode("utf-8-sig"), newline=""), delimiter=separator))


def test_every_row_and_column_comes_back_with_its_answer_or_its_reason():
    given = [
        ["June export"],
        ["Name", "CPT", "Paid", "Age"],
        ["José", "00170", "-12,50", "old"],
        [""],
        ["=Oda()", "170", "1", ""],
        ["Ben", "27130", "2", ""],
        ["Total", "", "3", ""],
    ]
    rows = as_csv("\n".join(map(";".join, given)).encode("cp1252"), ";", more={"status": lambda _: "settled"})
    given[4][0] = "'=Oda()"
    assert [row[:4] for row in rows] == given
    first, _, bad, late, total = (dict(zip(rows[1], row, strict=False)) for row in rows[2:])
    assert [first[f"covertrace_{name}"] for name in ("indication", "confidence", "printed_page", "status")] == [
        "covered",
        "0.90",
        "iv",
        "settled",
    ]
    assert (first["covertrace_quotation"], first["covertrace_limits"]) == (
        "'=20 visits",
        "“=20 visits” p. 7 (printed iv)",
    )
    assert first["covertrace_note"].startswith("age must be in years")
    assert ("leading zeros" in bad["covertrace_note"], bad["covertrace_indication"]) == (True, "")
    assert (late["covertrace_note"], total["covertrace_note"]) == ("no answer yet", "a row of totals was passed over")


def test_a_riders_page_is_not_taken_for_the_plans():
    cited = replace(QUOTED, document=2, printed_page="")
    finding = Finding(indication="covered", summary="", citations=(cited,), limits=(cited,))
    cells = dict(zip(OF_THE_FINDING, cells_of(finding), strict=True))
    assert (cells["quoted_from"], cells["limits"]) == ("rider 2", "“=20 visits” rider 2, p. 7")


def test_answers_stay_beside_their_rows_across_batches():
    codes = ["170" if at % 97 == 0 else str(10_000 + at) for at in range(2500)]
    rows = as_csv("code\n" + "\n".join(codes))
    column = rows[0].index("covertrace_summary")
    assert [(row[0], row[column]) for row in rows[1:]] == [(code, "" if code == "170" else code) for code in codes]


def test_a_row_comes_once_for_each_of_its_codes():
    assert [row[:3] for row in as_csv("CPT 1,CPT 2\n27447,J0585\n")[1:]] == [
        ["27447", "J0585", "27447"],
        ["27447", "J0585", "J0585"],
    ]


def test_ragged_and_broken_rows_keep_our_columns_in_line():
    rows = as_csv('code,description\n27447\n99213,Visit, long\n99214,"open\n')
    assert [row[:3] for row in rows[1:]] == [
        ["27447", "", "27447"],
        ["99213", "Visit, long", "99213"],
        ["99214", '"open', ""],
    ]


@pytest.mark.parametrize(
    ("content", "first"),
    [(x12(PROFESSIONAL), ["claim line C77/1", "27447-RT-22"]), ("27447\n", ["27447", "27447"])],
    ids=["x12", "bare"],
)
def test_a_file_with_no_headings_gets_ours(content, first):
    rows = as_csv(content)
    assert (rows[0][1], rows[1][:2]) == ("covertrace_code", first)


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_results_can_be_sent_again(form):
    content = b"code,units,facts\n00170,2,cosmetic=no\nJ0585,,\n"
    assert read(results_file(content, "gold", find, form)).requests == read(content).requests


def test_results_that_are_sent_again_gain_no_row_or_column():
    claims = "claim,line,cpt 1,cpt 2,drg\nA,1,27447-RT,99213,470\nA,2,,,470\nA,3,J0585,,470\n"
    first = results_file(claims.encode(), "gold", find, "csv")
    assert as_csv(first) == as_csv(claims)
    assert read(first).codes == ["27447:RT", "99213", "DRG470", "J0585"]
    assert not any("columns" in notice for notice in read(first).notices)


def test_a_workbook_keeps_its_sheets_and_types_and_gains_no_formula():
    day = datetime(2026, 6, 4)
    content = workbook(Notes=[["Ask Ben"]], June=[["CPT", "DOS", "Paid"], ["00170", day, 1.5]])
    book = openpyxl.load_workbook(io.BytesIO(results_file(content, "gold", find, "xlsx")))
    assert (book.sheetnames, book["Notes"]["A1"].value) == (["Notes", "June"], "Ask Ben")
    cells = {heading.value: cell for heading, cell in zip(*book["June"].rows, strict=True)}
    assert [cells[name].value for name in ("CPT", "DOS", "Paid")] == ["00170", day, 1.5]
    assert (cells["covertrace_quotation"].value, cells["covertrace_quotation"].data_type) == ("=20 visits", "s")
    assert [cells[f"covertrace_{name}"].value for name in ("page", "confidence", "printed_page")] == [7, 0.9, "iv"]
    assert (book["June"].freeze_panes, book["June"].auto_filter.ref[:3]) == ("A2", "A1:")
    assert book["June"].column_dimensions["A"].width > len("2026-06-04")
