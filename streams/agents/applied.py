"""Which corrections have been applied. A correction can come again long after, when its rule set was rolled back."""

from msgspec.structs import replace

from covertrace.schemas.base import digest
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.reviews import Correction, SignOff
from covertrace.streams.client import Client
from covertrace.streams.topics import Topic


class AppliedCorrections:
    """The record is kept in the manifests of the rule sets that they led to."""

    def __init__(self, client: Client) -> None:
        self._client, self._catalog = client, client.catalog

    def includes(self, correction: Correction | SignOff) -> bool:
        version = correction.plan_id, correction.plan_version
        self.adopt(*version)
        return any(correction.review_id in (each.review_ids or ()) for each in self._catalog.rule_sets(*version))

    def add(self, correction: Correction | SignOff, led_to: RuleSetVersion) -> None:
        self._client.publish(replace(led_to, review_ids=(*(led_to.review_ids or ()), correction.review_id)))
        self._catalog.catch_up()

    def adopt(self, plan_id: str, plan_version: str) -> None:
        """Release 0.1.0 kept no such record. Make it, from the ids that it gave to corrections' rules."""
        rule_sets = self._catalog.rule_sets(plan_id, plan_version)
        unrecorded = [each for each in rule_sets if each.cause == "correction" and each.review_ids is None]
        if not unrecorded:
            return
        with self._client.tail(Topic.corrections) as tail:
            ours = [each for each in tail.drain() if (each.plan_id, each.plan_version) == (plan_id, plan_version)]
        rule_ids = {each.review_id: digest(each.code, each.indication, each.provision_id)[:12] for each in ours}
        for manifest in unrecorded:
            held = {rule.id for rule in self._catalog.rule_set(plan_id, manifest.version).rules}
            review_ids = tuple(review_id for review_id, rule_id in rule_ids.items() if rule_id in held)
            self._client.publish(replace(manifest, review_ids=review_ids))
        self._catalog.catch_up()
