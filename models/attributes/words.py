"""Text and term patterns as comparable words."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache
from itertools import product
from math import prod

AND, COMMA, BREAK, OPEN, CLOSE = "&", ",", ".", "(", ")"
MOST_WORDINGS = 2000

_HYPHENS = "-‐‑\u00ad"
_TOKEN = re.compile(rf"[^\W_]+(?:[{_HYPHENS}][^\W_]+)*(?:['’][sS]\b)?|[,&/.;:()\[\]•?!—]")
_PART = re.compile(rf"[^{_HYPHENS}]+")
_CHOICE = re.compile(r"\(([^()]*)\)")
_PLURAL_CHOICE = re.compile(r"\)s\b")
_STRAY = re.compile(r"[()|]")
_MARKS = {",": COMMA, "(": OPEN, ")": CLOSE}
_MARKS |= dict.fromkeys(("&", "/", "and", "or"), AND) | dict.fromkeys(".;:[]•?!—", BREAK)
_SKIPPED = frozenset({"the", "a", "an", "your", "their", "any"})
_ENDINGS = (
    ("ies", "y"),
    ("sses", "ss"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("xes", "x"),
    ("eses", "esis"),
    ("oses", "osis"),
    ("lyses", "lysis"),
    ("uses", "us"),
    ("ss", "ss"),
    ("us", "us"),
    ("sis", "sis"),
    ("s", ""),
    ("che", "ch"),
    ("ose", "osis"),
    ("use", "us"),
)
_IRREGULAR = {"feet": "foot", "teeth": "tooth", "children": "child", "lenses": "len", "women": "woman"}

Token = tuple[str, int, int]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A word without its case, accents, ligatures, possessive or plural."""
    if word.isdecimal() and word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word).casefold().replace("’", "'").removesuffix("'s")
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = plain.replace("paed", "ped").replace("anaes", "anes")
    if word in _MARKS or plain in _MARKS:
        return _MARKS.get(word) or _MARKS[plain]
    if plain in _SKIPPED:
        return ""
    if plain in _IRREGULAR or len(plain) < 4:
        return _IRREGULAR.get(plain, plain)
    return next((plain.removesuffix(old) + new for old, new in _ENDINGS if plain.endswith(old)), plain)


def stems(wording: str) -> list[str]:
    """The comparable words of one wording of a term."""
    return list(filter(None, map(stem, wording.split())))


def tokenize(text: str, known: Container[str]) -> list[Token]:
    """The words and marks of a text, with their spans. A hyphen splits a word unless the whole is `known`."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        word = stem(match[0])
        if word == AND and tokens and tokens[-1][0] in (AND, COMMA):
            tokens[-1] = (AND, *match.span())
        elif word.isalnum() or word in _MARKS:
            tokens.append((word, *match.span()))
        elif word:
            tokens.extend(_hyphenated(match, known))
    return tokens


def _hyphenated(match: re.Match[str], known: Container[str]) -> list[Token]:
    parts = list(_PART.finditer(match.string, *match.span()))
    whole = stem("".join(part[0] for part in parts))
    if whole in known:
        return [(whole, *match.span())]
    return [(word, *part.span()) for part in parts if (word := stem(part[0]))]


def pattern_problem(pattern: str) -> str | None:
    """Why a term cannot be spelled out, if it cannot."""
    if _STRAY.search(_CHOICE.sub("", pattern)):
        return "has a bracket or bar outside a choice such as (a|b)"
    count = prod(choice.count("|") + 1 for choice in _CHOICE.findall(pattern)) << pattern.count("-")
    return f"has more than {MOST_WORDINGS} wordings" if count > MOST_WORDINGS else None


def wordings(pattern: str) -> list[str]:
    """Spell out `(physical|physio) therap(y|ist)`. A hyphen stands for a hyphen, a space or nothing."""
    pieces = _CHOICE.split(_PLURAL_CHOICE.sub(")", pattern).replace("-", "\0"))
    choices = [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    spelled = []
    for choice in product(*choices):
        first, *rest = "".join(choice).strip().split("\0")
        spelled += ["".join((first, *parts)) for parts in product(*((" " + part, part) for part in rest))]
    return spelled
