"""Reading the lines of one claim together: what only serves an operation follows the answer to that operation."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary, load_vocabulary
from covertrace.schemas.answers import Answer, Finding, answer

POLICY = "follows_the_operation"
MAX_LINES = 1000  # An institutional claim may have 999. More under one number are a batch, and are read one by one.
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
_OTHER_REASONS = frozenset(
    {"is_office_visit", "is_emergency_care", "is_treatment_therapies", "is_maternity_care", "is_behavioral_health"}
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
        if vocabulary and 1 < len(lines) <= MAX_LINES and any(_STRICTNESS[line.finding.indication] for line in lines):
            for at, line in zip(places, _claim(lines, vocabulary), strict=True):
                answers[at] = line
    return answers


def _claim(lines: Sequence[Answer], vocabulary: Vocabulary) -> Iterator[Answer]:
    """A DRG stands for the operation only on a claim that has no code for it."""
    kinds = {line.request.code: vocabulary.profile(line.request.code).true.keys() for line in lines}
    surgical = [line for line in lines if not _OPERATIONS.isdisjoint(kinds[line.request.code])]
    operations = [line for line in surgical if not line.request.code.startswith(("REV", "DRG"))]
    operations = _distinct(operations or [line for line in surgical if line.request.code.startswith("DRG")])
    reasons = _distinct([line for line in lines if _is_another_reason(line.request.code, kinds[line.request.code])])
    codes = {operation.request.code for operation in operations}
    for line in lines:
        code, day = line.request.code, line.request.service_date
        served = []
        if operations and code not in codes:
            if not _SERVES_AN_OPERATION.isdisjoint(kinds[code]):
                served = [each for each in operations if not day or each.request.service_date in (day, None)]
            elif code.startswith(("REV", "DRG")) and not _FACILITY_FEES.isdisjoint(kinds[code]):
                served = operations if "is_surgery" in kinds[code] else operations + reasons
        finding = _following(line.finding, served)
        yield line if finding is line.finding else answer(line.request, line.versions, finding, line.answered_at)


def _is_another_reason(code: str, kinds: Collection[str]) -> bool:
    """Whether a line shows that the member was there for more than an operation, as a DRG for pneumonia does."""
    return _OPERATIONS.isdisjoint(kinds) and (code.startswith("DRG") or not _OTHER_REASONS.isdisjoint(kinds))


def _distinct(lines: Iterable[Answer]) -> list[Answer]:
    return list(
        {(each.request.code, each.request.service_date, each.finding.indication): each for each in lines}.values()
    )


def _following(own: Finding, operations: Sequence[Answer]) -> Finding:
    """The line may have served any of these, so it follows the most favourable, if that is stricter."""
    if not operations or own.indication == "excluded" or own.reason not in (None, "plan_silent"):
        return own
    ranked = sorted(operations, key=lambda operation: _STRICTNESS[operation.finding.indication])
    best, worst = ranked[0], ranked[-1]
    if _STRICTNESS[best.finding.indication] > _STRICTNESS[own.indication]:
        return _taking(own, best)
    if worst.finding.indication == "excluded":
        note = f"Its claim also has {worst.request.code}, which the plan excludes: check whether this line served it."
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
