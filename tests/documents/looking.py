"""Small helpers for looking at a layout."""

import re
import textwrap
import unicodedata

from covertrace.models.documents.layout import read_layout


def of_file(path, pages=None):
    return read_layout(path.name, path.read_bytes(), pages)


def of_text(text, suffix=".md"):
    return read_layout(f"plan{suffix}", textwrap.dedent(text).encode())


def element(layout, words):
    """The one element whose text holds some words."""
    (found,) = [each for each in layout.elements if words in each.text.value]
    return found


def values(layout, *forms):
    return [each.text.value for each in layout.elements if not forms or each.form in forms]


def lead_of(layout, words):
    """The words of the element that leads the list in which some stand."""
    parent = element(layout, words).parent
    return None if parent is None else layout.elements[parent].text.value


def cells(row):
    return [(cell.holds, cell.text.value) for cell in row.cells]


def warnings(layout):
    return [(each.code, each.page) for each in layout.diagnostics]


def letters(text):
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


def letters_by_page(pdf):
    return [letters(page.get_textpage().get_text_range()) for page in pdf]
