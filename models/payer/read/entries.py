"""The rows, list items and paragraphs that list codes, each with the words that qualify it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct, field

from covertrace.models.documents.blocks import Block, Cell, Row, Source, unmarked
from covertrace.models.documents.conventions import DANGLING
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read import codes
from covertrace.models.payer.read.columns import Holds, header_of
from covertrace.models.payer.read.outline import Place, Placed
from covertrace.models.payer.read.wording import CODE_SYSTEM, HISTORY, ruling_of, rulings
from covertrace.schemas.rules import CodeRange

_ASIDE = re.compile(r"\[[^\]]*\]?|\([^()]*\)|(?<= )[—–] .*|(?<=[.;] )[A-Z].*|\bNote:.*")
_USE = re.compile(
    r"\b(?:when|if) (?:(?:specified|used|billed|submitted|reported) (?:as|for|to|with)|performed for)\b", re.I
)
_SHORT_NUMBER = re.compile(r"\d{3,4}")


class Labelled(Struct):
    """A cell, with its header and what that says it holds."""

    holds: Holds
    header: Text
    text: Text


class Entry(Struct, kw_only=True):
    """`text` is the whole row, and `name` its words for the service. It is `named_first` if they come before the codes.

    A row of diagnoses has those, and no `codes`.
    """

    place: Place
    text: Text
    codes: tuple[CodeRange, ...] = ()
    diagnoses: tuple[CodeRange, ...] = ()
    name: str = ""
    named_first: bool = False
    is_row: bool = False
    notes: list[Text] = field(default_factory=list)
    cells: list[Labelled] = field(default_factory=list)


def entries(placed: Sequence[Placed], source: Source) -> list[Entry]:
    """Every entry outside the history and references. In the background, only tables count."""
    found: list[Entry] = []
    header: list[Labelled] = []
    system, was_entry = "", False
    for place, part in _whole_rows(placed):
        count = len(found)
        if place.is_history:
            header = []
        elif isinstance(part, Row):
            if columns := header_of([cell.value for cell in part.cells]):
                header = [Labelled(holds, cell.text, Text()) for holds, cell in zip(columns, part.cells, strict=True)]
            else:
                found += _of_row(part, header, place, _is_about_diagnoses(system, place), source)
        elif CODE_SYSTEM.fullmatch(part.value):
            system = part.value
        elif was_entry and _is_afterthought(part):
            found[-1].notes.append(part.text)
            found[-1].text = join((found[-1].text, part.text))
        elif not place.is_background:
            found += filter(None, (_of_words(item, place) for item in _items(part)))
        was_entry = len(found) > count
    return found


def _is_about_diagnoses(system: str, place: Place) -> bool:
    nearest = system or (place.lead.value if place.lead else "")
    return "ICD" in nearest and not ("CPT" in nearest or "HCPCS" in nearest)


def _whole_rows(placed: Sequence[Placed]) -> list[Placed]:
    """A row that a page has cut is joined, across the header that the new page repeats."""
    whole: list[Placed] = []
    last: Row | None = None
    for place, part in placed:
        if not isinstance(part, Row):
            last = last if last and part.page > last.page and place == whole[-1][0] else None
        elif not header_of([cell.value for cell in part.cells]):
            if last and _is_rest_of(last, part):
                for cell, rest in zip(last.cells, part.cells, strict=True):
                    cell.blocks = [*cell.blocks, *rest.blocks]
                last.page = part.page
                continue
            last = part
        whole.append((place, part))
    return whole


def _is_rest_of(last: Row, row: Row) -> bool:
    if (
        row.page != last.page + 1
        or len(row.cells) != len(last.cells)
        or not any(c.blocks and c.text.boxes[0].bottom for c in row.cells)
    ):
        return False
    coded = next((at for at, cell in enumerate(last.cells) if codes.opening_run(cell.value)), None)
    is_whole = all(cell.blocks for cell in row.cells) and row.cells[0].value[0].isupper() and coded != 0
    return (
        coded is not None
        and not is_whole
        and not codes.is_only_codes(row.cells[coded].value.partition(" ")[0])
        and not codes.opening_run(row.cells[coded].value)
    )


def _of_row(row: Row, header: list[Labelled], place: Place, of_diagnoses: bool, source: Source) -> Iterator[Entry]:
    cells = _labelled(row.cells, header)
    text = join(cell.text for cell in cells)
    first = next((cell for cell in cells if cell.text.value), None)
    if first is None or any(HISTORY.search(cell.header.value) for cell in cells):
        return
    if codes.is_only_codes(first.text.value):
        is_diagnosis = first.holds == "diagnosis" or (of_diagnoses and not first.text.value[0].isdigit())
        diagnoses = codes.diagnoses_in(first.text.value, undotted=is_diagnosis)
        if diagnoses and not any(cell.holds == "code" and codes.has_code(cell.text.value) for cell in cells[1:]):
            yield Entry(place=place, text=text, diagnoses=diagnoses)
            return
    coded = _code_cells(cells)
    if not coded:
        for cell in (cell for cell in cells if cell.holds == "code" and _SHORT_NUMBER.fullmatch(cell.text.value)):
            message = f"{cell.text.value} is no code, and was not read: were its leading zeros lost?"
            source.warn("SHORT_CODE", message, row.page)
        if any(cell.holds == "code" and not cell.text.value for cell in cells):
            source.warn("ROW_WITHOUT_CODE", "A row of a code table has no code, and was not read.", row.page)
        return
    rest = [cell for at, cell in enumerate(cells) if at not in coded and cell.text.value]
    names = _names(rest)
    name = " ".join(unmarked(cell.text.value) for cell in names)
    others = [cell for cell in rest if cell not in names]
    notes = [*(note for cell in names for note in _asides(cell.text)), *(c.text for c in others if c.holds == "note")]
    shared = Entry(place=place, text=text, name=name, is_row=True, notes=notes, cells=others)
    shared.named_first = bool(names) and cells.index(names[0]) < coded[0]
    groups = _groups(row.cells[coded[0]]) if len(coded) == 1 else []
    if len(groups) > 1:
        yield from filter(None, (_of_words(group, place, shared) for group in groups))
    else:
        yield from _with_codes(shared, [cells[at] for at in coded])


def _labelled(cells: list[Cell], header: list[Labelled]) -> list[Labelled]:
    """A spreadsheet's row may stop short of its header. Any other of another width has none."""
    fits = len(header) == len(cells) or (bool(header) and cells[0].right == 1)
    above = [*(header if fits else ()), *[Labelled("note", Text(), Text())] * len(cells)]
    return [Labelled(each.holds, each.header, cell.text) for each, cell in zip(above, cells, strict=False)]


