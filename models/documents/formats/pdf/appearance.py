"""How words look on the page: whether they can be seen, are struck out, or differ from the rest."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from pypdfium2 import raw

from covertrace.models.documents.formats.pdf.drawings import Paint
from covertrace.models.documents.formats.pdf.sheet import Bounds, Rule, Run, Sheet, is_inside, middle_of

Span = Callable[[int], tuple[float, float]]  # The left and right edges of the character with some index.
WHITE = 250  # With so much of each of red, green and blue, letters cannot be told from the paper.
LOWEST_FIGURE = 40
STRIKE_HEIGHT = 12  # The most points by which a line that strikes words out stands above their baseline.


class Look(NamedTuple):
    """A font's name, a colour as red, green, blue and opacity, and how the letters are painted."""

    font: bytes
    colour: bytes
    mode: int


class Word(Struct, gc=False):
    """`start` is the index of its first character. It is in the marked `content` and text object (`drawn`) named."""

    run: Run
    start: int
    look: Look
    turns: int | None
    content: int
    drawn: int


def visible(words: list[Word], sheet: Sheet, paint: Paint, strikes: list[Rule], span: Span) -> list[Word]:
    """The words, less those that are struck out, unpainted, white on the bare page or patched over."""
    needs = {look: _needed_behind(look, paint) for look in {word.look for word in words}}
    shown = words
    if any(areas is not None for areas in needs.values()):
        shown = [word for word in words if (areas := needs[word.look]) is None or _lies_in(word.run, areas)]
    for area, earlier in (patch for patch in paint.patches if not _is_banner(patch[0], sheet)):
        shown = [
            word
            for word in shown
            if not (area[1] < word.run.base < area[3] and _lies_in(word.run, [area]))
            or paint.order.get(word.drawn, earlier) >= earlier
        ]
    by_base: defaultdict[int, list[Word]] = defaultdict(list)
    for word in shown if sheet.across or strikes else ():
        by_base[int(word.run.base)].append(word)
    used = {id(rule) for rule in (*sheet.across, *strikes) if _strikes(rule, _just_below(rule, by_base), span)}
    sheet.across = [rule for rule in sheet.across if id(rule) not in used]
    sheet.has_struck = bool(used) or (len(shown) < len(words) and _running_words(shown) < _running_words(words))
    return [word for word in shown if word.run.text] if used else shown


def with_drawn_boxes(runs: list[Run], sheet: Sheet, paint: Paint) -> list[Run]:
    """The runs, with each drawn square as ☒ or ☐. Where no square on the page holds a mark, they are only ornament."""
    letters = [run for run in runs if len(run.text) == 1] if paint.squares else []
    inked = [*(run.middle for run in letters), *(middle_of(mark) for mark in sheet.marks if mark not in paint.squares)]
    ticked = [any(is_inside(point, square) for point in inked) for square in paint.squares]
    if not any(ticked):
        return runs
    kept = [run for run in runs if len(run.text) > 1 or not _lies_in(run, paint.squares)]
    for (left, top, right, bottom), is_ticked in zip(paint.squares, ticked, strict=True):
        box = "☒" if is_ticked else "☐"
        sheet.down = [rule for rule in sheet.down if not (left <= rule.at <= right and top <= rule.start < bottom)]
        kept.append(Run(box, left, right, (top + bottom) / 2 + 3, 10, first=right - left, glyph=box))
    return kept


def figures(words: list[Word], sheet: Sheet, paint: Paint) -> list[Bounds]:
    """The pictures that are large enough to be a pasted table or passage, and that no text lies on."""
    wide = {area for area in paint.images if area[2] - area[0] > sheet.width / 2 and area[3] - area[1] > LOWEST_FIGURE}
    return [area for area in sorted(wide) if not any(is_inside(word.run.middle, area) for word in words)]


def _needed_behind(look: Look, paint: Paint) -> list[Bounds] | None:
    """Where words of a look can be seen, unless that is everywhere. Unpainted ones are the text of a scan."""
    if look.mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return paint.images
    if look.mode != raw.FPDF_TEXTRENDERMODE_FILL or not look.colour:
        return None
    *channels, opacity = look.colour
    if not opacity:
        return paint.images
    return [*paint.images, *paint.backgrounds] if min(channels) >= WHITE else None


