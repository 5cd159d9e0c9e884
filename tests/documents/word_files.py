"""Small helpers for writing Word files."""

import io

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def with_body(*paragraphs):
    """A DOCX whose paragraphs hold some XML."""
    document = docx.Document()
    document.styles.add_style("Old", 2).font.strike = True
    for inner in paragraphs:
        document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w', 'wp')}>{inner}</w:p>"))
    return saved(document)


def run(words, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def with_table(*rows):
    """A DOCX with one table, whose cells hold some XML."""
    document = docx.Document()
    cells = ("".join(f"<w:tc><w:p>{inner}</w:p></w:tc>" for inner in row) for row in rows)
    table = "".join(f"<w:tr>{row}</w:tr>" for row in cells)
    document.element.body.insert(-1, parse_xml(f"<w:tbl {nsdecls('w', 'wp')}>{table}</w:tbl>"))
    return saved(document)
