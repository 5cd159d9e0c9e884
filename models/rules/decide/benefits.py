"""Of the benefits that cover a request, the one that a reviewer would quote.

The ranker's chance is discounted for each thing that makes a clause a lesser quotation. The discounts were set by
reading everyday claim lines, and checked against the answer keys.
"""

from collections.abc import Iterator
from math import prod

from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.traits import GOVERNS, LIKELY
from covertrace.models.rules.decide.evidence import Evidence
from covertrace.models.rules.decide.fit import (
    ANY_SERVICE,
    TIED,
    confines,
    headed,
    is_headed_otherwise,
    services_in,
    tie,
)
from covertrace.models.rules.decide.match import FAR, Match
from covertrace.models.rules.decide.subject import ADMISSION, PREVENTIVE, ROUTINE, SCREENING, TELEHEALTH, Subject

# The chances that stand in for the ranker's: for a usual benefit, less at each step to a wider class, and for a benefit
# for the stay or the remote care that the request states.
_USUAL, _EACH_STEP, _STATED = 0.08, 0.85, 0.3
# How much better another clause must be than the ranker's choice: in its provision, elsewhere, for a wider class,
# and outside the section that is headed with the service's name.
_LEAD_BESIDE, _LEAD_ELSEWHERE, _LEAD_WIDER, _LEAD_UNTITLED = 1.1, 1.3, 1.8, 3.5
# What a chance is multiplied by: for a flaw, for a grave one, for another case's clause, and for naming the service.
_LESSER, _POOR, _UNFIT, _NAMED = 0.55, 0.3, 0.02, 1.3
# What is left of it for a clause with no tie to the service, for one that does not govern, and for an unranked one.
_UNTIED, _UNGOVERNING, _UNRANKED = 0.35, 0.5, 0.5
_HIGHEST = (1 + _UNTIED) * (1 + _UNGOVERNING) * _NAMED / _LEAD_BESIDE
_RESTATING, _REMOTE, _POINTING = 0.2, 0.4, 0.3
_LONGEST_LABEL, _LONGEST_ITEM = 60, 130


def fittest(favoured: Match, evidence: Evidence) -> Match:
    """The ranker's `favoured` benefit, unless another of its clauses, or a plain benefit elsewhere, fits better."""
    is_unfit = favoured.required is False or is_for_other_cases(favoured, evidence)
    best, most = favoured, _merit(favoured, evidence) * (_UNFIT if is_unfit else 1)
    for match in _candidates(evidence):
        is_beside = match.rule.provision_id == favoured.rule.provision_id
        if match.rule is favoured.rule or _chance(match) * _HIGHEST <= most:
            continue
        if not (is_beside or _is_plain(match, evidence)):
            continue
        merit = _merit(match, evidence) / (_LEAD_BESIDE if is_beside else _lead(match, favoured, evidence))
        if merit > most and not is_for_other_cases(match, evidence):
            best, most = match, merit
    return best


def _lead(match: Match, favoured: Match, evidence: Evidence) -> float:
    if TELEHEALTH in match.subject.added or not _is_plain(favoured, evidence):
        return _LEAD_ELSEWHERE
    if _is_titled(favoured, evidence) and not _is_titled(match, evidence):
        return _LEAD_UNTITLED
    return _LEAD_WIDER if match.steps > favoured.steps else _LEAD_ELSEWHERE


def _is_titled(match: Match, evidence: Evidence) -> bool:
    """Whether a benefit's heading names the service, or what it is a kind of."""
    steps = match.subject.profile.true
    return any(steps.get(name, FAR) <= 1 for name in headed(evidence.entry(match), match.subject.vocabulary))


def restatements(benefit: Match, evidence: Evidence) -> list[Match]:
    """Where else the plan grants the same service, best first, as a schedule's row does for a benefit's full text."""
    alike = []
    for match in _candidates(evidence):
        is_near = match.is_about_service and (match.steps <= benefit.steps or match.chance >= _RESTATING)
        if is_near and match.rule.provision_id != benefit.rule.provision_id and _is_plain(match, evidence):
            named = services_in(evidence.entry(match), match.subject.vocabulary)
            if not (named and match.subject.names.isdisjoint(named)) and not is_for_other_cases(match, evidence):
                alike.append(match)
    return sorted(alike, key=lambda match: -_merit(match, evidence))


def is_for_other_cases(match: Match, evidence: Evidence) -> bool:
    """Whether a rule is for another setting, age or purpose than the request's."""
    if match.rule.clause is None:
        return match.fits_setting is False
    return confines(evidence.entry(match), match.subject.vocabulary).leave_out(match.subject)