def _is_banner(area: Bounds, sheet: Sheet) -> bool:
    """A printed web page repeats its site's banner over the first lines of each page. They are still its text."""
    return area[1] < 0.05 * sheet.height and area[2] - area[0] > 0.85 * sheet.width


def _running_words(words: list[Word]) -> int:
    """Hidden labels, which are there for screen readers, mostly start with a capital and need no warning."""
    return sum(word.run.text[0].islower() for word in words)


def _lies_in(run: Run, areas: list[Bounds]) -> bool:
    return any(is_inside(run.middle, area) for area in areas)


def _just_below(rule: Rule, by_base: dict[int, list[Word]]) -> list[Word]:
    """The words whose baseline is so near that a rule may cross them."""
    return [word for base in range(int(rule.at), int(rule.at) + STRIKE_HEIGHT) for word in by_base.get(base, ())]


def _strikes(rule: Rule, words: list[Word], span: Span) -> bool:
    """Take away the characters that a rule strikes out, and say if it does. One that runs far past them does not."""
    crossed = [
        word
        for word in words
        if 0.15 * word.run.size < word.run.base - rule.at < 0.5 * word.run.size
        and word.run.left < rule.end - 1
        and word.run.right > rule.start + 1
    ]
    if not crossed:
        return False
    runs = [word.run for word in crossed]
    is_flush = abs(min(run.left for run in runs) - rule.start) + abs(max(run.right for run in runs) - rule.end) < 6
    if not is_flush and sum(run.right - run.left + 0.5 * run.size for run in runs) < 0.85 * (rule.end - rule.start):
        return False
    for word in crossed:
        run = word.run
        middles = [sum(span(word.start + index)) / 2 for index in range(len(run.text))]
        run.text = "".join(each for each, x in zip(run.text, middles, strict=True) if not rule.start < x < rule.end)
        run.bold = min(run.bold, len(run.text))
    _close_gap(words, crossed[0].run.base, rule)
    return True


def _close_gap(words: list[Word], base: float, rule: Rule) -> None:
    """Stretch the word before struck ones over them, or the gap would look like a gutter between columns."""
    before = [
        word.run for word in words if word.run.text and abs(word.run.base - base) < 2 and word.run.left < rule.start
    ]
    if before and (last := max(before, key=lambda run: run.left)).right > rule.start - last.size:
        last.right = max(last.right, rule.end - 0.25 * last.size)


def mark_type(words: list[Word], span: Span) -> None:
    """Mark the words that do not look like most of the page's."""
    looks = Counter(word.look for word in words)
    for usual, _ in looks.most_common(1):
        for word in words:
            word.run.set_off = word.look != usual
    if len({look.font for look in looks}) == 1 and not words[0].run.bold:
        _mark_wide_as_bold(words, span)


def _mark_wide_as_bold(words: list[Word], span: Span) -> None:
    """Some generators put all faces in one font. Bold letters are then known by being wider than most of their kind."""
    measured = [_letter_widths(word, span) for word in words]
    counts = Counter(chain.from_iterable(measured))
    usual = dict(pair for pair, _ in reversed(counts.most_common()))
    wide = {(letter, width) for letter, width in counts if width > usual[letter] + 1}
    for word, before, letters in zip(words, [None, *words], measured, strict=False) if wide else ():
        wider = sum(map(wide.__contains__, letters))
        goes_on = not letters and before and before.run.bold and abs(before.run.base - word.run.base) < 1
        if goes_on or (letters and 2 * wider >= len(letters)):
            word.run.bold = len(word.run.text)


def _letter_widths(word: Word, span: Span) -> list[tuple[str, int]]:
    """The small letters among a word's first four, each with its width in hundredths of an em."""
    widths, run = [], word.run
    for index, letter in enumerate(run.text[:4] if run.text.isascii() else "", word.start):
        if letter.islower():
            left, right = span(index)
            widths.append((letter, round(100 * (right - left) / run.size)))
    return widths
