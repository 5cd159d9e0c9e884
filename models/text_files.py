"""Text files, as people save them."""

import codecs
from io import BufferedReader, TextIOWrapper

from bs4 import UnicodeDammit
from bs4.dammit import EncodingDetector

_ENCODINGS = ["utf-8", "windows-1252"]
_AS_WINDOWS = "covertrace.windows-1252"
_SAMPLE = 1 << 20
_NOT_ASCII = bytes(range(128, 256))


def decode_text(data: bytes) -> str:
    """The text of a file: in the encoding of its byte order mark, or else UTF-8, or else Windows-1252."""
    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def open_text(stream: BufferedReader) -> TextIOWrapper:
    """The same for a file that may be too large to hold. Its first megabyte tells the encoding.

    A Windows-1252 file passes for UTF-8 until its first accent, so later bytes that are not UTF-8 are read as that.
    """
    stream = BufferedReader(stream, _SAMPLE)  # type: ignore[type-var, unused-ignore]
    sample = stream.peek()
    stream.read(len(sample) - len(EncodingDetector.strip_byte_order_mark(sample)[0]))
    whole = sample.rstrip(_NOT_ASCII) if len(sample) == _SAMPLE else sample  # The sample may end inside a character.
    encoding = UnicodeDammit(whole, user_encodings=_ENCODINGS).original_encoding
    encoding = encoding or _ENCODINGS[0]
    return TextIOWrapper(stream, encoding, errors=_AS_WINDOWS if encoding == _ENCODINGS[0] else "replace")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("windows-1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows_1252)
