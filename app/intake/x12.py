"""X12 837 claims and 278 requests for review, in versions 4010 and 5010."""

from collections.abc import Callable, Iterator
from typing import TextIO

from covertrace.intake.lines import BadRow, Item, Line, Notice
from covertrace.intake.values import tidy
from covertrace.intake.x12_segments import components, segments
from covertrace.streams.validation import MAX_LIST

_PROCEDURE_CODES = frozenset({"HC", "AD", "CJ"})
_DIAGNOSES = frozenset({"ABK", "ABF", "ABJ", "ABN", "APR", "BK", "BF", "BJ", "BN", "PR"})
_SERVICE_DATES = frozenset({"472", "434", "AAH"})
_ADMISSION_DATE = "435"
_URGENT = frozenset({"03", "U"})
_PATIENT_LEVELS = frozenset({"20", "22", "23"})
# For each kind of service segment, the elements that hold the procedure, units, place and diagnosis pointers.
_SERVICES = {"SV1": (1, 4, 5, 7), "SV2": (2, 5, None, None), "SV3": (1, 6, 3, 11)}


def read_x12(text: TextIO) -> Iterator[Item]:
    """The service lines of every 837 and 278 in a file. Of the patient, only the birth date is passed on."""
    transaction: _Transaction | None = None
    for segment in segments(text):
        tag = segment[0]
        if tag in ("ST", "SE"):
            if transaction:
                yield from transaction.close(complete=tag == "SE")
            transaction = None
            if tag == "ST" and _at(segment, 1) in ("837", "278"):
                transaction = _Transaction(segment[1], _at(segment, 2))
            elif tag == "ST":
                yield Notice(
                    f"transaction {_at(segment, 2)!r:.12}", f"it is an X12 {_at(segment, 1)!r:.5}, not an 837 or 278"
                )
        elif transaction and (step := transaction.steps.get(tag)):
            step(segment)
            if transaction.finished:
                yield from transaction.finished
                transaction.finished.clear()
    if transaction:
        yield from transaction.close(complete=False)


def _at(parts: list[str], index: int | None) -> str:
    return parts[index].strip() if index is not None and index < len(parts) else ""


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


class _Scope:
    """What is known at a patient, a claim or a service line. Each starts from what the one above it knew."""

    def __init__(self, above: "_Scope | None" = None) -> None:
        self.values: dict[str, object] = dict(above.values) if above else {}
        self.diagnoses: list[str] = list(above.diagnoses) if above else []
        self.reference: str = above.reference if above else ""
        self.services: list[list[str]] = []


