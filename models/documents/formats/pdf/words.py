"""A page's text layer, as runs of words with their place and type."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import PdfMatrix, raw

from covertrace.models.documents.blocks import BULLETS, TICKS, Bookmark
from covertrace.models.documents.formats.colours import WHITE
from covertrace.models.documents.formats.pdf import calls
from covertrace.models.documents.formats.pdf.annotations import add_annotations
from covertrace.models.documents.formats.pdf.appearance import Span, figures, mark_type, unstruck
from covertrace.models.documents.formats.pdf.boxes import take_boxes
from covertrace.models.documents.formats.pdf.defaced import clipped_words, defaced_words
from covertrace.models.documents.formats.pdf.drawings import add_drawings, merged, upright
from covertrace.models.documents.formats.pdf.hidden import shown_words
from covertrace.models.documents.formats.pdf.runs import add_words, among
from covertrace.models.documents.formats.pdf.sheet import RAISED, SMALLER, Look, Run, Sheet, Word
from covertrace.models.documents.formats.symbols import symbol
from covertrace.models.documents.text import DAMAGED, plain

_GLYPHS = f"{BULLETS}{TICKS}✔✘☑√\ue000-\uf8ff"
_UNSURE = re.compile("\ufffe")  # Either a hyphen at the end of a line, or a glyph with no character.
_BROKEN = "\x02"  # What PDFium gives for a hyphen at the end of a line, with no space after it.
_TYPED_BOXES = {"[ ]": "☐", "[]": "☐", "[x]": "☒", "[X]": "☒"}
_WORD = re.compile(rf"[{_GLYPHS}]|\[ \](?!\S)|[^\s{_GLYPHS}{_BROKEN}]+[{_BROKEN}]?")
_GLYPH = re.compile(f"[{_GLYPHS}]")
SMALLEST_TYPE = 3.6  # Smaller words are not for reading: they feed a contents page or a screen reader.
SHORTEST_FUSED = 9
_COLOUR = (ctypes.c_uint * 4)()
_CHANNELS = [ctypes.byref(_COLOUR, 4 * index) for index in range(4)]
_BOLD = re.compile(rb"bold|black|heavy|demi|[-,]bd", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|obli|[-,](?:bd)?it$", re.IGNORECASE)
_SYMBOLS = re.compile(rb"dings|dingbat", re.IGNORECASE)


class Face(NamedTuple):
    bold: bool
    italic: bool
    symbols: str  # The name of the font, if its characters are pictures.
    name: bytes = b""


def read_sheet(page: pdfium.PdfPage, number: int, tags: dict[int, Bookmark]) -> Sheet:
    """`tags` holds a heading, still without its words, for each piece of marked content that is part of one."""
    with closing(page.get_textpage()) as layer:
        characters = _characters(layer)
        turns = _turns(layer, characters, upright(page, 0)[0])
        sheet, angled = _sheet(number, turns, layer, characters, tags)
        for quarter in sorted({each.turns for each in angled if each.turns}):
            sheet.sideways.append(_sheet(number, (turns + quarter) % 4, layer, characters, {})[0])
        sheet.slanted = [each.run for each in angled if each.turns is None]
    return sheet


def _sheet(number: int, turns: int, layer: Any, characters: str, tags: dict[int, Bookmark]) -> tuple[Sheet, list[Word]]:
    """The page as seen when it is turned, and the words that then stand at an angle."""
    matrix, width, height = upright(layer.page, turns)
    sheet = Sheet(number=number, width=width, height=height, turns=turns)
    paint = add_drawings(layer.page, matrix, sheet)
    add_annotations(layer.page, matrix, paint)
    found = list(_words(layer.raw, characters, matrix, bool(tags)))
    span = _spans(layer.raw, matrix)
    words = shown_words([word for word in found if word.turns == 0], layer, sheet, paint)
    words = unstruck(words, sheet, paint.strikes, span)
    sheet.defaced += map(sheet.box, defaced_words([*(word.run for word in words), *paint.runs], paint))
    sheet.clipped += map(sheet.box, clipped_words(words, paint.windows))
    sheet.across, sheet.down = merged(sheet.across), merged(sheet.down)
    sheet.figures = figures(words, sheet, paint)
    mark_type(words, span)
    for word in words:
        if heading := tags.get(word.content):
            sheet.tagged += [] if heading.title else [heading]
            heading.title += f" {word.run.text}"
    add_words(among(take_boxes([word.run for word in words], sheet, paint), paint.runs), sheet)
    return sheet, [word for word in found if word.turns != 0]


def _spans(layer: Any, page: PdfMatrix) -> Span:
    """The page is turned only by quarters, so two corners of a character's box give its edges."""
    a, c, e, box = page.a, page.c, page.e, raw.FS_RECTF()
    at_box = ctypes.byref(box)

    def span(index: int) -> tuple[float, float]:
        calls.char_box(layer, index, at_box)
        one, other = a * box.left + c * box.bottom + e, a * box.right + c * box.top + e
        return (one, other) if one < other else (other, one)

    return span


