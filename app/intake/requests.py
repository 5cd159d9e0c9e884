"""Turning any format's service lines into checked requests with stable ids."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from functools import cache
from itertools import chain, count, repeat
from typing import Any

import msgspec

from covertrace.intake import dates
from covertrace.intake.batches import Batch, batches
from covertrace.intake.fields import Field, fields
from covertrace.intake.lines import BadRow, Item, Notice
from covertrace.intake.transcript import Transcript
from covertrace.intake.values import keyword
from covertrace.schemas.base import digest, digest_of_bytes
from covertrace.schemas.requests import Request
from covertrace.streams.validation import MAX_AGE, MAX_LIST

Row = Request | BadRow | Notice

UNROUTED = "the plans to choose from are"
_DATES = ("service_date", "birth_date")
_MOST_HELD_BATCHES = 100
_ORDER_ASSUMED = "nothing shows the order of day and month, so dates were read month first, as in the US"
# A bad value in one of these refuses its line, whose answer could otherwise be wrong or go astray. Any other bad value
# is only dropped, since the answer then asks for it.
_ESSENTIAL = frozenset({"modifiers", "service_date", "request_id", "facts", "plan"})
_MOST_UNREAD_COLUMNS = 50
_ENCODER = msgspec.json.Encoder()
_ID_FIELDS = "code modifiers description units service_date place_of_service network diagnoses age urgency claim_line"
_OTHER_FIELDS = ("facts", "units_used", "claim")


def requests_from(
    items: Iterable[Item],
    plan_id: str,
    *,
    plans: Collection[str] = (),
    source: str = "",
    transcript: Transcript | None = None,
) -> Iterator[Row]:
    """A request or a bad row for each line, in order.

    A line goes to the plan that it names, which must be `plan_id` or one of `plans`; or else to `plan_id`, if that is
    not empty. Unless it brings its own id, its id is a digest of its plan, the source, its position and its values.
    Mending one line therefore leaves the ids of the others as they were.
    """
    checker = _Checker(plan_id, plans, source)
    for batch, day_first in _with_date_order(batches(items)):
        made = checker.requests(batch, day_first) if batch.where else []
        if transcript:
            transcript.outcomes += batch.outcomes(made)
        yield from batch.with_remarks(made)


def _with_date_order(unread: Iterator[Batch]) -> Iterator[tuple[Batch, bool]]:
    """Each batch, and whether the file writes the day before the month.

    From the first date that could be read both ways, batches are held back until some date shows the order. In a file
    that is sorted by date, that may not be before the 13th of the month.
    """
    held: list[Batch] = []
    day_first = None
    for batch in unread:
        written = {text for _, text in _written_dates(batch)}
        day_first = dates.shows_day_first(written)
        if day_first is None and not held and not any(map(dates.is_ambiguous, written)):
            yield batch, False
            continue
        held.append(batch)
        if day_first is not None or len(held) == _MOST_HELD_BATCHES:
            break
    if held and day_first is None:
        first = min(at for at, text in _written_dates(held[0]) if dates.is_ambiguous(text))
        held[0].announce(first, _ORDER_ASSUMED)
    yield from zip(chain(held, unread), repeat(bool(day_first)))


def _written_dates(batch: Batch) -> Iterator[tuple[int, str]]:
    columns = (batch.columns.get(name, ()) for name in _DATES)
    return ((at, text) for column in columns for at, text in enumerate(column) if isinstance(text, str))


class _Checker:
    """Checks the lines of one file, a batch at a time."""

    def __init__(self, plan_id: str, plans: Collection[str], source: str) -> None:
        self._plan_id, self._source = plan_id, source
        self._fields = cache(fields)
        self._positions = count(1)
        self._given_ids: set[str] = set()
        self._unread: set[str] = set()
        known = list(filter(None, (*plans, plan_id)))
        self._plans = {keyword(name): name for name in known} | {name: name for name in known}

    def requests(self, batch: Batch, day_first: bool) -> list[Request]:
        """One for each line. The batch is told which of them to leave out."""
        read = {name: _read(batch, name, field) for name, field in self._fields(day_first).items()}
        read["code"], attached = ([parsed[part] for parsed in read["code"]] for part in (0, 1))
        self._announce_unread(batch)
        plans = self._route(batch, read["plan"])
        if any(attached):
            _join_modifiers(batch, attached, read["modifiers"])
        if any(read["birth_date"]):
            _work_out_ages(batch, read)
        stated = [read[name] for name in _ID_FIELDS.split()]
        contents = zip(*stated, self._positions, plans, repeat(self._source), strict=False)
        ids = list(map(digest_of_bytes, map(_ENCODER.encode, contents)))
        if "facts" in batch.columns or "units_used" in batch.columns:
            ids = list(map(_id_with, ids, read["facts"], read["units_used"]))
        if any(read["request_id"]):
            self._keep_given_ids(batch, read["request_id"], ids)
        return _requests(zip(ids, plans, *stated, *(read[name] for name in _OTHER_FIELDS), strict=True))

    def _announce_unread(self, batch: Batch) -> None:
        room = _MOST_UNREAD_COLUMNS - len(self._unread)
        if new := [heading for heading in batch.unread if heading not in self._unread][:room]:
            self._unread.update(new)
            batch.announce(0, f"these columns are not read: {', '.join(repr(heading[:40]) for heading in new)}")

    def _route(self, batch: Batch, named: list[str | None]) -> list[str]:
        """Each line's plan. Case and punctuation in the plan's id do not matter."""
        routes = {
            name: self._plans.get(name) or self._plans.get(keyword(name), "") if name else self._plan_id
            for name in set(named)
        }
        if not all(routes.values()):
            given = ", ".join(sorted(set(self._plans.values()))[:5])
            for at, name in enumerate(named):
                if not routes[name]:
                    plan = f"the plan {name!r:.40}" if name else "no plan"
                    batch.refuse(at, f"it names {plan}, and {UNROUTED}: {given or 'none'}")
        return list(map(routes.__getitem__, named))

    def _keep_given_ids(self, batch: Batch, given: list[str | None], ids: list[str]) -> None:
        for at, request_id in enumerate(given):
            if request_id and at not in batch.bad:
                if request_id in self._given_ids:
                    batch.refuse(at, "an earlier line has the same request id")
                self._given_ids.add(request_id)
                ids[at] = request_id


def _read(batch: Batch, name: str, field: Field) -> list[Any]:
    """One field's value on each line. Bad values are reported to the batch."""
    if name not in batch.columns:
        return [field.default] * len(batch.where)
    read, faults = field.read_column(batch.columns[name])
    for at, fault in faults.items():
        if name == "code":
            batch.refuse(at, str(fault))
        elif name in _ESSENTIAL:
            batch.refuse(at, f"{name.replace('_', ' ')} {fault}")
        else:
            batch.note(at, f"{name.replace('_', ' ')} {fault}; the line was read without that value")
    return read


