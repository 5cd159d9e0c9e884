"""Pages in Spanish, which many plans bind in after the English."""

from collections import Counter

from covertrace.models.documents.blocks import Source
from covertrace.schemas.base import InputError

FEWEST_PAGES = 3
_SPANISH, _ENGLISH = (" de ", " que ", " los ", " la ", " para "), (" the ", " of ", " and ", " to ", " for ")


def drop_spanish(source: Source) -> None:
    """Leave out a translation: "dental" and "hospital" would be read as benefits in its exclusions too."""
    spanish: Counter[int] = Counter()
    english: Counter[int] = Counter()
    for part in source.flow:
        spanish[part.page] += sum(map(part.value.count, _SPANISH))
        english[part.page] += sum(map(part.value.count, _ENGLISH))
    pages = {page for page, count in spanish.items() if count > 3 * english[page] + 5}
    if pages and len(pages) == len(spanish):
        raise InputError("the document is in Spanish, and only English can be read")
    if len(pages) >= FEWEST_PAGES:
        source.flow = [part for part in source.flow if part.page not in pages]
        for page in sorted(pages):
            source.warn("SPANISH_PAGE", "The page is in Spanish and was left out.", page)
