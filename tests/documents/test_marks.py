"""Ticks, boxes and choices, and words that a reader does not see."""

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary

from covertrace.models.documents.layout import read_layout
from tests.documents.looking import cells, element, of_file, of_text, values, warnings
from tests.documents.samples import at, grid
from tests.documents.word_files import run, with_body, with_table


def unread(layout):
    return [text.value for text in layout.unread]


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("Wigs: ☐ Covered ☒ Not covered", ["Wigs: Not covered"]),
        ("Wigs covered? Yes ☐ No ☒", ["Wigs covered? No"]),
        ("Wigs: [x] Covered [ ] Excluded, up to $50", ["Wigs: Covered , up to $50"]),
        ("- [ ] Wigs\n- [x] Scans", ["☐ Wigs", "☒ Scans"]),
        ("We cover: ☐ Wigs ☑️ Scans", ["We cover:", "☐ Wigs", "☒ Scans"]),
        ("- Wigs ❌\n- Scans: ✔", ["✗ Wigs", "✓ Scans"]),
        ("Wigs ☐ Scans ☒", ["☐ Wigs", "☒ Scans"]),
        ("| | |\n|-|-|\n| ☐ | Wigs |\n| ☒ | Scans |", ["☐ Wigs", "☒ Scans"]),
    ],
)
def test_boxes_are_read_as_they_were_filled_in(line, read):
    assert values(of_text(line)) == read


def test_a_choice_in_a_cell_gives_its_ticked_answer_and_an_open_one_is_doubted():
    layout = of_text("| Service | Covered |\n|-|-|\n| Wigs | ☐ Yes<br>☒ No |\n| Scans | ☐ Yes ☐ No |")
    assert (cells(element(layout, "Wigs")), unread(layout)) == ([("covered", "No")], ["Scans"])


def test_a_mark_under_a_network_says_whether_it_covers_and_one_under_a_cost_does_not():
    layout = of_text("| Service | In network | Out of network | Copay |\n|-|-|-|-|\n| Wigs | ✓ | ✗ | ✗ |")
    assert cells(element(layout, "Wigs")) == [("covered", "✓"), ("covered", "✗"), ("cost", "✗")]


def test_the_column_of_ticks_may_come_first():
    layout = of_text("| Not covered | Service |\n|-|-|\n| √ | Wigs |")
    assert (element(layout, "Wigs").heading, cells(element(layout, "Wigs"))) == ((), [("not_covered", "✓")])


@pytest.mark.parametrize("blank", ["", "—"])
def test_a_row_with_no_tick_among_ticked_ones_is_doubted(blank):
    layout = of_text(f"| Service | Covered |\n|-|-|\n| **Tests** | |\n| Scans | ✓ |\n| Wigs | {blank} |")
    assert (unread(layout), warnings(layout)) == (["Wigs"], [("UNCLEAR_MARK", 1)])


@pytest.mark.parametrize(
    "icon", ['<img src="no.png">', '<i class="fa fa-leaf"></i>', "<svg><path/></svg>", '<img alt="icon">', "☹"]
)
def test_a_web_pages_icon_with_no_description_is_doubted(icon):
    assert unread(of_text(f"<table><tr><th>Service<th>Covered<tr><td>Wigs<td>{icon}</table>", ".html")) == ["Wigs"]


@pytest.mark.parametrize(
    ("icon", "read"),
    [
        ('<img alt="Red cross">', "✗"),
        ('<img alt="Checkmark with solid fill">', "✓"),
        ('<i class="fa fa-times-circle"></i>', "✗"),
        ('<span class="material-icons">close</span>', "✗"),
        ('<span style="font-family: Wingdings">û</span>', "✗"),
        ('<font face="Wingdings">ü</font>', "✓"),
        ("🚫", "✗"),
        ("X*", "X*"),
        ("3 times", "3 times"),
        ('$20 <img src="help.png">', "$20"),
    ],
)
def test_an_icon_in_a_cell_is_the_mark_that_it_shows(icon, read):
    layout = of_text(f"<table><tr><th>Service<th>Covered<tr><td>Wigs<td>{icon}</table>", ".html")
    assert cells(element(layout, "Wigs")) == [("covered", read)]


