"""Finding, within a quotation, the few words that name the service."""

from collections.abc import Sequence
from functools import lru_cache

from covertrace.models.attributes.vocabulary import Mention, Vocabulary
from covertrace.schemas.answers import Citation

_LONGEST_NAME = 80


@lru_cache(8192)
def naming(citation: Citation, attributes: tuple[str, ...], vocabulary: Vocabulary) -> str:
    """The words for the first of some attributes that a quotation names, from its body rather than its title."""
    text, mentions = citation.text, _mentions(citation.text, vocabulary)
    title = citation.heading[-1] if citation.heading else ""
    body = text.find(title) + len(title) if title in text[: len(title) + 10] else 0
    for attribute in attributes:
        if named := [found for found in mentions if found.attribute == attribute]:
            return _whole_name(
                text, next((found for found in named if found.start >= body), named[0]), mentions, vocabulary
            )
    return ""


@lru_cache(8192)
def _mentions(text: str, vocabulary: Vocabulary) -> Sequence[Mention]:
    return vocabulary.mentions(text)


def _whole_name(text: str, mention: Mention, others: Sequence[Mention], vocabulary: Vocabulary) -> str:
    """In "physical or speech therapy", the first is named only by all of it."""
    spans = {(min(mention.start, other.start), max(mention.end, other.end)) for other in others}
    for start, end in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        if end - start > _LONGEST_NAME:
            break
        if any(found.attribute == mention.attribute for found in _mentions(text[start:end], vocabulary)):
            return text[start:end]
    return text[mention.start : mention.end]
