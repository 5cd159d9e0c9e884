import csv
from datetime import date

import docx
import openpyxl
import pytest
from openpyxl.styles import Font
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from covertrace.models.payer.apply.lookup import IndexedDocument
from covertrace.models.payer.describe import codes_of
from covertrace.schemas.base import InputError

TABLE = [
    ["Code", "Description", "Status"],
    ["0232T", "Plasma injection (do not report with 20550)", "Investigational"],
    ["97110-97140", "Exercises", "Not covered"],
    ["27447", "Knee replacement", "Covered"],
    ["E0218", "Cooling pad", "Removed"],
]


def statuses(document):
    return {code: each.status for each in document.listings for code in codes_of(each)}


def as_csv(separator, encoding):
    def write(path):
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=separator).writerows([["Our list, for this year"], [], *TABLE])

    return write


def as_workbook(path):
    book = openpyxl.Workbook()
    for row in TABLE:
        book.active.append([int(row[0]) if row[0].isdecimal() else row[0], *row[1:]])
    book.create_sheet("Deleted codes").append(["S2080", "Laser"])
    book.create_sheet("Change log").append(["1/1/2025", "43290", "Added"])
    book.save(path)


def as_word(path):
    document = docx.Document()
    table = document.add_table(len(TABLE), 3)
    for row, values in zip(table.rows, TABLE, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    document.save(path)


def as_ruled_pdf(path):
    SimpleDocTemplate(str(path)).build([Table(TABLE, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])])


def as_unruled_pdf(path):
    SimpleDocTemplate(str(path)).build([Table(TABLE, colWidths=[90, 270, 90])])


HTML = "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in TABLE) + "</table>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.csv", as_csv(",", "utf-8-sig")),
        ("list.csv", as_csv(";", "cp1252")),
        ("list.tsv", as_csv("\t", "utf-16")),
        ("list.xlsx", as_workbook),
        ("list.docx", as_word),
        ("list.html", HTML),
        ("list.pdf", as_ruled_pdf),
        ("list.pdf", as_unruled_pdf),
    ],
)
def test_every_format_gives_the_same_rows(read, name, content):
    document = read(name, content, "exclusion_list")
    assert statuses(document) == {"0232T": "not_covered", "97110-97140": "not_covered"}
    assert document.listings[0].excerpt.text == " ".join(TABLE[1])
    assert not any(each.only_if or each.unless for each in document.listings)


def test_a_range_holds_only_codes_of_its_shape_and_yields_to_a_row_for_one_code(read):
    rows = "CPT,Prior auth required?\n10000 - 19999,Yes\n11055,No\n70551-53,Y\n"
    indexed = IndexedDocument("list", read("list.csv", rows, "auth_list"))
    found = {code: [each.status for each in indexed.listings(code)] for code in ("15823", "1036F", "11055", "70552")}
    needs = ["needs_authorization"]
    assert found == {"15823": needs, "1036F": [], "11055": ["needs_no_authorization"], "70552": needs}


def test_sections_decide_and_history_references_and_addresses_list_nothing(read):
    text = """# Precertification list

Write to PO Box 14079, Lexington, KY 40512, or to 22551 North Main Street. Call 1-800-555-0100.

## Services that require prior authorization

- Knee replacement (27447, 27486)
- Sleep study: CPT 95810 and 95811
- Imaging, CT 70450
- For hips, see 27130

## Services that no longer require prior authorization

97110, 97140

## Revision history

- January 2025: removed 29881; added 95811

## References

1. Smith J. Knees. PMID 12345. doi:10.1016/S2468-1253(22)00337-5
"""
    needs, free = "needs_authorization", "needs_no_authorization"
    expected = {
        "70450": needs,
        "27447": needs,
        "27486": needs,
        "95810": needs,
        "95811": needs,
        "97110": free,
        "97140": free,
    }
    assert statuses(read("list.md", text, "auth_list")) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Code,Covered,Not covered\n15780,,X\n15823,X,\n", {"15780": "not_covered"}),
        ("Code,Covered\n15780,No\n15823,Yes\n", {"15780": "not_covered"}),
        ("From,To,Description\n15780,15783,Skin\n", {"15780-15783": "not_covered"}),
        ("Test,Code,Replaces,Zip\nPanel,0101U,81435,02110\n", {"0101U": "not_covered"}),
        ("Code,Authorization,Covered\n15780,No,No\n15823,No,Yes\n", {"15780": "not_covered"}),
        ('Code,Name\n"15780-15789, except 15783",Skin\n', {"15780-15782": "not_covered", "15784-15789": "not_covered"}),
        ("15780\n0101U\n", {"15780": "not_covered", "0101U": "not_covered"}),
        ("Code,Name\n15780,Skin\nRemoved codes,\n15823,Eyelid\n", {"15780": "not_covered"}),
    ],
)
def test_columns_are_read_by_their_headers(read, rows, expected):
    assert statuses(read("list.csv", rows, "exclusion_list")) == expected


