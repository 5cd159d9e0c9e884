"""Words, joined into runs that end at a wide gap or a rule."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import median_low

from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.conventions import DIVISION
from covertrace.models.documents.formats.pdf.sheet import Rule, Run, Sheet, by_line, grouped

WORD_GAP, JUSTIFIED_GAP = 0.9, 5
POSTER_TYPE = 36


def add_words(words: Iterable[Run], sheet: Sheet) -> None:
    """Join words in the order that they were drawn, then give each detached marker or piece to its line."""
    words = list(_unspaced(_unbroken(words) if sheet.turns else words))
    runs = sheet.runs + _joined([word for word in words if not _is_poster(word)], sheet.down)
    sheet.runs = _joined(list(filter(_is_poster, words)), sheet.down)
    for line in by_line(run for run in runs if -2 < run.left < sheet.width and 0 < run.base < sheet.height + 2):
        last = None
        for run in line:
            if last and run.text == last.text and run.left < last.left + 2:
                continue  # A shadow, or an overprint that fakes bold.
            if last and _follows(last, run, _reach(last), sheet.down):
                last.extend(run)
            else:
                sheet.runs.append(last := run)
    sheet.runs = [run for run in sheet.runs if run.text != BULLET or run.glyph != "drawn"]
    for run in sheet.runs if sheet.across else ():
        under = (rule for rule in sheet.across if 0 < rule.at - run.base < 0.4 * run.size)
        run.set_off |= any(abs(rule.start - run.left) < 3 and abs(rule.end - run.right) < 6 for rule in under)


def among(words: list[Run], fields: list[Run]) -> list[Run]:
    """The words, with each box or field before the first that follows it on its line."""
    for field in fields:
        later = (at for at, word in enumerate(words) if abs(word.base - field.base) < 4 and word.left > field.left)
        words.insert(next(later, len(words)), field)
    return words


def _is_poster(word: Run) -> bool:
    """Whether a word is so large that it may be a watermark, which is no part of the lines that it lies across."""
    return word.size >= POSTER_TYPE and len(word.text) > 1


def _unbroken(words: Iterable[Run]) -> Iterator[Run]:
    """PDFium may part a sideways word wherever it is kerned. Pieces that touch are one word."""
    for pieces in grouped(words, lambda pieces, word: abs(word.left - pieces[-1].right) > 0.1 * word.size):
        text = "".join(piece.text for piece in pieces)
        yield replace(pieces[0], text=text, right=pieces[-1].right, bold=len(text) * bool(pieces[0].bold))


def _unspaced(words: Iterable[Run]) -> Iterator[Run]:
    """Words that are spaced out letter by letter, put together again."""
    for is_letter, group in groupby(words, key=lambda word: len(word.text) == 1 and word.text.isalpha()):
        letters = list(group)
        gaps = [word.left - before.right for before, word in pairwise(letters)] if is_letter else []
        if len(gaps) < 4 or not 0 < (usual := median_low(gaps)) < 0.7 * letters[0].size:
            yield from letters
            continue
        yield (last := letters[0])
        for letter, gap in zip(letters[1:], gaps, strict=True):
            if 0 < gap < usual + 0.15 * letter.size:
                last.text, last.right, last.bold = last.text + letter.text, letter.right, last.bold + letter.bold
            else:
                yield (last := letter)


def _joined(words: list[Run], down: list[Rule]) -> list[Run]:
    """A wide gap is still a space where its neighbour is just as wide, as in a justified line."""
    gaps = [0, *(word.left - before.right for before, word in pairwise(words)), 0]
    runs = words[:1]
    for word, before, gap, after in zip(words[1:], gaps, gaps[1:], gaps[2:], strict=False):
        last = runs[-1]
        is_justified = gap > WORD_GAP * word.size and min(abs(gap - before), abs(gap - after)) < 0.04 * word.size
        ems = JUSTIFIED_GAP if is_justified else WORD_GAP
        if abs(word.base - last.base) < 0.5 * last.size and _follows(last, word, ems, down):
            last.extend(word)
        else:
            runs.append(word)
    return runs


def _reach(run: Run) -> float:
    """How many ems of space may follow a run before the rest of its line: more after a marker or "Section 2"."""
    return 4.5 if run.is_marker else 7 if len(run.text) < 16 and DIVISION.fullmatch(run.text) else 0.5


def _follows(run: Run, word: Run, ems: float, down: list[Rule]) -> bool:
    if not -0.5 * run.size < word.left - run.right < ems * max(run.size, word.size):
        return False
    if word.glyph and word.left - run.right > 0.6 * run.size and run.text != BULLET:
        return False
    return not any(run.right - 2 <= rule.at <= word.left + 1 and rule.start < word.base - 2 < rule.end for rule in down)
