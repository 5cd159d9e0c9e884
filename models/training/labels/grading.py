"""Which of a plan's clauses a label points to."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import numpy as np

from covertrace.models.clauses.entries import Entry
from covertrace.models.documents.text import clip
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.index import Index, spread
from covertrace.models.training.labels.areas import AreaIndex, areas_of
from covertrace.models.training.labels.format import Area, Governing

_SAME_PROVISION, _WHOLE_PROVISION = 0.55, 0.8


class Finder:
    """Grades the clauses of one index against labels."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._areas = AreaIndex([_areas(entry) for entry in index.entries])
        self._quoted = [entry.source[slice(*entry.quotation)] for entry in index.entries]
        self._known: dict[tuple[Governing, bool], Floats] = {}

    def grades(self, wanted: Iterable[Governing], *, exact: bool = False) -> Floats:
        """For each clause: 1 if a label names it, less if it is only in a provision that is named, and otherwise 0.

        With `exact`, the rest of a named clause's provision counts for nothing.
        """
        return reduce(np.maximum, (self._grade(one, exact) for one in wanted), np.zeros(self._index.size, np.float32))

    def _grade(self, wanted: Governing, exact: bool) -> Floats:
        if (wanted, exact) not in self._known:
            self._known[wanted, exact] = self._graded(wanted, exact)
        return self._known[wanted, exact]

    def _graded(self, wanted: Governing, exact: bool) -> Floats:
        entries, grades = self._index.entries, np.zeros(self._index.size, np.float32)
        if wanted.areas:
            grades[[at for at, *shares in self._areas.overlapping(wanted.areas) if max(shares) >= 0.6]] = 1
        elif named := [at for at, entry in enumerate(entries) if entry.provision.id == wanted.id]:
            grades[named] = _WHOLE_PROVISION
        elif wanted.pages or wanted.kind:
            near = (at for at, entry in enumerate(entries) if _is_near(entry, wanted.pages))
            grades[[at for at in near if same_passage(self._quoted[at], wanted.text)]] = _WHOLE_PROVISION
            return grades
        else:
            words = _words(wanted.text)
            grades[[at for at, entry in enumerate(entries) if _is_part(_words(entry.text), words)]] = 1
        return grades if exact else np.maximum(grades, _SAME_PROVISION * spread(grades, self._index.provisions))


def _areas(entry: Entry) -> tuple[Area, ...]:
    clause, provision = entry.clause, entry.provision
    boxes = provision.boxes if clause.note is None else provision.notes[clause.note].boxes
    return areas_of(clip(boxes, clause.start, clause.end))


def _is_near(entry: Entry, pages: Sequence[int]) -> bool:
    return not pages or any(entry.provision.page - 1 <= page <= entry.provision.last_page + 1 for page in pages)


def _is_part(words: str, wanted: str) -> bool:
    """Whether a clause is the wanted words, less any numbering, or one of their sentences."""
    ours, theirs = (text.lstrip("0123456789 ") or text for text in (words, wanted))
    return bool(wanted) and (ours == theirs or (words.count(" ") > 3 and words in wanted))


def same_passage(text: str, wanted: str) -> bool:
    """Half of the shorter's word triples are in the other, and they are not just a phrase of a long provision."""
    size = min(3, len(_phrases(wanted, 1)))
    if not size:
        return False
    ours, theirs = _phrases(text, size), _phrases(wanted, size)
    return len(ours & theirs) >= max(min(len(ours), len(theirs)) / 2, min(4, len(theirs) / 2))


@lru_cache(maxsize=1 << 13)
def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


@lru_cache(maxsize=1 << 13)
def _phrases(text: str, size: int) -> frozenset[tuple[str, ...]]:
    words = _words(text).split()
    return frozenset(zip(*(words[skip:] for skip in range(size)), strict=False))
