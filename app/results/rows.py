"""A file's own rows, each followed by what came of it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from covertrace.intake.transcript import PREFIX, Outcome, Sheet, Transcript
from covertrace.results.columns import OF_THE_FINDING, Columns, cells_of
from covertrace.schemas.answers import Answer

_NO_TABLE = Sheet("", 1)  # X12 and JSON have no rows to copy, so one column gives each line's place in the file.

SheetRow = tuple[Sheet, Sequence[object]]


class Rows:
    """The rows of a results file. A row with several codes comes once for each. `columns` follow the finding's."""

    def __init__(self, transcript: Transcript, columns: Columns) -> None:
        self._transcript, self._columns = transcript, columns
        self._headings = [PREFIX + name for name in ("code", "note", *OF_THE_FINDING, *columns)]
        self._headed: set[Sheet] = set()
        self._last: tuple[str, SheetRow] | None = None
        self._earlier: dict[Sheet, set[int]] = {}

    def with_answers(self, answers: Iterable[Answer | None]) -> Iterator[SheetRow]:
        """`answers` has an item for each request that the transcript's reader yields, in order."""
        outcomes = self._transcript.outcomes
        for answer in chain(answers, [None]):  # The last turn is for what follows the last request.
            while outcomes:
                outcome = outcomes.popleft()
                yield from self._rows_up_to(outcome, answer if outcome.request else None)
                if outcome.request:
                    break
        while self._transcript.rows:
            yield self._without_answer(*self._transcript.rows.popitem(last=False))

    def _rows_up_to(self, outcome: Outcome, answer: Answer | None) -> Iterator[SheetRow]:
        rows = self._transcript.rows
        if outcome.where in rows:
            while (next_row := rows.popitem(last=False))[0] != outcome.where:
                yield self._without_answer(*next_row)
            self._last = next_row
        if self._last and self._last[0] == outcome.where:
            sheet, cells = self._last[1]
        elif self._last or rows:
            return  # It is about a whole sheet.
        else:
            sheet, cells = _NO_TABLE, [outcome.where]
        if sheet.headings is None and sheet not in self._headed:
            self._headed.add(sheet)
            yield sheet, [*_fitted(["where"] if sheet is _NO_TABLE else [], sheet), *self._headings]
        yield sheet, [*self._users(_fitted(cells, sheet), sheet), *self._our_cells(outcome, answer)]

    def _without_answer(self, where: str, row: SheetRow) -> SheetRow:
        sheet, cells = row
        if where != sheet.headings:
            return sheet, self._users(cells, sheet)
        self._earlier[sheet] = {at for at, heading in enumerate(cells) if str(heading).startswith(PREFIX)}
        return sheet, [*self._users(_fitted(cells, sheet), sheet), *self._headings]

    def _users(self, cells: Sequence[object], sheet: Sheet) -> Sequence[object]:
        """The user's own cells. In results that were sent again, the new answers replace the earlier ones."""
        earlier = self._earlier.get(sheet)
        return [cell for at, cell in enumerate(cells) if at not in earlier] if earlier else cells

    def _our_cells(self, outcome: Outcome, answer: Answer | None) -> list[str]:
        request = outcome.request
        code = "-".join([request.code, *request.modifiers]) if request else ""
        if answer:
            return [
                code,
                outcome.note,
                *cells_of(answer.finding),
                *[column(answer) for column in self._columns.values()],
            ]
        note = "; ".join(filter(None, ("no answer yet" if request else "", outcome.note)))
        return [code, note, *[""] * (len(self._headings) - 2)]


def _fitted(cells: Sequence[object], sheet: Sheet) -> list[object]:
    """A row as wide as its table. Cells beyond that are joined to the last, as they were in the file."""
    if any(cells[sheet.width :]):
        return [*cells[: sheet.width - 1], sheet.separator.join(map(str, cells[sheet.width - 1 :]))]
    return [*cells[: sheet.width], *[""] * (sheet.width - len(cells))]
