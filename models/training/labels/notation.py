"""The short notation of a clause label, such as `XE routine_foot_care ^diabetes`. docs/training.md explains it."""

from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.traits import ACTS, PARTS
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Relation

_LETTERS = dict(zip("GXEYCLAMW$PD", ACTS, strict=True))
_SCOPES = {"@in": "in_network_only", "@out": "out_of_network_only", **{f"@{part}": part for part in PARTS}}
_SIGNS: dict[str, Relation] = {"~": "partly", "^": "spares", "?": "only_for"}


class ClauseLabel(NamedTuple):
    """`is_contested` says that the clause bears on some labelled code, so it is known whether it governs."""

    traits: frozenset[str] = frozenset()
    topics: frozenset[tuple[str, Relation]] = frozenset()
    is_contested: bool = False

    def plus(self, other: "ClauseLabel") -> "ClauseLabel":
        return ClauseLabel(
            self.traits | other.traits, self.topics | other.topics, self.is_contested or other.is_contested
        )


def parse_label(text: str, vocabulary: Vocabulary) -> ClauseLabel:
    letters, *words = text.split() or [""]
    traits = {_LETTERS.get(letter) for letter in letters} | {_SCOPES.get(word) for word in words if word[0] == "@"}
    topics = {(f"is_{word.lstrip('~^?')}", _SIGNS.get(word[0], "about")) for word in words if word[0] != "@"}
    if None in traits or any(name not in vocabulary.attributes for name, _ in topics):
        raise InputError(f"the clause label {text!r:.80} has an unknown letter, scope or attribute")
    return ClauseLabel(frozenset(filter(None, traits)), frozenset(topics))
