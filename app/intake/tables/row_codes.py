"""The codes in a row that has several columns for them, a column for their type, or a facility's codes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from covertrace.intake import facility
from covertrace.intake.values import ABSENT, as_text, bare_code, keyword
from covertrace.schemas.base import InputError

PROCEDURE, OTHER = "procedure", "other"
_TYPES = {
    PROCEDURE: r"(?:ama|cms|ada)?(?:cpt|hcpc|cdt).*|hc|ad|(?:category|cat|level)[i123]+|procedure|dental",
    facility.REVENUE: r"rc|(?:nubc)?rev(?:enue)?(?:center)?(?:code|cd)?",
    facility.PCS: r"(?:icd(?:10)?)?pcs|icd10proc(?:edure)?",
    facility.DRG: r"(?:ms)?drg",
    OTHER: r"icd.*|.+drg|cdm|chargemaster|local|custom|cstmall|diagnos[ie]s|dx|ndc|rxnorm|loinc|snomed(?:ct)?|apc|eapg"
    r"|hipps|cmg|cvx",
}
_TYPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _TYPES.items()))


class CodeColumn(NamedTuple):
    """Where a code is, and of which `kind`, unless the column at `type_at` says otherwise.

    A `loose` type column, such as one headed just "Type", may be about something else. A column that `may_be_pcs` is
    headed "procedure code", which a facility's claims use for ICD-10-PCS.
    """

    at: int
    kind: str
    type_at: int | None = None
    loose: bool = False
    may_be_pcs: bool = False


class Code(NamedTuple):
    """A code as it was written or, if it is a facility's, with its prefix. For OTHER, `value` is the type's name."""

    kind: str
    value: object


@lru_cache(maxsize=256)
def _kind_of_type(text: str) -> str | None:
    found = _TYPE.fullmatch(keyword(text[:40]))
    return found.lastgroup if found else None


def code_in(row: Sequence[object], column: CodeColumn) -> Code | None:
    """What one column of a row holds, if anything."""
    cell = row[column.at]
    if (text := as_text(cell).strip()) in ABSENT:
        return None
    kind, named = column.kind, "" if column.type_at is None else as_text(row[column.type_at]).strip()
    if told := _kind_of_type(named):
        kind = told
    elif named not in ABSENT and not column.loose:
        raise InputError("is of a code type that is not known: write CPT or HCPCS")
    text = bare_code(text).upper()
    could_be_pcs = (kind == OTHER and keyword(named) in ("icd", "icd10")) or (column.may_be_pcs and not told)
    if could_be_pcs and facility.looks_like_pcs(text):
        kind = facility.PCS
    if kind in (PROCEDURE, OTHER):
        return Code(kind, cell if kind == PROCEDURE else named)
    return Code(kind, facility.code(kind, text))


class RowCodes:
    """Chooses the codes of each row of one table."""

    def __init__(self, columns: Sequence[CodeColumn], *, numbered: bool, has_claims: bool) -> None:
        self.columns, self._numbered, self._has_claims = columns, numbered, has_claims

    def codes_in(self, row: Sequence[object], claim: str, stays: set[tuple[str, object]]) -> list[object] | str:
        """A row's codes, or why it is passed over.

        A revenue code counts only where a claim's line has no procedure code: in a price list it names a department.
        A stay's ICD-10-PCS codes and DRG are repeated on each of its lines, so `stays` keeps those already read.
        """
        found = [(column, code) for column in self.columns if (code := code_in(row, column))]
        codes = [code.value for _, code in found if code.kind == PROCEDURE]
        if not self._numbered:
            codes = list({as_text(code).strip().upper(): code for code in codes}.values())
        if not codes:
            on_a_claim = [code for column, code in found if self._has_claims or column.kind == facility.REVENUE]
            codes = [code.value for code in on_a_claim if code.kind == facility.REVENUE][:1]
        if codes == [facility.TOTAL]:
            return "it is a claim's total"
        stay_codes = [code.value for _, code in found if code.kind in (facility.PCS, facility.DRG)]
        codes += [code for code in dict.fromkeys(stay_codes) if (claim, code) not in stays]
        stays.update((claim, code) for code in stay_codes if claim)
        if codes or not found:
            return codes or [None]
        if stay_codes:
            return "its codes were read with an earlier line of its claim"
        kinds = [f"{code.value:.20}" if code.kind == OTHER else "a price list's revenue code" for _, code in found]
        return f"it has no procedure code, only {' and '.join(dict.fromkeys(kinds))}"
