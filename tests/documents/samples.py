"""Small helpers for drawing pages."""

from importlib.resources import files
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

SAMPLE = Path(str(files("covertrace.sample")))
FILLER = "This line is long enough to show where the right margin of the page lies, as any full line of text does."


def draw(path, *pages, **settings):
    """A PDF of pages of lines. A line is its words, or (words, size, x), in bold if the size is over 10.

    A callable is given the canvas, and None leaves a blank line.
    """
    canvas = Canvas(str(path), pagesize=(612, 792), **settings)
    for lines in pages:
        y = 700
        for line in lines:
            if callable(line):
                line(canvas)
                continue
            words, size, x = line if isinstance(line, tuple) else (line or "", 10, 72)
            y -= 1.25 * size + 8 * (size > 10)
            canvas.setFont("Helvetica-Bold" if size > 10 else "Helvetica", size)
            canvas.drawString(x, y, words)
        canvas.showPage()
    canvas.save()
    return path


def at(x, y, words, bold=False, size=10):
    """A line for `draw` that stands at a place of its own."""

    def write(canvas):
        canvas.setFont("Helvetica-Bold" if bold else "Helvetica", size)
        canvas.drawString(x, y, words)

    return write


def heading(words, size=16):
    return words, size, 72


def grid(rows, top=700, edges=(72, 300, 540), height=40):
    """A ruled table for `draw`. A row of one cell runs across it, and a line that starts with * is bold."""

    def write(canvas):
        for index, row in enumerate(rows):
            upper = top - height * index
            canvas.grid(list(edges) if len(row) > 1 else [edges[0], edges[-1]], [upper, upper - height])
            for left, cell in zip(edges, row, strict=False):
                for number, line in enumerate(cell.splitlines()):
                    at(left + 4, upper - 12 - 16 * number, line.lstrip("*"), bold=line.startswith("*"))(canvas)

    return write
