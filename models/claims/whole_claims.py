"""Reading the lines of one claim together: anesthesia, pathology and facility fees follow their operation."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary, load_vocabulary
from covertrace.schemas.answers import Answer, Finding, answer

POLICY = "follows_the_operation"
MAX_LINES = 1000  # An institutional claim may have 999. Any more under one number are not read together.
WINDOW = 250_000  # Answers held at once. A claim's lines are found if they are adjacent, or lie in one such run.
_ANCILLARY = frozenset({"is_anesthesia", "is_pathology"})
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
_OTHER_CARE = frozenset(
    {"is_office_visit", "is_emergency_care", "is_treatment_therapies", "is_maternity_care", "is_behavioral_health"}
)
_STRICTNESS = {"covered": 0, "escalated": 0, "conditional": 1, "excluded": 2}


Settled = Callable[[Answer], bool]


def read_together(answers: Iterable[Answer], settled: Settled | None = None) -> Iterator[Answer]:
    """The answers, in order, with each ancillary line's adjusted to its operation's. Others pass unchanged.

    A line that reviewers have `settled` keeps its indication, and at most gains a note.
    """
    held: list[Answer] = []
    for given in answers:
        if len(held) >= WINDOW and (given.request.claim != held[-1].request.claim or len(held) >= 2 * WINDOW):
            yield from _read_claims(held, settled)
            held = []
        if held or given.request.claim:
            held.append(given)
        else:
            yield given
    yield from _read_claims(held, settled)


def _read_claims(answers: list[Answer], settled: Settled | None) -> list[Answer]:
    claims: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, given in enumerate(answers):
        if given.request.claim:
            claims[given.request.plan_id, given.request.claim].append(at)
    vocabulary = load_vocabulary() if claims else None
    for places in claims.values():
        lines = [answers[at] for at in places]
        if vocabulary and 1 < len(lines) <= MAX_LINES and any(_STRICTNESS[line.finding.indication] for line in lines):
            for at, line in zip(places, _read_claim(lines, vocabulary, settled), strict=True):
                answers[at] = line
    return answers


def _read_claim(lines: Sequence[Answer], vocabulary: Vocabulary, settled: Settled | None) -> Iterator[Answer]:
    """One claim's answers. A surgical DRG counts as the operation only if no other line has a code for one."""
    attributes = {line.request.code: vocabulary.profile(line.request.code).true.keys() for line in lines}
    surgical = [line for line in lines if not _OPERATIONS.isdisjoint(attributes[line.request.code])]
    operations = [line for line in surgical if not line.request.code.startswith(("REV", "DRG"))]
    operations = _distinct(operations or [line for line in surgical if line.request.code.startswith("DRG")])
    reasons = _distinct([line for line in lines if _is_other_care(line.request.code, attributes[line.request.code])])
    codes = {operation.request.code for operation in operations}
    for line in lines:
        code, day = line.request.code, line.request.service_date
        served = []
        if operations and code not in codes:
            if not _ANCILLARY.isdisjoint(attributes[code]):
                served = [each for each in operations if not day or each.request.service_date in (day, None)]
            elif code.startswith(("REV", "DRG")) and not _FACILITY_FEES.isdisjoint(attributes[code]):
                served = operations if "is_surgery" in attributes[code] else operations + reasons
        finding = _beside_operations(line.finding, served, is_settled=bool(served and settled and settled(line)))
        yield line if finding is line.finding else answer(line.request, line.versions, finding, line.answered_at)


def _is_other_care(code: str, attributes: Collection[str]) -> bool:
    """Whether a line shows that the member was there for more than an operation, as a DRG for pneumonia does."""
    return _OPERATIONS.isdisjoint(attributes) and (code.startswith("DRG") or not _OTHER_CARE.isdisjoint(attributes))


def _distinct(lines: Iterable[Answer]) -> list[Answer]:
    return list(
        {(each.request.code, each.request.service_date, each.finding.indication): each for each in lines}.values()
    )


def _beside_operations(own: Finding, operations: Sequence[Answer], *, is_settled: bool) -> Finding:
    """An ancillary line's finding, given the operations that it may have been for.

    It takes the answer of the best covered of them, if even that is stricter than its own. Otherwise it keeps its own,
    with a note if any of them is excluded.
    """
    if not operations or own.indication == "excluded" or own.reason not in (None, "plan_silent"):
        return own
    ranked = sorted(operations, key=lambda operation: _STRICTNESS[operation.finding.indication])
    best, worst = ranked[0], ranked[-1]
    if not is_settled and _STRICTNESS[best.finding.indication] > _STRICTNESS[own.indication]:
        return _with_answer_of(own, best)
    if worst.finding.indication == "excluded":
        note = f"Its claim also has {worst.request.code}, which the plan excludes: check whether this line served it."
        citations = own.citations + worst.finding.citations[:1]
        return replace(own, summary=f"{own.summary} {note}", citations=citations, signed_off=None)
    return own


def _with_answer_of(own: Finding, operation: Answer) -> Finding:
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
        signed_off=None,
        policy=POLICY,
    )