def _id_with(plain_id: str, facts: dict[str, bool], units_used: float | None) -> str:
    """Facts and units used count in an id only where given, so adding an empty column changes no id."""
    return digest(plain_id, facts, units_used) if facts or units_used is not None else plain_id


def _requests(lines: Iterable[Any]) -> list[Request]:
    """The requests. Spelling out the keyword arguments is many times faster than unpacking a dict."""
    return [
        Request(
            request_id=name,
            plan_id=plan,
            code=code,
            modifiers=mods,
            description=words,
            units=units,
            service_date=day,
            place_of_service=place,
            network=net,
            diagnoses=dx,
            age=age,
            urgency=urgency,
            claim_line=line,
            facts=facts,
            units_used=used,
            claim=claim,
        )
        for name, plan, code, mods, words, units, day, place, net, dx, age, urgency, line, facts, used, claim in lines
    ]


def _join_modifiers(batch: Batch, attached: list[tuple[str, ...]], modifiers: list[tuple[str, ...]]) -> None:
    """Put the modifiers that were written with each code before those in their own column."""
    for at, first in enumerate(attached):
        if first:
            modifiers[at] = tuple(dict.fromkeys(first + modifiers[at]))
            if len(modifiers[at]) > MAX_LIST:
                batch.refuse(at, f"there are more than {MAX_LIST} modifiers")


def _work_out_ages(batch: Batch, read: dict[str, list[Any]]) -> None:
    ages, today = read["age"], date.today()
    for at, born in enumerate(read["birth_date"]):
        if born and ages[at] is None:
            age = dates.years_between(born, read["service_date"][at] or read["written_on"][at] or today)
            if 0 <= age <= MAX_AGE:
                ages[at] = age
            else:
                batch.note(at, "the birth date gives an impossible age; the line was read without one")
