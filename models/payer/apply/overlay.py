"""The last step of an answer: the payer's lists and policies are laid over what the plan says. The plan comes first."""

from collections.abc import Collection, Hashable, Sequence
from datetime import date
from itertools import groupby

from cachetools import LRUCache
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.apply.exclusions import PlanExclusions
from covertrace.models.payer.apply.findings import CONFIDENCE, also_citing, asking, in_doubt
from covertrace.models.payer.apply.lookup import MatchedRow, PayerDocuments
from covertrace.models.payer.apply.policies import with_criteria
from covertrace.models.payer.apply.qualifiers import QualifiedRow, qualified_rows
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.payer import CodeStatus
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request

_MOST_ROWS = 3
_REMEMBERED = 1 << 14


class DocumentOverlay:
    """Serves one plan. No document changes the indication of a code that a reviewer has `corrected` by itself."""

    def __init__(self, plan: Plan, vocabulary: Vocabulary, corrected: Collection[str] = ()) -> None:
        self._vocabulary, self._corrected, self._exclusions = vocabulary, corrected, PlanExclusions(plan)
        self._applied: LRUCache[Hashable, tuple[Finding, Finding]] = LRUCache(_REMEMBERED)

    def __call__(self, request: Request, finding: Finding, documents: PayerDocuments) -> Finding:
        """Requests that no document tells apart share one finding."""
        if not documents.lists(request.code):
            return finding
        day = request.service_date or date.today()
        case = request.age, request.diagnoses, request.place_of_service, *request.facts.items()
        key = id(finding), documents.version, request.code, day, case
        if (applied := self._applied.get(key)) is None:
            # The plan's finding is kept too, so that no other can come to have its id.
            applied = self._applied[key] = finding, self._apply(request, finding, documents, day)
        return applied[1]

    def _apply(self, request: Request, finding: Finding, documents: PayerDocuments, day: date) -> Finding:
        matches = list(documents.matches(request.code, day))
        rulings = self._rows(matches, "not_covered", request)
        criteria = self._rows(matches, "has_criteria", request)
        is_decided = finding.indication == "excluded" or finding.reason == "description_mismatch"
        if is_decided or request.code in self._corrected:
            finding = also_citing(finding, [row.match.cite(request.code) for row in rulings[:1] + criteria[:1]])
            finding = also_citing(finding, [self._clause_for(row.match, finding) for row in rulings[:1]])
        elif firm := next((row for row in rulings if row.holds), None):
            finding = self._ruled_out(finding, request.code, firm.match)
        else:
            finding = self._maybe_ruled_out(finding, request.code, rulings) if rulings else finding
            for _, rows in groupby(criteria, lambda row: row.match.indexed):
                finding = with_criteria(finding, request, list(rows))
        needed, waived = (
            self._rows(matches, "needs_authorization", request),
            self._rows(matches, "needs_no_authorization", request),
        )
        finding = _with_authorization(finding, request.code, needed, waived)
        for each in documents.out_of_force(request.code, day):
            note = (
                f"“{each.source.document_id}” lists this code, but no version of it is in force on the day of service."
            )
            finding = replace(finding, summary=f"{finding.summary} {note}")
        return finding

    def _rows(self, matches: Sequence[MatchedRow], status: CodeStatus, request: Request) -> list[QualifiedRow]:
        """The rows of one status that hold, or may."""
        if not (some := [match for match in matches if match.listing.status == status]):
            return []
        is_unlisted = self._vocabulary.profile(request.code).unlisted
        return [row for row in qualified_rows(some, request, is_unlisted=is_unlisted) if row.holds is not False]

    def _clause_for(self, match: MatchedRow, finding: Finding | None = None) -> Citation | None:
        """The plan's clause that gives a row its force, unless a finding cites that provision already."""
        clause = self._exclusions.of(
            match.listing.excerpt.text, match.section.lead_in, " ".join(match.listing.excerpt.heading)
        )
        is_cited = clause and finding and any(each.provision_id == clause.provision_id for each in finding.citations)
        return None if is_cited else clause

    def _ruled_out(self, finding: Finding, code: str, match: MatchedRow) -> Finding:
        row, title = match.cite(code), match.indexed.source.document_id
        clause = self._clause_for(match)
        plan_lists_it = finding.policy == "listed_code"
        if clause and not plan_lists_it:
            return Finding(
                indication="excluded",
                summary=f"“{title}” lists {code} as not covered, and an exclusion of the plan gives that force.",
                policy="document_excludes",
                confidence=CONFIDENCE,
                rule="listed_as_not_covered",
                attributes=finding.attributes,
                citations=(row, clause),
                overrode=(finding.rule,) if finding.rule else (),
            )
        conflict = "the plan itself lists the code" if plan_lists_it else "no exclusion of the plan gives that force"
        return Finding(
            indication="escalated",
            reason="rules_conflict",
            summary=f"“{title}” lists {code} as not covered, but {conflict}.",
            policy="document_lacks_force",
            confidence=0,
            attributes=finding.attributes,
            citations=(row, *finding.citations[:2]),
        )

    def _maybe_ruled_out(self, finding: Finding, code: str, rows: Sequence[QualifiedRow]) -> Finding:
        asked = {fact: question for row in rows for fact, question in row.question.items()}
        cited = list({next(iter(row.question)): row.match.cite(code) for row in reversed(rows)}.values())[::-1]
        title = rows[0].match.indexed.source.document_id
        clause = self._clause_for(rows[0].match)
        if finding.indication == "escalated" and clause:
            finding = Finding(
                indication="conditional", summary="", rule="listed_as_not_covered", attributes=finding.attributes
            )
        citations = dict.fromkeys(filter(None, (*cited[:_MOST_ROWS], clause, *finding.citations)))
        sentence = f"“{title}” lists {code} as not covered in some cases."
        doubted = in_doubt(replace(finding, citations=tuple(citations)), "document_may_exclude", sentence, asked)
        return replace(doubted, summary=doubted.summary.strip())


def _with_authorization(
    finding: Finding, code: str, needed: Sequence[QualifiedRow], waived: Sequence[QualifiedRow]
) -> Finding:
    """A list adds to what the plan asks, and lifts only what the plan says may be required."""
    if needed:
        row = next((row for row in needed if row.holds), needed[0])
        is_sure = row.holds and not waived and finding.prior_auth is not False
        if not is_sure and finding.prior_auth and not finding.prior_auth_tentative:
            return also_citing(finding, [row.match.cite(code)])
        asked = {} if row.holds else {fact: question for each in needed for fact, question in each.question.items()}
        return replace(
            asking(finding, asked),
            prior_auth=True,
            prior_auth_tentative=not is_sure,
            prior_auth_citation=row.match.cite(code),
        )
    if (waiver := next((row for row in waived if row.holds), None)) and (
        not finding.prior_auth or finding.prior_auth_tentative
    ):
        return replace(
            finding, prior_auth=False, prior_auth_tentative=False, prior_auth_citation=waiver.match.cite(code)
        )
    return finding
