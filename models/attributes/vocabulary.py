"""The vocabulary: what a code is, and what a text or a request says."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType

import msgspec

from covertrace.models.attributes import syntax
from covertrace.models.attributes.catalogue import ENDING, Catalogue
from covertrace.models.attributes.descriptions import Description
from covertrace.models.attributes.hierarchy import Attribute, build_attributes, require_known, steps_up
from covertrace.models.attributes.matcher import Matcher, Mention
from covertrace.models.attributes.syntax import Entry, Source
from covertrace.models.attributes.table import CodeTable
from covertrace.models.attributes.trie import Trie
from covertrace.models.home import home
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request

__all__ = ["Attribute", "Mention", "Profile", "Vocabulary", "load_vocabulary"]

Fact = tuple[str, bool]

_PACKAGE = Path(__file__).parent
_ENDINGS = (".attributes", ".codes", ".facts")
_LARGEST_FILE = 16 << 20
_LONGEST_DESCRIPTION = 1000


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """A code's attributes, each with its steps up from the code's own, nearest first. All others are false.

    `true` is empty for a code that no entry holds. `unlisted` marks a code that names no particular service, when no
    description does either.
    """

    code: str
    true: Mapping[str, int]
    unknown: Mapping[str, int]
    label: str
    contradiction: str | None = None
    unlisted: bool = False


class Vocabulary:
    """The attributes, the code table and the imported descriptions, read from some files."""

    def __init__(self, sources: Sequence[Source], catalogue: Catalogue | None = None) -> None:
        self.sources = tuple(sources)
        self.catalogue = catalogue or Catalogue()
        logic = [path.read_text(encoding="utf-8") for path in sorted(_PACKAGE.glob("*.py"))]
        self.version = digest([source.text for source in sources], self.catalogue.version, logic)
        definitions = [line for source in self._files(".attributes") for line in syntax.definitions(source)]
        entries = [entry for source in self._files(".codes") for entry in syntax.entries(source)]
        self._evidence = [line for source in self._files(".facts") for line in syntax.evidence(source)]
        self._stops = [term for line in definitions if line.kind is None for term in line.terms]
        self.attributes: Mapping[str, Attribute] = build_attributes(definitions)
        for entry in entries:
            require_known(entry.where, entry.true + entry.maybe, self.attributes)
        for line in self._evidence:
            require_known(line.where, line.settles, self.attributes)
        self.table = CodeTable(entries)
        self._doubts = {name for entry in entries for name in entry.maybe}
        self._profiles = lru_cache(maxsize=1 << 16)(self._profile)
        # Each line has its own description, but few change what its code is, so the steps around reading it are kept.
        self._entry = lru_cache(maxsize=1 << 15)(self.table.find)
        self._above = lru_cache(maxsize=1 << 15)(self._with_ancestors)
        self._profile_of = lru_cache(maxsize=1 << 15)(self._as_profile)
        self._settled = lru_cache(maxsize=1 << 16)(self._settle)
        self._ancestors = cache(self._climb)

    def _files(self, ending: str) -> Iterator[Source]:
        return (source for source in self.sources if source.name.endswith(ending))

    @cached_property
    def _matcher(self) -> Matcher:
        named = [(name, term) for name, attribute in self.attributes.items() for term in attribute.terms]
        loose = {name for name, each in self.attributes.items() if each.kind == "service" and not each.basic}
        return Matcher(Trie([*named, *((None, term) for term in self._stops)], loose))

    @cached_property
    def fact_names(self) -> frozenset[str]:
        """What a request's `facts` can settle, without "is_": each fact and purpose, and whatever a code may be."""
        circumstances = [name for name, each in self.attributes.items() if each.kind in ("fact", "purpose")]
        maybe = self._doubts.union(*(attribute.maybe for attribute in self.attributes.values()))
        doubts = steps_up([(name, 0) for name in maybe], self.attributes)
        return frozenset(name.removeprefix("is_") for name in (*circumstances, *doubts))

    def ancestors(self, name: str) -> Mapping[str, int]:
        """An attribute itself, at 0, and the steps up to each of its ancestors, nearest first."""
        return self._ancestors(name)

    def _climb(self, name: str) -> Mapping[str, int]:
        return steps_up([(name, 0)], self.attributes)

    def _with_ancestors(self, names: tuple[str, ...]) -> frozenset[str]:
        return frozenset().union(*map(self.ancestors, names))

    def mentions(self, text: str) -> list[Mention]:
        """The attributes that a text names, in order. Spans never overlap, but one may give several attributes."""
        found = self._matcher.find(text)
        return found[:1] + [mention for before, mention in pairwise(found) if not self._repeats(text, before, mention)]

    def _repeats(self, text: str, before: Mention, mention: Mention) -> bool:
        """Whether a class only finishes the name before it, as in "LASIK surgery"."""
        return (
            text[before.end : mention.start] == " "
            and self.attributes[mention.attribute].kind == "class"
            and mention.attribute in self.ancestors(before.attribute)
        )

    def profile(self, code: str, description: str | None = None) -> Profile:
        """What a parsed code is. With no description, an imported one stands in."""
        return self._profiles(code, (description or "")[:_LONGEST_DESCRIPTION].strip())

    def _profile(self, code: str, given: str) -> Profile:
        entry = self._entry(code)
        text = given or self.catalogue.descriptions.get(code, "")
        if entry is None:
            return Profile(code=code, true={}, unknown={}, label=text or "unknown code")
        clash = None
        # Words that name only what the code already is neither add to it nor contradict it.
        if text and not self._matcher.possible(text) <= self._above(entry.true):
            description = Description(text, self.mentions(text), self.attributes, self._above)
            clash = description.contradiction(code, entry) if given else None
            entry = entry if clash else description.refine(entry)
        return self._profile_of(code, entry, clash)

    def _as_profile(self, code: str, entry: Entry, clash: str | None) -> Profile:
        true, unknown = self._spread(entry)
        own = [self.attributes[name] for name in dict.fromkeys(entry.true or entry.maybe)]
        label = ", ".join(attribute.label for attribute in own if attribute.kind != "fact")
        return Profile(code=code, true=true, unknown=unknown, label=label, contradiction=clash, unlisted=entry.unlisted)

    def _spread(self, entry: Entry) -> tuple[dict[str, int], dict[str, int]]:
        true = steps_up([(name, 0) for name in entry.true], self.attributes)
        doubts = [(name, 0) for name in entry.maybe]
        doubts += [(maybe, steps + 1) for name, steps in true.items() for maybe in self.attributes[name].maybe]
        unknown = steps_up([doubt for doubt in doubts if doubt[0] not in true], self.attributes)
        return true, {name: steps for name, steps in unknown.items() if name not in true}

    def facts(self, request: Request) -> Mapping[str, bool]:
        """What a request's age, diagnoses, modifiers and place of service settle.

        A diagnosis that is not listed settles nothing, and neither do two that disagree.
        """
        settled: tuple[Fact, ...] = ()
        for code in request.diagnoses:
            settled += self._settled("diagnosis", code)
        for modifier in request.modifiers:
            settled += self._settled("modifier", modifier)
        if request.age is not None:
            settled += self._settled("age", f"{request.age:03}")
        if request.place_of_service:
            settled += self._settled("place", request.place_of_service.zfill(2))
        return _agreed(settled)

    def _settle(self, source: str, value: str) -> tuple[Fact, ...]:
        value = value.replace(".", "").upper()
        settled: dict[str, bool] = {}
        for line in self._evidence:
            if line.source == source and any(
                first <= value and value[: len(last)] <= last for first, last in line.ranges
            ):
                settled |= line.settles
        implied = steps_up([(name, 0) for name, holds in settled.items() if holds], self.attributes)
        return tuple((settled | {name: True for name in implied if self.attributes[name].kind == "fact"}).items())

    def sample_codes(self) -> Sequence[str]:
        """One code for each distinct profile in the table, in order."""
        samples: dict[object, str] = {}
        for code in self.table.edges():
            if entry := self.table.find(code):
                samples.setdefault((entry.true, entry.maybe), code)
        return sorted(samples.values())


