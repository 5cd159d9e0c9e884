"""From queries to rankings: shortlist, encode, softmax, threshold and caps. Nothing here is cached but the plan."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.pool import Pool
from covertrace.models.retrieval.query import make_query
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.shortlist import Places, Shortlist, best_windows
from covertrace.models.retrieval.tokens import Floats, Pair, Scorer, Tokens
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Passage, Ranking

PLANS_HELD = 64


class Candidates(NamedTuple):
    """The windows of a pool that are to be encoded for one query, with their shortlist scores."""

    windows: Places
    scores: Floats
    pairs: list[Pair]


class Ranker:
    def __init__(self, vocabulary: Vocabulary, model: Model, settings: Settings, scorer: Scorer, version: str) -> None:
        self.scorer = scorer
        self.pairs_scored = 0
        self._vocabulary, self._manifest, self._settings, self._version = vocabulary, model.manifest, settings, version
        self._tokens = Tokens(model)
        self._plans: LRUCache[str, tuple[Pool, Shortlist]] = LRUCache(PLANS_HELD)

    def rank(self, plan: Plan, queries: Sequence[tuple[str, str | None]]) -> list[Ranking]:
        """All the queries' pairs go to the scorer together."""
        if plan.version not in self._plans:
            pool = Pool(plan, self._tokens)
            self._plans[plan.version] = pool, Shortlist(pool, self._vocabulary)
        pool, shortlist = self._plans[plan.version]
        if not pool.windows:
            return [Ranking(model_version=self._version)] * len(queries)
        chosen = [self._candidates(pool, shortlist, *query) for query in queries]
        outputs = self.scorer.score([pair for candidates in chosen for pair in candidates.pairs])
        self.pairs_scored += len(outputs)
        shares = np.split(outputs, np.cumsum([len(candidates.pairs) for candidates in chosen])[:-1])
        return [self._ranking(pool, candidates, share) for candidates, share in zip(chosen, shares, strict=True)]

    def _candidates(self, pool: Pool, shortlist: Shortlist, code: str, description: str | None) -> Candidates:
        query = make_query(self._vocabulary, code, description)
        scores = shortlist.scores(query, self._manifest.features)
        windows = np.sort(shortlist.choose(scores, self._settings.shortlist))
        ids = self._tokens.query(f"{code}: {query.description}", query.attributes)
        return Candidates(windows, scores[windows], [(ids, pool.windows[at].ids) for at in windows.tolist()])

    def _ranking(self, pool: Pool, candidates: Candidates, outputs: Floats) -> Ranking:
        settings, manifest = self._settings, self._manifest
        logits = manifest.encoder_weight * outputs.astype(np.float32) + manifest.shortlist_weight * candidates.scores
        owners = pool.owners[candidates.windows]
        best = best_windows(owners, logits)
        shares = np.exp(logits[best].astype(np.float64) - logits.max())
        shares /= shares.sum()
        room = Counter(benefit=settings.max_benefits, exclusion=settings.max_exclusions)
        kept: list[Passage] = []
        nearest: list[Passage] = []
        for at, share in zip(best.tolist(), shares.tolist(), strict=True):
            if share <= settings.threshold and len(nearest) == settings.nearest:
                break
            provision = pool.provisions[owners[at]]
            passage = Passage(provision_id=provision.id, logit=float(logits[at]), probability=share)
            if len(nearest) < settings.nearest:
                nearest.append(passage)
            if share > settings.threshold and room[provision.kind]:
                room[provision.kind] -= 1
                kept.append(passage)
        return Ranking(model_version=self._version, kept=tuple(kept), nearest=tuple(nearest))
