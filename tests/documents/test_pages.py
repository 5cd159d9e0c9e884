"""What only a page has: type, margins, turns, marks and pictures."""

import io
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pypdfium2
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader

from covertrace.models.documents.layout import read_layout
from covertrace.models.documents.render import render_page
from covertrace.schemas.base import InputError
from tests.documents.looking import element, lead_of, of_file, values, warnings
from tests.documents.samples import FILLER, SAMPLE, at, heading

EXCLUSIONS = [heading("Exclusions"), "We do not cover:", "• Acupuncture and massage", "• Cosmetic surgery"]
SPANISH = [heading("Cuidado dental"), *["La limpieza de los dientes que usted pide para la familia no se paga."] * 3]


def test_broken_words_are_mended_and_real_hyphens_kept(pdf):
    lines = [
        "• Massage therapy of every kind is ex-",
        "cluded, as is any care that follows a non-",
        "covered service, and codes 97110-",
    ]
    assert values(of_file(pdf([*lines, "97140."]))) == [
        "• Massage therapy of every kind is excluded, as is any care that follows a non-covered service, and codes "
        "97110-97140."
    ]


@pytest.mark.parametrize(("code", "read"), [("FB01", "Precertification"), ("0000", "Precerti\ufffdcation")])
def test_a_ligature_is_spelt_out_and_a_lost_glyph_marked(pdf, code, read):
    cmap = f"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <23> <{code}> endbfchar".encode()
    data = pdf(["Precerti#cation is required."]).read_bytes()
    data = data.replace(b"/BaseFont /Helvetica /", b"/ToUnicode 99 0 R /BaseFont /Helvetica /")
    stream = b"99 0 obj <</Length %d>> stream\n%s\nendstream endobj\n" % (len(cmap), cmap)
    assert values(read_layout("plan.pdf", data.replace(b"xref\n", stream + b"xref\n", 1))) == [f"{read} is required."]


def margins(canvas):
    canvas.drawString(72, 760, "Acme Health certificate")
    canvas.drawString(300, 30, f"Page {canvas.getPageNumber() + 40}")


def test_an_item_crosses_a_page_without_its_header_and_footer(pdf):
    first = [margins, heading("Exclusions"), "• Wigs", "• Any treatment of the feet, unless it is for the care of"]
    layout = of_file(pdf(first, [margins, ("diabetes or another disease.", 10, 78), "• Massage"], [margins, "• Meals"]))
    feet = element(layout, "feet").text
    assert feet.value == "• Any treatment of the feet, unless it is for the care of diabetes or another disease."
    (box,) = feet.cut(feet.value.index("another"), -len(" disease.")).boxes
    assert (box.page, 0.19 < box.left < box.right < 0.3, 0.11 < box.top < box.bottom < 0.15) == (2, True, True)
    assert layout.printed_pages == {1: "41", 2: "42", 3: "43"}


def test_a_schedules_repeated_lines_are_no_furniture(pdf):
    def page(number):
        lines = [
            at(72, 40 + 56 * row + 14, f"Therapy of kind {'abcd'[number]}{'klmnopqrstuv'[row]}", bold=True)
            for row in range(12)
        ]
        return [*lines, *(at(72, 40 + 56 * row, f"Limit: {20 + row} visits") for row in range(12))]

    assert sum(value.startswith("Limit") for value in values(of_file(pdf(*map(page, range(4)))))) == 48


def test_a_running_footer_that_says_something_is_kept_once(pdf):
    note = "Services from a provider outside the network are never paid for."
    layout = of_file(pdf(*([at(72, 30, note), f"We cover {name}."] for name in ("wigs", "scans", "aids"))))
    assert values(layout).count(note) == 1


def test_two_columns_of_detached_bullets_are_read_down(pdf):
    def lists(canvas):
        places = [(x, y) for x in (80, 320) for y in (640, 626)]
        for x, y in places:
            canvas.circle(x, y + 3, 1.6, stroke=0, fill=1)
        for (x, y), words in reversed(list(zip(places, ("Wigs", "Meals", "Massage", "Hypnosis"), strict=True))):
            canvas.drawString(x + 14, y, words)

    assert values(of_file(pdf([FILLER, lists])), "item") == ["• Wigs", "• Meals", "• Massage", "• Hypnosis"]


