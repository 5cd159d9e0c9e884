"""Which field a column's heading, or a JSON key, stands for. Any other column is never read."""

import re
from collections.abc import Sequence
from functools import lru_cache

from covertrace.intake.lines import BadRow, Line
from covertrace.intake.values import as_text, keyword
from covertrace.schemas.base import InputError

_SYSTEMS = r"(?:cpt4?|hcpcs?|hcpcsleveli{1,2}|cdt)(?:or|and)?"
_SERVICE = r"(?:procedure|proc|service|svc|billing|billed|px)"
_CODE = r"(?:codes?|cd)"
_NUMBER = r"(?:id|no|nbr|num|number|ref|reference)"
_PATTERNS = {
    "system_code": rf"{_SERVICE}?{_CODE}?(?:{_SYSTEMS})+{_SERVICE}?{_CODE}?\d?",
    "procedure_code": rf"(?:procedure|proc|px){_CODE}\d?",
    "service_code": rf"{_SERVICE}{{1,2}}{_CODE}",
    "code": _CODE,
    "procedure": r"procedures?|proc|services?",
    "description": rf"(?:{_SYSTEMS})*{_SERVICE}?{_CODE}?(?:lay|short|long)?desc(?:r|riptions?|riptor)?|{_SERVICE}name",
    "modifiers": rf"(?:{_SYSTEMS})*{_SERVICE}?mod(?:ifier)?s?{_CODE}?\d?|m[1-4]",
    "diagnoses": r"(?:primary|principal|secondary|other)?(?:diagnos[ie]s|diag|dx|icd(?:9|10)?(?:cm)?)+"
    rf"{_CODE}?(?:\d\d?|[a-l])?",
    "units": rf"{_SERVICE}?(?:units?|qty|quantity)|daysorunits",
    "service_date": r"(?:service|svc|proc(?:edure)?)(?:from|start)?(?:date|dt)"
    r"|dates?ofservice(?:from)?|(?:from)?dos(?:from)?",
    "date": r"date",
    "place_of_service": rf"(?:placeof(?:service|svc)|pos){_CODE}?",
    "network": r"(?:in)?network(?:status)?",
    "age": r"(?:patient|member)?age(?:(?:in)?years)?",
    "birth_date": r"(?:patient|member)?(?:dob|birthdate|dateofbirth)",
    "urgency": r"urgen(?:t|cy)|priority|expedited",
    "claim_line": rf"claimline{_NUMBER}?",
    "claim": rf"claim{_NUMBER}?",
    "line": rf"(?:service)?line{_NUMBER}?",
    "request_id": r"requestid",
}
_HEADING = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()))
_REMARK = re.compile(r"\(.*?\)")
_LONGEST_HEADING = 60
_CODE_COLUMNS = ("system_code", "procedure_code", "code", "service_code")
_LISTS = ("modifiers", "diagnoses")


def _field(heading: str) -> str | None:
    if len(heading) > _LONGEST_HEADING:
        return None
    found = _HEADING.fullmatch(keyword(heading)) or _HEADING.fullmatch(keyword(_REMARK.sub("", heading)))
    return found.lastgroup if found else None


class Columns:
    """Where the fields are in each row. Modifiers and diagnoses may take several columns, and so may the code."""

    def __init__(self, code: Sequence[int], fields: dict[str, list[int]]) -> None:
        self.code = code
        self.fields = fields
        self._single = [(name, at[0]) for name, at in fields.items() if name not in _LISTS or len(at) == 1]
        self._several = [(name, at) for name, at in fields.items() if name in _LISTS and len(at) > 1]

    def read(self, where: str, row: Sequence[object]) -> Line | BadRow:
        """The line in a row that is at least as wide as the headings."""
        code = row[self.code[0]]
        values = {name: row[at] for name, at in self._single}
        try:
            if len(self.code) > 1:
                code = self._only_code(row)
            for name, several in self._several:
                values[name] = " ".join(as_text(row[at]) for at in several)
            if "claim" in values:
                claim, line = as_text(values.pop("claim")).strip(), as_text(values.pop("line", "")).strip()
                values["claim_line"] = f"{claim}/{line}" if line else claim
        except InputError as error:
            return BadRow(where, f"a value {error}")
        return Line(where, code, values)

    def _only_code(self, row: Sequence[object]) -> object:
        codes = {text: row[at] for at in self.code if (text := as_text(row[at]).strip().upper())}
        if len(codes) > 1:
            raise InputError("stands in more than one code column: give each code its own row")
        return next(iter(codes.values()), "")


@lru_cache(maxsize=256)
def columns_of(headings: tuple[str, ...]) -> Columns | None:
    """The columns that some headings name, if one of them is the code's. The most exact name for it wins."""
    found: dict[str, list[int]] = {}
    for at, heading in enumerate(headings):
        if name := _field(heading):
            found.setdefault(name, []).append(at)
    candidates = [found.pop(name) for name in _CODE_COLUMNS if name in found]
    vague = found.pop("procedure", [])
    if not (candidates or vague):
        return None
    if candidates and vague:
        found.setdefault("description", vague)
    if day := found.pop("date", None):
        found.setdefault("service_date", day)
    if "line" in found and "claim" not in found:
        del found["line"]
    if "claim_line" in found and "claim" in found:
        found["line"] = found.pop("claim_line")
    return Columns(candidates[0] if candidates else vague[:1], found)
