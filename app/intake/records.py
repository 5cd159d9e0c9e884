"""JSON and JSON Lines: flat records, FHIR resources and saved CDS Hooks calls."""

from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, starmap
from typing import Any, TextIO

import msgspec

from covertrace.intake.lines import BadRow, Item, one_line
from covertrace.intake.tables.columns import StayCodes, columns_of
from covertrace.intake.tables.headings import ColumnChoices
from covertrace.schemas.base import InputError

MAX_DOCUMENT = 256 << 20
_DECODER = msgspec.json.Decoder()


def read_json(text: TextIO, choices: ColumnChoices) -> Iterator[Item]:
    """JSON Lines stream. Any other JSON is one document, which is read whole."""
    lines = enumerate(iter(partial(text.readline, MAX_DOCUMENT + 1), ""), 1)
    head: list[tuple[int, str]] = []
    filled: list[str] = []
    for number, line in lines:
        head.append((number, line))
        filled += line.split(None, 0)
        if len(filled) == 2:
            break
    if _is_json_lines(filled):
        return read_records(_decode_lines(chain(head, lines)), choices)
    document = "".join(line for _, line in head) + text.read(MAX_DOCUMENT + 1)
    return _read_document(_decode(document), choices)


def _is_json_lines(filled: list[str]) -> bool:
    return len(filled) == 2 and all(line.startswith("{") for line in filled) and not filled[0].rstrip().endswith("[")


def _decode(text: str) -> Any:
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"a JSON document may have {MAX_DOCUMENT >> 20} MB: use JSON Lines, which has no limit")
    try:
        return _DECODER.decode(text)
    except msgspec.DecodeError as error:
        raise InputError(f"it is not valid JSON ({error})") from None
    except RecursionError:
        raise InputError("its JSON is nested too deeply") from None


def _decode_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[str, Any]]:
    """Each line's record, or the error that stands in its place."""
    for number, line in lines:
        try:
            yield f"line {number}", _decode(line)
        except InputError as error:
            if not line.isspace():
                yield f"line {number}", error


def _read_document(document: Any, choices: ColumnChoices) -> Iterator[Item]:
    """A record, a list of records or codes, or an object that holds one such list."""
    if isinstance(document, dict):
        if _is_fhir(document):
            return _read_fhir(document)
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        if len(lists) == 1 and columns_of(tuple(key for key in document if key not in lists), choices) is None:
            (document,) = lists.values()
    records = document if isinstance(document, list) else [document]
    return read_records(((f"record {number}", record) for number, record in enumerate(records, 1)), choices)


def read_records(records: Iterable[tuple[str, Any]], choices: ColumnChoices = ()) -> Iterator[Item]:
    """Flat records with the same keys are read together, as the rows of a table."""
    stays: StayCodes = set()
    for keys, run in groupby(records, _keys):
        if _is_fhir(keys):
            yield from (item for where, record in run for item in _read_fhir(record, where))
        elif columns := columns_of(keys, choices):
            yield from columns.read(((where, record.values()) for where, record in run), stays)
        else:
            yield from starmap(_read_other, run)


def _keys(numbered: tuple[str, Any]) -> tuple[str, ...]:
    return tuple(numbered[1]) if type(numbered[1]) is dict else ()


def _is_fhir(keys: Container[str]) -> bool:
    return "resourceType" in keys or ("hook" in keys and "context" in keys)


def _read_fhir(message: dict[str, Any], where: str = "") -> Iterator[Item]:
    from covertrace.intake.fhir.messages import read_fhir

    return read_fhir(message, where)


def _read_other(where: str, record: object) -> Item:
    if isinstance(record, InputError):
        return BadRow(where, str(record))
    if isinstance(record, dict):
        return BadRow(where, 'it has neither a "code" nor a FHIR "resourceType"')
    return one_line(where, {"code": record})
