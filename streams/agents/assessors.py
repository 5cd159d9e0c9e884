"""The rule sets that inference has in memory, and the findings that they share."""

import logging
import threading
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.assessor import PayerAssessor
from covertrace.models.rules.decide.sharing import Findings
from covertrace.models.rules.write.rule_sets import is_stale
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.streams.agents.in_memory import InMemory, Share
from covertrace.streams.client import Client

log = logging.getLogger(__name__)

_SERVICE_BYTES = 8_000  # About what one kind of service takes, with its findings.


class Loaded(NamedTuple):
    """A stale rule set has no assessor. The lanes take turns at one that has."""

    assessor: PayerAssessor | None
    turn: threading.Lock


class Assessors:
    def __init__(self, client: Client, vocabulary: Vocabulary) -> None:
        self._catalog, self._vocabulary = client.catalog, vocabulary
        self._loaded: InMemory[Loaded] = InMemory(client.settings.plans_in_memory)
        self._findings = Findings((client.settings.cache_megabytes << 20) // _SERVICE_BYTES)

    @property
    def has_room(self) -> bool:
        return self._loaded.has_room

    def get(self, rules: RuleSetVersion) -> Loaded | None:
        """A rule set, if it is in memory."""
        return self._loaded.get((rules.plan_id, rules.version))

    def load(self, rules: RuleSetVersion) -> Loaded:
        """A rule set, fetched with its plan if need be."""
        return self._loaded.load((rules.plan_id, rules.version), partial(self._make, rules))

    def _make(self, rules: RuleSetVersion, share: Share) -> Loaded:
        rule_set = self._catalog.rule_set(rules.plan_id, rules.version)
        if is_stale(rule_set, self._vocabulary):
            log.warning("stale rules will not answer", extra={"plan_id": rules.plan_id, "rule_set": rules.version})
            return Loaded(None, threading.Lock())
        plan = self._catalog.plan(rules.plan_id, rules.plan_version)
        plan = replace(plan, provisions=share(plan.provisions))
        rule_set = replace(rule_set, rules=share(rule_set.rules))
        return Loaded(PayerAssessor(plan, rule_set, self._vocabulary, findings=self._findings), threading.Lock())
