"""The prior authorization and the limits that go with a verdict."""

from collections import defaultdict
from collections.abc import Sequence

from covertrace.models.rules.match import Match
from covertrace.models.rules.precedence import Verdict
from covertrace.models.rules.roles import ADMISSION
from covertrace.models.rules.subject import Subject
from covertrace.schemas.rules import Rule

_AUTHORIZATION = ("require_auth", "waive_auth")
_MOST_LIMITS = 3


class Terms:
    """A rule set's rules about authorization and limits."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._attached: dict[str, list[Rule]] = defaultdict(list)
        self._benefits = {rule.provision_id for rule in rules if rule.effect == "cover"}
        for rule in rules:
            if rule.effect in (*_AUTHORIZATION, "limit"):
                self._attached[rule.provision_id].append(rule)

    def authorization(self, verdict: Verdict, matches: Sequence[Match], subject: Subject) -> Rule | None:
        """The most specific statement on whether the service needs authorization."""
        if verdict.indication == "excluded":
            return None
        own = self._own(verdict)
        stay = [
            rule
            for match in matches
            if _is_hospital_benefit(match)
            for rule in self._attached.get(match.rule.provision_id, ())
        ]
        stated = [
            match
            for match in matches
            if match.rule.effect in _AUTHORIZATION
            and match.sure
            and match.in_scope
            and (match.rule.provision_id not in self._benefits or match.rule in own or _is_specific(match, subject))
        ]
        stated.sort(key=lambda match: (match.steps, match.rule.effect != "require_auth"))
        general = [rule for rule in own + stay if rule.effect in _AUTHORIZATION and not rule.when]
        general.sort(key=lambda rule: rule.effect != "require_auth")
        return next(iter([*(match.rule for match in stated), *general]), None)

    def limits(self, verdict: Verdict, subject: Subject) -> list[Rule]:
        """The limits that the deciding benefit sets, on the whole of it or on this service."""
        limits = [
            rule
            for rule in self._own(verdict)
            if rule.effect == "limit" and (not rule.when or any(subject.has_any(c.attributes) for c in rule.when))
        ]
        return limits[:_MOST_LIMITS]

    def _own(self, verdict: Verdict) -> list[Rule]:
        benefits = dict.fromkeys(
            match.rule.provision_id
            for match in verdict.matches
            if match.rule.effect == "cover" and not match.is_confined
        )
        return [rule for provision_id in benefits for rule in self._attached.get(provision_id, ())]


def _is_specific(match: Match, subject: Subject) -> bool:
    """Whether a sentence in some other benefit speaks of this very service."""
    return match.kind != "class" and not subject.is_staple(match.attribute)


def _is_hospital_benefit(match: Match) -> bool:
    """Care during a stay is subject to the terms of the hospital benefit, whichever benefit is cited."""
    is_titled = match.rule.effect == "cover" and match.is_firm and match.condition.prominence == "title"
    return is_titled and bool(match.subject.value(ADMISSION)) and match.subject.is_within(ADMISSION, match.attribute)
