"""Whether the plan asks for prior authorization for a request."""

from collections.abc import Iterator

from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import ADMISSION

_ENOUGH, _WAIVED, _STATED = 0.4, 0.25, 0.5


def authorization(verdict: Verdict, evidence: Evidence) -> Match | None:
    """A list that holds the code; else the ranked clauses; else the rule for admissions; else the benefit's own words.

    A plan often says it in several places, which share the ranker's chance, so theirs are added up.
    """
    if verdict.indication == "excluded":
        return None
    subject = evidence.subject
    fired = [match for match in evidence.about_service("require_auth", "waive_auth") if _reaches(match)]
    if listing := next((match for match in fired if match.lists_code), None):
        return listing
    ranked = [match for match in evidence.authorization if _reaches(match)]
    requiring = [match for match in ranked if match.rule.effect == "require_auth"]
    waiving = next((match for match in ranked if match.rule.effect == "waive_auth" and match.chance >= _WAIVED), None)
    if subject.is_emergency and not subject.value(ADMISSION):  # By federal law, emergency care needs none.
        return waiving
    if sum(match.chance for match in requiring) >= _ENOUGH and not (waiving and waiving.chance > requiring[0].chance):
        return requiring[0]
    # By federal law, a stay for childbirth needs no authorization.
    is_stay = ADMISSION in (*subject.added, *subject.profile.true) and not subject.value("is_maternity_care")
    stays = (match for match in fired if is_stay and match.rule.effect == "require_auth" and match.names(ADMISSION))
    return waiving or next(stays, None) or next(_in_the_quotation(verdict, evidence), None)


def _in_the_quotation(verdict: Verdict, evidence: Evidence) -> Iterator[Match]:
    """The requirements that the deciding benefit itself states for this service."""
    quoted = verdict.matches[0].rule
    for match in evidence.beside:
        rule = match.rule
        if rule.provision_id == quoted.provision_id and rule.clause is not None and _reaches(match):
            chances = evidence.provisions[rule.provision_id].clauses[rule.clause].chances
            is_stated = chances.get("needs_authorization", 0) + chances.get("may_need_authorization", 0) >= _STATED
            if is_stated and match.condition_holds and match.condition:
                yield match


def _reaches(match: Match) -> bool:
    """A rule for admissions does not reach an outpatient, nor one for outside the network a member inside it."""
    subject, rule = match.subject, match.rule
    is_for_stays = match.names(ADMISSION) and (match.attribute in ("", ADMISSION) or not match.by_name)
    if match.fits_setting is False or (is_for_stays and subject.value("is_outpatient")):
        return False
    return rule.network is None or rule.network == subject.network
