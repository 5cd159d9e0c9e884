"""Writes a document of headings, paragraphs, list items and tables in each format that a payer might use.

A part is a table (a list of rows), a heading ("# Title"), a list item ("- a. Words", two spaces in for each level) or a
paragraph. A line break in a cell parts its paragraphs.
"""

import csv
import re
from html import escape

import docx
import openpyxl
from docx.shared import Pt
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

ITEM = re.compile(r"( *)- (?:(\w{1,3}[.)]) )?(.*)")
HEADING = re.compile(r"(#+) (.*)")


def rows_of(parts):
    for part in parts:
        yield from [*part, []] if isinstance(part, list) else [[part.lstrip("# -")]]


def as_csv(parts, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows_of(parts))


def as_xlsx(parts, path):
    book = openpyxl.Workbook()
    for row in rows_of(parts):
        book.active.append([int(cell) if re.fullmatch(r"[1-9]\d*", cell) else cell or None for cell in row])
    book.save(path)


def as_docx(parts, path):
    document = docx.Document()
    for part in parts:
        if isinstance(part, list):
            for row, values in zip(document.add_table(len(part), len(part[0])).rows, part, strict=True):
                for cell, value in zip(row.cells, values, strict=True):
                    cell.text, *others = value.split("\n")
                    for other in others:
                        cell.add_paragraph(other)
        elif heading := HEADING.match(part):
            document.add_heading(heading[2], len(heading[1]))
        elif item := ITEM.match(part):
            paragraph = document.add_paragraph(f"{item[2] or '•'}\t{item[3]}")
            paragraph.paragraph_format.left_indent = Pt(36 + 12 * len(item[1]))
            paragraph.paragraph_format.first_line_indent = Pt(-18)
        else:
            document.add_paragraph(part)
    document.save(path)


def as_html(parts, path):
    out, lists = [], []
    for part in [*parts, ""]:
        item = ITEM.match(part) if isinstance(part, str) else None
        while len(lists) > (len(item[1]) // 2 + 1 if item else 0):
            out.append(f"</li></{lists.pop()}>")
        if item:
            is_new = len(lists) <= len(item[1]) // 2
            lists += ["ol" if item[2] else "ul"] if is_new else []
            out += [f"<{lists[-1]} type='{(item[2] or 'disc')[0]}'>" if is_new else "</li>", f"<li>{escape(item[3])}"]
        elif isinstance(part, list):
            cells = (["<p>" + escape(cell).replace("\n", "</p><p>") + "</p>" for cell in row] for row in part)
            out += ["<table>", *(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in cells), "</table>"]
        elif heading := HEADING.match(part):
            out.append(f"<h{len(heading[1])}>{escape(heading[2])}</h{len(heading[1])}>")
        else:
            out.append(f"<p>{escape(part)}</p>")
    path.write_text(f"<meta charset='utf-8'><body>{''.join(out)}</body>", encoding="utf-8")


def as_pdf(parts, path):
    styles, flow = getSampleStyleSheet(), []
    small = ParagraphStyle("cell", fontSize=8, leading=10, spaceAfter=5)
    for part in parts:
        if isinstance(part, list):
            rows = [[[Paragraph(escape(line), small) for line in cell.split("\n")] for cell in row] for row in part]
            style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("VALIGN", (0, 0), (-1, -1), "TOP")]
            flow += [Spacer(1, 6), Table(rows, style=style, repeatRows=1), Spacer(1, 10)]
        elif heading := HEADING.match(part):
            flow.append(Paragraph(escape(heading[2]), styles[f"Heading{len(heading[1])}"]))
        elif item := ITEM.match(part):
            inset = 12 * len(item[1])
            style = ParagraphStyle("item", leftIndent=36 + inset, bulletIndent=18 + inset, spaceBefore=3)
            flow.append(Paragraph(escape(item[3]), style, bulletText=item[2] or "•"))
        else:
            flow.append(Paragraph(escape(part), styles["BodyText"]))
    SimpleDocTemplate(str(path)).build(flow)


WRITERS = {"csv": as_csv, "xlsx": as_xlsx, "docx": as_docx, "html": as_html, "pdf": as_pdf}


def table(text):
    """Rows on lines, cells between bars, and ¶ for a break in a cell."""
    return [[cell.strip().replace("¶", "\n") for cell in line.split("|")] for line in text.strip().splitlines()]