@lru_cache(1 << 12)
def _agreed(settled: tuple[Fact, ...]) -> Mapping[str, bool]:
    return MappingProxyType({name: value for name, value in settled if (name, not value) not in settled})


def extension_folder() -> Path:
    """Where the user's own vocabulary files and imported descriptions live."""
    return home("vocabulary")


def load_vocabulary() -> Vocabulary:
    """The package's vocabulary with the user's extensions and imports. It is read again only when they change."""
    files = sorted(path for path in extension_folder().iterdir() if path.suffix in (*_ENDINGS, ENDING))
    return _load(tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in files))


@lru_cache(maxsize=2)
def _load(stamps: tuple[tuple[Path, int, int], ...]) -> Vocabulary:
    own = [stamp[0] for stamp in stamps]
    return Vocabulary(list(_sources([*sorted((_PACKAGE / "data").iterdir()), *own])), Catalogue(own))


def _sources(paths: Iterable[Path]) -> Iterator[Source]:
    for path in paths:
        if path.suffix in _ENDINGS:
            if path.stat().st_size > _LARGEST_FILE:
                raise InputError(f"{path} is larger than {_LARGEST_FILE >> 20} MB")
            try:
                yield Source(str(path), path.read_text(encoding="utf-8-sig"))
            except (OSError, UnicodeError) as error:
                raise InputError(f"cannot read {path} as UTF-8 text: {error}") from None
