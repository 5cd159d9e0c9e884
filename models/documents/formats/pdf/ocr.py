"""Pages with no text layer, and pictures of text, read by tesseract."""

import csv
import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from itertools import groupby
from statistics import median

import pypdfium2 as pdfium
from PIL import Image

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.formats.pdf.opening import in_pixels, picture_of
from covertrace.models.documents.formats.pdf.runs import add_words
from covertrace.models.documents.formats.pdf.sheet import Bounds, Run, Sheet
from covertrace.models.documents.text import plain

LONGEST_SIDE, THUMBNAIL_SIDE = 2200, 200
PATIENCE = 120  # In seconds.
LEAST_CONFIDENCE = 60  # Below this, a line is the ink of a picture.
_MISREAD_BULLETS = frozenset("e*«»¢°©®+•")


def can_ocr() -> bool:
    return shutil.which("tesseract") is not None


def ocr_sheet(page: pdfium.PdfPage, number: int) -> Sheet:
    """The page's words as tesseract sees them: none if it fails."""
    return _read(picture_of(page, LONGEST_SIDE, grayscale=True), page, number)


def looks_printed(page: pdfium.PdfPage, figure: Bounds) -> bool:
    """Whether a picture is mostly bare paper, as a photograph is not."""
    small = picture_of(page, THUMBNAIL_SIDE, grayscale=True)
    shades = small.crop(in_pixels(figure, small, page)).histogram()
    return sum(shades[200:]) > 0.6 * sum(shades)


def ocr_figures(page: pdfium.PdfPage, number: int, figures: list[Bounds]) -> list[Run]:
    """The words in some of a page's pictures."""
    whole = picture_of(page, LONGEST_SIDE, grayscale=True)
    only = Image.new("L", whole.size, 255)
    for box in (in_pixels(figure, whole, page) for figure in figures):
        only.paste(whole.crop(box), box)
    return _read(only, page, number).runs


def _read(image: Image.Image, page: pdfium.PdfPage, number: int) -> Sheet:
    width, height = page.get_size()
    scale, picture = LONGEST_SIDE / max(width, height), io.BytesIO()
    image.save(picture, "PPM")
    sheet = Sheet(number=number, width=width, height=height, pictured=True, scanned=True)
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    command = ["tesseract", "stdin", "stdout", "--dpi", str(round(72 * scale)), "-c", "tessedit_do_invert=0", "tsv"]
    try:
        done = subprocess.run(command, input=picture.getvalue(), capture_output=True, timeout=PATIENCE, env=one_thread)
    except subprocess.SubprocessError:
        return sheet
    add_words(_words("" if done.returncode else done.stdout.decode(), scale), sheet)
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
            text = glyph or plain(row["text"]) or row["text"]
            yield Run(text, left, left + width, base, size, first=width, glyph=glyph)


def _even_sizes(runs: list[Run]) -> None:
    """Measured sizes wobble: those near the page's usual one are that one."""
    usual = round(median(run.size for run in runs)) if runs else 0
    for run in runs:
        run.size = usual if run.size < 1.18 * usual else min(2 * round(run.size / 2), 1.6 * usual)
