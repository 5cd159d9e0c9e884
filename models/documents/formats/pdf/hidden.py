"""Words that the page does not show: they are patched over, unpainted, or in the colour of what lies behind them."""

import ctypes
from bisect import bisect_left

import pypdfium2 as pdfium
from PIL import ImageChops
from pypdfium2 import raw

from covertrace.models.documents.formats.colours import FAINTEST, WHITE, are_alike
from covertrace.models.documents.formats.pdf.drawings import Layer, Paint
from covertrace.models.documents.formats.pdf.sheet import Bounds, Sheet, Word, is_inside, size_of

LONGEST_SIDE = 1000  # In pixels.


def shown_words(words: list[Word], page: pdfium.PdfPage, sheet: Sheet, paint: Paint) -> list[Word]:
    """The words that can be seen. Those under a picture are kept: a scan shows them, and any other is doubted."""
    banners = [layer.area for layer in paint.layers if _is_banner(layer.area, sheet)]
    scans = [area for area in paint.images if size_of(area) > 0.5 * sheet.width * sheet.height]
    suspects, tops = [], _top_layers(words, paint.layers)
    for word in words:
        top, (_, colour, mode) = tops.get(word.start), word.look
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or colour[3:] == b"\0":
            is_suspect = not word.run.lies_in(paint.images)  # There, they are the text of a scan.
        elif top and paint.order.get(word.drawn, top.after) < top.after:
            is_suspect = top.area not in scans and not word.run.lies_in(banners)
        else:
            is_suspect = are_alike(colour, top.colour if top else WHITE)
        suspects += [word] if is_suspect else []
    hidden = _traceless(suspects, page, sheet) if suspects else []
    pictured = [word for word in hidden if word.start in tops and tops[word.start].area in paint.images]
    sheet.defaced += [sheet.box(word.run) for word in pictured]
    gone = {word.start for word in hidden} - {word.start for word in pictured}
    # Hidden labels, which are there for screen readers, mostly start with a capital and need no warning.
    sheet.has_struck = any(word.run.text[0].islower() for word in hidden if word.start in gone)
    return [word for word in words if word.start not in gone]


def _is_banner(area: Bounds, sheet: Sheet) -> bool:
    """A printed web page repeats its site's banner over the first or last lines of each page. They are still text."""
    left, top, right, bottom = area
    is_at_edge = min(top, sheet.height - bottom) < 0.05 * sheet.height
    return is_at_edge and right - left > 0.85 * sheet.width and bottom - top < 0.25 * sheet.height


def _top_layers(words: list[Word], layers: list[Layer]) -> dict[int, Layer]:
    """The last layer that was drawn at each word's place, by the word's start."""
    places = sorted((*reversed(word.run.middle), word.start) for word in words) if layers else []
    return {
        int(start): layer
        for layer in layers
        for y, x, start in places[bisect_left(places, layer.area[1:2]) : bisect_left(places, layer.area[3:])]
        if is_inside((x, y), layer.area)
    }


def _traceless(words: list[Word], page: pdfium.PdfPage, sheet: Sheet) -> list[Word]:
    """The words without which the page looks the same. Only drawing it settles shapes, clipping and transparency."""
    scale, pictures = LONGEST_SIDE / max(sheet.width, sheet.height), []
    for is_active in (False, True):
        for drawn in {word.drawn for word in words}:
            raw.FPDFPageObj_SetIsActive(ctypes.cast(drawn, raw.FPDF_PAGEOBJECT), is_active)
        pictures.append(page.render(scale=scale, rotation=90 * sheet.turns).to_pil())
    traces = ImageChops.difference(*pictures).convert("L").point(lambda change: change >= FAINTEST)

    def is_traceless(word: Word) -> bool:
        (x, y), wide, high = word.run.middle, 0.3 * (word.run.right - word.run.left), 0.35 * word.run.size
        heart = scale * (x - wide), scale * (y - high), scale * (x + wide) + 1, scale * (y + high)
        return not traces.crop(heart).getbbox()

    return list(filter(is_traceless, words))
