"""Procedure codes as people and claims write them."""

import re
from functools import lru_cache

from covertrace.schemas.base import InputError

CODE = r"(?:[0-9]{4}[0-9AFMTU]|[A-Z][0-9]{4})"
_LINE = re.compile(rf"({CODE})((?:[A-Z][A-Z0-9]|[0-9][A-Z])?(?:[\s,:-]+[A-Z0-9]{{2}})*)")
MODIFIER = re.compile(r"[A-Z0-9]{2}")
PCS_CODE = r"[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}"
_FACILITY = re.compile(rf"(?:REV[0-9]{{4}}|DRG[0-9]{{3}}|PCS{PCS_CODE})")
FACILITY_PREFIXES = {"REV": "a revenue code", "DRG": "an MS-DRG", "PCS": "an ICD-10-PCS code"}
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_LONGEST = 64


def parse_code(text: object) -> tuple[str, tuple[str, ...]]:
    """Split `27447-RT`, `27447RT` or `27447 rt` into the code and its modifiers."""
    if not isinstance(text, str):
        raise InputError(f"the code {text!r:.40} is not text: write it in quotes, with any leading zeros")
    if len(text) > _LONGEST:
        raise InputError(f"the code {text[:20]!r}... is longer than {_LONGEST} characters")
    return _parse(text)


@lru_cache(maxsize=1 << 15)
def _parse(text: str) -> tuple[str, tuple[str, ...]]:
    tidy = text.translate(_DASHES).strip().upper()
    if tidy.isdecimal() and len(tidy) < 5:
        raise InputError(f"the code {text!r} has fewer than five characters: were its leading zeros lost?")
    if is_facility(tidy):
        if not _FACILITY.fullmatch(tidy):
            raise InputError(f"{tidy[3:]!r} is not {FACILITY_PREFIXES[tidy[:3]]}")
        return tidy, ()
    match = _LINE.fullmatch(tidy)
    if match is None:
        raise InputError(f"{text!r} is not a CPT, HCPCS or dental code, such as 27447, 0075T or E0601-RR")
    return match[1], tuple(MODIFIER.findall(match[2]))


def is_facility(code: str) -> bool:
    """Whether it is written as a revenue code, an MS-DRG or an ICD-10-PCS code is: REV0120, DRG470, PCS0SRC0J9."""
    return code[:3] in FACILITY_PREFIXES


def shape(code: str) -> tuple[str, str]:
    """The letters that open and close a code. Only codes of one shape can be put in order."""
    return ("" if code[0].isdigit() else code[0]), ("" if code[-1].isdigit() else code[-1])


def in_range(code: str, first: str, last: str) -> bool:
    """Whether a code lies between two others. 10000-19999 does not hold 1036F; A4000-B9999 holds B4034."""
    return first <= code <= last and shape(code)[1] == shape(first)[1] and len(code) == len(first)
