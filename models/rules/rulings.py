"""A builder's ruling on one kind of code, made with all the provisions that bear on it side by side."""

from collections.abc import Sequence

from covertrace.models.rules.match import Match
from covertrace.models.rules.subject import Subject
from covertrace.schemas.answers import Indication


def ruling(matches: Sequence[Match], subject: Subject) -> tuple[Indication, Match] | None:
    """The last ruling on exactly this code's own attributes. It gives way to a provision that lists the code."""
    own = {name for name, steps in subject.steps.items() if steps == 0}
    found = [
        match
        for match in matches
        if match.condition.prominence == "deciding" and set(match.condition.attributes) == own
    ]
    if not found or any(match.kind == "code" and match.rule.effect in ("cover", "exclude") for match in matches):
        return None
    match = found[-1]
    if match.rule.effect == "escalate":
        return "escalated", match
    covers = match.rule.effect == "cover"
    if match.required is False:
        return ("excluded", match) if covers else None
    if match.excepted:
        return "excluded" if covers else "covered", match
    if match.required is None or match.excepted is None:
        return "conditional", match
    return "covered" if covers else "excluded", match
