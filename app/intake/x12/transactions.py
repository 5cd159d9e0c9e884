"""X12 837 claims (P, I and D) and 278 requests for review, in versions 4010 and 5010."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TextIO

from covertrace.intake import facility
from covertrace.intake.lines import CANCELLED, RANGE, BadRow, Item, Notice, one_line
from covertrace.intake.values import URGENT_LEVELS, tidy
from covertrace.intake.x12.quantities import delivered, stated_in
from covertrace.intake.x12.segments import components, segments
from covertrace.models.claims.facts import MAX_FACTS
from covertrace.streams.validation import MAX_LIST

_PROCEDURE_CODES = frozenset({"HC", "AD", "CJ"})
_DIAGNOSES = frozenset({"ABK", "ABF", "ABJ", "ABN", "APR", "BK", "BF", "BJ", "BN", "PR"})
_SERVICE_DATES = frozenset({"472", "434", "456", "AAH"})
_ADMISSION_DATE = "435"
_VOID_CLAIM, _CANCEL_REVIEW = "8", "3"  # In CLM05-3 and UM02.
_REQUESTS = frozenset({"13", "00"})  # A 278's BHT02: a request, or just "original".
_NOT_REQUESTS = {
    "01": "it cancels an earlier request",
    **dict.fromkeys(("11", "49", "52"), "it is a response, not a request"),
    **dict.fromkeys(("28", "51"), "it is an inquiry, not a request"),
}
_STAY_CODE_KINDS = {"BBR": facility.PCS, "BBQ": facility.PCS, "DR": facility.DRG}  # By the qualifier in HI.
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


class _Service(NamedTuple):
    """The parts of a service segment. `procedure` is a composite: qualifier, code, four modifiers and description."""

    procedure: list[str]
    units: str = ""
    place: str = ""
    pointers: str = ""
    day: str = ""
    revenue: str = ""
    emergency: bool = False


class _Loop:
    """The values of one X12 loop: a patient, a claim or a service line. It inherits those of the loop above."""

    def __init__(self, above: "_Loop | None" = None) -> None:
        self.values: dict[str, object] = dict(above.values) if above else {}
        self.diagnoses: list[str] = list(above.diagnoses) if above else []
        self.reference: str = above.reference if above else ""
        self.withdrawn: str = above.withdrawn if above else ""  # Why its lines are passed over.
        self.facts: list[str] = list(above.facts) if above else []
        self.delivered: float | None = above.delivered if above else None
        self.cancelled = False
        self.services: list[_Service] = []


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
            "HSD": self._on_delivery,
            "NTE": self._on_note,
            "MSG": self._on_note,
            **dict.fromkeys(_SERVICES, self._on_service),
        }
        self._is_review = kind == "278"
        self._name = self._reference = control_number
        self._written_on = self._line_number = self._withdrawn = ""
        self._member: dict[str, list[str]] = {}
        self._claims = self._lines = 0
        self._has_services = False
        self._stay_codes: list[tuple[str, str]] = []
        self._patient = self._claim = self._loop = _Loop()

    def close(self, *, complete: bool) -> list[Item]:
        where = f"transaction {self._name!r:.12}"
        if not complete:  # The last line's date, or part of the line itself, may be what is missing.
            lost = ", and its last line was left out" if self._loop.services else ""
            return [BadRow(where, f"it has no SE: the file may be cut short{lost}")]
        self._end_claim()
        return self.finished if self._has_services else [Notice(where, "it has no service line")]

    def _on_beginning(self, segment: list[str]) -> None:
        self._reference, self._written_on = _at(segment, 3) or self._name, _at(segment, 4)
        if self._is_review and (purpose := _at(segment, 2)) not in _REQUESTS:
            self._withdrawn = _NOT_REQUESTS.get(purpose, f"its purpose (BHT02) is {purpose!r:.5}, which is no request")

    def _on_level(self, segment: list[str]) -> None:
        self._end_claim()
        level = _at(segment, 3)
        if level in _PATIENT_LEVELS:
            self._patient = self._claim = self._loop = _Loop()
        elif level == "EV":
            self._claim = self._loop = _Loop(self._patient)
        elif level == "SS":
            self._loop = _Loop(self._claim)

    def _on_name(self, segment: list[str]) -> None:
        if _at(segment, 1) in ("IL", "QC") and self._loop is self._patient:
            self._member[segment[1]] = [_at(segment, 3).upper(), _at(segment, 9).upper()]

    def _on_demographics(self, segment: list[str]) -> None:
        if self._loop is self._patient:  # Inside a claim it is another payer's subscriber.
            self._patient.values["birth_date"] = _at(segment, 2)

    def _on_claim(self, segment: list[str]) -> None:
        self._end_claim()
        self._claims += 1
        self._claim = self._loop = _Loop(self._patient)
        self._claim.reference = self._unless_personal(_at(segment, 1)) or f"{self._reference}.{self._claims}"
        self._lines = 0
        self._set_place(_at(segment, 5))
        if _at(components(_at(segment, 5)), 2) == _VOID_CLAIM:
            self._claim.withdrawn = "it voids an earlier claim"

    def _unless_personal(self, claim_number: str) -> str:
        """The claim's number, or nothing if the sender made it out of the member's surname or number."""
        words = (word for person in self._member.values() for word in person if len(word) >= 3)
        return "" if any(word in claim_number.upper() for word in words) else claim_number

    def _on_review(self, segment: list[str]) -> None:
        self._set_place(_at(segment, 4))
        if _at(segment, 2) == _CANCEL_REVIEW:
            self._loop.cancelled = True
            if self._loop is self._claim:
                self._claim.withdrawn = _NOT_REQUESTS["01"]
        if _at(segment, 6) in URGENT_LEVELS:
            self._loop.values["urgency"] = "urgent"

    def _set_place(self, composite: str) -> None:
        facility = components(composite)
        if facility[0] and _at(facility, 1) != "A":  # Under qualifier A it is a type of bill, which is another list.
            self._loop.values["place_of_service"] = facility[0]

    def _on_line(self, segment: list[str]) -> None:
        self._end_line()
        self._loop = _Loop(self._claim)
        self._line_number = _at(segment, 1)

    def _on_codes(self, segment: list[str]) -> None:
        codes = [components(element) for element in segment[1:]]
        if any(parts[0] in _DIAGNOSES for parts in codes):  # A pointer counts positions, so a gap is kept.
            self._loop.diagnoses += [_at(parts, 1) if parts[0] in _DIAGNOSES else "" for parts in codes]
            del self._loop.diagnoses[MAX_LIST:]
        for parts in codes:
            if parts[0] in _STAY_CODE_KINDS and not self._is_review and len(self._stay_codes) < MAX_LIST:
                self._stay_codes.append((facility.code(_STAY_CODE_KINDS[parts[0]], _at(parts, 1)), _at(parts, 3)[:8]))
        if self._is_review:  # Version 4010 of the 278 has its procedures here.
            for parts in (parts for parts in codes if parts[0] == "BO"):
                self._loop.services.append(_Service(["HC", _at(parts, 1)], units=_at(parts, 5), day=_at(parts, 3)[:8]))

    def _on_date(self, segment: list[str]) -> None:
        qualifier, values = _at(segment, 1), self._loop.values
        if qualifier in _SERVICE_DATES or (qualifier == _ADMISSION_DATE and "service_date" not in values):
            values["service_date"] = _at(segment, 3)[:8]

    def _on_delivery(self, segment: list[str]) -> None:
        self._loop.delivered = delivered([_at(segment, index) for index in range(1, 7)])

    def _on_note(self, segment: list[str]) -> None:
        facts, used = stated_in(_at(segment, 2 if segment[0] == "NTE" else 1))
        self._loop.facts += facts
        del self._loop.facts[MAX_FACTS + 1 :]
        if used:
            self._loop.values["units_used"] = _number(used)

    def _on_service(self, segment: list[str]) -> None:
        if self._loop is self._claim or self._loop.services:  # The LX or HL that should open the line is missing.
            self._end_line()
            self._loop = _Loop(self._claim)
        composite, units, place, pointers = (_at(segment, index) for index in _SERVICES[segment[0]])
        procedure = components(composite)
        if len(procedure) == 1 and composite:
            procedure.insert(0, "HC")
        revenue = _at(segment, 1) if segment[0] == "SV2" else ""
        emergency = segment[0] == "SV1" and _at(segment, 9) == "Y"
        self._loop.services.append(_Service(procedure, units, place, pointers, "", revenue, emergency))

    def _end_claim(self) -> None:
        """A stay's ICD-10-PCS codes and DRG stand above its lines, and are read after them."""
        self._end_line()
        for code, day in self._stay_codes:
            self._has_services = True
            service = _Service(["HC", code], day=day)
            self.finished += self._service_line(service, self._claim, code)
        self._stay_codes.clear()

    def _end_line(self) -> None:
        for service in self._loop.services:
            self._lines += 1
            self._has_services = True
            self.finished += self._service_line(service, self._loop, self._line_number or str(self._lines))
        self._loop.services.clear()
        self._line_number = ""

    def _service_line(self, service: _Service, loop: _Loop, number: str) -> Iterator[Item]:
        claim = loop.reference or self._reference
        where, code = f"claim line {tidy(f'{claim}/{number}'):.80}", _code(service)
        if cause := self._withdrawn or loop.withdrawn or _why_no_code(code, service.procedure[0]):
            yield Notice(where, f"it was passed over: {cause}")
            return
        about = {"code": code, "claim": claim, "claim_line": f"{claim}/{number}", "written_on": self._written_on}
        yield one_line(where, _values(service, loop) | about)
        if loop.cancelled:
            yield Notice(where, CANCELLED)
        if self._is_review and _at(service.procedure, 7):
            yield Notice(where, RANGE)


