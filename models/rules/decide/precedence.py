"""Which rule decides: an ordered table of named policies."""

from collections.abc import Callable

from covertrace.models.rules.decide import circumstances
from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import Subject
from covertrace.schemas.answers import Indication

Policy = Callable[[Evidence], Verdict | None]

_POSSIBLE, _BOTH_LIKELY, _CLEAR_LEAD = 0.1, 0.4, 0.15
_CLEAR_FIRST, _WORTH_QUOTING, _ANSWERED, _COVERED = 0.6, 0.4, 0.92, 0.7

# The labels hold too few of these answers to fit a confidence on, so each has a fixed one.
# "Alike" is where the ranker gives the same indication.
_LISTED_ALIKE, _LISTED_OTHERWISE, _RULED_ALIKE, _RULED_OTHERWISE, _AMENDED = 0.9, 0.6, 0.97, 0.7, 0.8


def decide(evidence: Evidence) -> Verdict:
    """The first policy that has something to say gives the plan's answer. The request's circumstances then apply."""
    verdict = next(filter(None, (policy(evidence) for policy in POLICIES)))
    return circumstances.applied(verdict, evidence)


def _unread_text(evidence: Evidence) -> Verdict | None:
    if any(not match.rule.provision_id and match.by_name and match.rule.origin == "local" for match in evidence.fired):
        return Verdict("escalated", "unread_text", 0, reason="unread_text")
    return None


def _listed_code(evidence: Evidence) -> Verdict | None:
    """Of two lists, the later document's holds. Two that disagree in one document settle nothing.

    A list for one part of the plan, such as a dental schedule, may not hold for every member, so it is only ranked.
    """
    listing = [
        match for match in evidence.about_service("cover", "exclude") if match.lists_code and match.rule.scope == "plan"
    ]
    if {match.covers for match in listing} == {True, False} and not any(any(match.rider_rank) for match in listing):
        return None
    if not listing:
        return None
    match = max(listing, key=lambda each: (each.rider_rank, not each.covers))
    if any(other.rider_rank > match.rider_rank for other in _amending(evidence)):
        return None
    indication = _indication_of(match)
    confidence = _LISTED_ALIKE if _favoured(evidence) == indication else _LISTED_OTHERWISE
    return Verdict(indication, "listed_code", confidence, (match,))


def _llm_ruling(evidence: Evidence) -> Verdict | None:
    """The last ruling on exactly this code's own attributes."""
    profile = evidence.subject.profile
    own = {name for name, steps in {**profile.unknown, **profile.true}.items() if steps == 0}
    for match in reversed(evidence.fired):
        if any(each.prominence == "deciding" and set(each.attributes) == own for each in match.rule.when):
            indication: Indication = "escalated" if match.rule.effect == "escalate" else _indication_of(match)
            agrees = bool(evidence.ranking.outcomes) and evidence.ranking.outcomes[0].indication == indication
            confidence = _RULED_ALIKE if agrees else _RULED_OTHERWISE
            if indication == "escalated":
                return Verdict(indication, "llm_ruling", confidence, reason="plan_silent")
            return Verdict(indication, "llm_ruling", confidence, (match,))
    return None


def _rider_beats_plan(evidence: Evidence) -> Verdict | None:
    if not (amending := _amending(evidence)):
        return None
    match = max(amending, key=lambda each: (each.rider_rank, -each.steps, not each.covers))
    weighed = _best_ranked(evidence)
    if weighed and weighed.matches and weighed.matches[0].steps < match.steps and not match.by_name:
        return None  # A rider about a whole class leaves standing what the plan says of one service.
    beaten = [
        other
        for other in evidence.ranked("exclude" if match.covers else "cover")
        if other.rider_rank < match.rider_rank
    ]
    return Verdict(_indication_of(match), "rider_beats_plan", _AMENDED, (match,), tuple(beaten[:1]))


def _amending(evidence: Evidence) -> list[Match]:
    return [
        match for match in evidence.about_service("cover", "exclude") if any(match.rider_rank) and match.condition_holds
    ]


def _indication_of(match: Match) -> Indication:
    """What one rule says of a request, with no other beside it."""
    if match.applies is None:
        return "conditional"
    return "covered" if match.applies == match.covers else "excluded"


