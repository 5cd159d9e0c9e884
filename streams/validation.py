"""What a request must be, whoever produced it."""

import math
from datetime import UTC

from msgspec.structs import replace

from covertrace.models.attributes.codes import parse_code
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request

MAX_ID = 256
MAX_DESCRIPTION = 4000
MAX_LIST = 100
MAX_SHORT = 32
MAX_AGE = 150


def checked(request: Request) -> Request:
    """The request with its code split from its modifiers: the very same object if nothing had to change."""
    check_id("request_id", request.request_id)
    check_id("plan_id", request.plan_id)
    _check_sizes(request)
    if request.age is not None and not 0 <= request.age <= MAX_AGE:
        raise InputError(f"age must be from 0 to {MAX_AGE}")
    if request.units is not None and not math.isfinite(request.units):
        raise InputError("units must be a finite number")
    if request.submitted_at and request.submitted_at.tzinfo is None:
        request = replace(request, submitted_at=request.submitted_at.replace(tzinfo=UTC))
    code, modifiers = parse_code(request.code)
    if request.modifiers:
        modifiers = tuple(dict.fromkeys([*modifiers, *(each.strip().upper() for each in request.modifiers)]))
    if code == request.code and modifiers == request.modifiers:
        return request
    return replace(request, code=code, modifiers=modifiers)


def check_id(name: str, value: str) -> None:
    """An id is a key on a topic and a field in logs."""
    if not 0 < len(value) <= MAX_ID or not value.isprintable():
        raise InputError(f"{name} must be 1 to {MAX_ID} printable characters")


def _check_sizes(request: Request) -> None:
    if len(request.description or "") > MAX_DESCRIPTION:
        raise InputError(f"description is longer than {MAX_DESCRIPTION} characters")
    if len(request.claim_line or "") > MAX_ID:
        raise InputError(f"claim_line is longer than {MAX_ID} characters")
    if len(request.modifiers) > MAX_LIST or len(request.diagnoses) > MAX_LIST:
        raise InputError(f"a request may have {MAX_LIST} modifiers and {MAX_LIST} diagnoses")
    for value in (request.place_of_service or "", *request.modifiers, *request.diagnoses):
        if len(value) > MAX_SHORT:
            raise InputError(f"a modifier, diagnosis or place of service is longer than {MAX_SHORT} characters")
