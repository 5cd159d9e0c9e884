"""What a benefit's place and title say about whether it is the one to cite."""

import re
from collections.abc import Iterator, Sequence

from covertrace.models.rules.local.phrases import has_content
from covertrace.models.rules.local.source import Source
from covertrace.schemas.plans import Provision
from covertrace.schemas.rules import Trait

_FACILITY = re.compile(r"\bfacilit|\bcenters?\b|\bhospitals?\b", re.I)
_PROFESSIONAL = re.compile(r"\b(?:physician|doctor|surgeon|professional|specialist|practitioner)", re.I)
_LIST_TITLE = re.compile(r"\b(?:covered|covers?|eligible)\b|^\W*(?:\w+ ){0,2}benefits\W*$", re.I)
_SETTINGS = frozenset(
    """adult adults ambulatory at basic by center centers diagnostic facility general health home hospital inpatient
    network non office outpatient patient physician professional specialist test tests testing""".split()  # noqa: SIM905
)
_NEIGHBOURS, _CROWDED = 8, 0.6


def is_outlying(provisions: Sequence[Provision], position: int) -> bool:
    """Whether a benefit stands among other matter, away from the part of the plan that lists benefits."""
    near = provisions[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS + 1]
    return sum(other.kind in ("benefit", "exclusion") for other in near) < _CROWDED * len(near)


def says_more(source: Source, *, own_words: bool) -> bool:
    """Whether a title has words beyond the services that it names, as "Preadmission testing" has."""
    name = source.body if own_words else source.title
    return has_content(name, _SETTINGS) or any(source.kind(found.attribute) == "fact" for found in name.mentions)


def traits(source: Source) -> Iterator[Trait]:
    """The traits of a benefit."""
    name = source.body.text if source.is_bare else source.title.text
    if source.is_outlying:
        yield "outlying"
    if any(note.role == "cost" for note in source.provision.notes):
        yield "chart_row"
    if _PROFESSIONAL.search(name):
        yield "professional"
    elif _FACILITY.search(name):
        yield "facility"
    if _LIST_TITLE.search(source.title.text):
        yield "listed"
    elif says_more(source, own_words=False):
        yield "special"
