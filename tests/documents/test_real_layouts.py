"""The layouts of four of the real plans beside this repository: a schedule, a handbook and two booklets."""

import json
import re
import unicodedata
from collections import defaultdict

import pypdfium2
import pytest
from pypdfium2 import raw

from tests.documents.looking import element, letters, letters_by_page, of_file

SCHEDULE, BOOKLET = "harvardpilgrim-hmo-schedule-2026", "uhc-princeton-spd-2024"
PLANS = (SCHEDULE, BOOKLET, "aetna-better-health-il-handbook-2025", "itpeu-union-plan-2024")


def words(text):
    return set(re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKC", text).lower()))


def has_fields(page):
    """A form's words are in no text layer."""
    notes = (raw.FPDFPage_GetAnnot(page.raw, at) for at in range(raw.FPDFPage_GetAnnotCount(page.raw)))
    return any(raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_WIDGET for note in notes)


def texts(each):
    return each.text, *(cell.text for cell in each.cells)


@pytest.fixture(scope="module")
def layouts(shared):
    return {name: of_file(shared / "plans" / f"{name}.pdf") for name in PLANS}


def test_no_word_is_unread(layouts):
    assert {name: layout.unread for name, layout in layouts.items() if layout.unread} == {}


def test_the_words_of_the_keyed_provisions_are_kept(shared, layouts):
    kept = []
    for name, layout in layouts.items():
        read = defaultdict(set)
        for each in layout.elements:
            said = words(
                " ".join((*each.heading, *(text.value for text in texts(each)), *(c.header.value for c in each.cells)))
            )
            for page in {box.page for text in texts(each) for box in text.boxes}:
                read[page] |= said
        for wanted in json.loads((shared / "eval" / "keys" / f"{name}.json").read_text())["provisions"].values():
            own = words(wanted["text"])
            kept.append(len(own & set().union(*(read[page] for page in wanted["pages"]))) >= 0.8 * len(own))
    assert sum(kept) >= 0.998 * len(kept)


def test_every_line_is_on_the_page_that_its_box_names(shared, layouts):
    for name, layout in layouts.items():
        document = pypdfium2.PdfDocument(shared / "plans" / f"{name}.pdf")
        pages = letters_by_page(document)
        altered = {each.page for each in layout.diagnostics} | {
            number for number, page in enumerate(document, 1) if has_fields(page)
        }
        for text in (text for each in layout.elements for text in texts(each)):
            lines = [(box.page, text.value[box.start : box.end]) for box in text.boxes]
            assert letters("".join(line for _, line in lines)) == letters(text.value)
            placed = [(page, word) for page, line in lines for word in line.split() if page not in altered]
            assert not [(name, page, word) for page, word in placed if letters(word) not in pages[page - 1]]


@pytest.mark.parametrize("service", ["Dialysis", "Hospice", "Prosthetic", "Acupuncture"])
def test_a_schedule_keeps_its_rows_with_their_costs(layouts, service):
    assert any(
        each.cells and service in " ".join((*each.heading, each.text.value)) for each in layouts[SCHEDULE].elements
    )


def test_plain_headings_stand_under_the_parts_that_the_contents_page_gives(layouts):
    layout = layouts[BOOKLET]
    assert element(layout, "Aroma therapy").heading == ("What’s Not Covered", "Alternative Medicine")
    paths = {each.heading for each in layout.elements}
    assert {
        ("What’s Not Covered", "Mental Health/Substance Use Disorder"),
        ("BENEFITS SUMMARY", "Rehabilitation Services"),
    } <= paths
    assert layout.title.startswith("Princeton University")
    assert layout.printed_pages[46] == "43"
