"""Which field a column's heading, or a JSON key, stands for. Any other column is never read."""

import re
from collections.abc import Iterable, Sequence

from covertrace.intake.values import keyword
from covertrace.schemas.base import InputError

ColumnChoices = tuple[tuple[str, str], ...]
"""The user's own choice of columns, as pairs of a field and a heading. An empty heading leaves the field unread."""

_ABBREVIATIONS = {"clm": "claim", "dgns": "diag", "mdfr": "mod", "prcdr": "procedure", "srvc": "service"}
_ABBREVIATION = re.compile(rf"(?<![a-z])(?:{'|'.join(_ABBREVIATIONS)})(?![a-z])")
_LINE = r"(?:claim)?(?:line)?"
_SYSTEMS = r"(?:cpt4?|hcpcs?|hcpcsleveli{1,2}|cdt)(?:or|and)?"
_SERVICE = r"(?:procedure|proc|service|svc|billing|billed|px)"
_CODE = r"(?:codes?|cd)"
_NTH = r"(?:\d\d?)?"
_NUMBER = r"(?:id|no|nbr|num|number|ref|reference)"
_START = r"(?:from|start)?(?:date|dt)"
_PATTERNS = {
    "system_code": rf"{_LINE}{_SERVICE}?{_CODE}?(?:{_SYSTEMS})+{_SERVICE}?{_CODE}?{_NTH}",
    "procedure_code": rf"{_LINE}(?:procedure|proc|px){_CODE}{_NTH}|(?:procedure|device|drug)sourcevalue",
    "service_code": rf"{_SERVICE}{{1,2}}{_CODE}",
    "code": rf"(?:concept)?{_CODE}{_NTH}",
    "procedure": r"procedures?|proc|services?",
    "revenue_code": rf"{_LINE}(?:prod)?rev(?:enue)?(?:(?:center|cntr|ctr){_CODE}?|{_CODE})|revenuecodesourcevalue",
    "pcs_code": rf"(?:(?:icd(?:10)?)?pcs(?:procedure|proc)?|icd(?:10)?(?:procedure|proc|px)){_CODE}?{_NTH}",
    "drg": rf"(?:claim|diag)?(?:ms)?drg{_CODE}?|drgsourcevalue",
    "code_type": rf"{_SERVICE}?{_CODE}(?:type|system|set)|vocabulary(?:id)?",
    "type": r"type|system",
    "description": rf"(?:{_SYSTEMS})*{_SERVICE}?{_CODE}?(?:lay|short|long)?desc(?:r|riptions?|riptor)?"
    rf"|(?:{_SERVICE}|concept)name",
    "modifiers": rf"{_LINE}(?:{_SYSTEMS})*{_SERVICE}?(?:\d(?:st|nd|rd|th)?)?mod(?:ifier)?s?{_CODE}?\d?|m[1-4]"
    r"|modifiersourcevalue",
    "diagnoses": rf"{_LINE}(?:primary|principal|prncpal|secondary|other)?"
    rf"(?:diagnos[ie]s|diag|dx|icd(?:9|10)?(?:cm)?)+{_CODE}?(?:\d\d?|[a-l])?{_CODE}?|conditionsourcevalue",
    "units_used": r"(?:units?|visits?|days)used|usedunits?",
    "units": rf"{_LINE}{_SERVICE}?(?:units?(?:qty|quantity|count|cnt)?|qty|quantity)|daysorunits",
    "service_date": rf"(?:service|svc|proc(?:edure)?|(?:claim)?line|(?:device|drug)exposure){_START}"
    r"|dates?ofservice(?:from)?|(?:from)?dos(?:from)?",
    "date": rf"date|claim{_START}",
    "place_of_service": rf"{_LINE}(?:placeof(?:service|svc)|pos)(?:{_CODE}|sourcevalue)?",
    "network": r"(?:in)?network(?:status|flag|indicator|ind)?",
    "age": r"(?:patient|member)?age(?:(?:in)?years)?",
    "birth_date": r"(?:patient|member)?(?:dob|birthdate(?:time)?|dateofbirth)",
    "urgency": r"urgen(?:t|cy)|priority|expedited",
    "facts": r"facts?",
    "claim_line": rf"claimline{_NUMBER}?",
    "claim": rf"(?:cur)?claim(?:uniq)?{_NUMBER}?|visitoccurrenceid",
    "line": rf"(?:service)?line{_NUMBER}?|procedureoccurrenceid",
    "request_id": r"requestid",
    "plan": rf"plan(?:{_NUMBER}|{_CODE})?",
    "plan_name": r"planname",
}
_HEADING = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()))
_REMARK = re.compile(r"\(.*?\)")
_LONGEST_HEADING = 60

CODE_COLUMNS = ("system_code", "procedure_code", "code", "service_code")
"""The headings that a procedure code may have, the most exact first."""
# The looser headings that stand in for a field when it has no column under its own name.
_STAND_INS = {
    "code": (*CODE_COLUMNS, "procedure"),
    "code_type": ("type",),
    "service_date": ("date",),
    "plan": ("plan_name",),
}
_FIELDS = sorted(_PATTERNS.keys() - {name for names in _STAND_INS.values() for name in names} | {"code"})


def column_choices(written: Iterable[str]) -> ColumnChoices:
    """Read choices such as `code=Svc`, as --column takes them."""
    choices = []
    for choice in written:
        field, equals, heading = choice.partition("=")
        if not equals or field.strip() not in _FIELDS:
            raise InputError(f"write a column as FIELD=HEADING, where FIELD is one of {', '.join(_FIELDS)}")
        choices.append((field.strip(), heading.strip()))
    return tuple(choices)


def missing_from(headings: Sequence[str], choices: ColumnChoices) -> list[str]:
    """The headings that the user named and that are not among these."""
    present = set(map(keyword, headings))
    return [heading for _, heading in choices if heading and keyword(heading) not in present]


def fields_of(headings: Sequence[str], choices: ColumnChoices) -> dict[str, list[int]]:
    """The places of each field's columns. A field that the user named takes no other column."""
    chosen = {keyword(heading): field for field, heading in choices if heading}
    taken = {name for field, _ in choices for name in (field, *_STAND_INS.get(field, ()))}
    found: dict[str, list[int]] = {}
    for at, heading in enumerate(headings):
        if chosen and (field := chosen.get(keyword(heading))):
            found.setdefault(field, []).append(at)
        elif (name := _field(heading)) and name not in taken:
            found.setdefault(name, []).append(at)
    return found


def _field(heading: str) -> str | None:
    if len(heading) > _LONGEST_HEADING:
        return None
    heading = _ABBREVIATION.sub(lambda found: _ABBREVIATIONS[found[0]], heading.lower())
    found = _HEADING.fullmatch(keyword(heading)) or _HEADING.fullmatch(keyword(_REMARK.sub("", heading)))
    return found.lastgroup if found else None
