"""The rows, list items and paragraphs that list codes, each with the words that qualify it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct, field
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Cell, Row, Source, unmarked
from covertrace.models.documents.conventions import DANGLING
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read import codes
from covertrace.models.payer.read.columns import ColumnKind, header_of, is_of_changes
from covertrace.models.payer.read.dates import is_unread_date
from covertrace.models.payer.read.keys import key_of
from covertrace.models.payer.read.outline import Context, InContext
from covertrace.models.payer.read.wording import (
    AUTHORIZATION,
    CODE_SYSTEM,
    DIRECTIONS,
    EXCEPTION,
    POINTS_ON,
    ruling_of,
    rulings,
)
from covertrace.schemas.rules import CodeRange

_ASIDE = re.compile(r"\[[^\]]*\]?|\([^()]*\)|(?<= )[—–] .*|(?<=[.;] )[A-Z].*|\b(?:Note:|When |Only |If ).*")
_USE = re.compile(
    r"\b(?:when|if) (?:(?:specified|used|billed|submitted|reported) (?:as|for|to|with)|performed for)\b", re.I
)
_NARROWS = re.compile(r"[(\[—– ]*(?i:only (?:when|if|for|with|in))\b|(?:When|Only|If) |.*\b(?:members|plans) only\W*$")
_DIAGNOSES_LABEL = re.compile(r"(?:ICD\S*|Diagnos[ie]s)[^:]{0,30}: ", re.I)
_EXAMPLES = re.compile(r"common|example|typical|e\.g", re.I)
_OF_STATUS = re.compile(r"group|categor|coverage|type|class", re.I)
_CALLS_IT_A_CODE = re.compile(r"\b(?:codes?|CPT)\b|[(:] ?\d{5}", re.I)
_NAMES_STATUS = re.compile(
    r"^(?!.*(?:prefer|formulary|FDA)).*(?:status|indicator|determination|decision|disposition|position)\W*$", re.I
)
_ASKS = re.compile(rf"^{AUTHORIZATION}(?: required)?\W*$", re.I)
_NO_DESCRIPTION = re.compile(r"(?:is|are|was|were|will|has|have|\W*(?:except|unless))\b")  # Of the codes before it.
_OF_GAPS = re.compile(r"(?:exclusions?|exceptions?|except|excluding)\W*$", re.I)
_MARKS = {"", "X", "x", "✓", "☒", "•"}
_OPENING = 16  # A ruling that starts within so many characters opens its cell.
_SHORT_NUMBER = re.compile(r"\d{3,4}")


class LabelledCell(Struct):
    """A cell, with its header and what that says it holds. It `is_status` if its column says where most rows stand."""

    kind: ColumnKind
    header: Text
    text: Text
    is_status: bool = False


class Entry(Struct, kw_only=True):
    """`text` is the whole row, and `name` its words for the service. It is `named_first` if they come before the codes.

    A row of diagnoses has those, and no `codes`. Its `notes` may change where it stands; the `provisos`, which are
    sentences of other paragraphs, and the `conditions`, which name its codes elsewhere, can only narrow that.
    """

    context: Context
    text: Text
    codes: tuple[CodeRange, ...] = ()
    diagnoses: tuple[CodeRange, ...] = ()
    name: str = ""
    named_first: bool = False
    is_row: bool = False
    notes: list[Text] = field(default_factory=list)
    provisos: list[Text] = field(default_factory=list)
    conditions: list[Text] = field(default_factory=list)
    headers: Sequence[Text] = ()
    cells: list[LabelledCell] = field(default_factory=list)


def entries(parts: Sequence[InContext], source: Source) -> list[Entry]:
    """Every entry outside the history and references. In the background, only tables count."""
    found: list[Entry] = []
    key = key_of(parts)
    header: list[LabelledCell] = []
    system, was_entry, is_changes = "", False, False
    above: list[Entry] = []  # The paragraphs of codes on which a later paragraph may bear.
    for context, part in _whole_rows(parts):
        count = len(found)
        if context.is_history:
            header, is_changes = [], False
        elif isinstance(part, Row):
            if columns := header_of(words := [cell.value for cell in part.cells]):
                header = [LabelledCell(kind, cell.text, Text()) for kind, cell in zip(columns, part.cells, strict=True)]
                is_changes = is_of_changes(words, columns)
            elif not (is_changes and len(header) == len(part.cells)):
                for row, labels in _side_by_side(part, header):
                    found += _of_row(row, labels, context, _is_about_diagnoses(system, context), source, key)
        elif CODE_SYSTEM.fullmatch(part.value):
            system = part.value
        elif was_entry and _is_afterthought(part):
            found[-1].notes.append(part.text)
            found[-1].text = join((found[-1].text, part.text))
        elif not context.is_background:
            found += filter(None, (_of_words(item, context) for each in _items(part) for item in _by_ruling(each)))
            if len(found) == count:
                above = _with_provisos(above, part, context)
        if len(found) > count:
            is_run = was_entry and all(
                not each.name and each.context == context for each in (*above[-1:], *found[count:])
            )
            above = [] if isinstance(part, Row) else [*above, *found[count:]] if is_run else found[-1:]
        was_entry = len(found) > count
    _drop_idle_blanks(found)
    _mark_statuses(found)
    is_tabled = any(header.value for entry in found for header in entry.headers)
    return [entry for entry in found if not (is_tabled and _is_stray_number(entry))]


def _is_stray_number(entry: Entry) -> bool:
    """Whether a paragraph beside a list's tables has just some number, such as that of the report."""
    value = entry.text.value
    if entry.is_row or not entry.named_first or len(entry.codes) > 1 or value != unmarked(value):
        return False
    is_number = entry.codes[0].first == entry.codes[0].last and entry.codes[0].first.isdecimal()
    return is_number and not (ruling_of(value) or entry.context.lead or _CALLS_IT_A_CODE.search(value))


