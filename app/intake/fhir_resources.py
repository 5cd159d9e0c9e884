"""Looking into FHIR JSON that may not be valid, and following its references without fetching anything."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

Resource = dict[str, Any]


@cache
def _steps(paths: str) -> list[list[str]]:
    return [path.split(".") for path in paths.split()]


def each(node: object, paths: str) -> list[Any]:
    """Everything at some dotted paths, with spaces between them. Lists flatten and gaps give nothing."""
    found: list[Any] = []
    for steps in _steps(paths):
        nodes = node if isinstance(node, list) else [node]
        for step in steps:
            parents, nodes = nodes, []
            for parent in parents:
                if isinstance(parent, dict) and (child := parent.get(step)) is not None:
                    nodes += child if isinstance(child, list) else [child]
            if not nodes:
                break
        found += nodes
    return found


def text(node: object, paths: str) -> str:
    """The first text or number at some paths, or nothing."""
    for value in each(node, paths):
        if isinstance(value, str | int | float):
            return str(value).strip()
    return ""


def extensions(node: object, name: str) -> list[Resource]:
    """A node's extensions whose URL ends in a name."""
    return [found for found in each(node, "extension") if text(found, "url").endswith(f"/{name}")]


def name_of(resource: Resource) -> str:
    """The relative reference to a resource, such as Claim/12."""
    return f"{text(resource, 'resourceType')}/{text(resource, 'id')}"


def unpack(roots: Iterable[object]) -> Iterator[tuple[str, Resource]]:
    """Each resource with its full URL, in order, from within any Bundles and Parameters."""
    pending = [("", root) for root in roots][::-1]
    while pending:
        url, node = pending.pop()
        if not isinstance(node, dict):
            continue
        if node.get("resourceType") in ("Bundle", "Parameters"):
            entries = each(node, "entry parameter")
            pending += [(text(entry, "fullUrl"), inner) for entry in entries for inner in each(entry, "resource")][::-1]
        else:
            yield url, node


class Resources:
    """The resources that came in one message."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._by_reference: dict[str, Resource] = {}
        self._owner: Resource | None = None
        self._contained: dict[str, Resource] = {}
        for url, resource in unpack(roots):
            if url:
                self._by_reference.setdefault(url, resource)
            self._by_reference.setdefault(name_of(resource), resource)

    def of_type(self, kind: str) -> list[Resource]:
        """The resources of one type, each once."""
        found = (resource for resource in self._by_reference.values() if resource.get("resourceType") == kind)
        return list({name_of(resource): resource for resource in found}.values())

    def resolve(self, reference: str, owner: Resource) -> Resource | None:
        """What a reference in `owner` points to, if it is contained there or came in the same message."""
        if reference.startswith("#"):
            if owner is not self._owner:
                self._owner, self._contained = owner, {f"#{text(one, 'id')}": one for one in each(owner, "contained")}
            return self._contained.get(reference)
        relative = "/".join(reference.partition("/_history/")[0].split("/")[-2:])
        return self._by_reference.get(reference) or self._by_reference.get(relative)

    def follow(self, node: object, paths: str, owner: Resource) -> list[Resource]:
        """What the references at some paths point to."""
        return [found for at in each(node, paths) if (found := self.resolve(text(at, "reference"), owner))]
