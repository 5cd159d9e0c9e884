"""The services that a benefits analyst would list, and which of them a code belongs to."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec

from covertrace.models.attributes.vocabulary import Profile, Vocabulary


class Service(msgspec.Struct, frozen=True, kw_only=True):
    """One row of the grid. `codes` are some of its commonest."""

    id: str
    name: str
    group: str
    attributes: tuple[str, ...]
    codes: tuple[str, ...]


@cache
def services() -> Mapping[str, Service]:
    """Every service by its id, in the grid's order. The last takes the codes that no other does."""
    found = {}
    for group, lines in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
        for name, line in lines.items():
            names, codes = (part.split() for part in line.split(":"))
            attributes = tuple(f"is_{each}" for each in names)
            found[names[0]] = Service(id=names[0], name=name, group=group, attributes=attributes, codes=tuple(codes))
    return found


@cache
def _by_attribute() -> dict[str, Service]:
    return {name: service for service in services().values() for name in service.attributes}


def service_for(attribute: str, vocabulary: Vocabulary) -> Service | None:
    """The service that lists an attribute, or else the nearest of its first parents, or else any of its ancestors."""
    if attribute not in vocabulary.attributes:
        return None
    line = [attribute]
    while parents := vocabulary.attributes[line[-1]].parents:
        line.append(parents[0])
    return next(filter(None, map(_by_attribute().get, (*line, *vocabulary.ancestors(attribute)))), None)


def service_of(profile: Profile, vocabulary: Vocabulary) -> Service:
    """The row that a code stands in."""
    found = (service_for(name, vocabulary) for name in profile.true)
    return next(filter(None, found), None) or next(reversed(_by_attribute().values()))


def kind_of(profile: Profile) -> str:
    """A name that the codes with the same attributes share."""
    sure = sorted(name for name, steps in profile.true.items() if steps == 0)
    possible = sorted(f"{name}?" for name, steps in profile.unknown.items() if steps == 0)
    return " ".join(name.removeprefix("is_") for name in (*sure, *possible))
