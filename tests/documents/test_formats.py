"""Word files, web pages and text, read as a person sees them."""

import io
import re
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covertrace.models.documents.layout import read_layout
from covertrace.schemas.base import InputError
from tests.documents.looking import cells, element, lead_of, of_text, values, warnings
from tests.documents.word_files import run, saved, with_body

FORMATS = {
    ".md": "# Covered Services\n## Dialysis\nWe cover it at a center or at home.\n# Exclusions\n- Wigs\n- Massage",
    ".html": """
        <nav>Home | Benefits</nav><script>track()</script>
        <h1>Covered Services</h1><p><b>Dialysis</b></p><div>We cover <i>it</i> at a center or<br>at&nbsp;home.</div>
        <h1>Exclusions</h1><ul><li><p>Wigs</p></li><li>Massage</li></ul>
    """,
    ".txt": "COVERED SERVICES\n\nDialysis\nWe cover it at a center\nor at home.\n\nEXCLUSIONS\n\n* Wigs\n* Massage\n",
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_formats_agree(suffix):
    elements = [each for each in of_text(FORMATS[suffix], suffix).elements if each.form != "heading"]
    assert [(" > ".join(each.heading).title(), each.text.value) for each in elements] == [
        ("Covered Services > Dialysis", "We cover it at a center or at home."),
        ("Exclusions", "• Wigs"),
        ("Exclusions", "• Massage"),
    ]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_in_the_encodings_that_windows_saves(suffix, encoding):
    words = "We don’t cover café meals."
    assert values(read_layout(f"plan{suffix}", words.encode(encoding))) == [words]


def test_odd_spaces_loose_accents_and_padding_change_nothing():
    layout = of_text("#\xa0Exclusions\n-\xa0Toupe\u0301es\x1a")
    assert [(each.form, each.text.value) for each in layout.elements] == [
        ("heading", "Exclusions"),
        ("item", "• Toupées"),
    ]


def test_a_form_feed_starts_a_page_of_text():
    assert element(of_text("EXCLUSIONS\n\n* Wigs\n\f* Massage", ".txt"), "Massage").text.boxes[0].page == 2


@pytest.mark.parametrize(
    "struck",
    [
        "<del>not </del>",
        "<b><strike>not </strike></b>",
        '<span style="color:red; text-decoration: underline line-through">not </span>',
        '<span style="DISPLAY:none">not </span>',
        '<span class="old">not </span>',
        "<span hidden>not </span>",
    ],
)
def test_a_web_pages_struck_and_hidden_words_are_left_out(struck):
    layout = of_text(f"<style>p .old {{ text-decoration: line-through }}</style><p>Wigs are {struck}covered.", ".html")
    assert (values(layout), warnings(layout)) == (["Wigs are covered."], [("STRUCK_TEXT", None)])


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ('<img src="i.png" alt="Not covered">', "Not covered"),
        ('<i class="icon" aria-label="No"></i>', "No"),
        ("<svg><title>Yes</title></svg>", "Yes"),
        ('<input type="checkbox" checked>', "☒"),
        ("<select><option>Yes<option selected>No</select>", "No"),
        ("&#10004;", "✓"),
    ],
)
def test_a_picture_or_control_in_a_cell_is_read(markup, words):
    layout = of_text(f"<table><tr><th>Service<th>Covered<tr><td>Wigs<td>{markup}</table>", ".html")
    assert cells(element(layout, "Wigs")) == [("covered", words)]


def test_line_breaks_part_a_list_but_not_a_sentence():
    layout = of_text("<p>Wigs are<br>Not Covered.</p><p>We exclude:<br>Massage<br>Meals</p>", ".html")
    assert (values(layout)[0], lead_of(layout, "Meals")) == ("Wigs are Not Covered.", "We exclude:")


def field(step, inner=""):
    return f'<w:r><w:fldChar w:fldCharType="{step}">{inner}</w:fldChar></w:r>'


CODE = "<w:r><w:instrText>IF plan = gold</w:instrText></w:r>"


@pytest.mark.parametrize(
    ("middle", "read"),
    [
        (run("not ", "<w:b/><w:strike/>"), ""),
        (run("not ", "<w:dstrike/>"), ""),
        (run("not ", "<w:vanish/>"), ""),
        (run("not ", '<w:rStyle w:val="Old"/>'), ""),
        ("<w:del><w:r><w:delText>not </w:delText></w:r></w:del>", ""),
        (run("not ", '<w:strike w:val="0"/>'), "not "),
        (f"<w:ins>{run('not ')}</w:ins>", "not "),
        (f"<w:r><w:br/></w:r>{run('not')}<w:r><w:br/></w:r>", "not "),
        (f'<w:fldSimple w:instr="MERGEFIELD a">{run("not ")}</w:fldSimple>', "not "),
        (field("begin") + CODE + run("gold") + field("separate") + run("not ") + field("end"), "not "),
        (field("begin") + "<w:r><w:instrText>MACROBUTTON None not </w:instrText></w:r>" + field("end"), "not "),
        ('<w:r><w:pict><v:textpath xmlns:v="urn:vml" string="not"/></w:pict></w:r>', "not "),
        (run("\uf0b3 ", '<w:rFonts w:ascii="Symbol"/>'), "≥ "),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('not ')}</w:sdtContent></w:sdt>", "not "),
        ('<w:r><w:drawing><wp:inline><wp:docPr id="1" descr="never"/></wp:inline></w:drawing></w:r>', "never "),
    ],
)
def test_word_gives_the_live_words_only(middle, read):
    data = with_body(run("Wigs are ") + middle + run("covered."))
    assert values(read_layout("plan.docx", data)) == [f"Wigs are {read}covered."]


