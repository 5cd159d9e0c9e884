"""How a request's own circumstances change the plan's answer for its kind of service."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from covertrace.models.rules.decide.benefits import fittest, is_for_other_cases, restatements
from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import CONDITIONS_MET, CRITERIA_MET, LAST_YEAR_AS_DEPENDANT, Subject, Truth
from covertrace.schemas.answers import Indication

_MOST_CONFIDENT = 0.85  # The confidence was fitted on codes alone, so an answer that a circumstance changed has less.
_FALLBACK = 0.05
_NOT_RANKED = ("listed_code", "llm_ruling", "rider_beats_plan")


def applied(verdict: Verdict, evidence: Evidence) -> Verdict:
    for step in (_fittest_benefit, _option, _facts, _stated_purpose, _network, _stated_conditions):
        verdict = step(verdict, evidence) or verdict
    return verdict


def _changed(verdict: Verdict, indication: Indication, policy: str, matches: Iterable[Match | None]) -> Verdict:
    chosen = tuple(dict.fromkeys(filter(None, matches)))
    aside = tuple(match for match in verdict.matches if match not in chosen and match.covers != chosen[0].covers)
    return Verdict(indication, policy, min(verdict.confidence or _MOST_CONFIDENT, _MOST_CONFIDENT), chosen, aside[:1])


def _first(matches: Iterable[Match]) -> Match | None:
    return next(iter(matches), None)


def _side(verdict: Verdict, covers: bool) -> Match | None:
    effect = "cover" if covers else "exclude"
    return _first(match for match in (*verdict.matches, *verdict.overrode) if match.rule.effect == effect)


def _settled_by_request(match: Match | None, value: Truth) -> bool:
    """Whether it is the request, and not the code alone, that makes a rule apply or fail."""
    if match is None or _applies(match) is not value:
        return False
    return _applies(match.to(Subject(match.subject.profile, match.subject.vocabulary))) is not value


def _applies(match: Match) -> Truth:
    """An exclusion of a purpose that the request states applies, unless the request also meets its exception."""
    is_stated = match.condition_holds and match.attribute in match.subject.added and not match.covers
    return True if is_stated and not match.excepted else match.applies


def _option(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    """One of the plan's options refuses a service that another pays for."""
    if verdict.indication == "escalated" or verdict.policy == "rider_beats_plan":
        return None
    near = {
        match.rule.provision_id for match in (*verdict.matches, *evidence.ranked("cover"), *evidence.ranked("exclude"))
    }
    refusing = [
        match for match in evidence.about_service("exclude") if match.rule.options and match.rule.provision_id in near
    ]
    for match in refusing:
        if match.rule.note is not None and evidence.provisions[match.rule.provision_id].kind == "exclusion":
            continue  # The row is excluded under every option, whatever its cells say.
        refused = {name for other in refusing for name in other.rule.options}
        priced = {note.option for note in evidence.provisions[match.rule.provision_id].notes if note.option}
        benefit = _first(each for each in evidence.ranked("cover") if set(each.rule.options) - refused)
        if benefit or priced - refused:
            return _changed(verdict, "conditional", "option_decides", (benefit or _side(verdict, True), match))
    return None