def test_a_field_that_was_never_filled_in_is_doubted():
    prompt = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Choose one.')}</w:sdtContent></w:sdt>"
    data = with_body(run("Wigs: ") + prompt, run("Scans: «Status»"))
    assert unread(read_layout("plan.docx", data)) == ["Wigs: «blank»", "Scans: «Status»"]


@pytest.mark.parametrize(
    "picture",
    [
        "<w:r><w:drawing/></w:r>",
        '<w:r><w:drawing><wp:docPr descr="A leaf. Description automatically generated"/></w:drawing></w:r>',
        run("L", '<w:rFonts w:ascii="Wingdings"/>'),
    ],
)
def test_words_picture_of_no_known_meaning_is_doubted(picture):
    data = with_table([run("Service"), run("You pay")], [run("Wigs"), picture])
    assert unread(read_layout("plan.docx", data)) == ["Wigs"]


@pytest.mark.parametrize(("header", "doubted"), [("*Covered", ["Wigs"]), ("*Not covered", [])])
@pytest.mark.parametrize(
    "mark",
    [
        lambda canvas: canvas.lines([(320, 635, 330, 645), (320, 645, 330, 635)]),
        lambda canvas: canvas.drawImage(ImageReader(Image.new("L", (4, 4))), 320, 635, 10, 10),
    ],
)
def test_a_drawn_mark_is_doubted_where_it_could_mean_covered(pdf, mark, header, doubted):
    assert unread(of_file(pdf([grid([("*Service", header), ("Wigs", "")]), mark]))) == doubted


@pytest.mark.parametrize("tick", [at(74, 641, "X", size=8), lambda canvas: canvas.line(73, 641, 81, 649)])
def test_drawn_boxes_are_read(pdf, tick):
    def form(canvas):
        for y, name in ((660, "Wigs"), (640, "Scans")):
            canvas.rect(72, y, 10, 10)
            canvas.drawString(90, y + 1, name)

    assert values(of_file(pdf(["We cover what is ticked:", form, tick])), "item") == ["☐ Wigs", "☒ Scans"]


def test_boxes_that_a_pdf_types_are_read(pdf):
    assert values(of_file(pdf(["We cover what is ticked:", "[ ] Wigs", "[X] Scans"])), "item") == ["☐ Wigs", "☒ Scans"]


def test_a_form_gives_the_label_of_a_choice_and_each_line_of_a_field(pdf):
    def form(canvas):
        options = [("covered", "Y"), ("not covered", "N")]
        canvas.acroForm.choice(name="wigs", value="N", options=options, x=115, y=655, width=90, height=16)
        canvas.acroForm.textfield(name="more", value="Meals\nPhones", fieldFlags="multiline", x=72, y=500, height=70)

    assert values(of_file(pdf([at(72, 660, "Wigs are"), form]))) == ["Wigs are not covered", "Meals", "Phones"]


def test_one_line_through_a_whole_row_strikes_it(pdf):
    table = grid([("*Service", "*You pay"), ("Wigs", "$20"), ("Scans", "$30")])
    assert values(of_file(pdf([table, lambda canvas: canvas.line(75, 651, 322, 651)])), "row") == ["Scans"]


def not_in(state):
    """A line for `draw` whose "not" is drawn in some state, on a white panel."""

    def write(canvas):
        canvas.addLiteral("q 1 g 60 500 400 150 re f Q")
        at(72, 600, "Wigs are")(canvas)
        canvas.drawString(131, 600, "covered.")
        state(canvas)
        canvas.drawString(114, 600, "not")

    return write


@pytest.mark.parametrize(
    "page",
    [
        [not_in(lambda canvas: canvas.setFillGray(1))],
        [not_in(lambda canvas: canvas.setFillGray(0.99))],
        [not_in(lambda canvas: canvas.setFillAlpha(0))],
        [not_in(lambda canvas: canvas.addLiteral("3 Tr"))],
        [not_in(lambda canvas: None), lambda canvas: canvas.addLiteral("q 1 g 113 597 16 12 re f Q")],
    ],
)
def test_a_pdfs_hidden_words_are_left_out_and_reported(pdf, page):
    layout = of_file(pdf(page))
    assert (values(layout), warnings(layout)) == (["Wigs are covered."], [("STRUCK_TEXT", 1)])