def _candidates(evidence: Evidence) -> list[Match]:
    """The ranked benefits, and the plan's usual ones for the service, each with a share of its provision's chance."""
    ranked = evidence.ranked("cover", 0)
    chances = {match.rule.provision_id: match.chance for match in reversed(ranked)}
    usual = (
        match.with_chance(_UNRANKED * chances.get(match.rule.provision_id, 0))
        for match in evidence.about_service("cover")
    )
    found = {id(match.rule): match for match in (*usual, *ranked)}
    return [match for match in found.values() if match.rule.clause is not None and match.required is not False]


def _is_plain(match: Match, evidence: Evidence) -> bool:
    """Whether a benefit is the service's own, and needs no fact that the request lacks."""
    entry, subject = evidence.entry(match), match.subject
    if match.rule.scope != "plan" or entry.provision.kind != "benefit" or not match.required:
        return False
    return tie(entry, subject) >= TIED and not is_headed_otherwise(entry, subject) and not _says_nothing(entry)


def _merit(match: Match, evidence: Evidence) -> float:
    subject, entry = match.subject, evidence.entry(match)
    is_title = entry.clause.form == "heading" and not entry.provision.notes  # It is quoted with what follows it.
    quoted = entry.provision.clauses[entry.number : entry.number + 1 + is_title]
    governs = max(clause.chances.get(GOVERNS, 0) for clause in quoted)
    return _chance(match) * (_UNTIED + tie(entry, subject)) * (_UNGOVERNING + governs) * prod(_factors(match, entry))


def _chance(match: Match) -> float:
    is_stated = any(match.names(name) for name in (ADMISSION, TELEHEALTH) if name in match.subject.added)
    return max(match.chance, _STATED if is_stated else _USUAL * _EACH_STEP**match.steps)


def _factors(match: Match, entry: Entry) -> Iterator[float]:
    subject, clause = match.subject, entry.clause
    cases = confines(entry, subject.vocabulary).facts
    lesser = (
        match.required is None and not all(each.has_ages for each in match.rule.only_if),
        match.rule.scope != "plan",
        match.rule.note is not None or (clause.note is None and clause.stance != "grants"),
        "is_inpatient" in cases and ADMISSION not in subject.steps,
        clause.chances.get("points_elsewhere", 0) >= _POINTING,
        clause.form == "heading" and entry.provision.own_end,  # It is joined to a first row, whatever that row is for.
        is_headed_otherwise(entry, subject),
    )
    yield _LESSER ** sum(map(bool, lesser))
    yield _POOR if _says_nothing(entry) else 1
    is_screening = subject.facts.get(PREVENTIVE) and SCREENING in subject.names
    is_routine = ROUTINE in cases or PREVENTIVE in subject.vocabulary.ancestors(match.attribute or subject.own)
    yield _POOR * _LESSER if is_screening and not is_routine else 1
    yield _by_its_names(entry, subject)
    is_remote = any(topic.attribute == TELEHEALTH and topic.chance >= _REMOTE for topic in clause.topics)
    if TELEHEALTH in subject.added and not is_remote:
        yield _POOR * _LESSER
    elif is_remote and TELEHEALTH not in subject.steps:
        yield _LESSER


def _by_its_names(entry: Entry, subject: Subject) -> float:
    """A short item is chiefly about the first service that it names, as in "Web visits for screening"."""
    named = services_in(entry, subject.vocabulary)
    factor = _NAMED if any(subject.profile.true.get(name) == 0 for name in named) else 1
    is_others = bool(named) and named[0] not in subject.names and named[0] not in ANY_SERVICE
    return factor * (tie(entry, subject) * 0.8 + 0.1 if is_others and len(entry.text) < _LONGEST_ITEM else 1)


def _says_nothing(entry: Entry) -> bool:
    """Whether the quotation would be a bare title or label, or a row whose cells give no price and no limit."""
    provision, clause = entry.provision, entry.clause
    if clause.form not in ("heading", "row"):
        return False
    rest = [each for each in provision.clauses if each is not clause]
    if clause.form == "heading" and not provision.notes:
        return all(each.stance in ("other", "points_elsewhere") for each in rest)
    is_label = (provision.own_end or len(provision.text)) < _LONGEST_LABEL
    filled = {at for at, note in enumerate(provision.notes) if not note.text.endswith(":")}
    cells = (each.chances for each in rest if each.note in filled)
    return is_label and not any(max(cell.get("gives_cost", 0), cell.get("limits", 0)) >= LIKELY for cell in cells)
