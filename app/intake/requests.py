"""Turning any format's service lines into checked requests with stable ids."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

from covertrace.intake import dates, values
from covertrace.intake.lines import BadRow, Item, Line, Notice
from covertrace.models.attributes.codes import parse_code
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request
from covertrace.streams.validation import MAX_AGE, MAX_LIST

Row = Request | BadRow | Notice

_LOOKAHEAD = 1000
_REMEMBERED = 10_000
_DATES = ("service_date", "birth_date")
# Without one of these the answer could be wrong, or be lost. Without any other value it can only ask more.
_ESSENTIAL = frozenset({"modifiers", "service_date", "request_id"})


def requests_from(items: Iterable[Item], plan_id: str, *, source: str = "") -> Iterator[Row]:
    """A request or a bad row for each line, in order.

    Unless a line brings its own id, the id is a digest of the plan, the source, the line's position and its values.
    Mending one line therefore leaves the ids of the others as they were.
    """
    pending = iter(items)
    head = list(islice(pending, _LOOKAHEAD))
    written = [(item.where, text) for item in head if isinstance(item, Line) for text in _dates_in(item)]
    day_first = dates.shows_day_first(text for _, text in written)
    if day_first is None and (doubt := next((where for where, text in written if dates.is_ambiguous(text)), None)):
        yield Notice(doubt, "nothing shows the order of day and month, so dates were read month first, as in the US")
    builder = _Builder(plan_id, source, bool(day_first))
    for item in chain(head, pending):
        if isinstance(item, Notice):
            yield item
            continue
        builder.position += 1
        yield builder.build(item) if isinstance(item, Line) else item
        while builder.notices:
            yield builder.notices.pop(0)


def _dates_in(line: Line) -> Iterator[str]:
    return (text for name in _DATES if isinstance(text := line.values.get(name), str))


@lru_cache(maxsize=1 << 15)
def _typed_code(text: str) -> tuple[str, tuple[str, ...]]:
    if bare := values.bare_code(text):
        return parse_code(bare)
    raise InputError("the code is missing")


def _readers(day_first: bool) -> dict[str, Callable[[str], object]]:
    return {
        "request_id": values.reference,
        "modifiers": values.modifiers,
        "description": values.description,
        "units": values.units,
        "service_date": partial(dates.service_date, day_first=day_first),
        "birth_date": partial(dates.birth_date, day_first=day_first),
        "written_on": _day_or_none,
        "place_of_service": values.place_of_service,
        "network": values.network,
        "diagnoses": values.diagnoses,
        "age": values.age,
        "urgency": values.urgency,
        "claim_line": values.reference,
    }


class _Memo(dict[str, object]):
    """What a field's reader made of recent texts, since most recur. A text that stands for no value gives None."""

    def __init__(self, reader: Callable[[str], object]) -> None:
        self._reader = reader

    def __missing__(self, text: str) -> object:
        if len(self) > _REMEMBERED:
            self.clear()
        stripped = text.strip()
        read = self[text] = None if stripped in values.ABSENT else self._reader(stripped)
        return read


class _Builder:
    """Checks the lines of one file."""

    def __init__(self, plan_id: str, source: str, day_first: bool) -> None:
        self.position = 0
        self.notices: list[Notice] = []
        self._plan_id = plan_id
        self._source = source
        self._given_ids: set[str] = set()
        self._readers = {name: _Memo(reader) for name, reader in _readers(day_first).items()}

    def build(self, line: Line) -> Request | BadRow:
        try:
            return self._request(line)
        except InputError as error:
            self.notices.clear()
            return BadRow(line.where, str(error))

    def _request(self, line: Line) -> Request:
        written = "" if line.code is None else line.code
        code, modifiers = _typed_code(written) if isinstance(written, str) else parse_code(written)
        fields = self._fields(line)
        if modifiers := modifiers + fields.pop("modifiers", ()):
            fields["modifiers"] = tuple(dict.fromkeys(modifiers))
            if len(fields["modifiers"]) > MAX_LIST:
                raise InputError(f"there are more than {MAX_LIST} modifiers")
        born, written_on = fields.pop("birth_date", None), fields.pop("written_on", None)
        if born and "age" not in fields:
            fields["age"] = self._age(line, born, fields.get("service_date") or written_on or date.today())
        if given_id := fields.pop("request_id", None):
            request_id = self._unused(given_id)
        else:
            request_id = digest(self._plan_id, self._source, self.position, code, fields)
        return Request(request_id=request_id, plan_id=self._plan_id, code=code, **fields)

    def _fields(self, line: Line) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name, value in line.values.items():
            try:
                if type(value) is str:
                    read = self._readers[name][value]
                elif name == "units" and isinstance(value, (int, float)):
                    read = values.quantity(value)
                else:
                    read = self._readers[name][values.as_text(value)]
                if read is not None:
                    fields[name] = read
            except InputError as error:
                message = f"{name.replace('_', ' ')} {error}"
                if name in _ESSENTIAL:
                    raise InputError(message) from None
                self.notices.append(Notice(line.where, f"{message}; the line was read without that value"))
        return fields

    def _age(self, line: Line, born: date, day: date) -> int | None:
        age = dates.years_between(born, day)
        if 0 <= age <= MAX_AGE:
            return age
        self.notices.append(Notice(line.where, "the birth date gives an impossible age; the line was read without one"))
        return None

    def _unused(self, request_id: str) -> str:
        if request_id in self._given_ids:
            raise InputError("an earlier line has the same request id")
        self._given_ids.add(request_id)
        return request_id


def _day_or_none(text: str) -> date | None:
    with suppress(InputError):
        return dates.service_date(text, False)
    return None
