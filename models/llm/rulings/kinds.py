"""Kinds of service: the groups that no rule on attributes can tell apart."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from covertrace.models.attributes.hierarchy import steps_up
from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.models.llm.prompts.names import short_name
from covertrace.models.retrieval.service import Service


class Kind(NamedTuple):
    """The codes whose own attributes are `true`, and perhaps `maybe`."""

    true: tuple[str, ...]
    maybe: tuple[str, ...] = ()

    @classmethod
    def of(cls, profile: Profile) -> "Kind":
        true, maybe = (tuple(n for n, steps in found.items() if not steps) for found in (profile.true, profile.unknown))
        return cls(true, maybe)

    @property
    def own(self) -> tuple[str, ...]:
        return self.true + self.maybe

    @property
    def name(self) -> str:
        return "+".join([*map(short_name, self.true), *(f"{short_name(name)}?" for name in self.maybe)])

    def doubts(self, vocabulary: Vocabulary) -> list[str]:
        """What these codes may or may not be."""
        true = steps_up([(name, 0) for name in self.true], vocabulary.attributes)
        inherited = (maybe for name in true for maybe in vocabulary.attributes[name].maybe)
        return [name for name in dict.fromkeys([*self.maybe, *inherited]) if name not in true]

    def reach(self, vocabulary: Vocabulary) -> Mapping[str, int]:
        """Every attribute that may hold, with its steps up."""
        starts = [*((name, 0) for name in self.own), *((name, 1) for name in self.doubts(vocabulary))]
        return steps_up(starts, vocabulary.attributes)

    def service(self, vocabulary: Vocabulary) -> Service:
        """As the retriever takes it."""
        true = steps_up([(name, 0) for name in self.true], vocabulary.attributes)
        unknown = (pair for pair in self.reach(vocabulary).items() if pair[0] not in true)
        return Service(tuple(true.items()), tuple(unknown))

    def describe(self, vocabulary: Vocabulary) -> str:
        known = [vocabulary.attributes[name] for name in self.true]
        parts = {
            "": [found.label for found in known if found.label.lower() != short_name(found.name).replace("_", " ")],
            "kind of ": dict.fromkeys(short_name(parent) for found in known for parent in found.parents),
            "may be ": list(map(short_name, self.doubts(vocabulary))),
        }
        return "; ".join(lead + ", ".join(words) for lead, words in parts.items() if words)


def all_kinds(vocabulary: Vocabulary) -> list[Kind]:
    """Those in the code table, and each service alone, since a description can narrow a code to any."""
    tabled = [Kind.of(vocabulary.profile(code)) for code in vocabulary.sample_codes()]
    alone = [Kind((name,)) for name, attribute in vocabulary.attributes.items() if attribute.kind == "service"]
    return in_families([*tabled, *alone], vocabulary)


def in_families(kinds: Iterable[Kind], vocabulary: Vocabulary) -> list[Kind]:
    """Each kind once, with relatives side by side. Of two with the same attributes, that with more unknown stays."""
    distinct = {frozenset(kind.own): kind for kind in sorted(kinds, key=lambda kind: len(kind.maybe)) if kind.true}
    return sorted(distinct.values(), key=lambda kind: (_lineage(kind.true[0], vocabulary), kind))


def _lineage(name: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    parents = vocabulary.attributes[name].parents
    return (*(_lineage(parents[0], vocabulary) if parents else ()), name)
