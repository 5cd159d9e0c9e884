"""Codes and ranges as lists print them, told from numbers that only look like codes."""

import re
from collections.abc import Iterable, Iterator

from covertrace.models.attributes.codes import CODE, in_range, shape
from covertrace.schemas.rules import CodeRange

_THROUGH = r"\s*(?:[-–—•]|through|thru|to)\s*"  # A dash that opens a line has been read as a bullet.
_JOINED = r"(?:RR|NU|UE|TC|LT|RT|KX)\b"  # The modifiers that lists write with no hyphen.
_MODIFIER = rf"(?:-[A-Z][A-Z0-9]\b|{_JOINED})"
_WITH_MODIFIER = re.compile(CODE + _MODIFIER)
_WILDCARD = re.compile(r"(?=.{5}$)[A-Z0-9]\d*X+", re.I)
# 1166A is a gene's variant, and 1000U a dose.
_ONE = rf"(?<![\w$#])(?![1-9]\d{{3}}[AMTU]){CODE}(?:(?!\w|\.\d)|(?={_JOINED}))"
# 97110-12 is a range, but 97110-59 has one of the commonest modifiers.
_SPAN = rf"({_ONE})(?:[*†‡]*{_THROUGH}({_ONE})|-(?!(?:2[56]|5[09])\b)(\d{{1,3}})(?![\w-]))?"
_ITEM = rf"[+#*]?{_SPAN}{_MODIFIER}?"
_BETWEEN = r"(?:[\s,;/&*†‡^]|\b(?i:and|or)\b)+"
_RUN = re.compile(rf"{_ITEM}(?:{_BETWEEN}{_ITEM})*")
_EXCEPTING = re.compile(rf"\W*(?i:except(?: for)?|excluding|other than):? ({_RUN.pattern})\W*")
_SPANS = re.compile(_SPAN)
_DIAGNOSIS = r"(?<![\w.])[A-TV-Z]\d[0-9A-Z](?:\.[0-9A-Z]{1,4})?(?!\w)"
_DIAGNOSES = re.compile(rf"({_DIAGNOSIS})(?:{_THROUGH}({_DIAGNOSIS}))?")
_UNDOTTED = re.compile(r"(?<![\w.])([A-TV-Z]\d[0-9A-Z])([0-9A-Z]{1,4})(?!\w)")
_HOSPITAL_PROCEDURE = r"\b[0-9BCDFGHX][0-9A-Z]{6}\b"  # ICD-10-PCS, whose rows are read only to be passed over.
_ANY = re.compile(rf"{_ITEM}|{_DIAGNOSIS}|(?=\w*\d){_HOSPITAL_PROCEDURE}")
_FILLER = re.compile(r"(?:[\s,;/&*†‡^•–—-]|\b(?:and|or|through|thru|to)\b)*", re.I)
_SYSTEM = re.compile(r"(?:[•*]\s*)?(?:(?:CPT|HCPCS|CDT|PLA)®?[\s/]*)*(?:[Cc]odes?:?\s*)?:?\s*")
_STATES = (
    "Alabama|Alaska|Arizona|Arkansas|California|Colorado|Connecticut|Delaware|Florida|Georgia|Hawaii|Idaho|Illinois|"
    "Indiana|Iowa|Kansas|Kentucky|Louisiana|Maine|Maryland|Massachusetts|Michigan|Minnesota|Mississippi|Missouri|"
    "Montana|Nebraska|Nevada|Hampshire|Jersey|Mexico|York|Carolina|Dakota|Ohio|Oklahoma|Oregon|Pennsylvania|Island|"
    "Tennessee|Texas|Utah|Vermont|Virginia|Washington|Wisconsin|Wyoming"
)
_ADDRESS_BEFORE = re.compile(
    r"(?:\b[A-Z][a-z]+,? (?!CT|MR|US|PT|OT|ST|PA|IV|SC|SQ|HD|ER|XR)[A-Z]{2}"
    rf"|\w, (?:[A-Z]\w+ )?(?:{_STATES})"
    r"|\b(?:Box|Suite|Street|St|Avenue|Ave|Road|Rd|Drive|Blvd)\b.* [A-Z]\w+,?"
    r"|\b(?i:box|suite|zip(?: code)?|pmid|no|number|id|form|fax|phone|ext|policy|bulletin|page))[.:#]*\s*$"
)
_INSIDE_A_NAME = re.compile(r"\d[./)]$|[\w)][=-]$|\w[./]\w+/$|; ?[\d()]+:$")  # A web address, DOI or journal's page.
_ADDRESS_AFTER = re.compile(
    r"-\d{3,}|(?: [A-Z][\w.]*){1,3} (?:Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Boulevard|Blvd|Parkway|Pkwy|Lane|Way)\b"
)
_POINTER = re.compile(
    r"\b(?:see|refer to|use|report(?:ed)?|with|described in|replace[sd](?: by)?|instead of|formerly|previously|"
    r"other than|except(?: for)?|excluding|not)\b(?:\s|CPT®?|HCPCS|codes?|also)*$"
    r"|\b(?:except|excluding|other than) (?:\w+ ){1,3}\($",
    re.I,
)
_NEXT_ITEM = re.compile(r"(?:;|\),|\),? (?:and|or)) $")
_SENTENCE_WORDS = 12


