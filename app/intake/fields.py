"""Reading a field's whole column of values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

from covertrace.intake import dates, values
from covertrace.models.attributes.codes import parse_code
from covertrace.schemas.base import InputError

_REMEMBERED = 20_000
# The types that can be keys of the cache. bool cannot, since a dict takes True for 1.
_KEYS = frozenset({str, int, float, type(None)})


class Field(dict[object, Any]):
    """One field's reader, and a cache from written values to read ones. A missing or bad value gives `default`."""

    def __init__(self, reader: Callable[[str], object], default: object = None) -> None:
        self.reader, self.default = reader, default

    def __missing__(self, value: object) -> object:
        read = self[value] = self.read(value)
        return read

    def read(self, value: object) -> object:
        text = (value if type(value) is str else values.as_text(value)).strip()
        return self.default if text in values.ABSENT else self.reader(text)

    def read_column(self, column: Sequence[object]) -> tuple[list[Any], dict[int, InputError]]:
        """What each value reads as, and the faults by their place in the column."""
        if len(self) > _REMEMBERED:
            self.clear()
        if _KEYS.issuperset(map(type, column)):
            with suppress(InputError):
                return list(map(self.__getitem__, column)), {}
        read, faults = [self.default] * len(column), {}
        for at, value in enumerate(column):
            try:
                read[at] = self[value] if type(value) in _KEYS else self._read_other(value)
            except InputError as error:
                faults[at] = error
                if isinstance(error, values.PartlyRead):
                    read[at] = error.rest
        return read, faults

    def _read_other(self, value: object) -> object:
        return self[values.as_text(value)]


class _Code(Field):
    """A code and its own modifiers. It is never absent, and never a number."""

    def read(self, value: object) -> object:
        if value is None or (isinstance(value, str) and (value := values.bare_code(value)) in values.ABSENT):
            raise InputError("the code is missing")
        return parse_code(value)

    _read_other = read


class _Units(Field):
    """A count. A number is taken as it is, since as text 1.125 could mean thousands."""

    def read(self, value: object) -> object:
        return values.quantity(value) if isinstance(value, int | float) else super().read(value)


class _Facts(Field):
    """Facts, which JSON may give as an object as well as text."""

    def _read_other(self, value: object) -> object:
        return values.named_facts(value.items()) if isinstance(value, dict) else super()._read_other(value)


class _Reference(Field):
    """An id. These seldom recur, so a cache is no help: a column that needs no tidying is passed on whole."""

    def read_column(self, column: Sequence[Any]) -> tuple[list[Any], dict[int, InputError]]:
        if set(map(type, column)) == {str} and values.are_references(column):
            return list(column), {}
        return super().read_column(column)


def fields(day_first: bool) -> dict[str, Field]:
    """The fields of one file's lines, by name."""
    return {
        "code": _Code(parse_code, ("", ())),
        "request_id": _Reference(values.reference),
        "modifiers": Field(values.modifiers, ()),
        "description": Field(values.description),
        "units": _Units(values.units),
        "service_date": Field(partial(dates.service_date, day_first=day_first)),
        "birth_date": Field(partial(dates.birth_date, day_first=day_first)),
        "written_on": Field(_day_or_none),
        "plan": Field(values.tidy),
        "place_of_service": Field(values.place_of_service),
        "network": Field(values.network),
        "diagnoses": Field(values.diagnoses, ()),
        "age": Field(values.age),
        "urgency": Field(values.urgency, "standard"),
        "claim_line": _Reference(values.reference),
        "claim": _Reference(values.reference),
        "facts": _Facts(values.facts, {}),
        "units_used": _Units(values.units),
    }


def _day_or_none(text: str) -> date | None:
    with suppress(InputError):
        return dates.service_date(text, False)
    return None