def annotation(**entries):
    """A line for `draw` that adds an annotation over the "not"."""
    return lambda canvas: canvas._addAnnotation(PDFDictionary({"Rect": PDFArray([113, 597, 129, 609]), **entries}))


@pytest.mark.parametrize(
    ("mark", "is_doubted"),
    [
        (lambda canvas: canvas.line(113, 599, 129, 608), True),
        (lambda canvas: canvas.lines([(72, 570, 180, 640), (72, 640, 180, 570)]), True),
        (annotation(Subtype="/Line", L=PDFArray([113, 603, 129, 603])), True),
        (annotation(Subtype="/Ink", InkList=PDFArray([PDFArray([113, 602, 120, 604, 129, 603])])), True),
        (annotation(Subtype="/Redact"), True),
        (annotation(Subtype="/Square", IC=PDFArray([1, 1, 1])), True),
        (annotation(Subtype="/Square"), False),
        (at(114, 600, "XX"), True),
        (at(114, 600, "----"), True),
        (at(114, 601, "now"), True),
        (at(114.3, 600, "not"), False),
        (at(114, 600, "___"), False),
        (lambda canvas: canvas.line(72, 595, 170, 599), False),
        (lambda canvas: canvas.line(200, 570, 300, 640), False),
    ],
)
def test_a_paragraph_with_crossed_or_overtyped_words_is_doubted(pdf, mark, is_doubted):
    layout = of_file(pdf(["We cover scans.", not_in(lambda canvas: None), mark]))
    assert [text[:8] for text in unread(layout)] == ["Wigs are"] * is_doubted
    assert warnings(layout) == [("UNCLEAR_MARK", 1)] * is_doubted


def test_a_paragraph_with_a_clipped_word_is_doubted(pdf):
    layout = of_file(pdf([not_in(lambda canvas: canvas.addLiteral("60 500 40 40 re W n"))]))
    assert (unread(layout), warnings(layout)) == (["Wigs are not covered."], [("UNCLEAR_MARK", 1)])


def test_a_glyph_with_no_character_is_reported_with_its_page(pdf):
    path = pdf(["We cover scans."], ["Precerti#cation is required."])
    cmap = b"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <23> <0000> endbfchar endcmap"
    stream = b"99 0 obj <</Length %d>> stream\n%s\nendstream endobj\nxref\n" % (len(cmap), cmap)
    data = path.read_bytes().replace(b"/BaseFont /Helvetica /", b"/ToUnicode 99 0 R /BaseFont /Helvetica /")
    layout = read_layout("plan.pdf", data.replace(b"xref\n", stream, 1))
    assert (values(layout)[-1], warnings(layout)) == ("Precerti\ufffdcation is required.", [("DAMAGED_TEXT", 2)])


@pytest.mark.parametrize(
    ("look", "read"),
    [
        ('<w:color w:val="FFFFFF"/>', "Wigs are covered."),
        ('<w:color w:val="FEFEFE"/>', "Wigs are covered."),
        ('<w:sz w:val="2"/>', "Wigs are covered."),
        ('<w:color w:val="FFFFFF"/><w:shd w:val="clear" w:fill="000000"/>', "Wigs are not covered."),
    ],
)
def test_words_white_or_tiny_words_are_hidden(look, read):
    data = with_body(run("Wigs are ") + run("not ", look) + run("covered."))
    assert values(read_layout("plan.docx", data)) == [read]


