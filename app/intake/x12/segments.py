"""Splitting X12 into segments, however it was wrapped, indented or joined."""

import re
from collections.abc import Iterator
from typing import TextIO

from covertrace.schemas.base import InputError

MAX_SEGMENT = 1 << 20
_CHUNK = 1 << 16
_LONGEST_HEADER = 1000
# ISA has sixteen elements, the last of one character, and then the terminator. Senders do not always pad them to size.
HEADER = re.compile(
    r"ISA(?<![A-Za-z0-9]ISA)(?P<element>[^A-Za-z0-9 \n])\d\d(?P=element)(?:(?:(?!(?P=element)).){0,50}(?P=element)){14}"
    r"\n?.[ \n]{0,99}?(?P<terminator>[^A-Za-z0-9 \n]|\n(?=[ \t\n]{0,99}[A-Z]))",
    re.DOTALL,
)
_COMPONENT = re.compile(r"[^A-Za-z0-9. -]")


def segments(text: TextIO) -> Iterator[list[str]]:
    """The elements of each segment after an ISA. Each interchange sets its own delimiters; a bare one has the usual."""
    buffer = text.read(_CHUNK)
    element, terminator = "*", "~" if "~" in buffer else "\n"
    while buffer:
        chunk = text.read(_CHUNK)
        whole = len(buffer) - _LONGEST_HEADER if chunk else len(buffer)
        done = 0
        for header in HEADER.finditer(buffer):
            if header.start() >= whole:
                break
            yield from _split(buffer[done : header.start()], element, terminator)
            element, terminator, done = header["element"], header["terminator"], header.end()
        end = max(done, buffer.rfind(terminator, done, max(whole, 0)) + 1) if chunk else whole
        yield from _split(buffer[done:end], element, terminator)
        buffer = buffer[end:] + chunk
        if len(buffer) > MAX_SEGMENT:
            raise InputError(f"a segment is longer than {MAX_SEGMENT:,} characters, or does not end in {terminator!r}")


def _split(text: str, element: str, terminator: str) -> Iterator[list[str]]:
    if terminator != "\n":
        text = text.replace("\n", "")
    return (segment.split(element) for part in text.split(terminator) if (segment := part.strip(" \t")))


def components(element: str) -> list[str]:
    """The parts of a composite that starts with a code. Some files do not use the separator that their ISA declares."""
    separator = _COMPONENT.search(element)
    return element.split(separator[0]) if separator else [element]