def _facts(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    """An age, a diagnosis or a stated fact meets or fails what the deciding clauses ask."""
    if verdict.indication == "escalated" or verdict.policy == "option_decides":
        return None
    benefit, exclusion, benefits = _side(verdict, True), _side(verdict, False), evidence.ranked("cover")
    if verdict.indication != "excluded" and _settled_by_request(exclusion, True):
        return _changed(verdict, "excluded", "fact_meets_exclusion", (exclusion,))
    if verdict.indication != "covered":
        if met := _first(match for match in (*filter(None, [benefit]), *benefits) if _settled_by_request(match, True)):
            return _changed(verdict, "covered", "fact_meets_benefit", (met,))
        if exclusion and _settled_by_request(exclusion, False):
            return _lifted(verdict, exclusion, evidence)
    is_other_age = evidence.subject.age is not None and benefit and benefit.required is False
    if verdict.indication != "excluded" and benefit and (is_other_age or _settled_by_request(benefit, False)):
        # One for adults may stand beside one for children.
        twins = (match for match in evidence.about_service("cover") if match.attribute == benefit.attribute)
        if twin := _first(match for match in twins if match.rule.scope == "plan" and _settled_by_request(match, True)):
            return _changed(verdict, "covered", "fact_meets_benefit", (twin,))
        return _unmet(verdict, benefit, exclusion, benefits)
    return None


def _lifted(verdict: Verdict, exclusion: Match, evidence: Evidence) -> Verdict:
    benefits = [match for match in evidence.ranked("cover", _FALLBACK) if match.required is not False]
    if exclusion.excepted:
        return _changed(verdict, "covered", "exception_lifts_exclusion", (exclusion, *benefits[:1]))
    if benefits:
        return _changed(verdict, "covered", "fact_lifts_exclusion", benefits[:1])
    return Verdict("escalated", "fact_lifts_exclusion", 0, (exclusion,), reason="plan_silent")


def _unmet(verdict: Verdict, benefit: Match, exclusion: Match | None, benefits: Sequence[Match]) -> Verdict:
    """The request fails one benefit. Another may cover it; failing that, everyday care is only conditional."""
    others = (match for match in benefits if match.rule.provision_id != benefit.rule.provision_id and match.applies)
    if verdict.indication == "covered" and (other := _first(match for match in others if match.steps <= benefit.steps)):
        return _changed(verdict, "covered", "fact_meets_benefit", (other,))
    if exclusion and exclusion.applies is not False:
        is_its_own = exclusion.rule.unless or exclusion.rule.only_if or exclusion.rule.as_provided
        quoted = (exclusion, benefit) if is_its_own or exclusion.chance >= benefit.chance else (benefit, exclusion)
        return _changed(verdict, "excluded", "fact_fails_benefit", quoted)
    is_open = benefit.subject.is_ordinary and verdict.indication == "covered"
    return _changed(verdict, "conditional" if is_open else "excluded", "fact_fails_benefit", (benefit,))


def _stated_purpose(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    """The request gives the service a purpose that the plan excludes. A diagnosis alone only raises the question."""
    subject = evidence.subject
    purposes = {name for name in subject.added if subject.purpose_of(name)}
    if verdict.indication == "excluded" or not purposes:
        return None
    for match in sorted(
        evidence.fired, key=lambda each: (each.rule.scope != "plan", not each.is_about_service, each.steps)
    ):
        required = {name for each in match.rule.only_if for name in each.facts}
        stated = [name for name in purposes if match.names(name) or name in required]
        if stated and match.rule.effect == "exclude" and not (match.excepted or match.rule.network):
            if any(map(subject.value, stated)):
                return _changed(verdict, "excluded", "fact_meets_exclusion", (match,))
            if verdict.indication == "covered" and match.rule.scope == "plan":
                return _changed(verdict, "conditional", "fact_decides", (match, *verdict.matches[:1]))
    return None


def _fittest_benefit(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    """Of the benefits that cover the service, quote the one for this request's setting, age and purpose."""
    first = _first(verdict.matches)
    if verdict.indication != "covered" or verdict.policy in _NOT_RANKED or not (first and first.covers):
        return None
    if first.required is False and not (first.subject.is_ordinary and _is_for_children(first)):
        return None  # Whether a failed condition leaves the service covered is for `_facts` to say.
    if first.rule.clause is None or (best := fittest(first, evidence)).rule is first.rule:
        return None
    if is_for_other_cases(first, evidence):
        return _changed(verdict, "covered", "place_decides", (best,))
    return replace(verdict, matches=(best,))


def _is_for_children(match: Match) -> bool:
    return all((each.max_age or 99) <= LAST_YEAR_AS_DEPENDANT for each in match.rule.only_if)


def _network(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    return out_of_network(verdict, evidence) if evidence.subject.network == "out_of_network" else None


def out_of_network(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    """The verdict outside the network, where it differs. The best row that speaks of the network decides."""
    if verdict.indication not in ("covered", "conditional"):
        return None
    refusals = [match for match in evidence.fired if match.rule.network and match.rule.effect == "exclude"]
    refusals = [match for match in refusals if not match.excepted]
    benefits = [match for match in (*verdict.matches, *evidence.ranked("cover")) if match.covers]
    for benefit in (*benefits, *(restatements(benefits[0], evidence) if benefits and refusals else ())):
        if own := _first(match for match in refusals if match.rule.provision_id == benefit.rule.provision_id):
            return _refused(verdict, own, benefit)
        if any(note.network == "out_of_network" for note in evidence.provisions[benefit.rule.provision_id].notes):
            return None
    nearest = min((match.steps for match in benefits), default=0)
    if named := _first(
        match for match in refusals if match.is_about_service and match.condition_holds and match.steps <= nearest
    ):
        return _refused(verdict, named, _first(benefits))
    if evidence.subject.is_emergency or evidence.subject.value("is_ambulance"):
        return None
    if not (general := _first(match for match in refusals if not match.rule.when)):
        return None
    is_anothers_row = bool(evidence.provisions[general.rule.provision_id].own_end)
    quoted = (*benefits[:1], general) if is_anothers_row else (general, *benefits[:1])
    return _changed(verdict, "conditional", "network_decides", quoted)


def _refused(verdict: Verdict, refusal: Match, benefit: Match | None) -> Verdict:
    if refusal.excepted is None or refusal.rule.options:
        return _changed(verdict, "conditional", "network_decides", (refusal, benefit))
    return _changed(verdict, "excluded", "network_decides", (refusal,))


def _stated_conditions(verdict: Verdict, evidence: Evidence) -> Verdict | None:
    """The request says whether the conditions or criteria that the answer quotes are met."""
    facts = evidence.subject.facts
    met = facts.get(CONDITIONS_MET) if verdict.indication == "conditional" else None
    if verdict.indication in ("covered", "conditional") and facts.get(CRITERIA_MET) is False:
        if not evidence.has_criteria:  # Nothing that could be quoted says what follows from unmet criteria.
            return Verdict("escalated", "conditions_unmet", 0, verdict.matches, reason="criteria_unmet")
        met = False
    if met is None:
        return None
    side = _side(verdict, met) or verdict.matches[0]
    return _changed(verdict, "covered" if met else "excluded", "conditions_met" if met else "conditions_unmet", (side,))