@pytest.mark.parametrize(
    ("middle", "is_seen"),
    [
        ('<span style="opacity:0">not </span>', False),
        ('<span style="opacity:0.8">not </span>', True),
        ('<span style="color:rgba(0, 0, 0, 0)">not </span>', False),
        ('<style>i::after { content: attr(data-word) " " }</style><i data-word="not"></i>', True),
        ('<span style="font-size:0">not </span>', False),
        ('<font color="#FFFFFF">not </font>', False),
        ('<b style="color:white; background:red">not </b>', True),
        ('<style>@media screen { .old { display: none } }</style><i class="old">not </i>', False),
        ('<style>@media print { .old { display: none } }</style><i class="old">not </i>', True),
        ('<style>.no::before { content: "not " }</style><i class="no"></i>', True),
        ('<span style="position:absolute; left:-9999px">not </span>', False),
        ('<style>p .new { display: inline } .new { display: none }</style><i class="new">not </i>', True),
        ('<style>i { display: none } .new { display: inline }</style><i class="new">not </i>', True),
        ("n\u0336o\u0336t\u0336 ", False),
    ],
)
def test_a_web_page_is_read_as_the_screen_shows_it(middle, is_seen):
    assert values(of_text(f"<p>Wigs are {middle}covered.", ".html")) == [f"Wigs are {'not ' * is_seen}covered."]


@pytest.mark.parametrize(
    ("text", "suffix"),
    [("<ul><li>Wigs are usually<p>not covered.", ".html"), ("* Wigs are usually not\nCovered.", ".txt")],
)
def test_a_sentence_that_is_cut_after_its_verb_is_whole(text, suffix):
    assert [value.lower() for value in values(of_text(text, suffix))] == ["• wigs are usually not covered."]


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ('<style>li::marker { content: "✗ " }</style><ul><li>Wigs</ul>', "✗ Wigs"),
        ('<style>.no { list-style-type: "✗ " }</style><ul class=no><li>Wigs</ul>', "✗ Wigs"),
        ("<select multiple><option selected>Wigs<option>Scans<option selected>Meals</select>", "Wigs, Meals"),
        ('<div style="display:flex"><span>Wigs</span><span>Not covered</span></div>', "Wigs Not covered"),
    ],
)
def test_a_web_pages_markers_choices_and_columns_are_read(page, read):
    assert values(of_text(page, ".html")) == [read]


def test_a_whole_sentence_in_white_is_hidden():
    word = read_layout("plan.docx", with_body(run("Wigs are covered.", '<w:color w:val="FFFFFF"/>'), run("Scans.")))
    assert values(word) == values(of_text('<p style="color:#fff">Wigs are covered.<p>Scans.', ".html")) == ["Scans."]


@pytest.mark.parametrize(
    "page",
    [
        "<style>.tab-pane { display: none }</style><div class=tab-pane>Wigs.</div>",
        "<button aria-controls=more></button><div id=more hidden>Wigs.</div>",
    ],
)
def test_a_panel_that_a_click_opens_is_read(page):
    assert values(of_text(page, ".html")) == ["Wigs."]


def test_a_frame_is_read_if_the_page_holds_it_and_reported_if_not():
    layout = of_text('<iframe srcdoc="<p>Wigs.</p>"></iframe><iframe src="more.html"></iframe>', ".html")
    assert (values(layout), warnings(layout)) == (["Wigs."], [("UNREAD_OBJECT", None)])


def test_a_browsers_round_buttons_are_read_in_their_places(pdf):
    def buttons(canvas):
        for x in (110, 170):
            canvas.circle(x, 603, 4.7, stroke=0, fill=1)
            canvas.circle(x, 603, 4.7)
        canvas.circle(170, 603, 2.9, stroke=0, fill=1)

    page = [at(72, 600, "Wigs:"), at(120, 600, "Covered"), at(180, 600, "Not covered"), buttons]
    assert values(of_file(pdf(page))) == ["Wigs: Not covered"]


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("<p>Wigs cost $20<sup>1</sup><p><sup>1</sup> Only one each year.", ".html"),
        ("Wigs cost $20[^wigs]\n\n[^wigs]: Only one each year.", ".md"),
    ],
)
def test_a_footnotes_number_is_no_part_of_an_amount(text, suffix):
    found = element(of_text(text, suffix), "Wigs")
    assert (found.text.value, [note.value for note in found.footnotes]) == ("Wigs cost $20¹", ["¹ Only one each year."])


def test_with_no_pages_a_mark_has_the_next_legend():
    layout = of_text("<p>We cover wigs.*<p>*Only one each year.<p>We cover scans.*<p>*Ask us first.", ".html")
    notes = [element(layout, words).footnotes[0].value for words in ("wigs", "scans")]
    assert notes == ["*Only one each year.", "*Ask us first."]
