"""What every format's reader yields: a service line as it was written, or the reason that there is none."""

import msgspec


class Line(msgspec.Struct, kw_only=True):
    """One service line, unchecked. Values are whatever the file held: text, numbers, dates, lists or nothing."""

    where: str
    code: object
    request_id: object = None
    modifiers: object = None
    description: object = None
    units: object = None
    service_date: object = None
    place_of_service: object = None
    network: object = None
    diagnoses: object = None
    age: object = None
    birth_date: object = None
    urgency: object = None
    claim_line: object = None


class BadRow(msgspec.Struct, frozen=True):
    """A line that cannot be used. The lines around it still are."""

    where: str
    message: str
