"""From kinds of service to rankings: candidates, the trees, the cross-encoder's reranking, and the outcomes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.folder import open_folder
from covertrace.models.clauses.retyping import current
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.candidates import DETAILS, Candidates, Role, governing
from covertrace.models.retrieval.choices import Choice, Sides, choice_order
from covertrace.models.retrieval.details import Details, Found, Stating, shared_out
from covertrace.models.retrieval.encoder.pairs import Scorer
from covertrace.models.retrieval.encoder.reranking import Outputs, blended, logit, shortlist
from covertrace.models.retrieval.encoder.tokens import Tokens
from covertrace.models.retrieval.features import Comparison, make_query
from covertrace.models.retrieval.index import Index
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.reuse import Reuse
from covertrace.models.retrieval.service import Service
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.trees import Trees
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Outcome, Passage, Ranking

PLANS_HELD = 24
_MOST_DETAILS, _UNLIKELY, _FAINT, _FEWEST_NEAREST = 3, 0.15, 0.04, 3


class _Scored(NamedTuple):
    candidates: Candidates
    chances: Floats


class Ranker:
    def __init__(self, vocabulary: Vocabulary, model: Model, settings: Settings, scorer: Scorer, version: str) -> None:
        self.outputs = Outputs(scorer)
        self._vocabulary, self._settings, self._version = vocabulary, settings, version
        self._trees, self._tokens = Trees.load(model.trees), Tokens(model, vocabulary)
        self._weight = model.manifest.calibration.encoder
        self._indexes: WeakValueDictionary[tuple[str, str], Index] = WeakValueDictionary()
        self._recent: LRUCache[tuple[str, str], Index] = LRUCache(PLANS_HELD)
        self._reuse = Reuse()

    def rank(self, plan: Plan, services: Sequence[Service]) -> list[Ranking]:
        index = self.index(plan)
        if not index.size:
            return [Ranking(model_version=self._version)] * len(services)
        found = {service: ranking for service in services if (ranking := self._reuse.get(index, service))}
        if missing := [service for service in services if service not in found]:
            found |= zip(missing, self._rank(index, missing), strict=True)
        return [found[service] for service in services]

    def _rank(self, index: Index, services: Sequence[Service]) -> list[Ranking]:
        """Each step is taken for all the services at once."""
        trees, comparisons = self._trees, [Comparison(index, make_query(each, self._vocabulary)) for each in services]
        found = list(map(governing, comparisons))
        main = list(map(_Scored, found, trees.chances("governing", self._tables("governing", services, found))))
        sides = [Sides(each, *own) for each, own in zip(comparisons, main, strict=True)]
        outlooks = [
            rows[0] for rows in trees.chances("indication", [side.features(trees.priors)[None] for side in sides])
        ]
        rest = self._rest(
            index, services, (Details(c, *m, o) for c, m, o in zip(comparisons, main, outlooks, strict=True))
        )
        main = self._reranked(index, services, main)
        for side, scored in zip(sides, main, strict=True):
            side.order(scored.chances)
        options = [side.options() for side in sides]
        confidences = trees.chances("confidence", list(map(Sides.option_table, sides, options, outlooks)))
        made = [self._ranking(index, *parts) for parts in zip(main, options, confidences, outlooks, *rest, strict=True)]
        for service, ranking, *roles in zip(services, made, main, *rest, strict=True):
            self._reuse.add(index, service, np.concatenate([each.candidates.places for each in roles]), ranking)
        return made

    def index(self, plan: Plan) -> Index:
        """A plan's index, which is kept while it is in recent use or a caller holds it."""
        if (index := self._indexes.get(key := (plan.version, plan.read_by))) is None:
            typed = current(plan, self._vocabulary, open_folder(self._settings.model))
            index = self._indexes[key] = Index(typed, self._vocabulary)
        self._recent[key] = index
        return index

    def _tables(self, role: Role, services: Sequence[Service], found: Iterable[Candidates]) -> list[Floats]:
        priors = self._trees.priors
        return [each.with_priors(service, role, priors) for each, service in zip(found, services, strict=True)]

    def _rest(self, index: Index, services: Sequence[Service], details: Iterable[Details]) -> list[list[_Scored]]:
        """For each of the DETAILS, each service's candidates."""
        stating = {role: Stating.of(index, role) for role in DETAILS}
        by_role = zip(*([each.of(*pair) for pair in stating.items()] for each in details), strict=True)
        return [self._detail(role, services, found) for role, found in zip(DETAILS, by_role, strict=True)]

    def _detail(self, role: Role, services: Sequence[Service], found: Sequence[Found]) -> list[_Scored]:
        trees, candidates = self._trees, [each.candidates for each in found]
        chances = trees.chances(role, tables := self._tables(role, services, candidates))
        rows = list(map(Found.presence_row, found, tables, chances, services, repeat(trees.priors)))
        shared = map(shared_out, repeat(role), candidates, chances, trees.chances(f"has_{role}", rows))
        return list(map(_Scored, candidates, shared))

    def _reranked(self, index: Index, services: Sequence[Service], main: Sequence[_Scored]) -> list[_Scored]:
        if not self._weight:
            return list(main)
        provisions = [index.provisions[each.candidates.places] for each in main]
        lists = [
            shortlist(each.chances, own, self._settings.shortlist) for each, own in zip(main, provisions, strict=True)
        ]
        pairs = [
            (self._tokens.query(service), self._tokens.passage(index.entries[at], service))
            for service, each, chosen in zip(services, main, lists, strict=True)
            for at in each.candidates.places[chosen].tolist()
        ]
        outputs = np.split(self.outputs.of(pairs), np.cumsum(list(map(len, lists)))[:-1])
        return [
            each._replace(chances=blended(each.chances, own, chosen, output, self._weight))
            for each, own, chosen, output in zip(main, provisions, lists, outputs, strict=True)
        ]

    def _ranking(
        self, index: Index, main: _Scored, options: list[Choice], confidences: Floats, outlook: Floats, *rest: _Scored
    ) -> Ranking:
        chosen = [(options[at], round(float(confidences[at]), 3)) for at in choice_order(options, confidences, outlook)]
        entries = [index.entries[at] for at in main.candidates.places.tolist()]
        order = np.argsort(-main.chances, kind="stable").tolist()
        distinct = list(
            {(entries[at].provision.id, main.candidates.excluding[at]): at for at in reversed(order)}.values()
        )
        best = [at for at in order if at in distinct][: self._settings.nearest]
        wanted = {*best[:_FEWEST_NEAREST], *(at for at in best if main.chances[at] >= _FAINT)}
        wanted |= {option.candidate for option, _ in chosen if option.candidate is not None}
        shown = [at for at in order if at in wanted]
        nearest = tuple(_passage(entries[at], entries[at].quotation, main.chances[at]) for at in shown)
        authorization, limits, criteria = (_details(index, scored) for scored in rest)
        return Ranking(
            model_version=self._version,
            kept=self._kept(nearest, main.candidates.excluding[shown].tolist()),
            nearest=nearest,
            outcomes=tuple(
                Outcome(
                    indication=option.indication,
                    passage=None if option.candidate is None else shown.index(option.candidate),
                    confidence=confidence,
                )
                for option, confidence in chosen
            ),
            authorization=authorization,
            limits=limits,
            criteria=criteria,
        )

    def _kept(self, nearest: Sequence[Passage], excluding: Sequence[bool]) -> tuple[Passage, ...]:
        room, kept = Counter({False: self._settings.max_benefits, True: self._settings.max_exclusions}), []
        for passage, side in zip(nearest, excluding, strict=True):
            if passage.probability > self._settings.threshold and room[side]:
                room[side] -= 1
                kept.append(passage)
        return tuple(kept)


def _details(index: Index, scored: _Scored) -> tuple[Passage, ...]:
    """The best, and the next few that are likely in their own right. Their chances add up to that of any."""
    presence = np.minimum(scored.chances.sum(keepdims=True), 1)
    best = np.argsort(-scored.chances, kind="stable")[: _MOST_DETAILS if presence >= _UNLIKELY else 0]
    likely = best[scored.chances[best] >= min(_FAINT, scored.chances.max(initial=0))]
    chances = scored.chances[likely] * presence / max(float(scored.chances[likely].sum()), 1e-6)
    entries = (index.entries[at] for at in scored.candidates.places[likely].tolist())
    return tuple(_passage(entry, entry.own_words, chance) for entry, chance in zip(entries, chances, strict=True))


def _passage(entry: Entry, span: tuple[int, int], chance: Floats) -> Passage:
    start, end = span
    return Passage(
        provision_id=entry.provision.id,
        logit=round(float(logit(chance)), 3),
        probability=round(float(chance), 3),
        start=start,
        end=end,
        clause=entry.number,
        note=entry.clause.note,
    )
