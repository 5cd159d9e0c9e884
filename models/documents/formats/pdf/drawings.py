"""The rules, drawn bullets and pictures on a page."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import PdfMatrix, raw

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.formats.pdf.sheet import Bounds, Rule, Run, Sheet

THIN = 3.2
MOST_SEGMENTS = 2000
DEEPEST_FORM = 8


def upright(page: pdfium.PdfPage, turns: int) -> tuple[PdfMatrix, float, float]:
    """The map from the page's own space to the sheet's, and the sheet's width and height."""
    left, bottom, right, top = page.get_bbox()
    matrix, width, height = PdfMatrix(1, 0, 0, -1, -left, top), right - left, top - bottom
    for _ in range((page.get_rotation() // 90 + turns) % 4):
        matrix, width, height = matrix.multiply(PdfMatrix(0, 1, -1, 0, height, 0)), height, width
    return matrix, width, height


def add_drawings(page: pdfium.PdfPage, matrix: PdfMatrix, sheet: Sheet) -> None:
    """Put the page's rules and drawn bullets on the sheet."""
    objects = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw)))
    _add_objects(objects, matrix, sheet, 0)


def merge_rules(sheet: Sheet) -> None:
    sheet.across, sheet.down = _merged(sheet.across), _merged(sheet.down)


def _add_objects(objects: Iterator[Any], matrix: PdfMatrix, sheet: Sheet, depth: int) -> None:
    for drawn in objects:
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(drawn, matrix, sheet)
        elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING):
            left, top, right, bottom = _bounds(drawn, matrix)
            sheet.painted.append((left, top, right, bottom))
            is_large = (right - left) * (bottom - top) > 0.2 * sheet.width * sheet.height
            sheet.pictured |= is_large and kind == raw.FPDF_PAGEOBJ_IMAGE
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < DEEPEST_FORM:
            parts = (raw.FPDFFormObj_GetObject(drawn, index) for index in range(raw.FPDFFormObj_CountObjects(drawn)))
            _add_objects(parts, _matrix_of(drawn).multiply(matrix), sheet, depth + 1)


def _add_path(path: Any, matrix: PdfMatrix, sheet: Sheet) -> None:
    left, top, right, bottom = _bounds(path, matrix)
    width, height = right - left, bottom - top
    segments = raw.FPDFPath_CountSegments(path)
    if min(width, height) > THIN:
        sheet.painted.append((left, top, right, bottom))
    if 2.2 < width < 7 and abs(width - height) < 1 and (segments > 6 or width > THIN):
        sheet.runs.append(Run(BULLET, left, right, bottom + 1, 8, glyph="drawn"))
    elif min(width, height) <= THIN:
        _add_rule(left, top, right, bottom, sheet)
    elif segments <= MOST_SEGMENTS:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        if stroke.value or segments > 5:
            _add_figures(_figures(path, _matrix_of(path).multiply(matrix)), bool(stroke.value), sheet)


def _add_figures(figures: list[list[tuple[float, float]]], stroked: bool, sheet: Sheet) -> None:
    """Each side of a stroked figure is a rule. A filled figure is one if it is thin."""
    for points in figures:
        for corners in pairwise(points) if stroked else [points]:
            xs, ys = zip(*corners, strict=True)
            _add_rule(min(xs), min(ys), max(xs), max(ys), sheet)


def _figures(path: Any, matrix: PdfMatrix) -> list[list[tuple[float, float]]]:
    figures: list[list[tuple[float, float]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not figures or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            figures.append([])
        figures[-1].append(matrix.on_point(x.value, y.value))
    return figures


def _add_rule(left: float, top: float, right: float, bottom: float, sheet: Sheet) -> None:
    if bottom - top <= THIN < right - left:
        sheet.across.append(Rule((top + bottom) / 2, left, right))
    elif right - left <= THIN < bottom - top:
        sheet.down.append(Rule((left + right) / 2, top, bottom))


def _merged(rules: list[Rule]) -> list[Rule]:
    """Pieces of one line, and double lines, as one rule."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules, key=lambda rule: rule.at):
        if not tracks or rule.at - tracks[-1][0].at > THIN:
            tracks.append([])
        tracks[-1].append(rule)
    merged: list[Rule] = []
    for track in tracks:
        for rule in sorted(track, key=lambda rule: rule.start):
            if merged and merged[-1].at == track[0].at and rule.start <= merged[-1].end + THIN + 1:
                merged[-1].end = max(merged[-1].end, rule.end)
            else:
                merged.append(Rule(track[0].at, rule.start, rule.end))
    return merged


def _bounds(drawn: Any, matrix: PdfMatrix) -> Bounds:
    left, bottom, right, top = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
    return matrix.on_rect(left.value, bottom.value, right.value, top.value)  # type: ignore[no-any-return]


def _matrix_of(drawn: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return PdfMatrix.from_raw(matrix)
