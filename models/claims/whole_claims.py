"""Reading the lines of one claim together: what only serves an operation follows the answer to that operation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from covertrace.models.attributes.codes import is_facility
from covertrace.models.attributes.vocabulary import Vocabulary, load_vocabulary
from covertrace.schemas.answers import Answer, Finding, answer

POLICY = "follows_the_operation"
WINDOW = 10_000  # A claim's lines are found if they follow one another, or lie in one run of this many.
_SERVES_AN_OPERATION = frozenset({"is_anesthesia", "is_pathology"})
# A facility's charges that belong to an operation on the same claim. An emergency visit or an ambulance does not.
_FACILITY_FEES = frozenset({"is_hospital_care", "is_laboratory", "is_endoscopy"})
# These are excluded or covered as operations, though the vocabulary does not file them all under surgery.
_OPERATIONS = frozenset(
    {
        "is_surgery",
        "is_refractive_surgery",
        "is_dental_surgery",
        "is_abortion",
        "is_sterilization_reversal",
        "is_egg_retrieval",
    }
)
_STRICTNESS = {"covered": 0, "escalated": 0, "conditional": 1, "excluded": 2}


def read_together(answers: Iterable[Answer]) -> Iterator[Answer]:
    """The answers, in order, with each line that serves an operation read beside it. Others pass unchanged."""
    held: list[Answer] = []
    for given in answers:
        if len(held) >= WINDOW and (given.request.claim != held[-1].request.claim or len(held) >= 2 * WINDOW):
            yield from _together(held)
            held = []
        if held or given.request.claim:
            held.append(given)
        else:
            yield given
    yield from _together(held)


def _together(answers: list[Answer]) -> list[Answer]:
    claims: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, given in enumerate(answers):
        if given.request.claim:
            claims[given.request.plan_id, given.request.claim].append(at)
    vocabulary = load_vocabulary() if claims else None
    for places in claims.values():
        lines = [answers[at] for at in places]
        if vocabulary and len(lines) > 1 and any(_STRICTNESS[line.finding.indication] for line in lines):
            for at, line in zip(places, _claim(lines, vocabulary), strict=True):
                answers[at] = line
    return answers


def _claim(lines: Sequence[Answer], vocabulary: Vocabulary) -> Iterator[Answer]:
    """A DRG stands for the operation only on a claim that has no code for it."""
    kinds = {line.request.code: vocabulary.profile(line.request.code).true.keys() for line in lines}
    surgical = [line for line in lines if not _OPERATIONS.isdisjoint(kinds[line.request.code])]
    operations = [line for line in surgical if not line.request.code.startswith(("REV", "DRG"))]
    operations = operations or [line for line in surgical if line.request.code.startswith("DRG")]
    codes = {operation.request.code for operation in operations}
    by_day: dict[object, dict[tuple[str, str], Answer]] = defaultdict(dict)
    for operation in operations:
        for day in (operation.request.service_date, "any"):
            by_day[day].setdefault((operation.request.code, operation.finding.indication), operation)
    for line in lines:
        code, day = line.request.code, line.request.service_date
        is_fee = is_facility(code) and not code.startswith("PCS") and not _FACILITY_FEES.isdisjoint(kinds[code])
        if code in codes or not (is_fee or not _SERVES_AN_OPERATION.isdisjoint(kinds[code])):
            yield line
        else:
            served = by_day["any"] if is_fee or day is None else by_day[day] | by_day[None]
            finding = _following(line.finding, list(served.values()))
            yield line if finding is line.finding else answer(line.request, line.versions, finding, line.answered_at)


def _following(own: Finding, operations: Sequence[Answer]) -> Finding:
    """The line may have served any of the operations, so it follows the most favourable, if that is stricter."""
    if not operations or own.indication == "excluded" or own.reason not in (None, "plan_silent"):
        return own
    ranked = sorted(operations, key=lambda operation: _STRICTNESS[operation.finding.indication])
    best, worst = ranked[0], ranked[-1]
    if _STRICTNESS[best.finding.indication] > _STRICTNESS[own.indication]:
        return _taking(own, best)
    if worst.finding.indication == "excluded":
        note = f"Its claim also has {worst.request.code}, which the plan excludes: check which operation it served."
        return replace(own, summary=f"{own.summary} {note}", citations=own.citations + worst.finding.citations[:1])
    return own


def _taking(own: Finding, operation: Answer) -> Finding:
    """The operation's indication, deciding quotation and questions, and then the line's own quotation."""
    theirs = operation.finding
    how = "which the plan excludes" if theirs.indication == "excluded" else "whose answer is conditional"
    opening = f"It goes with {operation.request.code} on the same claim, {how}."
    taken = Finding(indication=theirs.indication, summary="") if theirs.indication == "excluded" else own
    return replace(
        taken,
        indication=theirs.indication,
        summary=f"{opening} {theirs.summary}",
        reason=None,
        rule=theirs.rule,
        rule_id=theirs.rule_id,
        citations=theirs.citations[:1] + (() if own.reason else own.citations[:1]),
        questions=theirs.questions,
        question_facts=theirs.question_facts,
        confidence=None,
        policy=POLICY,
    )
