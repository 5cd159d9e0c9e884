"""What only a page has: type, rules, margins, turns and pictures."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from covertrace.models.clauses.reader import read_plan
from covertrace.models.documents.locate import locate
from covertrace.models.documents.render import render_page
from covertrace.schemas.base import InputError
from tests.documents.layouts import LAYOUTS, typeset
from tests.documents.samples import FILLER, SAMPLE, find, heading, notes, texts

EXCLUSIONS = [
    heading("Exclusions"),
    "We do not cover the following:",
    "• Acupuncture and massage",
    "• Cosmetic surgery",
]


def outline(plan):
    return [
        (each.kind, each.scope, each.within, each.own_text.strip()) for each in plan.provisions if each.kind != "other"
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_as_its_source_does(tmp_path, layout):
    source = SAMPLE / "plan.md"
    path = typeset(source.read_text(encoding="utf-8"), tmp_path / "plan.pdf", LAYOUTS[layout])
    assert outline(read_plan(path)) == outline(read_plan(source))


def test_the_shipped_sample_is_its_source():
    assert outline(read_plan(SAMPLE / "plan.pdf")) == outline(read_plan(SAMPLE / "plan.md"))


def test_nested_headings_keep_their_levels(pdf):
    plan = read_plan(pdf([heading("Exclusions"), heading("Hearing", 12), "Hearing aids (V5261)"]))
    assert (find(plan, "V5261").kind, find(plan, "V5261").heading) == ("exclusion", ("Exclusions", "Hearing"))


def test_broken_words_are_mended_and_real_hyphens_kept(pdf):
    lines = [
        "• Massage therapy of every kind is ex-",
        "cluded, as is any care that follows a non-",
        "covered service, and codes 97110-",
        "97140.",
    ]
    plan = read_plan(pdf([heading("Exclusions"), *lines]))
    assert texts(plan, "exclusion") == [
        "Massage therapy of every kind is excluded, as is any care that follows a non-covered service, and codes "
        "97110-97140."
    ]


def with_glyph(path, code):
    """Point the PDF's one "#" at a Unicode value, as a font's ToUnicode map does for a ligature."""
    cmap = f"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <23> <{code}> endbfchar".encode()
    data = path.read_bytes().replace(b"/BaseFont /Helvetica /", b"/ToUnicode 99 0 R /BaseFont /Helvetica /")
    stream = b"99 0 obj <</Length %d>> stream\n%s\nendstream endobj\n" % (len(cmap), cmap)
    path.write_bytes(data.replace(b"xref\n", stream + b"xref\n", 1))
    return path


def test_a_ligature_is_spelt_out(pdf):
    plan = read_plan(with_glyph(pdf(["Precerti#cation is required for 70553."]), "FB01"))
    assert (texts(plan, "prior_auth"), "DAMAGED_TEXT" in str(plan.diagnostics)) == (
        ["Precertification is required for 70553."],
        False,
    )


def test_a_lost_glyph_is_flagged_and_still_asks_for_authorization(pdf):
    plan = read_plan(with_glyph(pdf(["Precerti#cation is required for 70553."]), "0000"))
    assert texts(plan, "prior_auth") == ["Precerti\ufffdcation is required for 70553."]
    assert ("DAMAGED_TEXT", 1) in [(each.code, each.page) for each in plan.diagnostics]


def test_a_ruled_table_keeps_its_empty_cells(pdf):
    def table(canvas):
        canvas.grid([72, 200, 330, 460], [600, 580, 560])
        for x, y, words in (
            (76, 586, "Code"),
            (204, 586, "Covered"),
            (334, 586, "Not covered"),
            (76, 566, "15780"),
            (390, 566, "X"),
        ):
            canvas.drawString(x, y, words)

    row = find(read_plan(pdf([table])), "15780")
    assert (row.kind, notes(row, "column")) == ("exclusion", ["Not covered"])


def test_an_item_crosses_a_page_without_its_header_and_footer(pdf):
    def margins(canvas):
        canvas.drawString(72, 760, "Acme Health certificate")
        canvas.drawString(300, 30, f"Page {canvas.getPageNumber() + 40}")

    first = [margins, heading("Exclusions"), "• Wigs", "• Any treatment of the feet, unless it is for the care of"]
    plan = read_plan(pdf(first, [margins, ("diabetes or another disease.", 10, 78), "• Massage"], [margins, "• Meals"]))
    feet = find(plan, "feet")
    assert feet.text == "• Any treatment of the feet, unless it is for the care of diabetes or another disease."
    assert (feet.page, feet.last_page) == (1, 2)
    start = feet.text.index("another")
    page, last_page, (box,) = locate(feet, start, start + len("another"))
    assert (page, last_page) == (2, 2)
    assert 0.19 < box.left < box.right < 0.3
    assert 0.11 < box.top < box.bottom < 0.15


def test_two_columns_of_detached_bullets_are_read_down(pdf):
    def lists(canvas):
        places = [(x, y) for x in (80, 320) for y in (640, 626)]
        for x, y in places:
            canvas.circle(x, y + 3, 1.6, stroke=0, fill=1)
        for (x, y), words in reversed(list(zip(places, ("Wigs", "Meals", "Massage", "Hypnosis"), strict=True))):
            canvas.drawString(x + 14, y, words)

    plan = read_plan(pdf([heading("Exclusions"), FILLER, lists]))
    assert texts(plan, "exclusion") == ["Wigs", "Meals", "Massage", "Hypnosis"]


def test_a_raised_digit_is_a_footnote_even_pages_away(pdf):
    def marked(words, before):
        def write(canvas):
            text = canvas.beginText(72, 640)
            for part, size, rise in [("1", 6, 4), (words, 10, 0)][:: 1 if before else -1]:
                text.setFont("Helvetica", size)
                text.setRise(rise)
                text.textOut(part)
            canvas.drawText(text)

        return write

    first = [heading("Covered Services"), marked("• MRI scans", before=False)]
    plan = read_plan(pdf(first, [heading("Claims")], [marked(" Prior authorization is required.", before=True)]))
    assert notes(find(plan, "MRI"), "footnote") == ["¹ Prior authorization is required."]


def test_contents_and_watermarks_are_not_provisions(pdf):
    def watermark(canvas):
        canvas.saveState()
        canvas.rotate(45)
        canvas.setFont("Helvetica-Bold", 70)
        canvas.drawString(400, 100, "SAMPLE")
        canvas.restoreState()

    contents = [heading("Table of Contents"), heading("Exclusions ........ 2", 12), "Hearing aids ........ 2"]
    plan = read_plan(pdf(contents, [*EXCLUSIONS, watermark]))
    assert [each.text for each in plan.provisions] == EXCLUSIONS[1:]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_is_read_and_highlighted_where_it_is_drawn(pdf, degrees):
    path = pdf(EXCLUSIONS)
    document = pypdfium2.PdfDocument(path.read_bytes())
    document[0].set_rotation(degrees)
    document.save(path)
    (box,) = find(read_plan(path), "Cosmetic").boxes
    picture = Image.open(io.BytesIO(render_page(path.read_bytes(), 1))).convert("L")
    width, height = picture.size
    assert (
        picture.crop((box.left * width, box.top * height, box.right * width, box.bottom * height)).getextrema()[0] < 100
    )


def test_pages_render_from_many_threads(pdf):
    data = pdf(EXCLUSIONS).read_bytes()
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda _: render_page(data, 1), range(4)))) == 1
    with pytest.raises(InputError, match="no page 2"):
        render_page(data, 2)


@pytest.fixture
def scan(pdf):
    picture = ImageReader(io.BytesIO(render_page(pdf(EXCLUSIONS).read_bytes(), 1)))
    return lambda canvas: canvas.drawImage(picture, 0, 0, 612, 792)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")
def test_a_scan_is_read_by_ocr(pdf, scan):
    plan = read_plan(pdf([scan]))
    assert texts(plan, "exclusion") == ["Acupuncture and massage", "Cosmetic surgery"]
    assert plan.diagnostics[0].code == "OCR_PAGE"


def test_without_ocr_a_scanned_page_is_reported_and_a_scanned_file_refused(pdf, scan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = read_plan(pdf(EXCLUSIONS, [scan])).diagnostics[0]
    assert (report.code, report.page) == ("UNREADABLE_PAGE", 2)
    with pytest.raises(InputError, match="install tesseract"):
        read_plan(pdf([scan]))


def test_a_password_is_refused(pdf):
    with pytest.raises(InputError, match="needs a password"):
        read_plan(pdf(EXCLUSIONS, encrypt="secret"))


def test_chosen_pages_keep_their_numbers(pdf):
    path = pdf([heading("Benefits"), "• Surgery"], EXCLUSIONS)
    assert {each.page for each in read_plan(path, pages="2-2").provisions} == {2}
    for pages in ("2-3", "2-1", "0-1", "two"):
        with pytest.raises(InputError, match="pages"):
            read_plan(path, pages=pages)


def test_dots_that_lead_to_a_cost_make_a_row(pdf):
    rows = [f"{name} {'.' * 90} {cost}" for name, cost in (("Surgery", "$50 a visit"), ("Acupuncture", "Not covered"))]
    plan = read_plan(pdf([heading("Summary of Benefits"), *rows]))
    assert (texts(plan, "benefit"), texts(plan, "exclusion")) == (["Surgery"], ["Acupuncture"])


def test_a_stray_large_heading_does_not_take_in_the_next_section(pdf):
    dental = [heading("Section 1. Benefits", 12), heading("Dental benefits", 18), "We cover dental cleanings."]
    plan = read_plan(pdf([*dental, heading("Section 2. Exclusions", 12), "• Wigs", "• Massage"]))
    assert (find(plan, "cleanings").scope, find(plan, "Wigs").scope) == ("dental", "plan")
