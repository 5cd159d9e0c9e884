"""What the characters of picture fonts stand for."""

import re

from covertrace.models.documents.blocks import BULLET, TICKS
from covertrace.models.documents.text import plain

_FONTS = {
    "wingdings2": dict(zip(b"OPQRST\xa3", "✗✓☒☒☒☒☐", strict=True)),
    "wingdings3": {},
    "wingdings": dict(zip(b"\xfb\xfc\xfd\xfex\xa8opqr", "✗✓☒☒☒☐☐☐☐☐", strict=True)),
    "webdings": dict(zip(b"arc", "✓✗☐", strict=True)),
    "zapfdingbats": dict(zip(b"345678", "✓✓✗✗✗✗", strict=True)),
    "symbol": dict(zip(b"\xd6\xb4", "✓✗", strict=True)),
}


def is_picture_font(font: str) -> bool:
    return "dings" in font.lower() or "dingbats" in font.lower()


def symbol(character: str, font: str) -> str:
    """The tick, cross or box that a character draws. Any other picture is a bullet."""
    if plain(character) in TICKS:
        return plain(character) or BULLET
    name = re.sub(r"[\W_]", "", font).lower()
    pictures = next((pictures for family, pictures in _FONTS.items() if family in name), {})
    code = ord(character)
    return pictures.get(code - 0xF000 if code >= 0xF000 else code, BULLET)
