"""The few services that bear on a text. A model drops attributes from a long list, so no prompt holds them all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.attributes.words import stem

_WORD = re.compile(r"[^\W\d_]{3,}")
_ROOT = 6
_MOST_NAMES_PER_ROOT = 6


def _roots(text: str) -> set[str]:
    return {stem(word)[:_ROOT] for word in _WORD.findall(text)} - {""}


class ServiceFinder:
    """Finds services by the words of their names, where the vocabulary's own phrases find none."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        services = [found for found in vocabulary.attributes.values() if found.kind == "service"]
        self._names = {found.name: _roots(found.label) for found in services}
        self._sharing = Counter(root for roots in self._names.values() for root in roots)
        self._by_root: dict[str, list[str]] = defaultdict(list)
        self.children: dict[str, list[str]] = defaultdict(list)
        for found in services:
            for root in self._names[found.name]:
                if self._sharing[root] <= _MOST_NAMES_PER_ROOT:
                    self._by_root[root].append(found.name)
            for parent in found.parents:
                self.children[parent].append(found.name)

    def named_loosely(self, text: str) -> dict[str, float]:
        """The services of whose name the text holds over half, with that share. A rarer word counts for more."""
        roots = _roots(text)
        shares = {
            name: self._weight(self._names[name] & roots) / self._weight(self._names[name])
            for root in roots
            for name in self._by_root.get(root, ())
        }
        return {name: share for name, share in sorted(shares.items()) if share > 0.5}

    def _weight(self, roots: set[str]) -> float:
        return sum(1 / self._sharing[root] for root in sorted(roots))

    def with_relatives(self, names: Iterable[str]) -> list[str]:
        """The services among these attributes, with their broader and next narrower ones, in alphabetical order."""
        near: set[str] = set()
        for name in names:
            near.update(self._vocabulary.ancestors(name))
            if self._vocabulary.attributes[name].kind != "class":
                near.update(self.children.get(name, ()))
        return sorted(near & self._names.keys())
