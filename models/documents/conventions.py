"""The words that printers use to arrange a document, such as "Part 4" and "continued". None says what is covered."""

import re

from covertrace.models.documents.blocks import unmarked

CONTINUED = re.compile(
    r"[\s,–—-]{0,3}\(?\b(?:cont\.|cont['’]d\.?|continued)\)?\s*$|\((?:continued|cont\.|cont['’]d)\)", re.IGNORECASE
)
DIVISION = re.compile(
    r"((?i:chapter|part|article|section|appendix|attachment|exhibit))\s+"
    r"(\d{1,4}(?:\.\d{1,3}){0,4}(?:\s?\([a-z]\))?|[IVXL]+\b|[A-Z]\b(?! [a-z]| Drug| Presc)|(?i:one|two|three|four"
    r"|five|six|seven|eight|nine|ten)\b)[\s.:–—-]*"
)
SUBENTRY = ("•", "—", "–")  # What opens an entry of a contents page that stands under the one before.
DOTS = re.compile(r"\.(?: ?\.){3,}|…{2,}")
FINISHED = re.compile(r"[.:;!?][)”\"’]*$")
DANGLING = re.compile(
    r"(?:[,&]|\b(?:the|of|a|an|to|for|in|by|with|your|or|and|is|are|be|that|not|no|never|cover))$", re.IGNORECASE
)
NOTE = re.compile(
    r"(?:(?:an? |please |very |important |special |quick |helpful )*(?:notes?|reminders?|tips?)|important(?: notice)?"
    r"|remember|warning|did you know|need help|(?:have )?questions|(?:for )?examples?)(?: \d)?\W*",
    re.IGNORECASE,
)
SENTENCE = re.compile(r"\b(?:is|are|will|must|may|includes?|apply|means|call|see|visit)\b|[.;] \w|www\.|\d{3}-\d{4}|\$")
ADDRESS = re.compile(r"\bBox \d|, [A-Z]{2} \d{5}|\d{3}-\d{4}|\bTTY\b|www\.|\.com\b|@")
_VERB_FIRST = re.compile(r"(?:is|are|will (?:not )?be) (?:not|never|excluded|covered|only)\b", re.IGNORECASE)
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = [tens + units for tens in ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx") for units in _UNITS]
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def bare(title: str) -> str:
    """A heading without its numbering, footnote marks and closing punctuation."""
    division = DIVISION.match(title)
    return uncontinued(title[division.end() :] if division else unmarked(title)).strip(" .:–—-*†‡[]")


def dangles(words: str) -> bool:
    """Whether some words stop where no sentence or title does, as after "of" or "is not"."""
    return bool(DANGLING.search(words[-8:]))


def is_cut(first: str, second: str) -> bool:
    """Whether two lines are one sentence: the first dangles, or the second starts with its verb."""
    return dangles(first) or bool(_VERB_FIRST.match(second) and not second.endswith("?"))


def key_of(title: str) -> str:
    """What two printings of one title share: its letters and digits."""
    return _NOT_ALPHANUMERIC.sub("", uncontinued(title)).lower()


def uncontinued(title: str) -> str:
    """A title without the "(continued)" that a later page adds."""
    return CONTINUED.sub("", title) if "cont" in title.lower() else title
