"""What the rule builder does with a plan, a correction or some gaps. It blocks, and knows nothing of Faust."""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.clauses.retyping import current
from covertrace.models.rules.review.carrying import carried, sketch
from covertrace.models.rules.review.corrections import (
    with_correction,
    with_corrections_of,
    with_reviewed,
    with_sign_off,
)
from covertrace.models.rules.write.rule_sets import is_stale
from covertrace.schemas import codec
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import Activation, Build, BuildState, Cause, PlanVersion, Retyped, RuleSetVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Gap
from covertrace.schemas.reviews import Correction, SignOff
from covertrace.schemas.rules import RuleSet
from covertrace.streams import metrics
from covertrace.streams.agents.applied import AppliedCorrections
from covertrace.streams.catalog import blobs
from covertrace.streams.catalog.templates import donor_for
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable

log = logging.getLogger(__name__)

RETRY_SECONDS = 120  # Before another try at stale local rules that could not be rebuilt.

_BUILDS = {
    (cause, state): metrics.builds.labels(cause, state) for cause in get_args(Cause) for state in ("built", "failed")
}
_TOKENS_IN, _TOKENS_OUT = metrics.llm_tokens.labels("input"), metrics.llm_tokens.labels("output")


class Builder:
    """Each method may be repeated after a crash, with the same outcome."""

    def __init__(self, client: Client, vocabulary: Vocabulary) -> None:
        self._client, self._catalog, self._vocabulary = client, client.catalog, vocabulary
        self._kind = client.settings.builder
        self._spent = (0, 0, 0.0)
        self._activating = threading.RLock()
        self._applied = AppliedCorrections(client)
        self._checked_until: dict[Activation, float] = {}

    def key(self, entry: PlanVersion) -> str:
        """What makes a build of a plan version the same build."""
        return "/".join((entry.plan_id, entry.version, self._kind, self._vocabulary.version))

    def on_plan(self, entry: PlanVersion, built: RuleSetVersion | None = None) -> RuleSetVersion | None:
        """Build a plan version's rules, unless they are `built`. Its first are activated, unless it is a draft."""
        rebuild, entry = entry.rebuild, self._entry(entry.plan_id, entry.version)
        if rebuild and self._catalog.active(entry.plan_id, entry.version):
            self._rebuild(entry)
            return None
        built = None if rebuild else built or self._published(entry)
        if built is None:
            built = self._build(entry, "plan", lambda plan: self._written(plan, self._kind))
        elif (report := self._catalog.build(entry.plan_id, entry.version)) is None or report.state == "building":
            self._report(entry, "plan", "built", version=built.version)
        with self._activating:
            if built and not entry.draft and not self._catalog.activation(entry.plan_id, entry.version):
                self._client.point_to(built, promoted_at=None)
        return built

    def on_correction(self, correction: Correction) -> None:
        """A person has accepted it, so the corrected rule set is activated: once, so that a rollback holds."""
        self._apply(correction, lambda entry, plan: with_correction(self._rules(entry), plan, correction))

    def on_sign_off(self, sign_off: SignOff) -> None:
        """It takes effect at once, as a correction does. A draft can be signed off, and stays a draft."""
        self._apply(sign_off, lambda _, plan: self._signed_off(plan, sign_off))

    def unchecked(self) -> list[PlanVersion]:
        """The plan versions whose active rules `renew` has yet to look at. Those that answer today come first."""
        found = [entry for entry in self._catalog.plans() if self._unchecked(entry)]
        return sorted(found, key=lambda entry: self._catalog.status(entry) != "active")

    def renew(self, entry: PlanVersion) -> None:
        """Rebuild a plan version's active rules if they are stale, as after an upgrade, or a rollback past one."""
        if activation := self._unchecked(entry):
            is_settled = not self._needs_rebuilding(entry, activation) or self._rebuild(entry)
            self._checked_until[activation] = math.inf if is_settled else time.monotonic() + RETRY_SECONDS

    def on_gaps(self, gaps: Sequence[Gap]) -> None:
        """Ask the LLM for rules that would fill them. What it proposes is a draft."""
        by_version: dict[tuple[str, str], dict[str, Sequence[str]]] = defaultdict(dict)
        for gap in gaps:
            by_version[gap.plan_id, gap.plan_version][gap.code] = gap.provision_ids
        self._catalog.catch_up()
        for version, codes in by_version.items():
            if entry := self._catalog.entry(*version):
                self._propose(entry, list(codes.items()))

    def load(self) -> None:
        """Say at once if the LLM cannot be called. Answers that were imported from a batch can still be used."""
        if self._kind == "llm":
            try:
                from covertrace.models.llm.client import Client as Llm
                from covertrace.models.llm.settings import Settings as LlmSettings

                Llm(LlmSettings()).close()
            except InputError as error:
                log.error("builds that need the LLM will fail", extra={"error": str(error)})

    def measure(self) -> None:
        if self._kind == "llm":
            from covertrace.models.llm.usage import totals

            now = totals()
            before, self._spent = self._spent, (now.input_tokens, now.output_tokens, now.dollars)
            for counter, old, new in zip(
                (_TOKENS_IN, _TOKENS_OUT, metrics.llm_dollars), before, self._spent, strict=True
            ):
                counter.inc(new - old)

    def _apply(self, review: Correction | SignOff, make: Callable[[PlanVersion, Plan], RuleSet]) -> None:
        """It starts again if other rules were activated meanwhile, by a person or by a builder that took over."""
        entry = self._entry(*(version := (review.plan_id, review.plan_version)))
        with self._activating:
            while not self._applied.includes(review):
                self.renew(entry)
                before = self._catalog.activation(*version)
                if (built := self._build(entry, "correction", partial(make, entry))) is None:
                    return
                self._catalog.catch_up()
                if self._catalog.activation(*version) != before:
                    continue
                if before:
                    self._client.point_to(built, before.promoted_at)
                # With none active, the latest is the one that counts.
                self._applied.add(review, built if before else replace(built, built_at=datetime.now(UTC)))

    def _propose(self, entry: PlanVersion, gaps: list[tuple[str, Sequence[str]]]) -> None:
        from covertrace.models.llm.gaps import propose

        def proposed(plan: Plan) -> RuleSet | None:
            active = self._rules(entry)
            rules = propose(plan, active, self._vocabulary, gaps)
            return rules and with_corrections_of(active, rules, plan)

        self._build(entry, "gaps", proposed)

    def _entry(self, plan_id: str, plan_version: str) -> PlanVersion:
        self._catalog.catch_up()
        return self._catalog.known(plan_id, plan_version)

    def _published(self, entry: PlanVersion) -> RuleSetVersion | None:
        """The same build, if it was published just before a crash kept it out of the table."""
        wanted = "plan", self._kind, self._vocabulary.version
        rule_sets = self._catalog.rule_sets(entry.plan_id, entry.version)
        return next((each for each in rule_sets if (each.cause, each.builder, each.vocabulary_version) == wanted), None)

    def _unchecked(self, entry: PlanVersion) -> Activation | None:
        activation = self._catalog.activation(entry.plan_id, entry.version)
        is_whole = self._catalog.active(entry.plan_id, entry.version) is not None
        return (
            activation
            if activation and is_whole and self._checked_until.get(activation, 0) <= time.monotonic()
            else None
        )

    def _needs_rebuilding(self, entry: PlanVersion, activation: Activation) -> bool:
        """Stale rules do, unless they are an LLM's and a draft already waits for a person."""
        try:
            with self._activating:
                self._applied.adopt(entry.plan_id, entry.version)
            active = self._rules(entry)
            if not is_stale(active, self._vocabulary):
                return False
            return active.builder == "local" or all(
                is_stale(self._catalog.rule_set(entry.plan_id, each.version), self._vocabulary)
                for each in self._catalog.rule_sets(entry.plan_id, entry.version)
                if each.cause == "rebuild" and each.built_at > activation.activated_at
            )
        except codec.BadRecord:
            return True  # The build fails in the same way, and reports it.

    def _rebuild(self, entry: PlanVersion) -> bool:
        """Local rules are replaced at once. In place of an LLM's comes a draft, which may read the plan otherwise.

        False if it is worth another try: a local build failed, and costs nothing to repeat.
        """
        version = entry.plan_id, entry.version
        before, active = self._catalog.activation(*version), self._catalog.active(*version)
        is_local = active is not None and active.builder == "local"
        kind = "local" if is_local else self._kind
        built = self._build(entry, "rebuild", lambda plan: self._written(plan, kind))
        if not (built and before) or built.version == before.rule_set_version:
            return bool(built) or not is_local
        with self._activating:
            self._catalog.catch_up()
            if not is_local:
                facts = {"plan_id": entry.plan_id, "rule_set": built.version}
                log.warning("the LLM's rules were rebuilt as a draft, which a person must activate", extra=facts)
            elif self._catalog.activation(*version) == before:  # Otherwise the newer choice is looked at in its turn.
                self._client.point_to(built, before.promoted_at)
        return True

    def _written(self, plan: Plan, kind: str) -> RuleSet:
        """New rules keep the work in the present ones, and so none that was rolled back. First rules inherit some."""
        rules = build_rules(plan, self._vocabulary, kind)
        if present := self._catalog.present(plan.plan_id, plan.version):
            return with_corrections_of(self._catalog.rule_set(plan.plan_id, present.version), rules, plan)
        if donor := donor_for(self._catalog, plan):
            old = self._catalog.plan(donor.plan_id, donor.plan_version)
            old_rules = self._catalog.rule_set(donor.plan_id, donor.version)
            return with_reviewed(rules, plan, carried(old, old_rules, plan, rules, self._vocabulary))
        return rules

    def _signed_off(self, plan: Plan, sign_off: SignOff) -> RuleSet:
        if (present := self._catalog.present(plan.plan_id, plan.version)) is None:
            raise InputError("the plan version has no rule set to sign off")
        return with_sign_off(self._catalog.rule_set(plan.plan_id, present.version), plan, sign_off, self._vocabulary)

    def _rules(self, entry: PlanVersion) -> RuleSet:
        active = self._catalog.active(entry.plan_id, entry.version)
        if active is None:
            raise InputError("the plan version has no active rule set to change")
        return self._catalog.rule_set(entry.plan_id, active.version)

    def _build(self, entry: PlanVersion, cause: Cause, make: Callable[[Plan], RuleSet | None]) -> RuleSetVersion | None:
        """Make and publish a rule set. A failure is reported, and changes nothing else."""
        self._report(entry, cause, "building")
        try:
            with metrics.build_seconds.time():
                stored = self._catalog.plan(entry.plan_id, entry.version)
                rules = make(plan := current(stored, self._vocabulary))
        except Unavailable:
            raise
        except (
            OSError
        ) as error:  # Such as a full disk. It is no fault of the plan's, and a correction must not be lost.
            raise Unavailable(f"cannot build for now: {error}") from error
        except Exception as error:  # A bug that one plan brings out must not stop the others' builds.
            expected = isinstance(error, InputError)
            self._report(entry, cause, "failed", str(error) if expected else f"{type(error).__name__}: {error}")
            if not expected:
                log.exception("the builder has a fault", extra={"plan_id": entry.plan_id})
            return None
        built = self._publish(rules, cause, plan, retyped=plan is not stored) if rules else None
        self._report(entry, cause, "built", "" if built else "no rules were proposed", built.version if built else "")
        return built

    def _publish(self, rules: RuleSet, cause: Cause, plan: Plan, *, retyped: bool) -> RuleSetVersion:
        for known in self._catalog.rule_sets(rules.plan_id, rules.plan_version):
            if known.version == rules.version:
                return known
        built = RuleSetVersion(
            plan_id=rules.plan_id,
            plan_version=rules.plan_version,
            version=rules.version,
            builder=rules.builder,
            vocabulary_version=rules.vocabulary_version,
            rules=len(rules.rules),
            cause=cause,
            built_at=datetime.now(UTC),
            content=blobs.store(self._client, codec.encode(rules)),
            review_ids=(),
            sketch=sketch(plan) if rules.reviewed else (),
            signed_rows=sum(bool(row.seen) for row in rules.reviewed.rows) if rules.reviewed else 0,
            retyped=Retyped(read_by=plan.read_by, content=blobs.store(self._client, codec.encode(plan)))
            if retyped
            else None,
        )
        self._client.publish(built)
        return built

    def _report(
        self, entry: PlanVersion, cause: Cause, state: BuildState, message: str = "", version: str = ""
    ) -> None:
        report = Build(
            plan_id=entry.plan_id,
            plan_version=entry.version,
            plan_added_at=entry.published_at,
            state=state,
            cause=cause,
            at=datetime.now(UTC),
            message=message[:1000],
            rule_set_version=version,
        )
        self._client.publish(report)
        if state != "building":
            _BUILDS[cause, state].inc()
        facts = {"plan_id": entry.plan_id, "plan_version": entry.version, "cause": cause, "detail": report.message}
        log.log(logging.ERROR if state == "failed" else logging.INFO, state, extra=facts)
