"""Words that the page does not show: they are patched over, unpainted, or in the colour of what lies behind them."""

import ctypes
from bisect import bisect_left
from collections.abc import Callable, Iterable

import pypdfium2 as pdfium
from PIL import ImageChops
from pypdfium2 import raw

from covertrace.models.documents.formats.colours import FAINTEST, WHITE, are_alike
from covertrace.models.documents.formats.pdf import calls
from covertrace.models.documents.formats.pdf.appearance import close_gap
from covertrace.models.documents.formats.pdf.drawings import Layer, Paint, area_of
from covertrace.models.documents.formats.pdf.opening import in_pixels, picture_of
from covertrace.models.documents.formats.pdf.sheet import Bounds, Sheet, Word, is_inside, middle_of, size_of

LONGEST_SIDE = 1000  # In pixels.


def shown_words(words: list[Word], text: pdfium.PdfTextPage, sheet: Sheet, paint: Paint) -> list[Word]:
    """The words that can be seen. Those under a picture are kept: a scan shows them, and any other is doubted."""
    banners = [each.area for each in paint.layers if _is_banner(each.area, sheet)]
    scans = [area for area in paint.images if size_of(area) > 0.5 * sheet.width * sheet.height]
    patches: set[Layer] = set()
    suspects, tops = [], _top_layers(words, paint.layers)
    for word in words:
        top, (_, colour, mode) = tops.get(word.start), word.look
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or colour[3:] == b"\0":
            is_suspect = not word.run.lies_in(paint.images)  # There, they are the text of a scan.
        elif top and word.drawn in paint.order and paint.order[word.drawn][0] < top.after:
            is_suspect = not word.run.lies_in(banners + scans if top.area in paint.images else banners)
            patches |= {top} if is_suspect and top.area not in paint.images else set()
        else:
            is_suspect = are_alike(colour, top.colour if top else WHITE)
        suspects += [word] if is_suspect else []
    if not suspects:
        return words
    sheet.buried = _buried(patches, paint, text.page, sheet) if patches else []
    letters = (word.start + at for word in suspects for at in range(len(word.run.text)))
    traces = _traces({calls.char_object(text.raw, at) for at in letters} - {None}, text.page, sheet)
    hidden = [word for word in suspects if not traces(word.run.heart)]
    pictured = [word for word in hidden if word.start in tops and tops[word.start].area in paint.images]
    sheet.defaced += [sheet.box(word.run) for word in pictured]
    gone = {word.start for word in hidden} - {word.start for word in pictured}
    # Hidden labels, which are there for screen readers, mostly start with a capital and need no warning.
    sheet.has_struck = any(word.run.text[0].islower() for word in hidden if word.start in gone)
    shown = [word for word in words if word.start not in gone]
    for run in (word.run for word in hidden if word.start in gone and len(word.run.text) > 1):
        close_gap(shown, run.base, run.left, run.right)
    return shown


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


def _buried(patches: set[Layer], paint: Paint, page: pdfium.PdfPage, sheet: Sheet) -> list[int]:
    """The text objects that were drawn before some patches, and that those hide wholly. A space has no height."""
    under = {}
    for drawn, (at, matrix) in paint.order.items():
        left, top, right, bottom = area = area_of(ctypes.cast(drawn, raw.FPDF_PAGEOBJECT), matrix)
        if bottom - top > 0.1 and any(at < each.after and is_inside(middle_of(area), each.area) for each in patches):
            under[drawn] = left - 0.5, top - 0.5, right + 0.5, bottom + 0.5
    traces = _traces(set(under), page, sheet)
    return [drawn for drawn, area in under.items() if not traces(area)]


def _traces(objects: set[int], page: pdfium.PdfPage, sheet: Sheet) -> Callable[[Bounds], bool]:
    """Whether some objects show in an area. Only drawing the page settles shapes, clipping and transparency."""
    set_drawn(objects, False)
    without = picture_of(page, LONGEST_SIDE, rotation=90 * sheet.turns)
    set_drawn(objects, True)
    traces = ImageChops.difference(without, picture_of(page, LONGEST_SIDE, rotation=90 * sheet.turns)).convert("L")
    return lambda area: any(traces.crop(in_pixels(area, traces, page)).histogram()[FAINTEST:])


def set_drawn(objects: Iterable[int], is_drawn: bool) -> None:
    for address in objects:
        raw.FPDFPageObj_SetIsActive(ctypes.cast(address, raw.FPDF_PAGEOBJECT), is_drawn)
