"""The outline that a PDF states, in its bookmarks and its tags."""

import ctypes
import html
import re
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from covertrace.models.documents.blocks import Bookmark

DEEPEST_TAG = 12
_HEADING = re.compile(r"H([1-6])")


def bookmarks(document: pdfium.PdfDocument) -> list[Bookmark]:
    found = []
    for mark in document.get_toc():
        index = target.get_index() if (target := mark.get_dest()) else None
        found.append(Bookmark(html.unescape(mark.get_title()), mark.level, None if index is None else index + 1))
    return found


def heading_tags(page: pdfium.PdfPage, number: int) -> dict[int, Bookmark]:
    """For each piece of marked content that is tagged as part of a heading, that heading, still without its words."""
    tree = raw.FPDF_StructTree_GetForPage(page.raw)
    if not tree:
        return {}
    try:
        roots = [raw.FPDF_StructTree_GetChildAtIndex(tree, at) for at in range(raw.FPDF_StructTree_CountChildren(tree))]
        return {content: heading for root in roots if root for content, heading in _contents(root, number, None, 0)}
    finally:
        raw.FPDF_StructTree_Close(tree)


def _contents(element: Any, number: int, heading: Bookmark | None, depth: int) -> Iterator[tuple[int, Bookmark]]:
    name = ctypes.create_string_buffer(32)
    raw.FPDF_StructElement_GetType(element, name, len(name))
    tag = name.raw.decode("utf-16-le", "replace").rstrip("\0")
    if level := _HEADING.fullmatch(tag):
        heading = Bookmark("", int(level[1]), number)
    if depth > DEEPEST_TAG or (not heading and tag in ("P", "L", "Table", "TOC", "Figure")):
        return
    for index in range(raw.FPDF_StructElement_CountChildren(element)):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
            yield from _contents(child, number, heading, depth + 1)
        elif heading and (content := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
            yield content, heading
