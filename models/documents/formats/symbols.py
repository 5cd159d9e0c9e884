"""What pictures stand for: the characters of picture fonts, and icons that are known by their names."""

import re

from covertrace.models.documents.blocks import BULLET, TICKS
from covertrace.models.documents.text import plain

UNKNOWN = "❖"  # A picture of no known meaning. At the start of a line it serves as a bullet.
_FONTS = {
    "wingdings2": dict(zip(b"OPQRST\xa3", "✗✓☒☒☒☒☐", strict=True)),
    "wingdings3": {},
    "wingdings": dict(zip(b"\xfb\xfc\xfd\xfex\xa8opqrln\xa7\x9f", "✗✓☒☒☒☐☐☐☐☐••••", strict=True)),
    "webdings": dict(zip(b"arc", "✓✗☐", strict=True)),
    "marlett": dict(zip(b"abr", "✓✓✗", strict=True)),
    "zapfdingbats": dict(zip(b"345678", "✓✓✗✗✗✗", strict=True)),
    "symbol": dict(zip(b"\xd6\xb4\xb3\xa3\xb1\xb0\xb7<>-", "✓✗≥≤±°•<>-", strict=True)),
}
_PICTURE_FONT = re.compile(r"dings|dingbats|^marlett$|^symbol$", re.IGNORECASE)
_ICONS = {
    "✓": {"tick", "check", "checkmark", "done"},
    "✗": {"cross", "x", "xmark", "close", "cancel", "times", "ban", "prohibited"},
    "☒": {"checked", "ticked"},
    "☐": {"unchecked", "unticked"},
}
_LOOKS = re.compile(
    r"\b(?:an?|with|icon|image|picture|graphic|symbol|sign|mark|badge|(?:check)?box|circle|solid|fill|outline|heavy"
    r"|green|red|white|black|png|gif|jpe?g|svg)\b"
)


def symbol(character: str, font: str, otherwise: str = BULLET) -> str:
    """The tick, cross, box or sign that a character of a picture font draws."""
    if plain(character) in TICKS:
        return plain(character) or BULLET
    name = re.sub(r"[\W_]", "", font).lower()
    pictures = next((pictures for family, pictures in _FONTS.items() if family in name), {})
    code = ord(character)
    return pictures.get(code - 0xF000 if code >= 0xF000 else code, otherwise)


def in_font(words: str, font: str) -> str:
    """Some words as their font shows them. The Symbol font has ordinary digits and punctuation."""
    if not _PICTURE_FONT.search(font) or (font.lower() == "symbol" and words.isascii()):
        return words
    return "".join(each if each.isspace() or each == BULLET else symbol(each, font, UNKNOWN) for each in words)


def icon_named(description: str) -> str | None:
    """The mark that a description such as "Green tick" names. It is empty if the description tells nothing."""
    words = set(_LOOKS.sub("", " ".join(re.findall(r"[^\W\d_]+", description.lower()))).split())
    return next((mark for mark, names in _ICONS.items() if words <= names), None) if words else ""
