"""What is laid over a page: filled-in fields, check boxes, typed notes and strike marks."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import PdfMatrix, raw

from covertrace.models.documents.formats.pdf.drawings import Layer, Paint, bounds_of
from covertrace.models.documents.formats.pdf.sheet import Bounds, Rule, Run, middle_of
from covertrace.models.documents.text import plain

_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_COVERING = (raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_STAMP)
_PATCHING = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_CIRCLE)
_FILLED = b"IC"  # The key of a shape's interior colour.
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def add_annotations(page: pdfium.PdfPage, matrix: PdfMatrix, paint: Paint) -> None:
    form = page.formenv.raw if page.formenv else None
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = None if raw.FPDFAnnot_GetFlags(note) & _UNSEEN else raw.FPDFAnnot_GetSubtype(note)
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            paint.strikes += [Rule(middle_of(area)[1], area[0], area[2]) for area in _areas(note, matrix)]
        elif kind in (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK):
            paint.slants += [(matrix.on_point(a.x, a.y), matrix.on_point(b.x, b.y)) for a, b in _strokes(note)]
        elif kind in _COVERING or (kind == raw.FPDF_ANNOT_SQUARE and raw.FPDFAnnot_HasKey(note, _FILLED)):
            paint.covers += _areas(note, matrix)
        elif words := _shown(note, kind, form):
            paint.runs += _lines(words, next(_areas(note, matrix)))
        paint.layers += [Layer(area, len(paint.order)) for area in _areas(note, matrix)] if kind in _PATCHING else []
        raw.FPDFPage_CloseAnnot(note)


def _strokes(note: Any) -> Iterator[tuple[Any, Any]]:
    """The two ends of a line, or of each stroke of a pen."""
    if raw.FPDFAnnot_GetLine(note, start := raw.FS_POINTF(), end := raw.FS_POINTF()):
        yield start, end
    for stroke in range(raw.FPDFAnnot_GetInkListCount(note)):
        points = (raw.FS_POINTF * raw.FPDFAnnot_GetInkListPath(note, stroke, None, 0))()
        if raw.FPDFAnnot_GetInkListPath(note, stroke, points, len(points)):
            yield points[0], points[-1]


def _lines(words: str, area: Bounds) -> Iterator[Run]:
    left, top, right, bottom = area
    size = min(max(bottom - top - 2, 6), 10)
    lines = [" ".join(line.split()) for line in words.splitlines() if line.strip()]
    first, step = min((top + bottom) / 2, top + size) + 0.3 * size, min(2 * size, (bottom - top) / (len(lines) or 1))
    for index, line in enumerate(lines):
        end, glyph = min(right, left + size * len(line)), line if line in "☒☐" else ""
        yield Run(line, left, end, first + index * max(step, 0.6 * size), size, first=size, glyph=glyph)


def _shown(note: Any, kind: int | None, form: Any) -> str:
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(partial(raw.FPDFAnnot_GetStringValue, note, b"Contents"))
    field = raw.FPDFAnnot_GetFormFieldType(form, note) if form and kind == raw.FPDF_ANNOT_WIDGET else None
    if field in _BOXES:
        return "☒" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
    if field not in _TYPED:
        return ""
    options = range(raw.FPDFAnnot_GetOptionCount(form, note) if field != raw.FPDF_FORMFIELD_TEXTFIELD else 0)
    chosen = (at for at in options if raw.FPDFAnnot_IsOptionSelected(form, note, at))
    labels = "\n".join(_string(partial(raw.FPDFAnnot_GetOptionLabel, form, note, at)) for at in chosen)
    return labels or _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, note))


def _string(fill: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), len(buffer))
    return plain(buffer.raw[:-2].decode("utf-16-le", "replace"))


def _areas(note: Any, matrix: PdfMatrix) -> Iterator[Bounds]:
    """The area of each line that an annotation marks, or else its own."""
    corners, whole = raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    lines = raw.FPDFAnnot_CountAttachmentPoints(note)
    for line in range(lines):
        raw.FPDFAnnot_GetAttachmentPoints(note, line, corners)
        yield bounds_of(matrix.on_point(getattr(corners, f"x{at}"), getattr(corners, f"y{at}")) for at in "1234")
    if not lines:
        raw.FPDFAnnot_GetRect(note, whole)
        yield matrix.on_rect(whole.left, whole.bottom, whole.right, whole.top)
