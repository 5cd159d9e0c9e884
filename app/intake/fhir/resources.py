"""Looking into FHIR JSON that may not be valid, and following its references without fetching anything."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

Resource = dict[str, Any]


@cache
def _steps(paths: str) -> list[tuple[str, str]]:
    """Each path's first name, and the rest of it."""
    return [path.partition(".")[::2] for path in paths.split()]


def each(node: object, paths: str) -> list[Any]:
    """Everything at some dotted paths, with spaces between them. Lists flatten and gaps give nothing."""
    found: list[Any] = []
    parents = node if type(node) is list else (node,)
    for name, rest in _steps(paths):
        for parent in parents:
            if type(parent) is dict and (child := parent.get(name)) is not None:
                found += each(child, rest) if rest else child if type(child) is list else (child,)
    return found


def text(node: object, paths: str) -> str:
    """The first text or number at some paths, or nothing."""
    for value in each(node, paths):
        if isinstance(value, str | int | float):
            return str(value).strip()
    return ""


def extensions(node: object, name: str) -> list[Resource]:
    """A node's extensions whose URL ends in a name."""
    return [found for found in each(node, "extension modifierExtension") if text(found, "url").endswith(f"/{name}")]


def name_of(resource: Resource) -> str:
    """The relative reference to a resource, such as Claim/12."""
    return f"{text(resource, 'resourceType')}/{text(resource, 'id')}"


class Entry(NamedTuple):
    """A resource, with its full URL and the identity of the Bundle that it stands in."""

    resource: Resource
    url: str = ""
    bundle: int = 0


def unpack(roots: Iterable[object]) -> Iterator[Entry]:
    """Each resource, in order, from within any Bundles and Parameters."""
    pending = [Entry(root) for root in roots if isinstance(root, dict)][::-1]
    while pending:
        entry = pending.pop()
        if entry.resource.get("resourceType") in ("Bundle", "Parameters"):
            pending += [
                Entry(inner, text(part, "fullUrl"), id(entry.resource))
                for part in each(entry.resource, "entry parameter")
                for inner in each(part, "resource")
                if isinstance(inner, dict)
            ][::-1]
        else:
            yield entry


class Resources:
    """The resources that came in one message. Two Bundles, or two servers, may each have their own Patient/1."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._entries = {id(entry.resource): entry for entry in unpack(roots)}
        self._by_reference: dict[tuple[int | None, str], Resource] = {}  # By Bundle, and under None for all of them.
        self._owner: Resource | None = None
        self._contained: dict[str, Resource] = {}
        for resource, url, bundle in self._entries.values():
            for key in product((bundle, None), filter(None, (url, name_of(resource)))):
                self._by_reference.setdefault(key, resource)

    def of_type(self, kind: str) -> list[Resource]:
        """The resources of one type, each once."""
        found = (entry.resource for entry in self._entries.values() if entry.resource.get("resourceType") == kind)
        return list({name_of(resource): resource for resource in found}.values())

    def resolve(self, reference: str, owner: Resource) -> Resource | None:
        """What a reference in `owner` points to, if it is contained there or came in the same message."""
        if reference.startswith("#"):
            if owner is not self._owner:
                self._owner, self._contained = owner, {f"#{text(one, 'id')}": one for one in each(owner, "contained")}
            return self._contained.get(reference)
        _, url, bundle = self._entries.get(id(owner)) or Entry(owner)
        reference = reference.partition("/_history/")[0]
        names = "/".join([*url.split("/")[:-2], reference]), reference, "/".join(reference.split("/")[-2:])
        return next(filter(None, map(self._by_reference.get, product((bundle, None), names))), None)

    def follow(self, node: object, paths: str, owner: Resource) -> list[Resource]:
        """What the references at some paths point to."""
        return [found for at in each(node, paths) if (found := self.resolve(text(at, "reference"), owner))]
