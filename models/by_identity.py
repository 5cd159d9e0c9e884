"""Using a finding as a cache's key."""

from covertrace.schemas.answers import Finding


class ByIdentity:
    """A finding holds a dict, so it has no hash. But an assessor gives one object to all requests that are alike."""

    __slots__ = ("finding",)

    def __init__(self, finding: Finding) -> None:
        self.finding = finding

    def __hash__(self) -> int:
        return id(self.finding)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByIdentity) and other.finding is self.finding
