"""The one way into PDFium, which only one thread may use at a time."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium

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