def _with_provisos(above: list[Entry], block: Block, context: Context) -> list[Entry]:
    """Give some entries a paragraph's provisos, and return those that the next paragraph may still bear on."""
    if not above or above[-1].context.titles != context.titles:
        return []
    sentences = [each for each in block.text.sentences() if not POINTS_ON.search(each.value)]
    provisos = [each for each in sentences if ruling_of(each.value) or EXCEPTION.match(each.value)]
    if sentences and DIRECTIONS.search(sentences[0].value):
        provisos = []  # They are exceptions to whom to call.
    provisos = [each for each in provisos if not each.value.startswith("It ")]  # Alone, it would say too much.
    if above[-1].name and (block.marker or not provisos):
        return []
    for entry in above:
        entry.provisos += provisos
    return above if context == above[-1].context else []


def _drop_idle_blanks(found: Sequence[Entry]) -> None:
    """A blank means no in a column of marks: one that asks about authorization, or one of several product lines."""
    values: dict[Text, set[str]] = defaultdict(set)
    for cell in (cell for entry in found for cell in entry.cells):
        values[cell.header].add(cell.text.value)
    marked = {header for header, seen in values.items() if {""} < seen | {""} <= _MARKS}
    for entry in found:
        kind = "product" if sum(cell.kind == "product" for cell in entry.cells) > 1 else None
        entry.cells = [
            cell
            for cell in entry.cells
            if cell.text.value or (cell.header in marked and (cell.kind == kind or _ASKS.search(cell.header.value)))
        ]