def _characters(layer: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's indexes. Its bulk call leaves some out, and then each is asked for."""
    count = layer.count_chars()
    text: str = layer.get_text_range(errors="replace") if count else ""
    if len(text) == count:
        return _UNSURE.sub(lambda found: _character(layer, found.start()), text)
    return "".join(_character(layer, index) for index in range(count))


def _character(layer: pdfium.PdfTextPage, index: int) -> str:
    code = raw.FPDFText_GetUnicode(layer.raw, index)
    return DAMAGED if 0xD800 <= code < 0xE000 or code >= 0x110000 or code == 0xFFFE else chr(code)


def _turns(layer: pdfium.PdfTextPage, characters: str, page: PdfMatrix) -> int:
    samples = (at for at in range(0, len(characters), len(characters) // 12 + 1) if not characters[at].isspace())
    votes = [_setting(layer.raw, at, page)[1] or 0 for at in samples]
    return max([0, *votes], key=votes.count)


def _word_spans(layer: Any, characters: str) -> Iterator[tuple[int, int]]:
    """PDFium gives no space around a word that was drawn after the rest of its line, so long words are checked."""
    for found in _WORD.finditer(characters):
        start, end = found.span()
        if end - start >= SHORTEST_FUSED and calls.char_object(layer, start) != calls.char_object(layer, end - 1):
            yield from pairwise([start, *_gaps(layer, start, end), end])
        else:
            yield start, end


def _gaps(layer: Any, start: int, end: int) -> list[int]:
    """The indexes of the characters that are parted from the one before: by a space, or because one is white."""
    gaps, before, was_white = [], raw.FS_RECTF(), False
    for index in range(start, end):
        calls.char_box(layer, index, ctypes.byref(box := raw.FS_RECTF()))
        is_spaced = box.left - before.right > 0.18 * (box.top - box.bottom) and abs(box.bottom - before.bottom) < 1
        is_white = _colour(layer, index).startswith(WHITE)
        gaps += [index] if index > start and (is_spaced or is_white != was_white) else []
        before, was_white = box, is_white
    return gaps if len(gaps) <= 2 else []  # With more, it is one word in spaced letters.


def _words(layer: Any, characters: str, page: PdfMatrix, is_tagged: bool) -> Iterator[Word]:
    a, b, c, d, e, f = page.get()
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    at_x, at_y, at_box = ctypes.byref(x), ctypes.byref(y), ctypes.byref(box)
    faces: dict[int, Face] = {}
    drawn, size, face, look, content = 0, 0.0, Face(False, False, ""), Look(b"", b"", 0), -1
    turns: int | None = 0
    for start, end in _word_spans(layer, characters):
        if (current := calls.char_object(layer, start)) != drawn and current:
            drawn = current
            (size, turns), face = _setting(layer, start, page), _face(drawn, faces)
            look = Look(face.name, _colour(layer, start), calls.object_mode(ctypes.c_void_p(drawn)))
            content = calls.object_content(ctypes.c_void_p(drawn)) if is_tagged else -1
        if size < SMALLEST_TYPE:
            continue
        calls.char_origin(layer, start, at_x, at_y)
        calls.char_box(layer, end - 1, at_box)
        left, base = a * x.value + c * y.value + e, b * x.value + d * y.value + f
        right = a * (box.right if a > 0 else box.left) + c * (box.top if c > 0 else box.bottom) + e
        text, glyph = characters[start:end], ""
        if end - start == 1 and (face.symbols or _GLYPH.match(text) or not text.isprintable() or text == DAMAGED):
            text, glyph = symbol(text, face.symbols), text
        elif text in _TYPED_BOXES:
            text = glyph = _TYPED_BOXES[text]
        elif not (text.isascii() and text.isprintable()):
            text = plain(text[:-1] + "-" if text[-1] in (_BROKEN, "\xad") else text)
        if text[-1:] in RAISED or text[:1] in RAISED:
            text, size = _with_footnote(text, size, _setting(layer, end - 1, page)[0])
        if right <= left:
            right = left + 0.5 * size * len(text)
        if text:
            is_bold = face.bold or look.mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
            run = Run(text, left, right, base, size, len(text) * is_bold, face.italic, right - left, glyph)
            yield Word(run, start, look, turns, content, drawn)


def _colour(layer: Any, index: int) -> bytes:
    calls.char_colour(layer, index, *_CHANNELS)
    return bytes(_COLOUR[:])


def _with_footnote(word: str, first: float, last: float) -> tuple[str, float]:
    """A word with a small digit at either end as a superscript, and its size, given those of its ends."""
    if last < SMALLER * first and word[-1] in RAISED and not word[-2:-1].isdecimal():
        return word[:-1] + RAISED[word[-1]], first
    if first < SMALLER * last and word[0] in RAISED and word[1:2].isalpha():
        return RAISED[word[0]] + word[1:], last
    return word, first


def _setting(layer: Any, index: int, page: PdfMatrix) -> tuple[float, int | None]:
    """The height of a character's type, and the quarter turns that set it upright: none if it is slanted."""
    matrix, size = raw.FS_MATRIX(), calls.char_size(layer, index)
    calls.char_matrix(layer, index, ctypes.byref(matrix))
    along, across = matrix.a * page.a + matrix.b * page.c, matrix.a * page.b + matrix.b * page.d
    quarters = -2 * math.atan2(across, along) / math.pi + 2 * (size < 0)
    height = abs(size * (matrix.a * matrix.d - matrix.b * matrix.c)) / (math.hypot(along, across) or 1)
    return round(height, 1), round(quarters) % 4 if abs(quarters - round(quarters)) < 0.065 else None


def _face(drawn: int, faces: dict[int, Face]) -> Face:
    address = calls.object_font(ctypes.c_void_p(drawn))
    if address not in faces:
        font, buffer = ctypes.cast(address, raw.FPDF_FONT), ctypes.create_string_buffer(256)
        raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
        name = buffer.value
        bold = bool(_BOLD.search(name)) or (raw.FPDFFont_GetWeight(font) >= 600 and b"regular" not in name.lower())
        symbols = name.decode("latin-1") if _SYMBOLS.search(name) else ""
        faces[address] = Face(bold, bool(_ITALIC.search(name)), symbols, name.rpartition(b"+")[2])
    return faces[address]
