"""Using a ranking again for another plan from the same template, where ranking that plan would give the very same."""

from typing import NamedTuple

from cachetools import LRUCache

from covertrace.models.retrieval.index import Index, Places
from covertrace.models.retrieval.service import Service
from covertrace.schemas.requests import Ranking

_REMEMBERED = 16_000  # Every kind of service in 15 templates, at about 4 kB each.


class _Made(NamedTuple):
    candidates: Places
    their_fingerprint: bytes
    ranking: Ranking


class Reuse:
    """A ranking reads a little of every clause, to choose its candidates, and then all of those few.

    So it holds for another plan if both are the same there, whatever else differs.
    """

    def __init__(self) -> None:
        self._kinds: LRUCache[tuple[bytes, Service], _Made] = LRUCache(_REMEMBERED)
        self._worded: LRUCache[tuple[bytes, Service], _Made] = LRUCache(_REMEMBERED // 4)  # There is no end to these.

    def get(self, index: Index, service: Service) -> Ranking | None:
        made = self._made(service).get((index.fingerprint, service))
        return made.ranking if made and made.their_fingerprint == index.fingerprint_of(made.candidates) else None

    def add(self, index: Index, service: Service, candidates: Places, ranking: Ranking) -> None:
        """The first is kept, since two copies each differ less from their template than from one another."""
        made = _Made(candidates, index.fingerprint_of(candidates), ranking)
        self._made(service).setdefault((index.fingerprint, service), made)

    def _made(self, service: Service) -> LRUCache[tuple[bytes, Service], _Made]:
        return self._worded if service.wording else self._kinds