def _mark_statuses(found: Sequence[Entry]) -> None:
    """Find the columns that are filled in nearly every row, and are called a status or often open with one.

    A column of reasons is not one: whatever the reason, its row is listed.
    """
    columns: dict[Text, list[LabelledCell]] = defaultdict(list)
    rows: Counter[Text] = Counter()
    for entry in found:
        for cell in (cell for cell in entry.cells if cell.kind == "note" and cell.header.value):
            columns[cell.header].append(cell)
        rows.update(entry.headers)
    for header, cells in columns.items():
        values = Counter(cell.text.value for cell in cells)
        ruled = sum(count for value, count in values.items() if _opens_with_ruling(value))
        is_status = ruled >= 0.3 * len(cells) or _NAMES_STATUS.search(header.value)
        if is_status and len(cells) >= 0.9 * rows[header] and "reason" not in header.value.lower():
            for cell in cells:
                cell.is_status = True


def _opens_with_ruling(value: str) -> bool:
    return any(said.start < _OPENING for said in rulings(value))


def _side_by_side(row: Row, header: list[LabelledCell]) -> Iterator[tuple[Row, list[LabelledCell]]]:
    """A table whose headers repeat from left to right has several rows on each line."""
    words = [each.header.value for each in header]
    width = words.index(words[0], 1) if words and words[0] and words[0] in words[1:] else 0
    if width < 2 or words != words[:width] * (len(words) // width) or len(row.cells) > len(words):
        yield row, header
        return
    for at in range(0, len(row.cells), width):
        cells = row.cells[at : at + width]
        yield replace(row, cells=cells), header[: len(cells)]


def _is_about_diagnoses(system: str, context: Context) -> bool:
    nearest = system or (context.lead.value if context.lead else "")
    return "ICD" in nearest and not ("CPT" in nearest or "HCPCS" in nearest)


def _whole_rows(parts: Sequence[InContext]) -> list[InContext]:
    """A row that a page has cut is joined, across the header that the new page repeats."""
    whole: list[InContext] = []
    last: Row | None = None
    for context, part in parts:
        if not isinstance(part, Row):
            last = last if last and part.page > last.page and context == whole[-1][0] else None
        elif not header_of([cell.value for cell in part.cells]):
            if last and _is_rest_of(last, part):
                for cell, rest in zip(last.cells, part.cells, strict=True):
                    cell.blocks = [*cell.blocks, *rest.blocks]
                last.page = part.page
                continue
            last = part
        whole.append((context, part))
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


def _of_row(
    row: Row, header: list[LabelledCell], context: Context, of_diagnoses: bool, source: Source, key: dict[str, Text]
) -> Iterator[Entry]:
    cells = _labelled(row.cells, header)
    text = join(cell.text for cell in cells)
    filled = [cell for cell in cells if cell.text.value]
    if not filled:
        return
    if len(filled) > 1 and CODE_SYSTEM.fullmatch(filled[0].text.value):  # The row names its own code system.
        of_diagnoses = "ICD" in filled.pop(0).text.value
    first = filled[0]
    for cell in filled[1:]:
        cell.text = key.get(cell.text.value, cell.text) if cell.kind in ("note", "tick", "product") else cell.text
    if codes.is_only_codes(first.text.value):
        is_diagnosis = first.kind == "diagnosis" or (of_diagnoses and not first.text.value[0].isdigit())
        diagnoses = codes.diagnoses_in(first.text.value, undotted=is_diagnosis)
        if diagnoses and not any(cell.kind == "code" and codes.has_code(cell.text.value) for cell in filled[1:]):
            yield Entry(context=context, text=text, diagnoses=diagnoses)
            return
    coded = _code_cells(cells)
    if not coded:
        for cell in (cell for cell in cells if cell.kind == "code" and _SHORT_NUMBER.fullmatch(cell.text.value)):
            message = f"{cell.text.value} is no code, and was not read: were its leading zeros lost?"
            source.warn("SHORT_CODE", message, row.page)
        if any(cell.kind == "code" and not _SHORT_NUMBER.fullmatch(cell.text.value) for cell in cells):
            source.warn("ROW_WITHOUT_CODE", "A row of a code table has no code, and was not read.", row.page)
        return
    rest = [cell for at, cell in enumerate(cells) if at not in coded and cell.text.value]
    for cell in (cell for cell in rest if cell.kind in ("from", "to") and is_unread_date(cell.text.value)):
        source.warn(
            "UNREAD_DATE", f"Some dates under “{cell.header.value}” were not read: write them as 2025-01-31.", row.page
        )
    names = _names(rest)
    for cell in (cell for cell in rest if cell.kind == "name" and cell not in names):
        cell.kind = "note"
    name = " ".join(unmarked(cell.text.value) for cell in names)
    blanks = [cell for cell in cells if cell.kind in ("product", "tick") and not cell.text.value]
    others = [cell for cell in (*rest, *blanks) if cell not in names]
    notes = [*(note for cell in names for note in _asides(cell.text)), *(c.text for c in others if c.kind == "note")]
    own = (c.text for c in others if c.kind == "diagnosis" and not _EXAMPLES.search(c.header.value))
    context = replace(context, diagnoses=diagnosed) if (diagnosed := next(own, None)) else context
    shared = Entry(context=context, text=text, name=name, is_row=True, notes=notes, cells=others)
    shared.headers = [cell.header for cell in cells if cell.kind in ("note", "name")]
    shared.named_first = bool(names) and cells.index(names[0]) < coded[0]
    groups = _groups(row.cells[coded[0]]) if len(coded) == 1 else []
    if len(groups) > 1:
        yield from filter(None, (_of_words(group, context, shared) for group in groups))
    elif any(ruling_of(cells[at].header.value) for at in coded):
        for cell in (cells[at] for at in coded):
            yield from _with_codes(replace(shared, notes=[cell.header, *notes]), [cell])
    else:
        yield from _with_codes(shared, [cells[at] for at in coded])


def _labelled(cells: list[Cell], header: list[LabelledCell]) -> list[LabelledCell]:
    """A spreadsheet's row may stop short of its header. Any other of another width has none."""
    fits = len(header) == len(cells) or (bool(header) and cells[0].right == 1)
    above = [*(header if fits else ()), *[LabelledCell("note", Text(), Text())] * len(cells)]
    return [LabelledCell(each.kind, each.header, cell.text) for each, cell in zip(above, cells, strict=False)]


def _code_cells(cells: list[LabelledCell]) -> list[int]:
    """Those under a code header; failing any such header, those that are all codes, or under a ruling, or the first.

    A cell of codes that repeats the row's own is the group that it stands for.
    """
    if any(cell.kind == "code" for cell in cells):
        own = [at for at, cell in enumerate(cells) if cell.kind in ("code", "last_code") and _runs(cell.text)]
        groups = (at for at, cell in enumerate(cells) if cell.kind == "note" and codes.is_only_codes(cell.text.value))
        return own + [at for at in groups if own and cells[own[0]].text.value in cells[at].text.value]
    free = [at for at, cell in enumerate(cells) if cell.kind in ("note", "name", "tick")]
    coded = [at for at in free if _runs(cells[at].text)]
    bare = [at for at in coded if codes.is_only_codes(cells[at].text.value)]
    return bare or [at for at in coded if ruling_of(cells[at].header.value)] or coded[:1]


def _names(cells: list[LabelledCell]) -> list[LabelledCell]:
    """With no header to say so, the name is the longest cell that does not open with a ruling.

    A second column of descriptions may describe the row's status, and is read as notes.
    """
    if named := [cell for cell in cells if cell.kind == "name"]:
        return [named[0], *(cell for cell in named[1:] if not _OF_STATUS.search(cell.header.value))]
    unlabelled = [c for c in cells if not c.header.value and not any(not s.start for s in rulings(c.text.value))]
    return sorted(unlabelled, key=lambda cell: len(cell.text.value))[-1:]


def _runs(text: Text) -> list[re.Match[str]]:
    value = codes.spelled_out(text.value)
    if not codes.has_code(value):
        return []
    return codes.listed_runs(value, is_ruling=len(value) > 5 and ruling_of(value) is not None)


def _with_codes(entry: Entry, cells: list[LabelledCell]) -> Iterator[Entry]:
    if [cell.kind for cell in cells] == ["code", "last_code"]:
        entry.codes = codes.ranges_in(f"{cells[0].text.value} - {cells[1].text.value}")
    else:
        for cell in cells:
            runs = _runs(cell.text)
            entry.codes += tuple(span for run in runs for span in codes.ranges_in(run[0]))
            before, rest = cell.text.cut(0, runs[0].start()), cell.text.cut(runs[-1].end())
            entry.name = entry.name or unmarked(before.value).strip(" (,:")
            entry.notes += [before] if before.words > 1 else []
            if codes.has_modifier(cell.text.value):
                entry.cells = [*entry.cells, replace(cell, kind="limit")]
            entry.codes, is_spent = codes.less_exceptions(entry.codes, rest.value)
            entry.notes += [rest] if rest.value and not is_spent else []
    gaps = (c.text.value for c in entry.cells if _OF_GAPS.match(c.header.value) and codes.is_only_codes(c.text.value))
    entry.codes = codes.without(tuple(dict.fromkeys(entry.codes)), codes.ranges_in(" ".join(gaps)))
    yield entry


def _groups(cell: Cell) -> list[Text]:
    """A cell's codes in groups, each with the words above it. Words below the last belong to that."""
    coded = [codes.has_code(block.value) for block in cell.blocks]
    if sum(coded) < 2:
        return _by_ruling(cell.text)
    starts = [
        at
        for at, block in enumerate(cell.blocks)
        if at and coded[at - 1] and any(coded[at:]) and not (codes.is_only_codes(block.value) or block.value.isupper())
    ]
    return [join(b.text for b in cell.blocks[start:end]) for start, end in pairwise([0, *starts, len(cell.blocks)])]


def _of_words(text: Text, context: Context, row: Entry | None = None) -> Entry | None:
    """The entry of a paragraph, or of one group in a `row`."""
    runs = _runs(text)
    if not runs:
        opening = text.value.partition(" ")[0]
        diagnoses = codes.diagnoses_in(opening) if "." in opening else ()
        unlabelled = _DIAGNOSES_LABEL.sub("", text.value, 1)
        diagnoses = codes.diagnoses_in(unlabelled) if codes.is_only_codes(unlabelled) else diagnoses
        return Entry(context=context, text=text, diagnoses=diagnoses) if diagnoses else None
    before, after = text.cut(0, runs[0].start()), text.cut(runs[-1].end())
    opens = codes.opening_run(text.value) is not None
    is_described = opens and not (_opens_with_ruling(after.value) or _NO_DESCRIPTION.match(after.value))
    notes = list(_asides(text)) if is_described else [after] if opens else [text]
    spans, is_spent = codes.less_exceptions(tuple(s for run in runs for s in codes.ranges_in(run[0])), after.value)
    return Entry(
        context=context,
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
        if _USE.search(aside[0]) or _NARROWS.match(aside[0]) or ruling_of(aside[0]):
            yield description.cut(*aside.span())
            return
    if use := _USE.search(value):
        yield description.cut(use.start())


def _is_afterthought(block: Block) -> bool:
    opens_aside = block.marker in ("—", "–") or block.value[0] in "(["
    return opens_aside and not codes.has_code(block.value) and block.value[-1] != ":"


def _by_ruling(text: Text) -> list[Text]:
    """A paragraph whose sentences each rule on codes of their own is an entry for each."""
    sentences = text.sentences() if ". " in text.value else []
    starts = [at for at, each in enumerate(sentences) if codes.has_code(each.value) and ruling_of(each.value)]
    if len(starts) < 2:
        return [text]
    return [join(sentences[start:end]) for start, end in pairwise([0, *starts[1:], len(sentences)])]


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
