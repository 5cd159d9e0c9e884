"""A verdict in plain words: one sentence, its rule's name, and the attributes that mattered."""

from covertrace.models.rules.decide.evidence import Verdict
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import Subject
from covertrace.models.rules.write.naming import name_for
from covertrace.schemas.answers import Reason

_ESCALATIONS: dict[Reason, str] = {
    "plan_silent": "No benefit or exclusion was found for this service ({label}).",
    "rules_conflict": "The plan seems both to grant and to exclude {label}, and neither passage settles it.",
    "unclear_clause": "The passage nearest to {label} could not be read as either granting or excluding it.",
    "unread_text": "Part of the document that names {label} could not be read; see the plan's warnings.",
    "criteria_unmet": "The request says that criteria are not met, but none were found in the plan for {label}.",
    "unknown_code": "The code {code} does not say what service it is; give a description, or add it to the vocabulary.",
}
_ENDINGS = {
    "rider_beats_plan": "; it is in a rider, which takes precedence",
    "option_decides": "; the plan's options differ",
    "fact_meets_benefit": ", on a condition that this request meets",
    "fact_meets_exclusion": ", and the request shows that it applies",
    "fact_lifts_exclusion": ", and the request shows that the exclusion does not apply",
    "fact_fails_benefit": "; this request does not meet the benefit's condition",
    "conditions_met": "; the request says that the conditions are met",
    "conditions_unmet": "; the request says that the conditions are not met",
}


def escalation(reason: Reason, subject: Subject) -> str:
    """Why a person must look."""
    return _ESCALATIONS[reason].format(label=subject.label(subject.own), code=subject.code)


def summary(verdict: Verdict) -> str:
    """One sentence on how the deciding rule reaches the code."""
    first, *others = verdict.matches
    service = first.subject.label(first.subject.own)
    if verdict.policy == "network_decides" and first.covers:
        return f"The plan's schedule covers little out of network, and has no row for {service}."
    if verdict.policy == "network_decides":
        sometimes = "" if verdict.indication == "excluded" else ", except in some cases"
        return f"The plan does not cover {service} out of network{sometimes}."
    if verdict.indication == "covered" and not first.covers:
        return f"The plan makes an exception to this exclusion for {service}."
    if verdict.indication != "conditional" or verdict.policy in _ENDINGS:
        return f"{_reach(first, verdict.policy)}{_ENDINGS.get(verdict.policy, '')}."
    if any(other.covers != first.covers for other in others):
        other = "an exclusion" if first.covers else "a benefit"
        return f"{_reach(first, verdict.policy)}; {other} may apply instead, and the request does not say which."
    return f"{_reach(first, verdict.policy)}; the answer turns on a fact that the request does not give."


def _reach(match: Match, policy: str) -> str:
    subject, place = match.subject, "a benefit" if match.covers else "an exclusion"
    service, label = subject.label(subject.own), subject.label(match.attribute)
    if policy == "llm_ruling":
        return f"The LLM builder read this passage as {place} that takes in {service}"
    if match.lists_code:
        return f"The plan lists {subject.code} in {place}"
    if not match.condition:
        return f"This is the plan's nearest {place.split()[1]} to {service}"
    some = "" if match.is_about_service else "some cases of "
    if match.attribute == subject.own:
        return f"The plan has {place} for {some}{label}"
    if match.attribute in subject.profile.true:
        return f"The plan has {place} for {some}{label}, which takes in {service}"
    return f"The plan has {place} for {label}" + ("" if match.condition_holds else f", and {service} may count as that")


def rule_name(match: Match) -> str:
    """A rule about several services is named after the one by which it reaches this code."""
    return match.rule.name if match.lists_code else name_for(match.attribute or match.subject.own, match.rule.effect)


def attributes(verdict: Verdict, subject: Subject) -> dict[str, bool | None]:
    """The code's own attributes, and those that the rules behind the verdict tested."""
    own = [
        name for name, steps in subject.steps.items() if steps == 0 and (name in subject.profile.true or verdict.reason)
    ]
    tested = [match.attribute for match in verdict.matches if match.attribute]
    provisos = [each for match in verdict.matches[:1] for each in (*match.rule.only_if, *match.rule.unless)]
    facts = [fact for proviso in provisos for fact in proviso.facts]
    shown = facts if verdict.indication == "conditional" else [fact for fact in facts if fact in subject.facts]
    return {name: subject.value(name) for name in [*own, *tested, *shown]}