def _code(service: _Service) -> str | None:
    """The procedure code, or else the revenue code. A 278 gives ICD-10-PCS under the qualifier ZZ."""
    qualifier, code = service.procedure[0], _at(service.procedure, 1)
    if qualifier in _PROCEDURE_CODES:
        return code
    if qualifier == "ZZ" and facility.looks_like_pcs(code):
        return facility.code(facility.PCS, code)
    return facility.code(facility.REVENUE, service.revenue) if service.revenue else None


def _why_no_code(code: str | None, qualifier: str) -> str:
    if code is None:
        return f"it has only a code of the kind {qualifier!r:.5}" if qualifier else "it has no code"
    return "it is a claim's total" if code == facility.TOTAL else ""


def _values(service: _Service, loop: _Loop) -> dict[str, object]:
    pointers = [int(at) for at in components(service.pointers) if at.isdecimal() and len(at) < 3]
    chosen = [_at(loop.diagnoses, at - 1) for at in pointers if at]
    return {
        "modifiers": " ".join(service.procedure[2:6]),
        "description": _at(service.procedure, 6),
        "units": _number(service.units) if service.units else loop.delivered,
        "facts": " ".join(loop.facts + ["emergency=yes"] * service.emergency),
        "diagnoses": " ".join(chosen or loop.diagnoses),
        **loop.values,
        "place_of_service": service.place or loop.values.get("place_of_service"),
        "service_date": service.day or loop.values.get("service_date"),
    }
