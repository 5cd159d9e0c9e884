"""What a description adds to a code, and when it cannot belong to the code."""

import re
from collections.abc import Iterable, Mapping, Sequence

from covertrace.models.attributes.hierarchy import Attribute, steps_up
from covertrace.models.attributes.matcher import Mention
from covertrace.models.attributes.syntax import Entry

Attributes = Mapping[str, Attribute]

_ASIDE = re.compile(
    r"\b(?:not|no|without|except|excluding|other than|includ\w+|with|for|after|during|due to)\b|[(;]", re.I
)
_DENIAL = re.compile(r"\b(?:not|no|without|except|excluding|other than|rather than)\b[^,;.()]*$", re.I)
_SURE_SHARE = 0.5


def refine(entry: Entry, text: str, mentions: Sequence[Mention], attributes: Attributes) -> Entry:
    """Settle the entry's unknowns that the text states, and narrow an entry that gives only a kind of service."""
    stated = [mention for mention in mentions if not _DENIAL.search(text, 0, mention.start)]
    true = _above(entry.true, attributes)
    doubts = {*entry.maybe, *(maybe for name in true for maybe in attributes[name].maybe)}
    settled = [mention.attribute for mention in stated if mention.attribute in doubts]
    subject = [name for name in _subject(text, stated, attributes) if name not in true]
    if entry.unlisted and subject:
        # An unlisted equipment code does not turn an air purifier into medical equipment.
        kept = entry.true if attributes[subject[0]].default and not _above(subject, attributes) & true else ()
        return entry._replace(true=(*subject, *kept, *settled), maybe=(), unlisted=False)
    narrower = [name for name in subject if entry.true and entry.true[0] in _above([name], attributes)]
    if narrower and _is_broad(entry.true[0], attributes):
        return entry._replace(true=(*narrower, *entry.true[1:], *settled))
    return entry._replace(true=(*entry.true, *settled))


def _is_broad(name: str, attributes: Attributes) -> bool:
    """A class, or a division of a top class such as eye surgery."""
    first = attributes[name].parents[:1]
    return attributes[name].kind == "class" or any(attributes[parent].kind == "class" for parent in first)


def _subject(text: str, mentions: Sequence[Mention], attributes: Attributes) -> list[str]:
    """The first service that the text names, unless it comes in an aside: "tray for a wheelchair"."""
    aside = _ASIDE.search(text)
    end = aside.start() if aside else len(text)
    services = [
        mention for mention in mentions if attributes[mention.attribute].kind == "service" and mention.start < end
    ]
    return [mention.attribute for mention in services if mention.start == services[0].start]


def contradiction(
    code: str, entry: Entry, text: str, mentions: Sequence[Mention], attributes: Attributes
) -> str | None:
    """Say why, if the text is mostly the name of a service that has nothing in common with the code."""
    subject = _subject(text, mentions, attributes)
    if entry.unlisted or not entry.true or not subject:
        return None
    named = next(mention for mention in mentions if mention.attribute == subject[0])
    if named.end - named.start < _SURE_SHARE * len(text):
        return None
    said = _above((mention.attribute for mention in mentions), attributes)
    if said & _above(entry.true + entry.maybe, attributes):
        return None
    return f"{code} is {attributes[entry.true[0]].label}, but its description says {attributes[subject[0]].label}"


def _above(names: Iterable[str], attributes: Attributes) -> set[str]:
    return set(steps_up([(name, 0) for name in names], attributes))
