"""JSON and JSON Lines: flat records, FHIR resources and saved CDS Hooks calls."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

import msgspec

from covertrace.intake.columns import columns_of
from covertrace.intake.lines import BadRow, Item, Line
from covertrace.schemas.base import InputError

MAX_DOCUMENT = 256 << 20


def read_json(text: TextIO) -> Iterator[Item]:
    """JSON Lines stream. Any other JSON is one document, which is read whole."""
    lines = enumerate(iter(lambda: _within_limit(text.readline(MAX_DOCUMENT + 1)), ""), 1)
    head: list[tuple[int, str]] = []
    filled: list[str] = []
    for number, line in lines:
        head.append((number, line))
        filled += line.split(None, 0)
        if len(filled) == 2:
            break
    if _is_json_lines(filled):
        return _read_lines(chain(head, lines))
    document = "".join(line for _, line in head) + text.read(MAX_DOCUMENT + 1)
    return _read_document(_decode(_within_limit(document)))


def _within_limit(text: str) -> str:
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"a JSON document may have {MAX_DOCUMENT >> 20} MB: use JSON Lines, which has no limit")
    return text


def _is_json_lines(filled: list[str]) -> bool:
    return len(filled) == 2 and all(line.startswith("{") for line in filled) and not filled[0].rstrip().endswith("[")


def _decode(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise InputError(f"it is not valid JSON ({error})") from None
    except RecursionError:
        raise InputError("its JSON is nested too deeply") from None


def _read_lines(lines: Iterable[tuple[int, str]]) -> Iterator[Item]:
    for number, line in lines:
        if not line.isspace():
            try:
                yield from _read_record(f"line {number}", _decode(line))
            except InputError as error:
                yield BadRow(f"line {number}", str(error))


def _read_document(document: Any) -> Iterator[Item]:
    """A record, a list of records or codes, or an object that holds one such list."""
    if isinstance(document, dict) and not _is_fhir(document):
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        columns = columns_of(tuple(key for key in document if key not in lists))
        if columns is None and len(lists) == 1:
            (document,) = lists.values()
    if not isinstance(document, list):
        yield from _read_record("", document)
        return
    for number, record in enumerate(document, 1):
        yield from _read_record(f"record {number}", record)


def _is_fhir(record: dict[str, Any]) -> bool:
    return "resourceType" in record or ("hook" in record and "context" in record)


def _read_record(where: str, record: Any) -> Iterable[Item]:
    if not isinstance(record, dict):
        return [Line(where, record, {})]
    if _is_fhir(record):
        from covertrace.intake.fhir import read_fhir

        return read_fhir(record, where)
    where = where or "record 1"
    if columns := columns_of(tuple(record)):
        return [columns.read(where, list(record.values()))]
    return [BadRow(where, 'it has neither a "code" nor a FHIR "resourceType"')]
