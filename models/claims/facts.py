"""The names under which a request may answer questions."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.schemas.base import InputError

MAX_FACTS = 100
_GENERIC = frozenset({"conditions_met", "criteria_met", "age_in_range"})
_CRITERION = re.compile(r"criterion_[a-z0-9_]{1,40}")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,59}")


def check_facts(names: Collection[str]) -> None:
    """Refuse a name that no question has, since a misspelt fact would silently leave its question open."""
    if len(names) > MAX_FACTS:
        raise InputError(f"facts may be at most {MAX_FACTS}")
    known = load_vocabulary().fact_names | _GENERIC
    for name in names:
        if name not in known and not _CRITERION.fullmatch(name):
            if not _NAME.fullmatch(name):
                raise InputError("facts must have names in lower case, such as functional_impairment")
            close = get_close_matches(name, known, 1)
            cure = f"write {close[0]}" if close else "an answer's question_facts gives the names"
            raise InputError(f"facts include the unknown name {name!r}: {cure}")
