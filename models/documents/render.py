"""A page as a picture."""

import io

from covertrace.models.documents.formats.pdf.opening import open_pdf, picture_of
from covertrace.schemas.base import InputError

LONGEST_SIDE = 1600


def render_page(pdf: bytes, page: int) -> bytes:
    """A PNG of a page, counted from 1, on which a Box's fractions hold. Any thread may call this."""
    with open_pdf(pdf) as document:
        if not 1 <= page <= len(document):
            raise InputError(f"there is no page {page}: the document has {len(document)}")
        picture_of(document[page - 1], LONGEST_SIDE).save(picture := io.BytesIO(), "PNG", compress_level=2)
    return picture.getvalue()
