"""Finding rows of the grid by a code or by words."""

import re
from collections.abc import Iterable, Sequence

from covertrace.console.wording import holds_words
from covertrace.models.attributes.codes import CODE
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.inspect.grid import Sample
from covertrace.models.rules.review.services import Service, kind_of


def is_found(
    query: str, service: Service, samples: Sequence[Sample], words: Iterable[str], vocabulary: Vocabulary
) -> bool:
    """Whether some samples stand for the code that was typed; or, with their service and words, hold all the words."""
    if not query.strip():
        return True
    if re.fullmatch(CODE, code := query.strip().upper()):
        kind = kind_of(vocabulary.profile(code))
        return any(each.code == code or (each.kind == kind and not each.alone) for each in samples)
    return holds_words(query, service.name, service.group, *(each.label for each in samples), *words)