def _code_cells(cells: list[Labelled]) -> list[int]:
    """Those under a code header; failing any such header, those that are all codes, or else the first with some."""
    if any(cell.holds == "code" for cell in cells):
        return [at for at, cell in enumerate(cells) if cell.holds in ("code", "last_code") and _runs(cell.text)]
    free = [at for at, cell in enumerate(cells) if cell.holds in ("note", "name", "tick")]
    bare = [at for at in free if codes.is_only_codes(cells[at].text.value) and _runs(cells[at].text)]
    return bare or [at for at in free if _runs(cells[at].text)][:1]


def _names(cells: list[Labelled]) -> list[Labelled]:
    """With no header to say so, the name is the longest cell that does not open with a ruling."""
    if named := [cell for cell in cells if cell.holds == "name"]:
        return named
    unlabelled = [c for c in cells if not c.header.value and not any(not s.start for s in rulings(c.text.value))]
    return sorted(unlabelled, key=lambda cell: len(cell.text.value))[-1:]


def _runs(text: Text) -> list[re.Match[str]]:
    if not codes.has_code(text.value):
        return []
    return codes.listed_runs(text.value, is_ruling=len(text.value) > 5 and ruling_of(text.value) is not None)


def _with_codes(entry: Entry, cells: list[Labelled]) -> Iterator[Entry]:
    if [cell.holds for cell in cells] == ["code", "last_code"]:
        entry.codes = codes.ranges_in(f"{cells[0].text.value} - {cells[1].text.value}")
    else:
        for cell in cells:
            runs = _runs(cell.text)
            entry.codes += tuple(span for run in runs for span in codes.ranges_in(run[0]))
            entry.name = entry.name or unmarked(cell.text.value[: runs[0].start()]).strip(" (,:")
            rest = cell.text.cut(runs[-1].end())
            entry.codes, is_spent = codes.less_exceptions(entry.codes, rest.value)
            entry.notes += [rest] if rest.value and not is_spent else []
    yield entry


