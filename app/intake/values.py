"""The values of a service line, as people and systems write them.

Each reader raises InputError with the rest of a sentence that starts with the field's name. None repeats a value that
might be a name or a member number in the wrong column.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date

from covertrace.models.attributes.codes import MODIFIER
from covertrace.models.claims.facts import check_facts
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Network, Urgency
from covertrace.streams.validation import DIAGNOSIS, MAX_AGE, MAX_DESCRIPTION, MAX_ID, MAX_LIST, MAX_UNITS

URGENT_LEVELS = frozenset({"03", "U"})  # X12's levels of service, which Da Vinci PAS also uses.
ABSENT = frozenset(
    {"", "-", "--", "~", "\\N", "NA", "n/a", "N/A", "#N/A", "nan", "NaN", "null", "NULL", "none", "None", "unknown"}
)

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_PROTECTED = re.compile(r"""="(.*)"|'(.*?)'?|(\d+)\.0+""")
_SEPARATORS = re.compile(r"[\s,;:|/-]+")
_NAMED_DIAGNOSIS = re.compile(r"\b[A-Z][0-9][A-Z0-9](?:\.[A-Z0-9]{1,4}|[0-9][A-Z0-9]{0,3})\b")
_NEARLY_A_DIAGNOSIS = re.compile(r"(?=.*\d)[A-Z\d.]{3,9}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.(?!000)\d{3}")
_AGE = re.compile(r"(\d{1,3})(?:\.\d+)? ?(?:y|yo|yrs?|years?(?: old)?)?", re.IGNORECASE)
_PLACE = re.compile(r"(\d{1,2})(?:\.0+)?(?:[ :(-]+[^\W\d].*)?")
_FACT = re.compile(r"([\w-]{1,80})\s*[=:]\s*(\w+)[\s,;|]*")
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_FACT_FORM = "must be names with yes or no, such as cosmetic=no functional_impairment=yes"
_NETWORKS: dict[str, Network] = {
    **dict.fromkeys((*_YES, "in", "inn", "innetwork", "par", "participating"), "in_network"),
    **dict.fromkeys((*_NO, "out", "oon", "outofnetwork", "nonnetwork", "nonpar", "nonparticipating"), "out_of_network"),
}
_URGENCIES: dict[str, Urgency] = {
    **dict.fromkeys((*_YES, "urgent", "expedited", "stat", "asap", "emergency", "emergent"), "urgent"),
    **dict.fromkeys((*_NO, "standard", "routine", "normal", "elective", "deferred", "nonurgent"), "standard"),
}


class PartlyRead(InputError):
    """A list with a bad member. `rest` holds the good ones."""

    def __init__(self, message: str, rest: object) -> None:
        super().__init__(message)
        self.rest = rest


def as_text(value: object) -> str:
    """A cell or a JSON value as the text that a person would have typed."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case int() | float() | date():
            return str(value)
        case list() | tuple() if not any(isinstance(part, list | tuple | dict) for part in value):
            return " ".join(map(as_text, value))
    raise InputError("must be text, a number or a list of them")


def tidy(text: str) -> str:
    """Text on one line, in one Unicode form, with nothing that a terminal would act on."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
    return " ".join(text.split())


def keyword(text: str) -> str:
    """Only the letters and digits of a heading or a choice, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).lower()))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text))


def bare_code(text: str) -> str:
    """A code without what spreadsheets and their users put around it: ="00170", '00170, 27447.0."""
    text = _plain(text)
    found = _PROTECTED.fullmatch(text)
    return found[found.lastindex or 0] if found else text


def _short(text: str, limit: int) -> str:
    if len(text := tidy(text)) > limit:
        raise InputError(f"is longer than {limit:,} characters")
    return text


def description(text: str) -> str | None:
    return _short(text, MAX_DESCRIPTION) or None


def reference(text: str) -> str:
    if not (text := _short(text, MAX_ID)).isprintable():
        raise InputError("has a character that cannot be printed")
    return text


