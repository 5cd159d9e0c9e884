"""The changes that a list or policy makes to a finding."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from covertrace.schemas.answers import Citation, Finding

# There are no labelled answers to fit this on, so it is stated: an answer that rests on a row is never surer.
CONFIDENCE = 0.85


def lowered(finding: Finding) -> Finding:
    """A finding that a document has changed is no longer the one that a person signed off."""
    confidence = CONFIDENCE if finding.confidence is None else min(finding.confidence, CONFIDENCE)
    return replace(finding, confidence=confidence, signed_off=None)


def also_citing(finding: Finding, citations: Iterable[Citation | None]) -> Finding:
    return replace(finding, citations=tuple(dict.fromkeys((*finding.citations, *filter(None, citations)))))


def asking(finding: Finding, questions: Mapping[str, str]) -> Finding:
    asked = dict(zip(finding.question_facts, finding.questions, strict=False)) | dict(questions)
    return replace(finding, questions=tuple(asked.values()), question_facts=tuple(asked))


def in_doubt(finding: Finding, policy: str, sentence: str, questions: Mapping[str, str]) -> Finding:
    """A benefit now turns on some questions. What was escalated stays so, since no document can grant a benefit."""
    finding = replace(asking(finding, questions), summary=f"{finding.summary} {sentence}")
    if finding.indication == "escalated":
        return finding
    outside = None if finding.out_of_network == "conditional" else finding.out_of_network
    return replace(lowered(finding), indication="conditional", policy=policy, out_of_network=outside)
