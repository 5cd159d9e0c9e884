"""What some words name outright, with no model: procedure codes, and services of the vocabulary."""

import re
from collections.abc import Iterator

from covertrace.models.attributes.codes import CODE, shape
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.schemas.rules import CodeRange

_CODES = re.compile(rf"(?<![\w$.,/-])({CODE})(?:\s?(?:[-–]|through|to)\s?({CODE}))?(?![\w%/]|[.,-]\d)")
_ADDRESS = re.compile(r"(?:\b[A-Z]{2},?|, [A-Z][a-z]+(?: [A-Z][a-z]+)?,?|Box|Suite|Form|Section|ICD\S*(?: \w+)?)\s*$")
_ADDRESS_REACH = 40
_SOLD_ANYWHERE = frozenset(("is_special_services", "is_retail_items", "is_personal_items", "is_transportation"))


def listed_codes(text: str) -> Iterator[CodeRange]:
    """The codes and ranges in some words. Five digits after a state or a box number are no code."""
    for found in _CODES.finditer(text):
        first, last, at = found[1], found[2] or found[1], found.start()
        is_address = first.isdecimal() and not found[2] and _ADDRESS.search(text, max(0, at - _ADDRESS_REACH), at)
        if first <= last and shape(first)[1] == shape(last)[1] and not is_address:
            yield CodeRange(first=first, last=last)


def names_a_service(text: str, vocabulary: Vocabulary) -> bool:
    """Whether some words name health care, and not only what any contract might, such as shipping."""
    named = (vocabulary.attributes[mention.attribute] for mention in vocabulary.mentions(text))
    return any(listed_codes(text)) or any(
        each.kind in ("service", "class") and _SOLD_ANYWHERE.isdisjoint(vocabulary.ancestors(each.name))
        for each in named
    )
