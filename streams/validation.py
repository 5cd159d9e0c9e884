"""What a request must be, whoever produced it."""

import re
from datetime import UTC

from msgspec.structs import replace

from covertrace.models.attributes.codes import MODIFIER, parse_code
from covertrace.models.claims.facts import check_facts
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request

MAX_ID = 256
MAX_DESCRIPTION = 4000
MAX_LIST = 100
MAX_AGE = 150
MAX_UNITS = 1e9
DIAGNOSIS = re.compile(r"(?:[A-Z][0-9][A-Z0-9]|E?[0-9]{3})(?:\.?[A-Z0-9]{1,4})?")

_PLACE = re.compile(r"[0-9]{1,2}")
_WORD = re.compile(r"[^\s,;]+")


def checked(request: Request) -> Request:
    """The request with its codes in their usual form: the very same object if nothing had to change."""
    _check_limits(request)
    code, attached = parse_code(request.code)
    modifiers = _codes(request.modifiers, MODIFIER, "modifiers must be two letters or digits each, such as RT or 25")
    stamp = request.submitted_at
    tidy = replace(
        request,
        code=code,
        modifiers=tuple(dict.fromkeys(attached + modifiers)),
        diagnoses=_codes(request.diagnoses, DIAGNOSIS, "diagnoses must be ICD codes, such as M17.11"),
        place_of_service=_place(request.place_of_service),
        submitted_at=stamp.replace(tzinfo=UTC) if stamp and stamp.tzinfo is None else stamp,
    )
    return request if tidy == request else tidy


def check_id(name: str, value: str) -> None:
    """An id is a key on a topic and a field in logs."""
    if not 0 < len(value) <= MAX_ID or not value.isprintable():
        raise InputError(f"{name} must be 1 to {MAX_ID} printable characters")


def _check_limits(request: Request) -> None:
    check_id("request_id", request.request_id)
    check_id("plan_id", request.plan_id)
    if request.sender:
        check_id("sender", request.sender)
    if len(request.description or "") > MAX_DESCRIPTION:
        raise InputError(f"description is longer than {MAX_DESCRIPTION} characters")
    if len(request.claim_line or "") > MAX_ID or len(request.claim or "") > MAX_ID:
        raise InputError(f"claim_line or claim is longer than {MAX_ID} characters")
    if request.age is not None and not 0 <= request.age <= MAX_AGE:
        raise InputError(f"age must be from 0 to {MAX_AGE}")
    if request.units is not None and not 0 <= request.units <= MAX_UNITS:
        raise InputError(f"units must be from 0 to {MAX_UNITS:,.0f}")
    if request.units_used is not None and not 0 <= request.units_used <= MAX_UNITS:
        raise InputError(f"units_used must be from 0 to {MAX_UNITS:,.0f}")
    if request.facts:
        check_facts(request.facts)


def _codes(given: tuple[str, ...], shape: re.Pattern[str], rule: str) -> tuple[str, ...]:
    """A list's codes, in capitals. An item may be empty, or hold several with commas between."""
    if not given:
        return given
    codes = tuple(_WORD.findall(" ".join(given).upper()))
    if len(codes) > MAX_LIST:
        raise InputError(f"a request may have {MAX_LIST} modifiers and {MAX_LIST} diagnoses")
    if not all(map(shape.fullmatch, codes)):
        raise InputError(rule)
    return codes


def _place(given: str | None) -> str | None:
    if not (place := (given or "").strip()):
        return None
    if not _PLACE.fullmatch(place):
        raise InputError("place_of_service must be a two-digit CMS code, such as 11")
    return place.zfill(2)
