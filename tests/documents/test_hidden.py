"""Words that are patched over, blacked out or hidden by CSS, and those that only seem to be."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary
from reportlab.pdfbase.pdfmetrics import stringWidth

from covertrace.models.documents.layout import read_layout
from covertrace.schemas.base import InputError
from tests.documents.looking import of_file, of_text, values, warnings
from tests.documents.samples import at
from tests.documents.word_files import run, saved, with_body

OLD = at(72, 600, "Wigs are covered in full.")
AREA = "68 594 200 18 re"


def code(operators):
    return lambda canvas: canvas.addLiteral(f"q {operators} Q")


def by_letter(words):
    """As a browser prints them: each letter is an object of its own."""
    return [at(72 + stringWidth(words[:index], "Helvetica", 10), 600, letter) for index, letter in enumerate(words)]


@pytest.mark.parametrize(
    "patch",
    [
        f"1 1 0.6 rg {AREA} f",
        f"0.8 g {AREA} B",
        "1 g 60 400 300 250 re f",
        "0.9 g 60 590 m 280 590 l 300 615 l 170 630 l 60 615 l f",
        "1 1 0 RG 14 w 68 603 m 270 603 l S",
    ],
)
@pytest.mark.parametrize("write", [by_letter, lambda words: [at(72, 600, words)]])
def test_a_correction_on_a_patch_replaces_the_words_under_it(pdf, patch, write):
    layout = of_file(pdf([*write("Wigs are covered in full."), code(patch), *write("Wigs are excluded.")]))
    assert (values(layout), warnings(layout)) == (["Wigs are excluded."], [("STRUCK_TEXT", 1)])


def translucent(canvas):
    canvas.setFillColorRGB(1, 1, 0, alpha=0.4)
    canvas.rect(68, 594, 200, 18, stroke=0, fill=1)


def picture(*area):
    return lambda canvas: canvas.drawImage(ImageReader(Image.new("L", (4, 4), 240)), *area)


@pytest.mark.parametrize(
    "page",
    [
        [code(f"0.8 0.9 1 rg {AREA} f"), OLD],
        [code(f"0 g {AREA} f"), lambda canvas: canvas.setFillGray(1), OLD],
        [*by_letter("Wigs are covered in full."), translucent],
        [OLD, code(f"300 300 9 9 re W n 1 g {AREA} f")],
        [OLD, code("0 g 60 580 300 50 re 62 582 296 46 re f*")],
        [OLD, code("0 0 0.5 rg 10 595 590 190 re f")],
        [OLD, picture(0, 0, 612, 792), at(72, 100, "A scan lies over its words, " * 4)],
    ],
    ids=["shading", "white on black", "marker", "clipped", "frame", "banner", "scan"],
)
def test_what_only_seems_to_be_a_patch_hides_nothing(pdf, page):
    layout = of_file(pdf(page))
    assert (values(layout)[0], warnings(layout)) == ("Wigs are covered in full.", [])


def black_highlight(canvas):
    corners = PDFArray([68, 612, 270, 612, 68, 594, 270, 594])
    entries = {"Subtype": "/Highlight", "Rect": PDFArray([68, 594, 270, 612]), "C": PDFArray([0, 0, 0])}
    canvas._addAnnotation(PDFDictionary({**entries, "QuadPoints": corners}))


@pytest.mark.parametrize("page", [[code(f"0 g {AREA} f"), OLD], [OLD, black_highlight]])
def test_a_pdfs_blacked_out_words_are_left_out(pdf, page):
    layout = of_file(pdf(["We cover scans.", *page]))
    assert (values(layout), warnings(layout)) == (["We cover scans."], [("STRUCK_TEXT", 1)])


def test_words_under_a_pasted_picture_are_doubted(pdf):
    layout = of_file(pdf([OLD, picture(68, 594, 200, 18)]))
    assert [text.value for text in layout.unread] == ["Wigs are covered in full."]


def shading(fill):
    return f'<w:shd {nsdecls("w")} w:val="clear" w:fill="{fill}"/>'


@pytest.mark.parametrize(
    ("look", "is_seen"),
    [
        ('<w:highlight w:val="black"/>', False),
        ('<w:highlight w:val="black"/><w:color w:val="FFFFFF"/>', True),
        ('<w:highlight w:val="yellow"/>', True),
        ('<w:highlight w:val="green"/><w:color w:val="00FF00"/>', False),
        ('<w:highlight w:val="none"/><w:color w:val="FFFFFF"/>', False),
        (shading("000000"), True),
        (shading("1F3864") + '<w:color w:val="1F3864"/>', False),
    ],
)
def test_words_text_in_the_colour_of_its_background_is_hidden(look, is_seen):
    data = with_body(run("Wigs are ") + run("not ", look) + run("covered."))
    assert values(read_layout("plan.docx", data)) == [f"Wigs are {'not ' * is_seen}covered."]


@pytest.mark.parametrize(
    ("style", "fill", "ink", "is_seen"),
    [
        ("Table Grid", "D9E2F3", "D9E2F3", False),
        ("Table Grid", "1F3864", "FFFFFF", True),
        ("Table Grid", "auto", "FFFFFF", False),
        ("Medium Shading 1 Accent 1", "auto", "FFFFFF", True),
    ],
)
def test_a_cells_shading_is_its_words_background(style, fill, ink, is_seen):
    document = docx.Document()
    cell = document.add_table(1, 1, style).cell(0, 0)
    cell._tc.get_or_add_tcPr().append(parse_xml(shading(fill)))
    for words in ("Wigs are ", "not ", "covered."):
        cell.paragraphs[0].add_run(words)
    cell.paragraphs[0].runs[1].font.color.rgb = docx.shared.RGBColor.from_string(ink)
    assert values(read_layout("plan.docx", saved(document))) == [f"Wigs are {'not ' * is_seen}covered."]


def test_white_words_may_stand_on_a_floating_picture():
    data = with_body("<w:r><w:drawing><wp:anchor/></w:drawing></w:r>", run("Exclusions", '<w:color w:val="FFFFFF"/>'))
    assert values(read_layout("plan.docx", data)) == ["Exclusions"]


def test_a_hidden_text_box_is_not_read():
    content = f"<w:txbxContent><w:p>{run('Wigs.')}</w:p></w:txbxContent>"
    box = f"<w:r><w:rPr><w:vanish/></w:rPr><w:pict>{content}</w:pict></w:r>"
    assert values(read_layout("plan.docx", with_body(run("We cover scans.") + box))) == ["We cover scans."]


HIDING = [
    ".x { display: none !important } p span.x { display: inline }",
    ".x { position: absolute; clip: rect(0, 0, 0, 0) }",
    ".x { clip-path: inset(50%) }",
    ".x { transform: scale(0) }",
    ".x { max-height: 0; overflow: hidden }",
    ".x { background: black }",
    "p { background: #ffc } .x { color: rgb(255 255 204) }",
    ".x { color: #fefefe }",
    ".x { color: #0000 }",
    ".x { font: 0/0 a }",
    ":root { --old: none } .x { display: var(--old) }",
    "@media only screen and (min-width: 40em) { .x { display: none } }",
    "@layer base { @supports (display: grid) { .x { display: none } } }",
    "p { & .x { display: none } }",
    ".x { display: none }" + "".join(f".c{number} {{ display: none }}" for number in range(300)),
]
SHOWING = [
    "@media (max-width: 600px) { .x { display: none } }",
    "@media (prefers-color-scheme: dark) { .x { color: white } }",
    ".x:hover { display: none }",
    ".x { height: 0 }",
    "p { color: white; background: url(sea.png) }",
    ":root { color-scheme: dark; color: white }",
    ".x { color: white; background-color: white } .x { background: navy }",
    ".x { color: white; background: var(--unknown) }",
]


@pytest.mark.parametrize("sheet", HIDING + SHOWING, ids=lambda sheet: sheet[:60])
def test_a_style_sheet_hides_what_a_browser_would(sheet):
    layout = of_text(f"<style>{sheet}</style><p>Wigs are <span class=x>not </span>covered.", ".html")
    assert values(layout) == [f"Wigs are {'not ' * (sheet in SHOWING)}covered."]


@pytest.mark.parametrize(
    "page",
    [
        '<p style="position:absolute; left:-9999px">Wigs.</p><p>Scans.',
        '<div style="color:white"><p>Wigs.</p></div><p>Scans.',
        '<div style="visibility:hidden">Wigs. <p style="visibility:visible">Scans.</div>',
        '<link rel=stylesheet href=site.css><p class="d-none">Wigs.<p class="d-none d-md-block">Scans.',
        '<link rel=stylesheet href=site.css><div class=dark><p style="color:white">Scans.</div>',
        "<body bgcolor=black text=white>Scans.",
        '<button></button><div style="max-height:0; overflow:hidden">Scans.</div>',
    ],
)
def test_a_passage_is_read_only_if_it_can_be_seen(page):
    assert values(of_text(page, ".html")) == ["Scans."]


def test_a_page_of_too_many_styles_is_refused(monkeypatch):
    monkeypatch.setattr("covertrace.models.documents.formats.css.MOST_MATCHES", 3)
    with pytest.raises(InputError, match="too many styles"):
        of_text("<style>p { color: red } * { color: blue }</style><p>Wigs.", ".html")