def test_a_rows_own_dates_and_the_documents_are_read(read):
    rows = "Effective date: March 1, 2025\nCode;Effective date;End date;Note\n"
    rows += "15780;04/01/2025;2025-12-31;\n15781;;;Added 1/1/2020, removed 6/1/2025\n"
    document = read("list.csv", rows, "exclusion_list")
    assert document.stated_date == date(2025, 3, 1)
    assert [(each.effective_from, each.effective_to) for each in document.listings] == [
        (date(2025, 4, 1), date(2025, 12, 31)),
        (None, date(2025, 5, 31)),
    ]


def test_each_group_in_a_cell_has_its_own_qualifier(read):
    cell = "<p>11960 11971</p><p>Required only with diagnosis F64.0:</p><p>14020</p>"
    rows = f"<table><tr><th>Service</th><th>CPT codes</th></tr><tr><td>Skin</td><td>{cell}</td></tr></table>"
    listings = read("list.html", rows, "auth_list").listings
    assert [(codes_of(each), len(each.only_if)) for each in listings] == [(["11960", "11971"], 0), (["14020"], 1)]


def test_a_column_of_short_rows_is_not_taken_for_line_numbers(read):
    def write(path):
        page = Canvas(str(path))
        for row in range(30):
            page.drawString(50, 750 - 20 * row, str(86000 + row))
            page.drawString(130, 750 - 20 * row, f"Blood test number {row}")
        page.save()

    document = read("list.pdf", write, "exclusion_list")
    assert [each.excerpt.text for each in document.listings] == [
        f"{86000 + n} Blood test number {n}" for n in range(30)
    ]


@pytest.mark.parametrize("margin", [0, 2])
def test_a_workbook_is_read_as_it_is_shown(read, margin):
    def write(path):
        book = openpyxl.Workbook()
        rows = [["Code", "Authorization"], [170, "Yes"], [27447, "Yes"], [97110, "No"], [97112, None]]
        cells = [
            [book.active.cell(margin + y, margin + x, value) for x, value in enumerate(row, 1)]
            for y, row in enumerate(rows, 1)
        ]
        cells[1][0].number_format = "00000"
        cells[2][0].font = cells[2][1].font = Font(strike=True)
        book.active.merge_cells(f"{cells[3][1].coordinate}:{cells[4][1].coordinate}")
        book.save(path)

    document = read("list.xlsx", write, "auth_list")
    waived = "needs_no_authorization"
    assert statuses(document) == {"00170": "needs_authorization", "97110": waived, "97112": waived}
    assert [each.code for each in document.diagnostics] == ["STRUCK_TEXT"]


def test_each_sheet_is_read_by_its_name_and_the_workbooks_key(read):
    sheets = {
        "Read me": [["Key", "Meaning"], ["A", "Prior authorization required"], ["B", "No authorization required"]],
        "Medical": [
            ["Code", "Description", "Status"],
            [27447, "Knee", "A"],
            ["All codes", "Transplants", "A"],
            [99213, "Visit", "B"],
            [63030, "Back", "Z"],
        ],
        "No PA": [[36415, "Blood draw"]],
        "Medicaid": [["T1019", "Personal care"]],
        "Termed Codes": [[29881, "Knee scope"]],
        "Change Log": [["Date", "Code", "Change"], [date(2025, 1, 1), 64483, "Removed"]],
    }

    def write(path):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(path)

    document = read("list.xlsx", write, "auth_list")
    needed, waived = "needs_authorization", "needs_no_authorization"
    assert statuses(document) == {"27447": needed, "99213": waived, "63030": needed, "36415": waived, "T1019": needed}
    qualified = {codes_of(row)[0]: row.only_if[0].excerpt.text for row in document.listings if row.only_if}
    assert qualified == {"63030": "Status: Z", "T1019": "Medicaid"}


def test_the_lines_under_a_printed_web_pages_banner_are_read(read):
    def write(path):
        page = Canvas(str(path), pagesize=(600, 800))
        page.drawString(100, 740, "27447 Knee replacement")
        page.drawString(100, 600, "27130 Hip replacement")
        page.setFillGray(1)
        page.rect(20, 725, 560, 50, stroke=0, fill=1)
        page.save()

    assert list(statuses(read("list.pdf", write, "auth_list"))) == ["27447", "27130"]


def test_a_code_that_lost_its_zeros_is_named_and_not_guessed(read):
    document = read("list.csv", "Code,Name\n170,Anesthesia\n27447,Knee\n", "auth_list")
    assert list(statuses(document)) == ["27447"]
    assert [each.code for each in document.diagnostics] == ["SHORT_CODE"]


def test_an_export_from_a_data_frame_is_read_and_its_unreadable_dates_are_named(read):
    document = read("list.csv", "Code,Max age,End date\n27447.0,20.0,45657\n", "auth_list")
    (row,) = document.listings
    assert (codes_of(row), [each.max_age for each in row.only_if]) == (["27447"], [20, None])
    assert [each.code for each in document.diagnostics] == ["UNREAD_DATE"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("list.csv", "Service\nKnee replacement\n", "lists no procedure codes"),
        ("list.csv", "", "empty"),
        ("list.json", "{}", "must be a PDF"),
        ("list.xlsx", "PK not a workbook", "cannot be opened"),
    ],
)
def test_an_unusable_file_is_refused_by_name(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(name, content, "auth_list")