@pytest.mark.parametrize(
    ("mark", "read"),
    [
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "✓"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="F0A3"/></w:r>', "☐"),
        (field("begin") + '<w:r><w:instrText>SYMBOL 251 \\f "Wingdings"</w:instrText></w:r>' + field("end"), "✗"),
        (f"<w:sdt><w:sdtPr><w:checkbox><w:checked/></w:checkbox></w:sdtPr>{run('◉')}</w:sdt>", "☒"),
        (run("û", '<w:rFonts w:ascii="Wingdings"/>'), "✗"),
        (field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>") + field("end"), "☒"),
        (field("begin", '<w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData>') + field("end"), "☐"),
    ],
)
def test_words_ticks_and_boxes_stay_as_characters(mark, read):
    assert values(read_layout("plan.docx", with_body(mark + run(" Wigs"))), "item") == [f"{read} Wigs"]


def test_word_gives_its_headings_lists_and_tables():
    document = docx.Document()
    document.add_heading("Schedule")
    table = document.add_table(3, 2)
    for row, words in zip(table.rows, [("Service", "You pay"), ("Surgery", "$50"), ("Scans", "")], strict=True):
        row.cells[0].text, row.cells[1].text = words
    table.cell(1, 1).merge(table.cell(2, 1))
    document.add_heading("Exclusions")
    for words, style in (("Comforts, such as:", "List Number"), ("Wigs", "List Bullet 2"), ("Meals", "List Number")):
        document.add_paragraph(words, style)
    layout = read_layout("plan.docx", saved(document))
    assert (element(layout, "Scans").heading, cells(element(layout, "Scans"))) == (("Schedule",), [("cost", "$50")])
    assert (values(layout, "item")[1:], lead_of(layout, "Wigs")) == (["• Wigs", "2. Meals"], "1. Comforts, such as:")


def with_chunk(name, chunk):
    source, data = zipfile.ZipFile(io.BytesIO(with_body(run("We exclude:")))), io.BytesIO()
    additions = {
        b"<w:sectPr": b'<w:altChunk r:id="chunk"/>',
        b"</Relationships>": f'<Relationship Id="chunk" Type="a/aFChunk" Target="/word/{name}"/>'.encode(),
    }
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"word/{name}", chunk)
        for member in source.namelist():
            content = source.read(member)
            for mark, addition in additions.items() if "document.xml" in member else ():
                content = content.replace(mark, addition + mark)
            archive.writestr(member, content)
    return data.getvalue()


@pytest.mark.parametrize("name", ["chunk.html", "chunk.txt", "chunk.mht", "chunk.docx"])
def test_a_file_embedded_in_word_is_read(name):
    chunks = {"chunk.mht": "Content-Type: text/html\n\n<p>Wigs.", "chunk.docx": with_body(run("Wigs."))}
    assert values(read_layout("plan.docx", with_chunk(name, chunks.get(name, "Wigs.")))) == ["We exclude:", "Wigs."]


def test_embedded_rich_text_is_reported_as_unread():
    layout = read_layout("plan.docx", with_chunk("chunk.rtf", r"{\rtf1\b Wigs.}"))
    assert ([text.value for text in layout.unread], warnings(layout)) == (["Wigs."], [("UNREAD_TEXT", 1)])


