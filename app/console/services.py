"""What the pages and the API share."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from covertrace.console.plans.uploads import Uploads
from covertrace.console.relay.background import Background
from covertrace.console.relay.outbox import Outbox
from covertrace.console.store.database import Database
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.rules.describe import describe
from covertrace.schemas.answers import Finding
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion, RuleSetVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.streams.client import Client

if TYPE_CHECKING:
    from covertrace.models.retrieval.retriever import Retriever

Rank = Callable[[Plan, Request], Ranking]


class Services:
    """`rank` finds the passages for a code that is tried on a plan's page. By default it is the scorer's retriever."""

    def __init__(self, database: Database, client: Client, rank: Rank | None = None) -> None:
        self.settings, self.database, self.client = database.settings, database, client
        self.vocabulary = load_vocabulary()
        self.outbox = Outbox(database, client)
        self.background = Background(self.outbox)
        self.uploads = Uploads(client)
        self.rank = rank or self._retrieve
        self._ranking = threading.Lock()

    def shown_rule_set(self, entry: PlanVersion) -> RuleSetVersion | None:
        """A plan version's active rule set, or else its latest."""
        catalog = self.client.catalog
        built = catalog.rule_sets(entry.plan_id, entry.version)
        return catalog.active(entry.plan_id, entry.version) or (built[-1] if built else None)

    def rule_sentence(self, plan_id: str, rule_set: str, finding: Finding) -> str | None:
        """The rule that fired, in English, while the topics hold its rule set."""
        try:
            rules = self.client.catalog.rule_set(plan_id, rule_set).rules if finding.rule_id else ()
        except InputError:
            return None
        return next((describe(rule, self.vocabulary) for rule in rules if rule.id == finding.rule_id), None)

    @cached_property
    def _retriever(self) -> "Retriever":
        from covertrace.models.retrieval.retriever import Retriever

        return Retriever(self.vocabulary)

    def _retrieve(self, plan: Plan, request: Request) -> Ranking:
        with self._ranking:
            (ranking,) = self._retriever.rank(plan, [(request.code, request.description)])
        return ranking
