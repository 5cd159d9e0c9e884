"""Attributes and their parents."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import msgspec

from covertrace.models.attributes.syntax import Definition, Kind
from covertrace.schemas.base import InputError

_QUESTIONS = {
    "service": "Does the service count as {}?",
    "class": "Does the service count as {}?",
    "purpose": "Is the service's purpose {}?",
    "fact": "Does this apply: {}?",
}


class Attribute(msgspec.Struct, frozen=True, kw_only=True):
    """A yes/no question about a service.

    A plan's sentence about a parent plainly takes this attribute in, and the first parent is the best fallback. One
    about any of `maybe` might. `default` is false for what plans usually exclude or leave out, and for a fact that
    narrows a benefit. `basic` marks care so ordinary that an exclusion which mentions it means only some special case.
    `terms` are patterns.
    """

    name: str
    kind: Kind
    label: str
    question: str
    parents: tuple[str, ...] = ()
    maybe: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    default: bool = True
    basic: bool = False


def build_attributes(definitions: Iterable[Definition]) -> dict[str, Attribute]:
    """Check the definitions and link them, parents first. A second definition of a name adds to the first."""
    lines = [line for line in definitions if line.kind]
    merged: dict[str, Definition] = {}
    for line in lines:
        merged[line.name] = _merge(merged[line.name], line) if line.name in merged else line
    for line in lines:
        require_known(line.where, line.parents + line.maybe, merged)
    try:
        order = list(TopologicalSorter({name: line.parents for name, line in merged.items()}).static_order())
    except CycleError as error:
        raise InputError(f"these attributes are their own ancestors: {' < '.join(error.args[1][::-1])}") from None
    attributes: dict[str, Attribute] = {}
    for name in order:
        attributes[name] = _attribute(merged[name], attributes)
    return attributes


def require_known(where: str, names: Iterable[str], known: Mapping[str, object]) -> None:
    """Refuse a line that refers to an attribute which no file defines."""
    for name in names:
        if name not in known:
            raise InputError(f"{where}: there is no attribute {name.removeprefix('is_')!r:.60}")


def steps_up(starts: Sequence[tuple[str, int]], attributes: Mapping[str, Attribute]) -> dict[str, int]:
    """The fewest steps to each start and its ancestors, nearest first and then in the order of the parents."""
    steps: dict[str, int] = {}
    queue = list(starts)
    for name, distance in queue:
        if distance < steps.get(name, distance + 1):
            steps[name] = distance
            queue.extend((parent, distance + 1) for parent in attributes[name].parents)
    return dict(sorted(steps.items(), key=lambda item: item[1]))


def _merge(old: Definition, new: Definition) -> Definition:
    return old._replace(
        question=new.question or old.question,
        default=old.default if new.default is None else new.default,
        parents=tuple(dict.fromkeys(old.parents + new.parents)),
        maybe=tuple(dict.fromkeys(old.maybe + new.maybe)),
        terms=old.terms + new.terms,
        basic=old.basic if new.default is None else new.basic,
    )


def _attribute(line: Definition, earlier: Mapping[str, Attribute]) -> Attribute:
    assert line.kind is not None
    inherited = earlier[line.parents[0]].default if line.parents else True
    default = inherited if line.default is None else line.default
    return Attribute(
        name=line.name,
        kind=line.kind,
        label=line.label,
        question=line.question or _QUESTIONS[line.kind].format(line.label),
        parents=line.parents,
        maybe=line.maybe,
        terms=(line.label, *line.terms),
        default=default,
        basic=line.basic or (default and line.kind == "class"),
    )
