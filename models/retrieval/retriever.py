"""The retriever as its callers see it. While the cache answers, it loads no model and imports no numerical library."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.models.retrieval.cache import RankingCache
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.service import service_of
from covertrace.models.retrieval.settings import Settings
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking

if TYPE_CHECKING:
    from covertrace.models.retrieval.encoder.pairs import Scorer
    from covertrace.models.retrieval.ranker import Ranker


class Retriever:
    """Ranks a plan's clauses for kinds of service. Threads may share one."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings | None = None, scorer: "Scorer | None" = None):
        self.settings = chosen = settings or Settings()
        model = Model.open(chosen.model)
        self.model = model.untrained() if chosen.untrained else model
        source = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
        self.model_version = digest(
            self.model.version,
            source,
            open_folder(chosen.model).version(vocabulary),
            (chosen.threshold, chosen.max_benefits, chosen.max_exclusions, chosen.nearest, chosen.shortlist),
        )
        self._vocabulary, self._scorer = vocabulary, scorer
        self._ranker: Ranker | None = None
        self._lock = threading.RLock()
        self._cache = RankingCache(chosen.memory_cache, 0 if scorer else chosen.disk_cache)
        self._identity = digest(self.model_version, chosen.device)

    @property
    def pairs_scored(self) -> int:
        """How many pairs the model has scored since the retriever was made."""
        return self._ranker.outputs.pairs_scored if self._ranker else 0

    def load(self) -> "Ranker":
        """Load the model now, not at the first miss."""
        with self._lock:
            if self._ranker is None:
                from covertrace.models.retrieval.encoder.scorers import load_scorer
                from covertrace.models.retrieval.ranker import Ranker

                scorer = self._scorer or load_scorer(self.model, self.settings)
                self._ranker = Ranker(self._vocabulary, self.model, self.settings, scorer, self.model_version)
            return self._ranker

    def index(self, plan: Plan) -> object:
        """What ranking a plan needs. A caller that goes between many plans holds it, so that it is made once."""
        with self._lock:
            return self.load().index(plan)

    def kind(self, code: str, description: str | None) -> str:
        """The kind of service, on which alone, with the plan version, a ranking depends."""
        return _name(service_of(self._vocabulary, code, description))

    def reads_wording(self, code: str, description: str | None) -> bool:
        """Whether the description's own words are part of the kind, as they are where the code tells no service."""
        return bool(service_of(self._vocabulary, code, description).wording)

    def kinds(self) -> list[tuple[str, str | None]]:
        """One (code, description) for each kind of service."""
        return list({self.kind(code, None): (code, None) for code in self._vocabulary.sample_codes()}.values())

    def cached(self, plan: Plan, code: str, description: str | None) -> Ranking | None:
        """The ranking, if it can be had without the model."""
        return self._cache.get(self._key(plan, code, description))

    def rank(self, plan: Plan, queries: Sequence[tuple[str, str | None]]) -> Iterator[Ranking]:
        """One ranking for each (code, description), in order, each as soon as it is ready."""
        done = 0
        while done < len(queries):
            if ranking := self.cached(plan, *queries[done]):
                rankings = [ranking]
            else:
                rankings = self._rank_some(plan, queries[done : done + self.load().outputs.scorer.queries_at_once])
            done += len(rankings)
            yield from rankings

    def _rank_some(self, plan: Plan, queries: Sequence[tuple[str, str | None]]) -> list[Ranking]:
        with self._lock:
            ranker = self.load()
            keys = [self._key(plan, *query) for query in queries]
            known = {key: ranking for key in keys if (ranking := self._cache.get(key))}
            services = (service_of(self._vocabulary, *query) for query in queries)
            missing = {key: service for key, service in zip(keys, services, strict=True) if key not in known}
            made = dict(zip(missing, ranker.rank(plan, list(missing.values())), strict=True)) if missing else {}
            self._cache.put(made)
        known |= made
        return [known[key] for key in keys]

    def _key(self, plan: Plan, code: str, description: str | None) -> str:
        return f"{self._identity} {plan.version} {self.kind(code, description)}"


_name = lru_cache(1 << 13)(digest)
