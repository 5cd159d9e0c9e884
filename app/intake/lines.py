"""What every format's reader yields: a service line as it was written, or a word about one."""

import msgspec


class Line(msgspec.Struct):
    """One service line, unchecked.

    `values` holds whatever the file had under the names of a request's fields, and `birth_date` and `written_on`, from
    which an age is worked out.
    """

    where: str
    code: object
    values: dict[str, object]


class BadRow(msgspec.Struct, frozen=True):
    """A line that cannot be used. The lines around it still are."""

    where: str
    message: str


class Notice(msgspec.Struct, frozen=True):
    """Something passed over or assumed that is no failure, such as a claim line with only a revenue code."""

    where: str
    message: str


Item = Line | BadRow | Notice