class _Transaction:
    """Follows one transaction's loops. A line is finished when the next begins, since its date may come after it."""

    def __init__(self, kind: str, control_number: str) -> None:
        self.finished: list[Item] = []
        self.steps: dict[str, Callable[[list[str]], None]] = {
            "BHT": self._on_beginning,
            "HL": self._on_level,
            "NM1": self._on_name,
            "DMG": self._on_demographics,
            "CLM": self._on_claim,
            "UM": self._on_review,
            "LX": self._on_line,
            "HI": self._on_codes,
            "DTP": self._on_date,
            **dict.fromkeys(_SERVICES, self._on_service),
        }
        self._is_review = kind == "278"
        self._name = self._reference = control_number
        self._written_on = self._line_number = ""
        self._member: dict[str, list[str]] = {}
        self._claims = self._lines = 0
        self._patient = self._claim = self._scope = _Scope()

    def close(self, *, complete: bool) -> list[Item]:
        self._end_line()
        if not complete:
            self.finished.append(BadRow(f"transaction {self._name!r:.12}", "it has no SE: the file may be cut short"))
        return self.finished

    def _on_beginning(self, segment: list[str]) -> None:
        self._reference, self._written_on = _at(segment, 3) or self._name, _at(segment, 4)

    def _on_level(self, segment: list[str]) -> None:
        self._end_line()
        level = _at(segment, 3)
        if level in _PATIENT_LEVELS:
            self._patient = self._claim = self._scope = _Scope()
        elif level == "EV":
            self._claim = self._scope = _Scope(self._patient)
        elif level == "SS":
            self._scope = _Scope(self._claim)

    def _on_name(self, segment: list[str]) -> None:
        if _at(segment, 1) in ("IL", "QC") and self._scope is self._patient:
            self._member[segment[1]] = [_at(segment, 3).upper(), _at(segment, 9).upper()]

    def _on_demographics(self, segment: list[str]) -> None:
        if self._scope is self._patient:  # Inside a claim it is another payer's subscriber.
            self._patient.values["birth_date"] = _at(segment, 2)

    def _on_claim(self, segment: list[str]) -> None:
        self._end_line()
        self._claims += 1
        self._claim = self._scope = _Scope(self._patient)
        self._claim.reference = self._unless_personal(_at(segment, 1)) or f"{self._reference}.{self._claims}"
        self._lines = 0
        self._set_place(_at(segment, 5))

    def _unless_personal(self, claim_number: str) -> str:
        """Some senders make the claim's number out of the member's surname or number."""
        words = (word for person in self._member.values() for word in person if len(word) >= 3)
        return "" if any(word in claim_number.upper() for word in words) else claim_number

    def _on_review(self, segment: list[str]) -> None:
        self._set_place(_at(segment, 4))
        if _at(segment, 6) in _URGENT:
            self._scope.values["urgency"] = "urgent"

    def _set_place(self, composite: str) -> None:
        facility = components(composite)
        if facility[0] and _at(facility, 1) != "A":  # Under qualifier A it is a type of bill, which is another list.
            self._scope.values["place_of_service"] = facility[0]

    def _on_line(self, segment: list[str]) -> None:
        self._end_line()
        self._scope = _Scope(self._claim)
        self._line_number = _at(segment, 1)

    def _on_codes(self, segment: list[str]) -> None:
        codes = [components(element) for element in segment[1:]]
        if any(parts[0] in _DIAGNOSES for parts in codes):  # A pointer counts positions, so a gap is kept.
            self._scope.diagnoses += [_at(parts, 1) if parts[0] in _DIAGNOSES else "" for parts in codes]
            del self._scope.diagnoses[MAX_LIST:]
        if self._is_review:  # Version 4010 of the 278 has its procedures here.
            for parts in (parts for parts in codes if parts[0] == "BO"):
                self._scope.services.append(["SV1", f"HC:{_at(parts, 1)}", "", "", _at(parts, 5)])

    def _on_date(self, segment: list[str]) -> None:
        qualifier, values = _at(segment, 1), self._scope.values
        if qualifier in _SERVICE_DATES or (qualifier == _ADMISSION_DATE and "service_date" not in values):
            values["service_date"] = _at(segment, 3)[:8]

    def _on_service(self, segment: list[str]) -> None:
        if self._scope is self._claim or self._scope.services:  # The LX or HL that should open the line is missing.
            self._end_line()
            self._scope = _Scope(self._claim)
        self._scope.services.append(segment)

    def _end_line(self) -> None:
        for segment in self._scope.services:
            self._lines += 1
            reference = f"{self._scope.reference or self._reference}/{self._line_number or self._lines}"
            self.finished += _service_line(segment, self._scope, reference, self._written_on)
        self._scope.services.clear()
        self._line_number = ""


def _service_line(segment: list[str], scope: _Scope, reference: str, written_on: str) -> Iterator[Item]:
    procedure, units, place, pointers = (_at(segment, index) for index in _SERVICES[segment[0]])
    where = f"claim line {tidy(reference):.80}"
    parts = components(procedure)
    if len(parts) == 1 and procedure:
        parts.insert(0, "HC")
    if parts[0] not in _PROCEDURE_CODES:
        held = f"a code of the kind {parts[0]!r:.5}" if procedure else "at most a revenue code"
        yield Notice(where, f"it was passed over: it has {held}, and no CPT or HCPCS code")
        return
    chosen = [_at(scope.diagnoses, int(at) - 1) for at in components(pointers) if at.isdecimal() and 0 < len(at) < 3]
    values = {
        **scope.values,
        "modifiers": " ".join(parts[2:6]),
        "description": _at(parts, 6),
        "units": _number(units),
        "diagnoses": " ".join(chosen or scope.diagnoses),
        "claim_line": reference,
        "written_on": written_on,
    }
    if place:
        values["place_of_service"] = place
    yield Line(where, _at(parts, 1), values)
    if _at(parts, 7):
        yield Notice(where, "it asks for a range of codes, of which only the first was read")