def test_lists_side_by_side_are_read_under_their_own_labels(pdf):
    labels = [at(72, 620, "Covered", bold=True), at(320, 620, "Not covered", bold=True)]
    layout = of_file(pdf([heading("Therapy"), *labels, at(80, 605, "• Speech"), at(340, 605, "• Massage")]))
    assert [element(layout, words).heading[-1] for words in ("Speech", "Massage")] == ["Covered", "Not covered"]


@pytest.mark.parametrize("columns", [2, 3])
def test_columns_of_prose_that_open_with_headings_are_no_table(pdf, columns):
    line = "we cover dialysis in a center or in the home of a member"[: 54 if columns == 2 else 35]
    titles, page = ["Covered Services", "Exclusions", "Claims"][:columns], []
    for index, title in enumerate(titles):
        left = 40 + index * 540 / columns
        page += [at(left, 700, title, bold=True, size=14), *(at(left, 680 - 12 * row, line) for row in range(8))]
    paragraphs = [each for each in of_file(pdf(page)).elements if each.form == "paragraph"]
    assert [each.heading for each in paragraphs] == [(title,) for title in titles]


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

    layout = of_file(pdf([marked("• MRI scans", False)], [heading("Claims")], [marked(" Approval is required.", True)]))
    assert [text.value for text in element(layout, "MRI").footnotes] == ["¹ Approval is required."]


def slanted(words, size):
    def write(canvas):
        canvas.saveState()
        canvas.rotate(45)
        at(400, 100, words, size=size)(canvas)
        canvas.restoreState()

    return write


def test_a_watermark_is_furniture_and_other_slanted_words_are_reported(pdf):
    layout = of_file(
        pdf([*EXCLUSIONS, slanted("SAMPLE", 70)], [FILLER, slanted("Dialysis is extra", 10)], [FILLER[5:]])
    )
    assert ([text.value for text in layout.unread], warnings(layout)) == (["Dialysis is extra"], [("UNREAD_TEXT", 2)])
    assert "SAMPLE" not in str(values(layout))


def strike(start, words, as_annotation):
    def write(canvas):
        left = 72 + canvas.stringWidth(start, "Helvetica", 10)
        right = left + canvas.stringWidth(words, "Helvetica", 10)
        if as_annotation:
            canvas.highlightAnnotation("", (left, 598, right, 608))
        else:
            canvas.line(left, 603, right, 603)

    return write


@pytest.mark.parametrize("as_annotation", [False, True])
@pytest.mark.parametrize(("start", "struck"), [("Wigs are ", "not ever"), ("Wigs are ", "non-")])
def test_struck_words_are_left_out_and_reported(pdf, start, struck, as_annotation):
    line = f"{start}{struck}{'' if struck.endswith('-') else ' '}covered."
    data = pdf([at(72, 600, line), strike(start, struck, as_annotation)]).read_bytes()
    layout = read_layout("plan.pdf", data.replace(b"/Highlight", b"/StrikeOut"))
    assert (values(layout), warnings(layout)) == (["Wigs are covered."], [("STRUCK_TEXT", 1)])


def test_words_that_cannot_be_seen_are_left_out_but_white_on_a_band_is_read(pdf):
    def white(canvas):
        canvas.rect(60, 490, 300, 24, fill=1)
        canvas.setFillColorRGB(1, 1, 1)
        canvas.drawString(72, 500, "On a dark band.")
        canvas.drawString(72, 400, "On white paper.")

    page = ["We cover dialysis.", ("Bookmark 12", 3, 72), None, ("AB-COV12 01-26 V2", 7, 72), white]
    assert values(of_file(pdf(page))) == ["We cover dialysis.", "On a dark band."]


def test_a_forms_boxes_and_fields_are_read(pdf):
    def form(canvas):
        for y, name in ((660, "Wigs"), (640, "Scans")):
            canvas.acroForm.checkbox(name=name, checked=name == "Scans", x=72, y=y - 2, size=11)
            canvas.drawString(90, y, name)
        canvas.drawString(72, 600, "Visits a year:")
        canvas.acroForm.textfield(name="visits", value="thirty", x=135, y=596, width=80, height=14)

    layout = of_file(pdf(["We cover what is ticked:", form]))
    assert values(layout)[1:] == ["☐ Wigs", "☒ Scans", "Visits a year: thirty"]
    assert lead_of(layout, "Scans") == "We cover what is ticked:"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_is_read_and_highlighted_where_it_is_drawn(pdf, degrees):
    path = pdf(EXCLUSIONS)
    document = pypdfium2.PdfDocument(path.read_bytes())
    document[0].set_rotation(degrees)
    document.save(path)
    (box,) = element(of_file(path), "Cosmetic").text.boxes
    picture = Image.open(io.BytesIO(render_page(path.read_bytes(), 1))).convert("L")
    width, height = picture.size
    ink = picture.crop((box.left * width, box.top * height, box.right * width, box.bottom * height))
    assert ink.getextrema()[0] < 100