def are_references(texts: Sequence[str]) -> bool:
    """Whether `reference` would leave each of these as it is."""
    joined = " ".join(texts)
    return (
        tidy(joined) == joined and joined.isprintable() and max(map(len, texts)) <= MAX_ID and ABSENT.isdisjoint(texts)
    )


def modifiers(text: str) -> tuple[str, ...]:
    words = [bare_code(word).rstrip(".") for word in _SEPARATORS.split(_plain(text).upper()) if word]
    if not all(map(MODIFIER.fullmatch, words)):
        raise InputError("must be two letters or digits each, such as RT or 25")
    if len(distinct := tuple(dict.fromkeys(words))) > MAX_LIST:
        raise InputError(f"must be at most {MAX_LIST}")
    return distinct


def diagnoses(text: str) -> tuple[str, ...]:
    """ICD codes. Among other words, only what cannot be mistaken counts: the M17.11 of "M17.11 knee, B12 low"."""
    text = _plain(text).upper()
    words = kept = [word.strip(".()") for word in _SEPARATORS.split(text) if word]
    if not all(map(DIAGNOSIS.fullmatch, words)):
        kept = words[:1] * bool(DIAGNOSIS.fullmatch(words[0])) + _NAMED_DIAGNOSIS.findall(text)
    codes = tuple(dict.fromkeys(kept))
    if not 0 < len(codes) <= MAX_LIST:
        raise InputError(f"must be ICD codes such as M17.11, and at most {MAX_LIST}")
    if any(map(_NEARLY_A_DIAGNOSIS.fullmatch, set(words).difference(codes))):
        raise PartlyRead("include one that is not clearly an ICD code such as M17.11", codes)
    return codes


def units(text: str) -> float:
    text = _plain(text)
    if _POINT_OR_THOUSANDS.fullmatch(text):
        raise InputError(f"{text} could mean thousands: write {text.replace('.', '')}, or {text}0 for the fraction")
    try:
        number = float(re.sub("[, ]", "", text) if _THOUSANDS.fullmatch(text) else text.replace(",", "."))
    except ValueError:
        raise InputError("must be a number") from None
    return quantity(number)


def quantity(number: float) -> float:
    if not 0 <= number <= MAX_UNITS:
        raise InputError(f"must be from 0 to {MAX_UNITS:,.0f}")
    return float(number)


def age(text: str) -> int:
    found = _AGE.fullmatch(_plain(text))
    if not found or int(found[1]) > MAX_AGE:
        raise InputError(f"must be in years, from 0 to {MAX_AGE}")
    return int(found[1])


def place_of_service(text: str) -> str:
    found = _PLACE.fullmatch(bare_code(text))
    if not found:
        raise InputError("must be a two-digit CMS code, such as 11")
    return f"{int(found[1]):02}"


def facts(text: str) -> dict[str, bool]:
    """Facts as a cell holds them: `cosmetic=no diabetes=yes`, or a JSON object."""
    text = _short(text, MAX_DESCRIPTION).replace('"', "").strip("{ }")
    if _FACT.sub("", text):
        raise InputError(_FACT_FORM)
    return named_facts(_FACT.findall(text))


def named_facts(pairs: Iterable[tuple[str, object]]) -> dict[str, bool]:
    """Facts in order of name, so that the same ones always give the same id. One with no value is left out."""
    found: dict[str, bool] = {}
    for name, value in pairs:
        if (text := as_text(value).strip()) not in ABSENT:
            if text.lower() not in _YES + _NO:
                raise InputError(_FACT_FORM)
            holds = text.lower() in _YES
            if found.setdefault(name.lower().replace("-", "_").removeprefix("is_"), holds) != holds:
                raise InputError("give one name both yes and no")
    try:
        check_facts(found)
    except InputError as error:
        raise InputError(str(error).removeprefix("facts ")) from None
    return dict(sorted(found.items()))


def network(text: str) -> Network:
    if found := _NETWORKS.get(keyword(text)):
        return found
    raise InputError("must be in or out")


def urgency(text: str) -> Urgency:
    if found := _URGENCIES.get(keyword(text)):
        return found
    raise InputError("must be standard or urgent")
