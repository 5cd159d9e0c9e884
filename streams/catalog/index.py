"""Which plan versions and rule sets exist, and which of them answer. It holds manifests, never contents."""

import threading
from datetime import date, datetime
from functools import partial
from typing import Literal

from covertrace.models.documents.versions import version_on
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import Activation, Build, PlanVersion, RuleSetVersion
from covertrace.streams.catalog.timeline import Period, periods

Status = Literal["waiting", "building", "failed", "draft", "active", "superseded", "ended", "withdrawn"]
Entry = PlanVersion | RuleSetVersion | Activation | Build


class Index:
    """The state that the catalog's topics add up to, whatever order their records arrive in."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._plans: dict[str, dict[str, PlanVersion]] = {}
        self._rule_sets: dict[str, dict[str, RuleSetVersion]] = {}
        self._activations: dict[tuple[str, str], Activation] = {}
        self._builds: dict[tuple[str, str], Build] = {}
        self._timelines: dict[str, list[Period]] = {}

    def apply(self, entries: list[Entry]) -> None:
        """Take in records of the catalog's topics."""
        with self._lock:
            for entry in entries:
                if isinstance(entry, PlanVersion):
                    self._plans.setdefault(entry.plan_id, {})[entry.version] = entry
                elif isinstance(entry, RuleSetVersion):
                    self._rule_sets.setdefault(entry.plan_id, {})[entry.version] = entry
                elif isinstance(entry, Activation):
                    self._activations[entry.plan_id, entry.plan_version] = entry
                else:
                    self._builds[entry.plan_id, entry.plan_version] = entry
                self._timelines.pop(entry.plan_id, None)

    def plans(self, plan_id: str | None = None) -> list[PlanVersion]:
        """The versions of one plan or of all, oldest first."""
        with self._lock:
            plans = self._plans.values() if plan_id is None else [self._plans.get(plan_id, {})]
            return sorted((entry for versions in plans for entry in versions.values()), key=lambda each: each.added_at)

    def hint_at(self, unknown_id: str) -> str:
        """A sentence to add, if a plan's id differs from this one only in capitals or surrounding spaces."""
        near = self._spelt_like(unknown_id)
        return f" Ids must match exactly: was {near!r} meant?" if near else ""

    def check_spelling(self, plan_id: str) -> None:
        """Refuse a new id that differs only in that way from one in use, which would part one plan into two."""
        if plan_id not in self._plans and (near := self._spelt_like(plan_id)):
            raise InputError(
                f"there is already a plan {near!r}: use that id, or one that differs in more than capitals"
            )

    def _spelt_like(self, plan_id: str) -> str | None:
        wanted = plan_id.strip().casefold()
        alike = (each for each in list(self._plans) if each.strip().casefold() == wanted)
        return next((each for each in alike if not all(entry.withdrawn for entry in self.plans(each))), None)

    def entry(self, plan_id: str, plan_version: str) -> PlanVersion | None:
        return self._plans.get(plan_id, {}).get(plan_version)

    def rule_sets(self, plan_id: str, plan_version: str | None = None) -> list[RuleSetVersion]:
        """A plan's rule sets, drafts included, oldest first."""
        with self._lock:
            entries = sorted(self._rule_sets.get(plan_id, {}).values(), key=lambda entry: entry.built_at)
        return [entry for entry in entries if plan_version in (None, entry.plan_version)]

    def activation(self, plan_id: str, plan_version: str) -> Activation | None:
        return self._activations.get((plan_id, plan_version))

    def active(self, plan_id: str, plan_version: str) -> RuleSetVersion | None:
        """The rule set that answers for a plan version."""
        try:
            return self._rule_sets[plan_id][self._activations[plan_id, plan_version].rule_set_version]
        except KeyError:
            return None

    def is_settled(self, plan_id: str, plan_version: str) -> bool:
        """Whether a plan version has been activated or withdrawn, so that adding it again must change nothing."""
        entry = self.entry(plan_id, plan_version)
        return bool(entry and (entry.withdrawn or self.activation(plan_id, plan_version)))

    def present(self, plan_id: str, plan_version: str) -> RuleSetVersion | None:
        """A plan version's active rule set, or else its latest."""
        return self.active(plan_id, plan_version) or next(reversed(self.rule_sets(plan_id, plan_version)), None)

    def build(self, plan_id: str, plan_version: str) -> Build | None:
        """The report of the latest build since the plan version was last published."""
        build, entry = self._builds.get((plan_id, plan_version)), self.entry(plan_id, plan_version)
        return build if build and entry and build.plan_added_at == entry.published_at else None

    def problem(self, entry: PlanVersion) -> str | None:
        """What a person must see to: a build that failed, or rebuilt rules that only a person may activate."""
        build, active = self.build(entry.plan_id, entry.version), self.active(entry.plan_id, entry.version)
        if build and build.state == "failed":
            return build.message
        if build and active and active.builder != "local" and (build.cause, build.state) == ("rebuild", "built"):
            activation = self._activations[entry.plan_id, entry.version]
            if activation.activated_at < build.at and active.version != build.rule_set_version:
                return f"the LLM's rules were rebuilt: check and activate the draft {build.rule_set_version[:8]}"
        return None

    def status(self, entry: PlanVersion) -> Status:
        """Where a plan version stands, in a word."""
        entry = self.entry(entry.plan_id, entry.version) or entry
        if entry.withdrawn:
            return "withdrawn"
        if self.active(entry.plan_id, entry.version):
            ends = [each.last or date.max for each in self.timeline(entry.plan_id) if each.entry == entry]
            if ends and ends[-1] >= date.today():
                return "active"
            return "ended" if ends and ends[-1] == entry.effective_to else "superseded"
        build = self.build(entry.plan_id, entry.version)
        if build is None:
            return "waiting"
        if build.state == "built":
            return "draft" if entry.draft else "building"  # Its activation is on the way.
        return build.state

    def choose(self, plan_id: str, service_date: date | None) -> PlanVersion | None:
        """The version that answers for a day of service, or will once its rules are built."""
        day = service_date or date.today()
        for first, last, entry in self.timeline(plan_id):
            if (first or day) <= day <= (last or day):
                return entry
        return None

    def timeline(self, plan_id: str) -> list[Period]:
        """Which version answers on which days, earliest first."""
        if (known := self._timelines.get(plan_id)) is not None or plan_id not in self._plans:
            return known or []
        with self._lock:
            made = self._timelines[plan_id] = periods(self.plans(plan_id), partial(self._choose, plan_id))
        return made

    def _choose(self, plan_id: str, day: date) -> PlanVersion | None:
        serving = [entry for entry in self.plans(plan_id) if self._serves(entry) and version_on([entry], day)]
        kept = [entry for entry in serving if not any(self._goes_back(other, entry) for other in serving)]
        return version_on(sorted(kept, key=self._precedence), day)

    def _goes_back(self, entry: PlanVersion, other: PlanVersion) -> bool:
        """Whether a person has chosen one version in place of another. One that was yet to start keeps its days."""
        if entry.chosen_at is None or (other.effective_from or date.min) > entry.chosen_at.astimezone().date():
            return False
        return self._precedence(other) < entry.chosen_at

    def _serves(self, entry: PlanVersion) -> bool:
        if entry.withdrawn:
            return False
        if self.activation(entry.plan_id, entry.version):
            return True
        build = self.build(entry.plan_id, entry.version)
        return not entry.draft and not (build and build.state == "failed")

    def _precedence(self, entry: PlanVersion) -> datetime:
        activation = self.activation(entry.plan_id, entry.version)
        return max(filter(None, (entry.added_at, entry.chosen_at, activation.promoted_at if activation else None)))
