"""A facility's codes. Each gets a prefix, since 470 may be a DRG or a revenue code and 02100Z9 looks like CPT."""

import re

from covertrace.models.attributes.codes import PCS_CODE

REVENUE, PCS, DRG = "REV", "PCS", "DRG"
TOTAL = "REV0001"
_DIGITS = {REVENUE: 4, DRG: 3}
# ICD-10-PCS's surgical and obstetric sections, without what reads as a CPT code and a modifier, such as 00170AA.
_PLAINLY_PCS = re.compile(rf"(?!(?:0[01]|1\d)\d{{3}}|\d{{4}}[AFMTU][A-Y])(?=[01]){PCS_CODE}")


def code(kind: str, text: str) -> str:
    """The code that a request holds. These are numbers of a fixed width, so padding them guesses nothing."""
    return kind + (text.lstrip("0").zfill(_DIGITS[kind]) if kind in _DIGITS and text.isdecimal() else text)


def looks_like_pcs(text: str) -> bool:
    """Whether a code of no stated type can only be ICD-10-PCS."""
    return _PLAINLY_PCS.fullmatch(text) is not None
