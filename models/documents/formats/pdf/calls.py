"""The PDFium functions that run for every word or object, bound without ctypes' checks, which cost more than they."""

import ctypes
from collections.abc import Callable
from typing import Any

from pypdfium2 import raw


def _unchecked(function: Any, result: Any) -> Callable[..., Any]:
    """A pointer comes back as an address, and must go in as a ctypes value."""
    bare = ctypes.CFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)
    bare.argtypes = None  # type: ignore[assignment]
    return bare


char_origin = _unchecked(raw.FPDFText_GetCharOrigin, ctypes.c_int)
char_box = _unchecked(raw.FPDFText_GetLooseCharBox, ctypes.c_int)
char_object = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
char_matrix = _unchecked(raw.FPDFText_GetMatrix, ctypes.c_int)
char_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
char_colour = _unchecked(raw.FPDFText_GetFillColor, ctypes.c_int)
page_object = _unchecked(raw.FPDFPage_GetObject, ctypes.c_void_p)
form_object = _unchecked(raw.FPDFFormObj_GetObject, ctypes.c_void_p)
object_type = _unchecked(raw.FPDFPageObj_GetType, ctypes.c_int)
object_font = _unchecked(raw.FPDFTextObj_GetFont, ctypes.c_void_p)
object_content = _unchecked(raw.FPDFPageObj_GetMarkedContentID, ctypes.c_int)
object_clip = _unchecked(raw.FPDFPageObj_GetClipPath, ctypes.c_void_p)
clip_paths = _unchecked(raw.FPDFClipPath_CountPaths, ctypes.c_int)
object_mode = _unchecked(raw.FPDFTextObj_GetTextRenderMode, ctypes.c_int)
