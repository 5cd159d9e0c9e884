"""Whether words can be told from what lies behind them."""

import re
from functools import lru_cache

from tinycss2 import color3

WHITE = b"\xff\xff\xff"
FAINTEST = 12  # Of 255: a reader sees no difference that is smaller.


def are_alike(ink: bytes, paper: bytes) -> bool:
    """A colour is its red, green and blue. One that is not known, such as a picture's, is empty and like no other."""
    return bool(ink and paper) and all(abs(one - other) < FAINTEST for one, other in zip(ink, paper, strict=False))


@lru_cache(maxsize=256)
def colour(value: str) -> bytes:
    """The colour that CSS names so, if that is one opaque colour."""
    found = color3.parse_color(re.sub(r"(?<=[\d%]) +(?=\d)", ",", value))
    is_opaque = isinstance(found, color3.RGBA) and found.alpha == 1
    return bytes(round(255 * min(max(each, 0), 1)) for each in found[:3]) if is_opaque else b""
