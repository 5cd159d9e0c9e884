"""How words look on the page: whether they are struck out, or differ from the rest."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain

from covertrace.models.documents.formats.pdf.drawings import Paint
from covertrace.models.documents.formats.pdf.sheet import (
    Bounds,
    Rule,
    Sheet,
    Word,
    is_inside,
)

Span = Callable[[int], tuple[float, float]]  # The left and right edges of the character with some index.
LOWEST_FIGURE = 40
STRIKE_HEIGHT = 12  # The most points by which a line that strikes words out stands above their baseline.


def unstruck(words: list[Word], sheet: Sheet, strikes: list[Rule], span: Span) -> list[Word]:
    """The words, less the characters that are struck out. The rules that strike them are taken off the sheet."""
    by_base: defaultdict[int, list[Word]] = defaultdict(list)
    for word in words if sheet.across or strikes else ():
        by_base[int(word.run.base)].append(word)
    used = set()
    for rule in (*sheet.across, *strikes):
        near = [word for base in range(int(rule.at), int(rule.at) + STRIKE_HEIGHT) for word in by_base.get(base, ())]
        used |= {id(rule)} if near and _strikes(rule, near, span) else set()
    sheet.across = [rule for rule in sheet.across if id(rule) not in used]
    sheet.has_struck |= bool(used)
    return [word for word in words if word.run.text]


def figures(words: list[Word], sheet: Sheet, paint: Paint) -> list[Bounds]:
    """The pictures that are large enough to be a pasted table or passage, and that no text lies on."""
    wide = {area for area in paint.images if area[2] - area[0] > sheet.width / 2 and area[3] - area[1] > LOWEST_FIGURE}
    return [area for area in sorted(wide) if not any(is_inside(word.run.middle, area) for word in words)]


def _strikes(rule: Rule, words: list[Word], span: Span) -> bool:
    """Take away the characters that a rule strikes out, and say if it does. One that runs far past them does not."""
    level = (word for word in words if 0.15 * word.run.size < word.run.base - rule.at < 0.5 * word.run.size)
    crossed = [word for word in level if word.run.left < rule.end - 1 and word.run.right > rule.start + 1]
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
    close_gap(words, crossed[0].run.base, rule.start, rule.end)
    return True


def close_gap(words: list[Word], base: float, start: float, end: float) -> None:
    """Stretch the word before struck or hidden ones over them, or the gap would look like a gutter between columns."""
    level = [word.run for word in words if word.run.text and abs(word.run.base - base) < 2]
    last = max((run for run in level if run.left < start), key=lambda run: run.left, default=None)
    if last and last.right > start - last.size:
        limit = min([end, *(run.left for run in level if run.left >= start)])
        last.right = max(last.right, limit - 0.25 * last.size)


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
