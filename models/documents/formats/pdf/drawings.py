"""The rules, drawn bullets and pictures on a page."""

import ctypes
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from msgspec import Struct, field
from pypdfium2 import PdfMatrix, raw

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.formats.pdf import calls
from covertrace.models.documents.formats.pdf.sheet import Bounds, Point, Rule, Run, Sheet, grouped, size_of

THIN = 3.2
LARGEST_MARK = 30
RECTANGLE, MOST_SEGMENTS = 5, 2000  # In segments.
DEEPEST_FORM = 8


def upright(page: pdfium.PdfPage, turns: int) -> tuple[PdfMatrix, float, float]:
    """The map from the page's own space to the sheet's, and the sheet's width and height."""
    left, bottom, right, top = page.get_bbox()
    matrix, width, height = PdfMatrix(1, 0, 0, -1, -left, top), right - left, top - bottom
    for _ in range((page.get_rotation() // 90 + turns) % 4):
        matrix, width, height = matrix.multiply(PdfMatrix(0, 1, -1, 0, height, 0)), height, width
    return matrix, width, height


class Layer(NamedTuple):
    """A painted area, drawn `after` so many text objects. A picture or a gradient has no one `colour`."""

    area: Bounds
    after: int
    colour: bytes = b""


class Paint(Struct):
    """What lies behind a page's words, or over them.

    For each text object, by address, `order` holds its number and its map to the sheet, and `windows` the area to
    which it is clipped. `squares` and `rounds` may be check boxes, and `slants` are straight lines at an angle.
    Annotations add the `runs` that they show, their `strikes`, and the `covers` that they lay over words.
    """

    layers: list[Layer] = field(default_factory=list)
    images: list[Bounds] = field(default_factory=list)
    squares: list[Bounds] = field(default_factory=list)
    rounds: list[Bounds] = field(default_factory=list)
    order: dict[int, tuple[int, PdfMatrix]] = field(default_factory=dict)
    slants: list[tuple[Point, Point]] = field(default_factory=list)
    windows: dict[int, Bounds] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    strikes: list[Rule] = field(default_factory=list)
    covers: list[Bounds] = field(default_factory=list)


def add_drawings(page: pdfium.PdfPage, matrix: PdfMatrix, sheet: Sheet) -> Paint:
    """Put the page's rules, drawn bullets and marks on the sheet."""
    paint = Paint()
    addresses = (calls.page_object(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw)))
    _add_objects(addresses, matrix, sheet, paint, 0)
    return paint


def _add_objects(addresses: Iterator[int], matrix: PdfMatrix, sheet: Sheet, paint: Paint, depth: int) -> None:
    for address in addresses:
        kind = calls.object_type(ctypes.c_void_p(address))
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            paint.order[address] = len(paint.order), matrix
            if window := _window(address, matrix):
                paint.windows[address] = window
            continue
        drawn = ctypes.cast(address, raw.FPDF_PAGEOBJECT)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(drawn, matrix, sheet, paint)
        elif kind == raw.FPDF_PAGEOBJ_SHADING:
            paint.layers.append(Layer(area_of(drawn, matrix), len(paint.order)))
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            paint.images.append(area := area_of(drawn, matrix))
            paint.layers.append(Layer(area, len(paint.order)))
            sheet.marks += [area] if _is_mark(area) else []
            sheet.pictured |= size_of(area) > 0.2 * sheet.width * sheet.height
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < DEEPEST_FORM:
            parts = (calls.form_object(drawn, index) for index in range(raw.FPDFFormObj_CountObjects(drawn)))
            _add_objects(parts, _matrix_of(drawn).multiply(matrix), sheet, paint, depth + 1)


def _window(address: int, matrix: PdfMatrix) -> Bounds | None:
    """The bounds of an object's innermost clipping path. PDFium drops a rectangle that hides nothing."""
    clip = ctypes.c_void_p(calls.object_clip(ctypes.c_void_p(address)))
    if (last := calls.clip_paths(clip) - 1) < 0:
        return None
    path = ctypes.cast(clip, raw.FPDF_CLIPPATH)
    if not 0 < (count := raw.FPDFClipPath_CountPathSegments(path, last)) <= RECTANGLE:
        return None
    return bounds_of(_point(raw.FPDFClipPath_GetPathSegment(path, last, at), matrix) for at in range(count))


def bounds_of(points: Iterable[Point]) -> Bounds:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _is_mark(area: Bounds) -> bool:
    width, height = area[2] - area[0], area[3] - area[1]
    return min(width, height) > THIN and max(width, height) < min(LARGEST_MARK, 2 * min(width, height))


def _add_path(path: Any, matrix: PdfMatrix, sheet: Sheet, paint: Paint) -> None:
    left, top, right, bottom = area = area_of(path, matrix)
    width, height = right - left, bottom - top
    segments = raw.FPDFPath_CountSegments(path)
    is_bullet = 2.2 < width < 7 and abs(width - height) < 1 and (segments > 6 or width > THIN)
    if is_bullet:
        sheet.runs.append(Run(BULLET, left, right, bottom + 1, 8, glyph="drawn"))
    else:
        _add_rule(*area, sheet)
    if min(width, height) <= THIN:
        return
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    is_plain_bar = segments <= RECTANGLE and not stroked.value
    if colour := _colour(path, bool(filled.value)):
        paint.layers.append(Layer(area, len(paint.order), colour))
    if _is_mark(area) and not is_plain_bar:
        sheet.marks.append(area)
        if abs(width - height) < 1 and segments >= RECTANGLE:
            (paint.squares if segments == RECTANGLE else paint.rounds).append(area)
    if not (is_bullet or is_plain_bar) and segments <= MOST_SEGMENTS:
        figures = _figures(path, _matrix_of(path).multiply(matrix))
        # Each side of a stroked figure is a rule. A filled figure is one if it is thin.
        for corners in (side for points in figures for side in pairwise(points)) if stroked.value else figures:
            _add_rule(*bounds_of(corners), sheet)
        if stroked.value and all(len(points) == 2 for points in figures):
            paint.slants += [(a, b) for a, b in figures if min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 1]


def _colour(path: Any, is_filled: bool) -> bytes:
    """The colour of a path that is filled, or is stroked as thickly as by a marker pen."""
    channels, pen = [ctypes.c_uint() for _ in range(4)], ctypes.c_float()
    raw.FPDFPageObj_GetStrokeWidth(path, pen)
    (raw.FPDFPageObj_GetFillColor if is_filled else raw.FPDFPageObj_GetStrokeColor)(path, *channels)
    return bytes(channel.value for channel in channels[:3]) if is_filled or pen.value > THIN else b""


def _figures(path: Any, matrix: PdfMatrix) -> list[list[Point]]:
    segments = (raw.FPDFPath_GetPathSegment(path, index) for index in range(raw.FPDFPath_CountSegments(path)))
    figures = grouped(segments, lambda _, segment: raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO)
    return [[_point(segment, matrix) for segment in figure] for figure in figures]


def _point(segment: Any, matrix: PdfMatrix) -> Point:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(segment, x, y)
    return matrix.on_point(x.value, y.value)  # type: ignore[no-any-return]


def _add_rule(left: float, top: float, right: float, bottom: float, sheet: Sheet) -> None:
    if bottom - top <= THIN < right - left:
        sheet.across.append(Rule((top + bottom) / 2, left, right))
    elif right - left <= THIN < bottom - top:
        sheet.down.append(Rule((left + right) / 2, top, bottom))


def merged(rules: list[Rule]) -> list[Rule]:
    """Pieces of one line, and double lines, as one rule."""
    tracks = grouped(sorted(rules, key=lambda rule: rule.at), lambda track, rule: rule.at - track[0].at > THIN)
    merged: list[Rule] = []
    for track in tracks:
        for rule in sorted(track, key=lambda rule: rule.start):
            if merged and merged[-1].at == track[0].at and rule.start <= merged[-1].end + THIN + 1:
                merged[-1].end = max(merged[-1].end, rule.end)
            else:
                merged.append(Rule(track[0].at, rule.start, rule.end))
    return merged


def area_of(drawn: Any, matrix: PdfMatrix) -> Bounds:
    left, bottom, right, top = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
    return matrix.on_rect(left.value, bottom.value, right.value, top.value)  # type: ignore[no-any-return]


def _matrix_of(drawn: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return PdfMatrix.from_raw(matrix)