def _unclear_clause(evidence: Evidence) -> Verdict | None:
    """The clause that most likely governs has an unknown stance, and no other gives a confident answer."""
    first = evidence.nearest[0] if evidence.nearest else None
    if not (first and first.rule.effect == "escalate" and first.chance >= _CLEAR_FIRST):
        return None
    # For everyday care, a clause that can only be a grant casts little doubt on another grant.
    may_exclude = first.rule.clause is None or evidence.entry(first).clause.chances.get("excludes", 0) >= _POSSIBLE
    is_harmless = evidence.subject.is_ordinary and not may_exclude
    enough = _COVERED if is_harmless and _favoured(evidence) == "covered" else _ANSWERED
    if any(each.passage is not None and each.confidence >= enough for each in evidence.ranking.outcomes):
        return None
    return Verdict("escalated", "unclear_clause", 0, (first,), reason="unclear_clause")


def _favoured(evidence: Evidence) -> Indication:
    return evidence.ranking.outcomes[0].indication if evidence.ranking.outcomes else "escalated"


def _both_answers_likely(evidence: Evidence) -> Verdict | None:
    """Covered and excluded are both likely, and nothing shows which fact would decide."""
    outcomes = evidence.ranking.outcomes
    poles = [each for each in outcomes if each.indication in ("covered", "excluded")]
    if len(poles) < 2 or _favoured(evidence) == "conditional":
        return None
    lesser, greater = sorted(each.confidence for each in poles)
    if _favoured(evidence) == "escalated":
        is_in_doubt = greater > outcomes[0].confidence and lesser >= _POSSIBLE
    else:
        is_in_doubt = lesser >= _BOTH_LIKELY and greater - lesser < _CLEAR_LEAD
    sides = (evidence.nearest[each.passage] for each in poles if each.passage is not None)
    doubt = Verdict("escalated", "both_answers_likely", 0, tuple(filter(None, sides)), reason="rules_conflict")
    return doubt if is_in_doubt else None


def _best_ranked(evidence: Evidence) -> Verdict | None:
    """The ranker's best answer, under the name of what sets its clause above the other side's."""
    for outcome in evidence.ranking.outcomes:
        if outcome.passage is None:
            return Verdict("escalated", "plan_silent", outcome.confidence, reason="plan_silent")
        if (match := evidence.nearest[outcome.passage]) is None:
            continue
        other = evidence.ranked(
            "exclude" if match.covers else "cover", 0.1 if outcome.indication == "conditional" else 0.3
        )
        rivals = tuple(each for each in other if each.rule is not match.rule)[:1]
        if outcome.indication == "conditional":
            sides = sorted((match, *rivals), key=lambda each: not _turns_on_purpose(each))
            return Verdict("conditional", "fact_decides", outcome.confidence, tuple(sides))
        if outcome.indication == "covered" and _is_for_the_young(match, evidence):
            return Verdict("conditional", "fact_decides", _confidence_of("conditional", evidence), (match, *rivals))
        name = _named(outcome.indication, match, rivals[0] if rivals else None)
        return Verdict(outcome.indication, name, outcome.confidence, (match,), rivals)
    return None


def _turns_on_purpose(match: Match) -> bool:
    """An exclusion of a purpose that the code leaves open is what decides, so it is quoted first."""
    return (
        not match.covers and match.is_about_service and match.condition_holds is None and match.chance >= _WORTH_QUOTING
    )


def _is_for_the_young(match: Match, evidence: Evidence) -> bool:
    """Whether a service that plans seldom cover is granted only up to an age, by every benefit that names it."""
    bare = match.to(Subject(match.subject.profile, match.subject.vocabulary))
    if match.subject.is_ordinary or not match.covers or bare.required is not None:
        return False
    benefits = [match, *(each for each in evidence.ranked("cover", _WORTH_QUOTING) if each.steps <= match.steps)]
    return all(any(proviso.max_age for proviso in each.rule.only_if) for each in benefits)


def _confidence_of(indication: Indication, evidence: Evidence) -> float:
    return next((each.confidence for each in evidence.ranking.outcomes if each.indication == indication), 0.5)


def _named(indication: Indication, match: Match, rival: Match | None) -> str:
    is_lifted = rival is not None and (rival.rule.as_provided or bool(rival.excepted))
    if indication == "covered" and (is_lifted or not match.covers):
        return "exception_lifts_exclusion"
    if rival is None:
        return "benefit_applies" if match.covers else "exclusion_applies"
    return "specific_beats_general" if match.steps < rival.steps else "closer_clause_wins"


def _plan_silent(_: Evidence) -> Verdict:
    return Verdict("escalated", "plan_silent", 0, reason="plan_silent")


POLICIES: tuple[Policy, ...] = (
    _unread_text,
    _listed_code,
    _llm_ruling,
    _rider_beats_plan,
    _unclear_clause,
    _both_answers_likely,
    _best_ranked,
    _plan_silent,
)
