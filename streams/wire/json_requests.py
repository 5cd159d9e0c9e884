"""A request that was sent as JSON. What is wrong with one is said in its producer's terms."""

import codecs
import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, get_args

import msgspec

from covertrace.schemas.codec import BadRecord
from covertrace.schemas.requests import Network, Request, Urgency

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_FIELDS = {name.replace("_", ""): name for name in Request.__struct_fields__}
_LIKENESS = 0.85
_CURES = {
    "code": "write it in quotes, with any leading zeros",
    "service_date": "write YYYY-MM-DD",
    "submitted_at": "write a time such as 2026-03-04T09:30:00Z",
    "network": f"write {' or '.join(get_args(Network))}",
    "urgency": f"write {' or '.join(get_args(Urgency))}",
    "modifiers": "write a list of strings",
    "diagnoses": "write a list of strings",
    "facts": 'write an object such as {"cosmetic": false}',
}


def is_json(value: bytes) -> bool:
    """Whether it opens as a JSON object does."""
    return bool(_OPENING.match(value))


def read_json(value: bytes) -> Request:
    """A null stands for a field that is left out. Unknown fields are dropped, unless one looks like a misspelling."""
    try:
        given: dict[str, Any] = msgspec.json.decode(value.removeprefix(codecs.BOM_UTF8))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = "the text is not UTF-8" if isinstance(error, UnicodeError) else error
        raise BadRecord("unreadable", f"not readable JSON: {cause}") from error
    fields = {name: each for name, each in given.items() if each is not None}
    for name in fields.keys() - Request.__struct_fields__:
        if (meant := _meant(name[:40])) and meant not in fields:
            raise BadRecord("invalid", f"there is no field {name[:40]!r}: write {meant}")
    try:
        return msgspec.convert(fields, Request)
    except msgspec.ValidationError as error:
        cures = (f"; {cure}" for name, cure in _CURES.items() if f"`$.{name}" in str(error))
        raise BadRecord("invalid", f"{error}{next(cures, '')}") from error


@lru_cache(1024)
def _meant(name: str) -> str | None:
    letters = "".join(filter(str.isalnum, name.lower()))
    return next((_FIELDS[each] for each in get_close_matches(letters, _FIELDS, 1, _LIKENESS)), None)