def ranges_in(run: str) -> tuple[CodeRange, ...]:
    """The codes of a run. 97110-12 ends at 97112; the ends of a range that cannot be one stand alone."""
    found = []
    for first, last, ending in _SPANS.findall(run):
        last = last or (first[: -len(ending)] + ending if ending and first[1:].isdecimal() else first)
        is_range = first < last and shape(first)[1] == shape(last)[1] and first[0].isdigit() == last[0].isdigit()
        found += [(first, last)] if is_range else [(code, code) for code in (first, last) if code in run]
    return tuple(CodeRange(first=first, last=last) for first, last in dict.fromkeys(found))


def less_exceptions(spans: tuple[CodeRange, ...], after: str) -> tuple[tuple[CodeRange, ...], bool]:
    """Some ranges, without the codes that the words after them except; and whether those words do no more."""
    excepting = _EXCEPTING.fullmatch(after)
    return without(spans, ranges_in(excepting[1]) if excepting else ()), bool(excepting)


def without(spans: tuple[CodeRange, ...], gaps: Iterable[CodeRange]) -> tuple[CodeRange, ...]:
    """Some ranges, with gaps cut out of them."""
    for gap in gaps:
        pieces = []
        for span in spans:
            if in_range(gap.first, span.first, span.last) or in_range(span.first, gap.first, gap.last):
                pieces += [(span.first, _step(gap.first, -1)), (_step(gap.last, 1), span.last)]
            else:
                pieces.append((span.first, span.last))
        spans = tuple(CodeRange(first=first, last=last) for first, last in pieces if first <= last and len(first) == 5)
    return spans


def _step(code: str, by: int) -> str:
    return re.sub(r"\d+", lambda digits: f"{int(digits[0]) + by:0{len(digits[0])}}", code)


def opening_run(value: str) -> re.Match[str] | None:
    """The codes with which some words open, after any bullet or "CPT"."""
    label = _SYSTEM.match(value)
    run = _RUN.match(value, label.end() if label else 0)
    return run if run and not _ADDRESS_AFTER.match(value, run.end()) else None


def listed_runs(value: str, *, is_ruling: bool) -> list[re.Match[str]]:
    """The runs of codes that some words list, and do not merely mention.

    Those that open them are their subject. A sentence lists others only if it `is_ruling` on something, or sets them
    off with a colon or brackets.
    """
    if opening := opening_run(value):
        later = (run for run in _runs(value) if run.start() >= opening.end())
        return [opening, *(run for run in later if _NEXT_ITEM.search(value[max(0, run.start() - 12) : run.start()]))]
    is_sentence = value.endswith(".") and len(value.split()) > _SENTENCE_WORDS
    return [run for run in _runs(value) if is_ruling or not is_sentence or _is_set_off(value[: run.start()])]


def _runs(value: str) -> Iterator[re.Match[str]]:
    for run in _RUN.finditer(value):
        before = value[max(0, run.start() - 40) : run.start()]
        is_address = run[0].isdecimal() and (_ADDRESS_BEFORE.search(before) or _ADDRESS_AFTER.match(value, run.end()))
        if not (is_address or _INSIDE_A_NAME.search(before) or _POINTER.search(before)):
            yield run


def _is_set_off(before: str) -> bool:
    return before.rstrip().endswith(":") or before.count("(") > before.count(")")


def spelled_out(cell: str) -> str:
    """A cell that holds one code, in capitals. J9XXX is the range J9000-J9999."""
    if _WILDCARD.fullmatch(cell):
        stem = cell[0].upper() + cell[1:].rstrip("Xx")
        return f"{stem:0<5}-{stem:9<5}" if len(stem) > 1 else cell
    return cell.upper() if len(cell) == 5 else cell


def has_modifier(value: str) -> bool:
    return bool(_WITH_MODIFIER.search(value))


def has_code(value: str) -> bool:
    return bool(_SPANS.search(value))


def is_only_codes(value: str) -> bool:
    """Whether some words are nothing but codes, of any system."""
    rest, count = _ANY.subn("", value)
    return count > 0 and bool(_FILLER.fullmatch(rest))


def diagnoses_in(value: str, *, undotted: bool = False) -> tuple[CodeRange, ...]:
    """ICD-10-CM codes, without their dots. Those written `undotted` are told from HCPCS only by their place."""
    spans = _DIAGNOSES.findall(_UNDOTTED.sub(r"\1.\2", value) if undotted else value)
    return tuple(
        CodeRange(first=first.replace(".", ""), last=(last or first).replace(".", "")) for first, last in spans
    )