def _groups(cell: Cell) -> list[Text]:
    """A cell's codes in groups, each with the words above it. Words below the last belong to that."""
    coded = [codes.has_code(block.value) for block in cell.blocks]
    if sum(coded) < 2:
        return []
    starts = [
        at
        for at, block in enumerate(cell.blocks)
        if at and coded[at - 1] and any(coded[at:]) and not (codes.is_only_codes(block.value) or block.value.isupper())
    ]
    return [join(b.text for b in cell.blocks[start:end]) for start, end in pairwise([0, *starts, len(cell.blocks)])]


def _of_words(text: Text, place: Place, row: Entry | None = None) -> Entry | None:
    """The entry of a paragraph, or of one group in a `row`."""
    runs = _runs(text)
    if not runs:
        opening = text.value.partition(" ")[0]
        diagnoses = codes.diagnoses_in(opening) if "." in opening else ()
        diagnoses = codes.diagnoses_in(text.value) if codes.is_only_codes(text.value) else diagnoses
        return Entry(place=place, text=text, diagnoses=diagnoses) if diagnoses else None
    before, after = text.cut(0, runs[0].start()), text.cut(runs[-1].end())
    opens = codes.opening_run(text.value) is not None
    is_described = opens and not any(said.start < 16 for said in rulings(after.value))
    notes = list(_asides(text)) if is_described else [after] if opens else [text]
    spans, is_spent = codes.less_exceptions(tuple(s for run in runs for s in codes.ranges_in(run[0])), after.value)
    return Entry(
        place=place,
        text=text,
        codes=spans,
        name=after.value.strip(" -–—:") if is_described else "" if opens else unmarked(before.value).strip(" (,:"),
        named_first=not opens,
        is_row=bool(row),
        notes=[*(() if is_spent else notes), *(row.notes if row else ())],
        cells=row.cells if row else [],
    )


def _asides(description: Text) -> Iterator[Text]:
    """What a payer has added to a code's description, whose own "only" and "when performed" qualify nothing."""
    value = description.value
    for aside in _ASIDE.finditer(value):
        if _USE.search(aside[0]) or ruling_of(aside[0]):
            yield description.cut(*aside.span())
            return
    if use := _USE.search(value):
        yield description.cut(use.start())


def _is_afterthought(block: Block) -> bool:
    opens_aside = block.marker in ("—", "–") or block.value[0] in "(["
    return opens_aside and not codes.has_code(block.value) and block.value[-1] != ":"


def _items(block: Block) -> Iterator[Text]:
    """Entries that follow one another with no space between were read as one paragraph, and are parted again."""
    value, start = block.value, 0
    is_described = codes.opening_run(value) is not None and not codes.is_only_codes(value)
    for box in block.text.boxes[1:] if codes.has_code(value) else ():
        above, line = value[start : box.start].rstrip(), value[box.start : box.end]
        is_closed = above.count("(") <= above.count(")") and not DANGLING.search(above[-8:])
        opens = is_described and bool(codes.opening_run(line)) and not codes.is_only_codes(line)
        names = not is_described and line[0].isupper() and "(" in line and codes.has_code(value[box.start :])
        if is_closed and (opens or names):
            yield block.text.cut(start, box.start)
            start = box.start
    yield block.text.cut(start)
