"""The check that every word which was read has a place in the layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from covertrace.models.documents.elements import Element
from covertrace.models.documents.text import Text

_WORD = re.compile(r"[^\W_]+")


def unaccounted(read: list[Text], elements: list[Element], repeats: list[Text]) -> list[Text]:
    """The texts of which some word is neither in an element on its page nor in a repeated header or title."""
    placed = _by_page([*repeats, *(text for each in elements for text in (each.text, *(c.text for c in each.cells)))])
    missing = {page: words - placed[page] for page, words in _by_page(read).items()}
    unread = []
    for text in (text for text in read if missing[text.boxes[0].page]):
        words = Counter(_WORD.findall(text.value))
        if 2 * (words & missing[text.boxes[0].page]).total() >= words.total() > 0:
            unread.append(text)
            missing[text.boxes[0].page] -= words
    return unread


def _by_page(texts: Iterable[Text]) -> defaultdict[int, Counter[str]]:
    lines: defaultdict[int, list[str]] = defaultdict(list)
    for text in texts:
        is_on_one_page = len({box.page for box in text.boxes}) == 1
        for box in text.boxes[:1] if is_on_one_page else text.boxes:
            lines[box.page].append(text.value if is_on_one_page else text.value[box.start : box.end])
    return defaultdict(Counter, {page: Counter(_WORD.findall(" ".join(each))) for page, each in lines.items()})
