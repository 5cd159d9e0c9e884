"""What every format's reader yields: service lines as they were written, and bad rows and notices."""

from collections.abc import Mapping, Sequence

import msgspec

CANCELLED = "it is marked as cancelled, and was read with the rest of its request"
RANGE = "it asks for a range of codes, of which only the first was read"


class Block(msgspec.Struct):
    """Service lines that follow one another, unchecked. They are held as columns, which can be checked whole.

    `columns` has whatever the file had under the names of a request's fields, `birth_date` and `written_on`, from which
    an age is worked out, and the `plan` that the file names. `unread` holds the headings of its other columns.
    """

    where: Sequence[str]
    columns: Mapping[str, Sequence[object]]
    unread: Sequence[str] = ()


class BadRow(msgspec.Struct, frozen=True):
    """A line that cannot be used. The lines around it still are."""

    where: str
    message: str


class Notice(msgspec.Struct, frozen=True):
    """Something passed over or assumed that is no failure, such as a row of totals."""

    where: str
    message: str


Item = Block | BadRow | Notice


def one_line(where: str, values: Mapping[str, object]) -> Block:
    return Block((where,), {name: (value,) for name, value in values.items()})
