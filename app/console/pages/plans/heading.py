"""What stands at the head of each of a plan version's pages."""

from typing import Any

from covertrace.console.pages.common import Visit, plan_path
from covertrace.models.rules.write.rule_sets import is_stale
from covertrace.schemas.catalog import PlanVersion


def heading(visit: Visit, entry: PlanVersion) -> dict[str, Any]:
    catalog, version = visit.services.client.catalog, (entry.plan_id, entry.version)
    present = catalog.present(*version)
    return {
        "entry": entry,
        "path": plan_path(*version),
        "plan": catalog.plan(*version),
        "state": catalog.status(entry),
        "trouble": catalog.problem(entry),
        "present": present,
        "is_stale": present and is_stale(catalog.rule_set(entry.plan_id, present.version), visit.services.vocabulary),
        "answering": catalog.choose(entry.plan_id, None),
        "versions": catalog.plans(entry.plan_id),
    }
