"""The ages that some words state, as numbers."""

import re

_N = r"(?:\b[a-z]+(?:-[a-z]+)? \()?(\d{1,2})\)?"
_YEARS = r"(?: years?(?: of age| old)?)"
_NOT_AN_AGE = r"(?![\d%,.]\d|\d|%| ?(?:days?|visits?|months?|weeks?|hours?|miles?|percent|pounds|sessions?|units?)\b)"
_BETWEEN = re.compile(
    rf"\b(?:ages?d?|between the ages of) {_N} ?(?:-|–|to|through|and) ?(?:age )?{_N}{_NOT_AN_AGE}", re.I
)
_UNDER = re.compile(
    rf"\b(?:under|below|younger than|less than(?= \d+ years)|until|up to(?= (?:the )?age| \d+ years (?:of age|old))"
    rf"|to(?= age)|turns?|reach(?:es)?(?= (?:the )?age)) (?:the )?(?:age (?:of )?)?{_N}{_NOT_AN_AGE}",
    re.I,
)
_THROUGH = re.compile(rf"\bthrough (?:the )?age (?:of )?{_N}|{_N}{_YEARS}? (?:and|or) (?:under|younger|below)\b", re.I)
_FROM = re.compile(
    rf"\b(?:at least|(?:starting|beginning) at|from) (?:age {_N}|{_N} years (?:of age|old))"
    rf"|{_N}{_YEARS}? (?:and|or) (?:over|older|above)\b",
    re.I,
)
_OVER = re.compile(rf"\b(?:over|above|older than) (?:(?:the )?age (?:of )?{_N}|{_N} years (?:of age|old))", re.I)
_ABOUT_AGE = re.compile(r"\d|\bage", re.I)
_SPELT = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty twenty-one twenty-two""".split()  # noqa: SIM905
_SPELT_AGE = re.compile(rf"(?:(?<=\bage )|(?<=\bage of ))(?:{'|'.join(_SPELT)})(?![\w-]| \()", re.I)


def ages(text: str) -> tuple[int | None, int | None]:
    """The youngest and oldest age that a text allows. Two open ranges, such as children and adults, allow any."""
    if not _ABOUT_AGE.search(text):
        return None, None
    text = _SPELT_AGE.sub(lambda spelt: str(_SPELT.index(spelt[0].lower()) + 1), text)
    if between := _BETWEEN.search(text):
        return int(between[1]), int(between[2])
    youngest = _number(_FROM, text, 0) or _number(_OVER, text, 1)
    oldest = _number(_THROUGH, text, 0) or _number(_UNDER, text, -1)
    if youngest is not None and oldest is not None and youngest > oldest:
        return None, None
    return youngest, oldest


def _number(pattern: re.Pattern[str], text: str, shift: int) -> int | None:
    found = pattern.search(text)
    return int(next(filter(None, found.groups()))) + shift if found else None