def test_a_sentence_that_runs_up_the_margin_is_read_and_a_tab_is_not(pdf):
    def up(words):
        return lambda canvas: (canvas.rotate(90), canvas.drawString(300, -30, words))

    layout = of_file(pdf([FILLER, up("Wigs are not covered.")], ["We cover scans at any centre.", up("Part B")]))
    assert values(layout) == [FILLER, "Wigs are not covered.", "We cover scans at any centre."]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")
@pytest.mark.parametrize(
    ("words", "is_read"), [("Knee replacement is not covered.", True), ("Member name and group number", False)]
)
def test_a_pasted_picture_of_the_plans_terms_is_read_and_a_card_reported(pdf, words, is_read):
    picture = Image.new("L", (1400, 300), 255)
    ImageDraw.Draw(picture).text((30, 30), words, font_size=50, fill=0)
    layout = of_file(pdf([FILLER, lambda canvas: canvas.drawImage(ImageReader(picture), 72, 300, 420, 90)]))
    assert values(layout) == [FILLER, *[words] * is_read]
    assert warnings(layout) == [("OCR_PAGE" if is_read else "UNREAD_OBJECT", 1)]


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
    layout = of_file(pdf([scan]))
    assert (values(layout, "item"), warnings(layout)) == (EXCLUSIONS[2:], [("OCR_PAGE", 1)])


def test_without_ocr_a_scanned_page_is_reported_and_a_scanned_file_refused(pdf, scan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert warnings(of_file(pdf(EXCLUSIONS, [scan]))) == [("UNREADABLE_PAGE", 2)]
    with pytest.raises(InputError, match="install tesseract"):
        of_file(pdf([scan]))


def test_a_spanish_half_is_left_out_and_a_spanish_plan_refused(pdf):
    layout = of_file(pdf(["We cover dialysis."], *([*[None] * 12, *SPANISH] for _ in range(3))))
    assert (values(layout), warnings(layout)) == (
        ["We cover dialysis."],
        [("SPANISH_PAGE", page) for page in (2, 3, 4)],
    )
    with pytest.raises(InputError, match="in Spanish"):
        of_file(pdf(SPANISH))


def test_a_password_is_refused(pdf):
    with pytest.raises(InputError, match="needs a password"):
        of_file(pdf(EXCLUSIONS, encrypt="secret"))


def test_chosen_pages_keep_their_numbers(pdf):
    path = pdf([heading("Benefits"), "• Surgery"], EXCLUSIONS)
    assert {each.text.boxes[0].page for each in of_file(path, "2-2").elements} == {2}
    for pages in ("2-3", "2-1", "0-1", "two"):
        with pytest.raises(InputError, match="pages"):
            of_file(path, pages)


@pytest.mark.parametrize("seed", range(12))
def test_a_corrupted_pdf_is_read_or_refused(seed):
    data, chance = bytearray((SAMPLE / "plan.pdf").read_bytes()), random.Random(seed)
    for _ in range(30):
        data[chance.randrange(len(data))] = chance.randrange(256)
    with suppress(InputError):
        assert read_layout("plan.pdf", bytes(data)).pages <= 11


def test_a_sentence_in_a_box_beside_a_paragraph_is_no_cost(pdf):
    text = [
        "We cover hearing tests when a doctor orders them and",
        "the plan approves them first, in any hospital of the",
    ]
    text += ["network that is near your home or your place of work."]
    box = ["Hearing aids and their", "fitting are not covered", "for any adult member."]
    page = [
        at(x, 600 - 12 * at_line, line) for x, side in ((72, text), (400, box)) for at_line, line in enumerate(side)
    ]
    assert values(of_file(pdf(page))) == [" ".join(text), " ".join(box)]
