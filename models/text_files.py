"""Text files, as people save them."""

from bs4 import UnicodeDammit


def decode_text(data: bytes) -> str:
    """The text of a file: in the encoding of its byte order mark, or else UTF-8, or else Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
