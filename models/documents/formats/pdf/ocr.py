"""Pages with no text layer, read by tesseract."""

import csv
import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from itertools import groupby
from statistics import median

import pypdfium2 as pdfium

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.formats.pdf.runs import add_words
from covertrace.models.documents.formats.pdf.sheet import Run, Sheet
from covertrace.models.documents.text import plain

LONGEST_SIDE = 2200
PATIENCE_SECONDS = 120
LEAST_CONFIDENCE = 60  # Below this, a line is the ink of a picture.
_MISREAD_BULLETS = frozenset("e*«»¢°©®+•")


def can_ocr() -> bool:
    return shutil.which("tesseract") is not None


def ocr_sheet(page: pdfium.PdfPage, number: int) -> Sheet:
    """The page's words as tesseract sees them: none if it fails."""
    width, height = page.get_size()
    scale = LONGEST_SIDE / max(width, height)
    picture = io.BytesIO()
    page.render(scale=scale, grayscale=True).to_pil().save(picture, "PPM")
    sheet = Sheet(number=number, width=width, height=height, pictured=True, scanned=True)
    try:
        table = subprocess.run(
            ["tesseract", "stdin", "stdout", "--dpi", str(round(72 * scale)), "-c", "tessedit_do_invert=0", "tsv"],
            input=picture.getvalue(),
            capture_output=True,
            check=True,
            timeout=PATIENCE_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        ).stdout.decode()
    except subprocess.SubprocessError:
        return sheet
    add_words(_words(table, scale), sheet)
    _even_sizes(sheet.runs)
    return sheet


def _words(table: str, scale: float) -> Iterator[Run]:
    rows = csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE)
    found = (row for row in rows if (row["text"] or "").strip())
    for _, group in groupby(found, key=lambda row: (row["block_num"], row["par_num"], row["line_num"])):
        line = list(group)
        upright = [row for row in line if not set(row["text"]) & set("gjpqy,;()") and len(row["text"]) > 1] or line
        base = median(int(row["top"]) + int(row["height"]) for row in upright) / scale
        size = max((base - min(int(row["top"]) for row in line) / scale) / 0.72, 2)
        if median(float(row["conf"]) for row in line) < LEAST_CONFIDENCE:
            continue
        for row in line:
            left, width = int(row["left"]) / scale, int(row["width"]) / scale
            glyph = BULLET if row is line[0] and len(line) > 1 and row["text"] in _MISREAD_BULLETS else ""
            yield Run(
                glyph or plain(row["text"]) or row["text"], left, left + width, base, size, first=width, glyph=glyph
            )


def _even_sizes(runs: list[Run]) -> None:
    """Measured sizes wobble: those near the page's usual one are that one."""
    usual = round(median(run.size for run in runs)) if runs else 0
    for run in runs:
        run.size = usual if run.size < 1.18 * usual else min(2 * round(run.size / 2), 1.6 * usual)
