"""Reading the amounts in a finding's limit quotations, and comparing a request with them.

The clause model has already chosen the quotations. Only their arithmetic is read here: a number, what it counts, and a
period.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from covertrace.schemas.answers import Citation, Finding, Limit, LimitStatus
from covertrace.schemas.requests import Request

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: number for number, word in enumerate(_SMALL.split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    "once": 1,
    "twice": 2,
}
_IN_WORDS = rf"(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(_SMALL.split()[:9])}))?|{_SMALL.replace(' ', '|')}"
_NUMBER = rf"(?:(?:{_IN_WORDS})\b(?: \(\d+\))?|\d{{1,9}}(?:,\d{{3}}){{0,3}}(?:\.\d\d?)?(?!\d))"
_SPAN = r"day|week|month|year|lifetime|admission|stay|confinement|benefit period|visit"
_PERIOD = re.compile(
    rf"(?:\b(?:per|each|every|in an?y?|within an?y?|during (?:an?y?|the|your)|an?)\b|/) ?"
    rf"(?:(?P<count>{_NUMBER})[ -])?(?:(?:calendar|plan|benefit|contract|policy|consecutive|rolling) )?"
    rf"(?P<span>{_SPAN})s?\b|\b(?P<adverb>annual|yearly|lifetime|daily|weekly|monthly)(?:ly)?\b"
)
_ADVERBS = {"annual": "year", "yearly": "year", "daily": "day", "weekly": "week", "monthly": "month"}
_AMOUNT = re.compile(rf"(?<![\w.,/-])(?P<dollars>\$ ?)?(?P<number>{_NUMBER}|once\b|twice\b)")
_UNITS = {
    "visit": "visits",
    "session": "visits",
    "treatment": "visits",
    "day": "days",
    "night": "days",
    "hour": "hours",
}
_UNIT = re.compile(rf"[ -](?:[a-z][a-z/-]* ){{0,3}}?({'|'.join(_UNITS)})s?\b")
# A number is no amount if it is an age, a place in the document, a length of time, or what the member pays.
_NOT_AFTER = re.compile(r"\b(?:ages?d?|pages?|sections?|within|type|tier|phase|\d+ (?:and|to|through)) $")
_NOT_BEFORE = re.compile(r"[ -]?(?:%|percent|years?|months?|weeks?|minutes?|days? supply|(?:and|or)\b)|[.)]|[–-]\d")
_MEMBERS_SHARE = re.compile(r"(?: [a-z-]+){0,2} (?:copay|co-pay|coinsurance|deductible)")
# "$40 a visit" is what the member pays, unless a word beside it makes it a cap.
_PRICED = ("visit", "day", "admission", "stay")
_CAP_BEFORE = re.compile(r"up to|max|limit|allowance|exceed|more than")
_CAP_AFTER = re.compile(r" (?:max|limit|allowance)")
_BREAK = re.compile(r"[.;] |[•\n]")
_REACH, _NEAR = 90, 30  # How many characters after an amount, or before it, its period may stand.
_SHORT_PERIODS = ("day", "week", "visit")
_NOTES = {
    "exceeds": "With {used:g} already used, this line exceeds the limit of “{words}”.",
    "may_exceed": "With {used:g} already used, this line may exceed the limit of “{words}”.",
}


def amounts_in(text: str, quotation: int = 0) -> list[Limit]:
    """Each distinct amount in a limit's words."""
    found: dict[tuple[float, str, str], Limit] = {}
    for part in _BREAK.split(text):
        for limit in _amounts(" ".join(part.split()), quotation):
            found.setdefault((limit.number, limit.unit, limit.period), limit)
    return list(found.values())


