"""Makes plan.pdf from plan.md: `python -m covertrace.sample.typeset`. It needs reportlab, a development dependency."""

from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    Flowable,
    PageBreak,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
    Table,
    TableStyle,
)

MARKDOWN = MarkdownIt("commonmark").enable("table")
BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=12, leading=16, spaceAfter=9)
ITEM = ParagraphStyle("item", BODY, leftIndent=32, bulletIndent=10, bulletFontName="Times-Roman", bulletFontSize=12)
HEADINGS = {
    tag: ParagraphStyle(
        tag, fontName="Helvetica-Bold", fontSize=size, leading=size + 5, spaceBefore=12, spaceAfter=6, keepWithNext=True
    )
    for tag, size in (("h1", 26), ("h2", 18), ("h3", 13))
}


def typeset(source: Path, target: Path) -> None:
    tree = SyntaxTreeNode(MARKDOWN.parse(source.read_text(encoding="utf-8")))
    story = [flowable for node in tree.children for flowable in _flowables(node)]
    document = SimpleDocTemplate(str(target), pagesize=LETTER, title="Larkspur Health Plan", invariant=True)
    document.build([Spacer(0, 160), *story], onLaterPages=_margins)


def _flowables(node: SyntaxTreeNode) -> Iterator[Flowable]:
    if node.tag == "h2":
        yield PageBreak()
    if node.type == "table":
        yield from (_table(node), Spacer(0, 10))
    elif node.tag in ("ul", "ol"):
        for number, item in enumerate(node.children, 1):
            yield Paragraph(_markup(item.children[0]), ITEM, bulletText="•" if node.tag == "ul" else f"{number}.")
    else:
        yield Paragraph(_markup(node), HEADINGS.get(node.tag, BODY))


def _markup(node: SyntaxTreeNode) -> str:
    markup: str = MARKDOWN.renderInline(node.children[0].content)
    return f"<b>{markup}</b>" if node.tag == "th" else markup


def _table(node: SyntaxTreeNode) -> Table:
    rows = [
        [Paragraph(_markup(cell), BODY) for cell in row.children] for part in node.children for row in part.children
    ]
    style = TableStyle([("GRID", (0, 0), (-1, -1), 0.5, "gray"), ("BACKGROUND", (0, 0), (-1, 0), "lavender")])
    return Table(rows, colWidths=(190, 135, 135), style=style, repeatRows=1)


def _margins(canvas: Canvas, document: BaseDocTemplate) -> None:
    canvas.setFont("Helvetica", 9)
    canvas.drawString(78, 750, "Larkspur Health Plan (invented)")
    canvas.drawRightString(534, 40, f"Page {canvas.getPageNumber()}")


if __name__ == "__main__":
    typeset(Path(__file__).with_name("plan.md"), Path(__file__).with_name("plan.pdf"))
