"""What each column of a code table holds, by its header."""

import re
from collections.abc import Sequence
from typing import Literal

from covertrace.models.payer.read.codes import has_code, is_only_codes, spelled_out
from covertrace.models.payer.read.wording import AUTHORIZATION, HISTORY, YES_OR_NO, product_lines, ruling_of

ColumnKind = Literal[
    "note",
    "from",
    "to",
    "other",
    "diagnosis",
    "place",
    "youngest",
    "oldest",
    "limit",
    "tick",
    "last_code",
    "name",
    "code",
    "product",  # Yes or no for one product line, setting or network.
]

_HEADERS: dict[ColumnKind, str] = {  # The first that fits.
    "note": rf"^(?!.*\b{AUTHORIZATION} status).*\b(?:status|notes?|comments?|action|change|reason|"
    r"exclusion|exceptions?|remarks?|instructions?|details)\b",
    "other": r"\b(?:review(?:ed)?|updated|revised|revenue|zip|postal|address|phone|fax|related|replace\w*|crosswalk"
    r"|alternat\w+|code (?:type|set|system)|(?:contract|article|document|reference) (?:number|id)"
    r"|policy|guideline|vendor|laboratory|ndc|drg|fee|rate|price|amount|units)\b|^(?:#|no\.?|id|row|item)$",
    "to": r"\b(?:end\w*|term\w*|remov\w+|exp\w*|delet\w+|through|thru|retire\w*|stop|cancel\w*|inactiv\w+"
    r"|discontinu\w+)\b.*\bdate|\bdate\b.*\b(?:removed|ended|termed|deleted)"
    r"|^effective (?:to|through|thru|until)$|^(?:termed|terminated|ended|expires|(?:auth|pa) term)$",
    "from": r"\b(?:effective|eff|origination|start\w*|begin\w*|added)\b.*\bdate"
    r"|\bdate\b.*\b(?:added|effective)|^(?:auth |pa )?effective",
    "diagnosis": r"\b(?:diagnos[ie]s|dx|icd)",
    "place": r"\b(?:pos|place|setting|site of)\b",
    "youngest": r"\bmin\w* age\b|\bage (?:min\w*|from)$",
    "oldest": r"\bmax\w* age\b|\bage (?:max\w*|to)$",
    "limit": r"\b(?:ages?(?: limits?| range)?|modifiers?|mod|products?|lines? of business|lob|plans?|states?"
    r"|conditions?|qualifiers?|indications?)$",
    "tick": rf"\b{AUTHORIZATION}|\b(?:covered|coverage|investigational|experimental|excluded|required)\b(?!.* codes?)",
    "last_code": r"^(?:code )?(?:to|thru|through|end|ending|last|high)(?: code| range)?$|^range end$",
    "name": r"\b(?:description|desc|descriptor|name|nomenclature)\b",
    "code": r"\b(?:codes?|cpt|hcpcs|cdt|proc)\b|^(?:from|start)$",
}
_PATTERNS = {kind: re.compile(words, re.I) for kind, words in _HEADERS.items()}
_NAME = re.compile(r"\b(?:procedures?|services?|tests?|drugs?|brand|generic|category)\b", re.I)
_NAMES_CODES = re.compile(r"\b(?:CPT|HCPCS)\b(?!.*desc)", re.I)
_ASKS_AUTHORIZATION = re.compile(
    rf"\b{AUTHORIZATION} (?:req|needed)|^(?:plan |review |UM |(?:\w+ )?provider )*requirements?$|^review type$", re.I
)
_PLAN_TYPE = re.compile(r"(?:\w+ )?(?:HMO|PPO|EPO|HDHP|Indemnity)(?:\W+\w+)?", re.I)
_SETTING_OR_NETWORK = re.compile(
    r"(?:(?:in|out)patient(?: hospital)?|office|ASC|home|purchase|rental"
    r"|(?:in|out)[- ](?:of[- ])?network|(?:non-?)?par(?:ticipating)?)"
    rf"(?: providers?)?(?: {AUTHORIZATION}(?: required)?)?",
    re.I,
)
_CHANGES = re.compile(r"\b(?:changes?|actions?|revisions?|updates?|history)\b", re.I)
_LONGEST = 9
_LONGEST_NAMING_CODES = 16


def header_of(cells: Sequence[str]) -> list[ColumnKind] | None:
    """What a row's cells announce, if it is a header."""
    if any(has_code(spelled_out(cell)) or is_only_codes(cell) or _is_long(cell) for cell in cells):
        return None
    if any(YES_OR_NO.fullmatch(cell) or (len(cell) == 1 and cell.isalnum()) for cell in cells[1:]):
        return None  # It is the row of a service that has no code, such as "All codes | Transplants | Yes".
    columns = [_kind(re.sub(r"(?i)\bdt\b", "date", cell.replace("_", " ")).strip(" :?*")) for cell in cells]
    if columns[0] == "code" and len(cells) > 2 and cells[1].lower() == "number":  # The first names the code system.
        columns[:2] = "other", "code"
    known = sum(
        kind != "note" or bool(_PATTERNS["note"].search(cell)) for cell, kind in zip(cells, columns, strict=True)
    )
    is_filled = sum(map(bool, cells)) > 1
    return columns if is_filled and ("code" in columns or 2 * known >= sum(map(bool, cells))) else None


def is_of_changes(headers: Sequence[str], columns: Sequence[ColumnKind]) -> bool:
    """Whether a table is a history of changes. One with a column of codes is a list that notes its changes."""
    is_dated = any("date" in each.lower() for each in headers) and any(map(_CHANGES.search, headers))
    return "code" not in columns and (is_dated or any(map(HISTORY.search, headers)))


def _is_long(header: str) -> bool:
    return len(header.split()) > (_LONGEST_NAMING_CODES if _NAMES_CODES.match(header) else _LONGEST)


def _kind(header: str) -> ColumnKind:
    """A column that is not known is read as notes, which count only if they rule on something."""
    if _NAMES_CODES.search(header) and not _PATTERNS["other"].search(header):
        return "code"
    if ruling_of(header) and re.search(r"\bcodes\b", header, re.I) and not _PATTERNS["diagnosis"].search(header):
        return "code"
    if product_lines(header) or _PLAN_TYPE.fullmatch(header) or _SETTING_OR_NETWORK.fullmatch(header):
        return "product"
    if _ASKS_AUTHORIZATION.search(header) and not re.search(r"date|note|comment|diagnos", header, re.I):
        return "tick"
    known = next((kind for kind, pattern in _PATTERNS.items() if pattern.search(header)), None)
    return known or ("name" if _NAME.search(header) else "note")
