"""The one way into PDFium, which only one thread may use at a time, and its pictures of pages."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from PIL import Image

from covertrace.models.documents.formats.pdf.sheet import Bounds
from covertrace.schemas.base import InputError

_LOCK = threading.RLock()


@contextmanager
def open_pdf(data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _LOCK:
        try:
            with closing(pdfium.PdfDocument(data)) as document:
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise InputError("the PDF needs a password to open; save a copy without one") from error
            raise InputError("the file is damaged or is not a PDF") from error


def picture_of(page: pdfium.PdfPage, longest_side: int, **options: int) -> Image.Image:
    picture: Image.Image = page.render(scale=longest_side / max(page.get_size()), **options).to_pil()
    return picture


def in_pixels(area: Bounds, picture: Image.Image, page: pdfium.PdfPage) -> tuple[int, int, int, int]:
    side = max(picture.size)
    left, top, right, bottom = (min(max(round(at * side / max(page.get_size())), 0), side) for at in area)
    return left, top, right, bottom