def test_a_docx_that_unpacks_to_too_much_is_refused_unread():
    with pytest.raises(InputError, match="unpacks to more than"):
        read_layout("plan.docx", with_chunk("chunk.txt", b" " * 31 * 2**20))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.pdf", b"%PDF-1.7\n1 0 obj", "damaged or is not a PDF"),
        ("cut.docx", b"PK\x03\x04", "not a DOCX"),
        ("other.docx", b"PK\x05\x06" + bytes(18), "not a DOCX"),
        ("picture.png", b"\x89PNG", "must be a .pdf"),
        ("deep.html", b"<div>" * 200 + b"Wigs", "nested more than"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(InputError, match=cause):
        read_layout(name, data)


PIECES = [
    *("\n", "\n\n", "\n# ", "\n## ", "\n- ", "\n  - ", "\n1. ", "\n(a) ", " | ", "\n|-|-|\n", "**", "\f", " "),
    *("; ", ": ", ". ", " • ", "(", ")", "† ", ".... ", "☐ ", "$5", "X", "7", "Part 2", "Section 2.1 ", "9.01 A"),
    *("Exclusions", "Not covered", "We cover", "surgery", "Service", "You pay", "Basic Option", "Rider", "(continued)"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([".md", ".txt"]))
def test_any_text_gives_elements_that_keep_its_words(text, suffix):
    layout = read_layout(f"plan{suffix}", text.encode())
    assert layout.unread == []
    assert all(each.text.value and (each.parent is None or each.parent < at) for at, each in enumerate(layout.elements))
    read = " ".join(text.value for each in layout.elements for text in (each.text, *(c.text for c in each.cells)))
    assert "|" in text or "(continued)" in text or len(re.findall("surgery", read)) == text.count("surgery")


@pytest.mark.parametrize("parts", ["paragraphs", "tags"])
def test_a_docx_of_very_many_parts_is_refused_unread(monkeypatch, parts):
    monkeypatch.setattr(f"covertrace.models.documents.formats.word.package.MOST_{parts.upper()}", 2)
    with pytest.raises(InputError, match=f"more than 2 {parts}"):
        read_layout("plan.docx", with_body(*[run("Wigs.")] * 3))


def test_a_sentence_in_words_footer_is_kept_once():
    document, note = docx.Document(), "Services from a provider outside the network are never paid for."
    document.add_paragraph("We cover scans.")
    document.sections[0].header.paragraphs[0].text = "Acme Health"
    document.sections[0].footer.paragraphs[0].text = note
    assert values(read_layout("plan.docx", saved(document))) == ["We cover scans.", note]


def test_a_spreadsheet_embedded_in_word_is_reported():
    sheet = '<w:r><w:object><o:OLEObject xmlns:o="urn:office" ProgID="Excel.Sheet.12"/></w:object></w:r>'
    assert warnings(read_layout("plan.docx", with_body(run("See below.") + sheet))) == [("UNREAD_OBJECT", None)]


def test_a_large_picture_in_word_is_reported():
    picture = '<w:r><w:drawing><wp:extent cx="5000000"/><a:blip xmlns:a="urn:drawing"/></w:drawing></w:r>'
    assert warnings(read_layout("plan.docx", with_body(run("See below.") + picture))) == [("UNREAD_OBJECT", None)]


def test_a_list_goes_on_after_an_inner_one_that_counts_alike():
    page = '<ol type="A"><li>All of:<ol><li>Pain<li>One of:<ol><li>X-ray<li>Scan</ol><li>Referral</ol></ol>'
    assert lead_of(of_text(page, ".html"), "Referral") == "A. All of:"


CHOICES = '<w:default w:val="1"/><w:listEntry w:val="covered"/><w:listEntry w:val="excluded"/>'


@pytest.mark.parametrize(
    ("paragraphs", "read"),
    [
        (["<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>" + run("Wigs are"), run("Not Covered.")], "Wigs are Not Covered."),
        ([run("Massage and wigs"), run("are not covered.")], "Massage and wigs are not covered."),
        ([run("WIGS ARE NOT"), run("COVERED AT ALL.")], "WIGS ARE NOT COVERED AT ALL."),
        ([run("Wigs cost $20") + run("2", '<w:vertAlign w:val="superscript"/>')], "Wigs cost $20²"),
        ([run("Wigs: ") + field("begin", f"<w:ddList>{CHOICES}</w:ddList>") + field("end")], "Wigs: excluded"),
    ],
)
def test_word_gives_the_sentence_that_it_shows(paragraphs, read):
    assert values(read_layout("plan.docx", with_body(*paragraphs))) == [read]


GRID = """
+---------+---------+
| Service | You pay |
+=========+=========+
| Hearing | Not     |
| aids    | covered |
+---------+---------+
"""


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (GRID, ".txt"),
        (GRID, ".md"),
        (GRID.translate(str.maketrans("+-=|", "┼─═│")), ".txt"),
        ("Service        You pay\nHearing aids   Not\n               covered", ".txt"),
        ("<table><tr><th>Service<th>You pay<tr><td>Hearing aids<td hidden>$5<td>Not covered</table>", ".html"),
    ],
)
def test_a_wrapped_or_hidden_cell_leaves_its_row_whole(text, suffix):
    assert cells(element(of_text(text, suffix), "Hearing aids")) == [("cost", "Not covered")]


def test_two_columns_of_text_are_read_one_after_the_other():
    prose = (
        "We cover surgery and scans     We do not cover wigs or any\nwhen a doctor orders them.     kind of massage."
    )
    lists = of_text("COVERED     NOT COVERED\nScans       Wigs\nSurgery     Massage", ".txt")
    assert values(of_text(prose, ".txt"))[1] == "We do not cover wigs or any kind of massage."
    assert [element(lists, words).heading for words in ("Surgery", "Wigs")] == [("COVERED",), ("NOT COVERED",)]


@pytest.mark.parametrize(
    ("text", "suffix", "read"),
    [
        ("Wigs are not\n\nPage 1\n\fcovered.", ".txt", "Wigs are not covered."),
        ("> Wigs are not\n> covered.", ".txt", "Wigs are not covered."),
        ("Wigs are ~not~ covered for ~five or ~six days.", ".md", "Wigs are covered for ~five or ~six days."),
    ],
)
def test_what_is_typed_inside_a_sentence_is_no_part_of_it(text, suffix, read):
    assert values(of_text(text, suffix)) == [read]