def _amounts(text: str, quotation: int) -> Iterator[Limit]:
    """An amount takes the first period after it. With no amount at all, "every 2 years" means once."""
    plain = text.lower() if len(text.lower()) == len(text) else text
    periods = list(_PERIOD.finditer(plain))
    outside = _PERIOD.sub(lambda period: "#" * len(period[0]), plain)
    amounts = [amount for amount in _AMOUNT.finditer(outside) if _is_amount(outside, amount)]
    for amount, following in zip(amounts, [*amounts[1:], None], strict=False):
        start, end = amount.span()
        stop = min(following.start() if following else len(text), end + _REACH)
        counted = _UNIT.match(outside, end, stop)
        unit = "dollars" if amount["dollars"] else _UNITS[counted[1]] if counted else "times"
        after = (period for period in periods if end <= period.start() < stop)
        before = (period for period in periods if 0 <= start - period.end() < _NEAR and _can_lead(period))
        if period := next(after, None) or next(before, None):
            start, end = min(start, period.start()), max(end, period.end())
        elif unit == "times":
            continue
        elif counted and unit != "dollars":
            end = counted.end()
        is_cap = _CAP_BEFORE.search(plain, max(0, start - _NEAR), end) or _CAP_AFTER.match(plain, end)
        if unit == "dollars" and _period(period) in _PRICED and not is_cap:
            continue
        number = _value(amount["number"])
        yield Limit(number=number, unit=unit, period=_period(period), words=text[start:end], quotation=quotation)
    for period in () if amounts else periods[:1]:
        if period["count"] and period[0].startswith("every"):
            words = text[period.start() : period.end()]
            yield Limit(number=1.0, unit="times", period=_period(period), words=words, quotation=quotation)


def _can_lead(period: re.Match[str]) -> bool:
    """Whether a period may come before its amount, as in "a lifetime maximum of $500"."""
    return bool(period["adverb"]) or period["span"] == "lifetime"


def _is_amount(text: str, amount: re.Match[str]) -> bool:
    if _MEMBERS_SHARE.match(text, amount.end()) or (not amount["dollars"] and _NOT_BEFORE.match(text, amount.end())):
        return False
    before = text[max(0, amount.start() - 20) : amount.start()]
    return _value(amount["number"]) > 0 and bool(amount["dollars"] or not _NOT_AFTER.search(before))


def _value(number: str) -> float:
    if number[0].isdigit():
        return float(number.replace(",", ""))
    return float(sum(_VALUES[word] for word in re.findall("[a-z]+", number)))


def _period(period: re.Match[str] | None) -> str:
    if period is None:
        return ""
    span = period["span"] or _ADVERBS.get(period["adverb"], period["adverb"])
    count = _value(period["count"]) if period["count"] else 1
    return span if count == 1 else f"{count:g} {span}s"


def limit_amounts(limits: Sequence[Citation]) -> tuple[Limit, ...]:
    """The amounts in a finding's limit quotations."""
    return tuple(limit for at, quoted in enumerate(limits) for limit in amounts_once(quoted.text, at))


amounts_once = lru_cache(4096)(amounts_in)


def check_limits(finding: Finding, request: Request) -> Finding:
    """The finding compared with the request's `units_used`, if it gives any. The indication stays as it is."""
    used = request.units_used
    if used is None or not (counts := list(filter(_is_comparable, finding.limit_amounts))):
        return finding
    status, limit = _compare([limit for limit in counts if limit.quotation == counts[0].quotation], used, request.units)
    note = _NOTES.get(status, "").format(used=used, words=limit.words)
    return replace(finding, limit_status=status, summary=f"{finding.summary} {note}".rstrip())


def _is_comparable(limit: Limit) -> bool:
    """A request has no price, and `units_used` does not say what was used in one day or week."""
    return limit.unit != "dollars" and limit.period not in _SHORT_PERIODS


def _compare(limits: Sequence[Limit], used: float, units: float | None) -> tuple[LimitStatus, Limit]:
    """A line surely exceeds a limit only if it exceeds every amount quoted, since any may be the one that applies.

    Four units may be four visits, or one visit of four quarter hours. So a line uses from 1 to `units` of the limit.
    """
    most = 1 if units is None else units
    lowest, highest = (choose(limits, key=lambda limit: limit.number) for choose in (min, max))
    if used + min(1, most) > highest.number:
        return "exceeds", highest
    return "may_exceed" if used + most > lowest.number else "within", lowest
