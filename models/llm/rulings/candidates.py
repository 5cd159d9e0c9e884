"""The provisions that the LLM is shown for a kind of service. It can cite no other, so they are chosen generously."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.prompts.services import ServiceFinder
from covertrace.models.llm.rulings.kinds import Kind
from covertrace.models.llm.rulings.passages import Passage, distinct, passages_of
from covertrace.models.retrieval.candidates import governing
from covertrace.models.retrieval.features import Comparison, make_query
from covertrace.models.retrieval.index import Index
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.trees import Trees
from covertrace.schemas.plans import Plan

_RANKED_BENEFITS, _RANKED_EXCLUSIONS = 7, 5
_NAMING = {0: (3, 3, 2), 1: (2, 2, 1), 2: (1, 1, 0)}
"""By an attribute's steps up from the kind's own: how many benefits, exclusions and other provisions that name it."""

_SIDES = {"benefit": 0, "exclusion": 1}
_TITLED, _MENTIONED, _ECHOED = 1.0, 0.4, 0.25
_TOPIC_WORTH = {"about": 1.0, "spares": 0.8, "partly": 0.5, "only_for": 0.3}


@lru_cache(1)
def _trees(folder: str | None) -> Trees:
    return Trees.load(Model.open(folder).trees)


class Candidates:
    """The ranker's best on each side, and those that name the service, whatever the clause model took them for."""

    def __init__(self, plan: Plan, vocabulary: Vocabulary) -> None:
        self.passages = passages_of(plan)
        self.by_id = {passage.provision.id: passage for passage in self.passages}
        self._vocabulary, self._services = vocabulary, ServiceFinder(vocabulary)
        self._index, self._trees = Index(plan, vocabulary), _trees(Settings().model)
        self._naming: defaultdict[tuple[str, int], list[Passage]] = defaultdict(list)
        ties = [(*tie, passage) for passage in distinct(self.passages) for tie in self._ties(passage).items()]
        for name, _, passage in sorted(ties, key=lambda tie: (-tie[1], tie[2].size)):
            self._naming[name, _SIDES.get(passage.provision.kind, len(_SIDES))].append(passage)

    def of(self, kinds: Sequence[Kind]) -> dict[Kind, list[Passage]]:
        pairs = zip(kinds, self._ranked(kinds), strict=True)
        return {kind: distinct([*ranked, *self._fault_of(kind)]) for kind, ranked in pairs}

    def _ranked(self, kinds: Sequence[Kind]) -> Iterator[list[Passage]]:
        """In the order of the retriever's trees. A Ranking keeps only the likely few, which is not enough here."""
        index, services = self._index, [kind.service(self._vocabulary) for kind in kinds]
        if not (index.size and kinds):
            yield from ([] for _ in kinds)
            return
        found = [governing(Comparison(index, make_query(service, self._vocabulary))) for service in services]
        tables = [
            each.with_priors(service, "governing", self._trees.priors)
            for each, service in zip(found, services, strict=True)
        ]
        for each, chances in zip(found, self._trees.chances("governing", tables), strict=True):
            order = (-chances).argsort(kind="stable")
            benefits, exclusions = (
                distinct(self.by_id[index.entries[at].provision.id] for at in each.places[order][side].tolist())
                for side in (~each.excluding[order], each.excluding[order])
            )
            yield benefits[:_RANKED_BENEFITS] + exclusions[:_RANKED_EXCLUSIONS]

    def _fault_of(self, kind: Kind) -> Iterator[Passage]:
        for name, steps in kind.reach(self._vocabulary).items():
            if self._vocabulary.attributes[name].kind != "fact":
                for side, most in enumerate(_NAMING.get(steps, ())):
                    yield from self._naming.get((name, side), ())[:most]

    def _ties(self, passage: Passage) -> dict[str, float]:
        """How strongly a provision speaks of each attribute: by its topics, its heading, and its words."""
        provision, mentions = passage.provision, self._vocabulary.mentions
        words = " ".join(entry.text for entry in passage.sentences.values())
        ties: defaultdict[str, float] = defaultdict(float)
        for topic in (topic for clause in provision.clauses for topic in clause.topics):
            ties[topic.attribute] = max(ties[topic.attribute], topic.chance * _TOPIC_WORTH[topic.relation])
        for text, worth in ((" ".join(provision.heading[-1:]), _TITLED), (words, _MENTIONED)):
            for name in dict.fromkeys(mention.attribute for mention in mentions(text)):
                ties[name] += worth
        if provision.kind in _SIDES:
            for name, share in self._services.named_loosely(words).items():
                ties[name] += _ECHOED * share
        return ties
