"""What the pages and the API share."""

from functools import cached_property

from cachetools.func import ttl_cache

from covertrace.console.plans.grids import Grids
from covertrace.console.plans.uploads import Uploads
from covertrace.console.relay.background import Background
from covertrace.console.relay.outbox import Outbox
from covertrace.console.relay.sign_offs import SignOffs
from covertrace.console.store.database import Database
from covertrace.console.store.plan_cases import codes_used
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.rules.explain.describe import describe
from covertrace.models.rules.inspect.survey import Ranks
from covertrace.plans.publishing import Publisher
from covertrace.schemas.answers import Finding
from covertrace.schemas.base import InputError
from covertrace.streams.client import Client

USE_SECONDS = 600  # How long the count of codes lasts, and with it the order of a grid's rows.


class Services:
    """The `retriever` finds passages for a plan's grid and for a code that is tried. By default it is the scorer's."""

    def __init__(self, database: Database, client: Client, retriever: Ranks | None = None) -> None:
        self.settings, self.database, self.client = database.settings, database, client
        self.vocabulary = load_vocabulary()
        self.outbox = Outbox(database, client)
        self.sign_offs = SignOffs(database, client)
        self.background = Background(self.outbox, self.sign_offs)
        self.uploads = Uploads(Publisher(client, self.vocabulary, lambda: self.retriever))
        self.grids = Grids(client, self.vocabulary, lambda: self.retriever)
        self.codes_used = ttl_cache(1, USE_SECONDS)(self._count_codes)
        self._given_retriever = retriever

    def rule_sentence(self, plan_id: str, rule_set: str, finding: Finding) -> str | None:
        """The rule that fired, in English, while the topics hold its rule set."""
        try:
            rules = self.client.catalog.rule_set(plan_id, rule_set).rules if finding.rule_id else ()
        except InputError:
            return None
        return next((describe(rule, self.vocabulary) for rule in rules if rule.id == finding.rule_id), None)

    def _count_codes(self) -> dict[str, int]:
        with self.database.read() as connection:
            return codes_used(connection)

    @cached_property
    def retriever(self) -> Ranks:
        from covertrace.models.retrieval.retriever import Retriever

        return self._given_retriever or Retriever(self.vocabulary)
