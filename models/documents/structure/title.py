"""A document's title."""

import re

from covertrace.models.documents.blocks import Block, Source
from covertrace.models.documents.conventions import ADDRESS

_KIND = re.compile(
    r"\b(?:plans?|coverage|benefits?|certificate|handbook|policy|contract|booklet|insurance|rider|amendment|[HPE][MP]O)\b",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:\w+ )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|[\d\W]+$", re.IGNORECASE)


def title_of(source: Source) -> str:
    """The most prominent words near the start, unless other large ones name a kind of document."""
    opening = [part for part in source.flow[:30] if isinstance(part, Block)]
    blocks = [block for block in opening if _may_be_title(block.value) and block.page <= opening[0].page + 1]

    def prominence(block: Block) -> tuple[bool, float]:
        is_named = bool(_KIND.search(block.value)) and not block.rank and block.size > 12 and len(block.value) < 70
        return is_named, block.rank or block.size

    return max(blocks, key=prominence).value.strip(" :") if blocks else ""


def _may_be_title(words: str) -> bool:
    """A question, a sentence, a date or an address is none."""
    return 8 < len(words) < 150 and not (words.endswith(("?", ".", ">")) or _DATE.match(words) or ADDRESS.search(words))
