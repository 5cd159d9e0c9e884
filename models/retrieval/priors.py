"""What the training labels say of each kind of service in plans at large."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.service import Service
from covertrace.schemas.requests import Indication

INDICATIONS: tuple[Indication, ...] = get_args(Indication)
OF_LINK = ("link_prior", "pair_prior", "pair_seen")
_SMOOTHING = 2.0


class Priors:
    """Counts, each under a key such as "excluded is_wig" beside its total under "rows is_wig".

    A rate is smoothed towards that of the service's parents, so a kind that no label names still has one.
    """

    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts

    def of_service(self, service: Service, events: Sequence[str], among: str = "rows") -> list[float]:
        """How often each event, such as an indication, holds `among` the service's labels; then how many those are."""
        lineage = list(_lineage(service))
        rates = [self._rate([(f"{event} {name}", f"{among} {name}") for name in lineage], 0.25) for event in events]
        return [*rates, self.counts[f"{among} {lineage[-1]}"]]

    def of_links(self, service: Service, role: str, links: Sequence[str]) -> Floats:
        """How often a clause with each link was the one cited in a role: for any service, and for this one."""
        lineage, found = list(_lineage(service)), {}
        for link in set(links):
            keys = [(f"cited {role} {link} {name}", f"offered {role} {link} {name}") for name in lineage]
            found[link] = self._rate(keys[:1], 0.3), self._rate(keys, 0.3), self.counts[keys[-1][1]]
        return np.array([found[link] for link in links], np.float32).reshape(-1, len(OF_LINK))

    def _rate(self, keys: Sequence[tuple[str, str]], rate: float) -> float:
        for part, whole in keys:
            rate = (self.counts[part] + _SMOOTHING * rate) / (self.counts[whole] + _SMOOTHING)
        return rate


def tally(service: Service, events: Sequence[str]) -> Counter[str]:
    """The counts for one label of a service."""
    return Counter(f"{event} {name}" for event in ("rows", *events) for name in _lineage(service))


def link_events(role: str, offered: set[str], cited: set[str]) -> list[str]:
    return [*(f"offered {role} {link}" for link in offered), *(f"cited {role} {link}" for link in cited)]


def _lineage(service: Service) -> Iterator[str]:
    """Every service, then its grandparent, its parent, its first attribute, and its very kind."""
    yield "*"
    first = {steps: name for name, steps in reversed(service.true)}
    yield from (first[steps].removeprefix("is_") for steps in (2, 1, 0) if steps in first)
    if len(own := [*service.own, *(name for name, steps in service.unknown if not steps)]) > 1:
        yield "+".join(name.removeprefix("is_") for name in own)
