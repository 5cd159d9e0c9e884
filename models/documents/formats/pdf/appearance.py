"""How words look on the page: whether they can be seen, are struck out, or differ from the rest."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct
from pypdfium2 import raw

from covertrace.models.documents.formats.pdf.sheet import Rule, Run, Sheet

Span = Callable[[int], tuple[float, float]]  # The left and right edges of the character with some index.
_WHITE = bytes((255, 0, 0, 0) * 3)  # Red, green and blue, as PDFium gives them.


class Look(NamedTuple):
    """A font's name, a colour, and how the letters are painted."""

    font: bytes
    colour: bytes
    mode: int


class Word(Struct, gc=False):
    """`start` is the index of its first character, and `content` that of the marked content which holds it."""

    run: Run
    start: int
    look: Look
    turns: int | None
    content: int


def visible(words: list[Word], sheet: Sheet, strikes: list[Rule], span: Span) -> list[Word]:
    """The words, less what is struck out, unpainted, or white on the bare page."""
    hidden = {look for look in {word.look for word in words} if _is_blank(look)}
    shown = [word for word in words if word.look not in hidden or _has_background(word.run, sheet)] if hidden else words
    by_height: defaultdict[int, list[Word]] = defaultdict(list)
    for word in shown if sheet.across or strikes else ():
        for height in range(
            round(word.run.base - 0.45 * word.run.size), round(word.run.base - 0.15 * word.run.size) + 1
        ):
            by_height[height].append(word)
    used = {id(rule) for rule in (*sheet.across, *strikes) if _strikes(rule, by_height[round(rule.at)], span)}
    sheet.across = [rule for rule in sheet.across if id(rule) not in used]
    sheet.has_struck = bool(used)
    return [word for word in shown if word.run.text]


def _is_blank(look: Look) -> bool:
    is_white = look.colour.startswith(_WHITE) and look.mode == raw.FPDF_TEXTRENDERMODE_FILL
    return is_white or bool(look.mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _has_background(run: Run, sheet: Sheet) -> bool:
    """White words show on a background, and unpainted ones are the text of the scan behind them."""
    x, y = (run.left + run.right) / 2, run.base - 0.3 * run.size
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in sheet.painted)


def _strikes(rule: Rule, words: list[Word], span: Span) -> bool:
    """Take away the characters that a rule strikes out, and say if it does. One far longer than they does not."""
    crossed = [
        word
        for word in words
        if 0.15 * word.run.size < word.run.base - rule.at < 0.5 * word.run.size
        and word.run.left < rule.end - 1
        and word.run.right > rule.start + 1
    ]
    if not crossed or sum(word.run.right - word.run.left + 0.5 * word.run.size for word in crossed) < 0.85 * (
        rule.end - rule.start
    ):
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
    widths: defaultdict[str, Counter[int]] = defaultdict(Counter)
    measured = []
    for word in words:
        small = [(index, letter) for index, letter in enumerate(word.run.text[:4]) if letter.islower()]
        spans = [(letter, *span(word.start + index)) for index, letter in small if word.run.text.isascii()]
        measured.append([(letter, round(100 * (right - left) / word.run.size)) for letter, left, right in spans])
        for letter, width in measured[-1]:
            widths[letter][width] += 1
    usual = {letter: counts.most_common(1)[0][0] for letter, counts in widths.items()}
    for word, before, letters in zip(words, [None, *words], measured, strict=False):
        wider = sum(width > usual[letter] + 1 for letter, width in letters)
        goes_on = not letters and before and before.run.bold and abs(before.run.base - word.run.base) < 1
        if goes_on or (letters and 2 * wider >= len(letters)):
            word.run.bold = len(word.run.text)
