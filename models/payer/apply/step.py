"""The last step of an answer: the payer's lists and policies are laid over what the plan says. The plan comes first."""

from collections.abc import Collection, Hashable, Sequence
from datetime import date
from itertools import groupby

from cachetools import LRUCache
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.apply.findings import CONFIDENCE, also_citing, asking, in_doubt
from covertrace.models.payer.apply.force import Force
from covertrace.models.payer.apply.policies import with_criteria
from covertrace.models.payer.apply.qualifiers import Held, held
from covertrace.models.payer.apply.shelf import Hit, Shelf
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.payer import Standing
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request

_MOST_ROWS = 3
_REMEMBERED = 1 << 14


class PayerStep:
    """Serves one plan. No document changes the indication of a code that a reviewer has `corrected` by itself."""

    def __init__(self, plan: Plan, vocabulary: Vocabulary, corrected: Collection[str] = ()) -> None:
        self._vocabulary, self._corrected, self._force = vocabulary, corrected, Force(plan)
        self._laid: LRUCache[Hashable, tuple[Finding, Finding]] = LRUCache(_REMEMBERED)

    def __call__(self, request: Request, finding: Finding, shelf: Shelf) -> Finding:
        """Requests that no document tells apart share one finding."""
        if not shelf.lists(request.code):
            return finding
        day = request.service_date or date.today()
        case = request.age, request.diagnoses, request.place_of_service, *request.facts.items()
        key = id(finding), shelf.version, request.code, day, case
        if (laid := self._laid.get(key)) is None:
            # The plan's finding is kept too, so that no other can come to have its id.
            laid = self._laid[key] = finding, self._lay(request, finding, shelf, day)
        return laid[1]

    def _lay(self, request: Request, finding: Finding, shelf: Shelf, day: date) -> Finding:
        hits = list(shelf.hits(request.code, day))
        rulings = self._rows(hits, "not_covered", request)
        criteria = self._rows(hits, "has_criteria", request)
        is_decided = finding.indication == "excluded" or finding.reason == "description_mismatch"
        if is_decided or request.code in self._corrected:
            finding = also_citing(finding, [row.hit.cite(request.code) for row in rulings[:1] + criteria[:1]])
            finding = also_citing(finding, [self._clause_for(row.hit, finding) for row in rulings[:1]])
        elif firm := next((row for row in rulings if row.holds), None):
            finding = self._ruled_out(finding, request.code, firm.hit)
        else:
            finding = self._maybe_ruled_out(finding, request.code, rulings) if rulings else finding
            for _, rows in groupby(criteria, lambda row: row.hit.indexed):
                finding = with_criteria(finding, request, list(rows))
        needed, waived = (
            self._rows(hits, "needs_authorization", request),
            self._rows(hits, "needs_no_authorization", request),
        )
        finding = _with_authorization(finding, request.code, needed, waived)
        for each in shelf.out_of_force(request.code, day):
            note = (
                f"“{each.source.document_id}” lists this code, but no version of it is in force on the day of service."
            )
            finding = replace(finding, summary=f"{finding.summary} {note}")
        return finding

    def _rows(self, hits: Sequence[Hit], standing: Standing, request: Request) -> list[Held]:
        """The rows of one standing that hold, or may."""
        if not (some := [hit for hit in hits if hit.listing.standing == standing]):
            return []
        is_unlisted = self._vocabulary.profile(request.code).unlisted
        return [row for row in held(some, request, is_unlisted=is_unlisted) if row.holds is not False]

    def _clause_for(self, hit: Hit, finding: Finding | None = None) -> Citation | None:
        """The plan's clause that gives a row its force, unless a finding cites that provision already."""
        clause = self._force.of(hit.listing.excerpt.text, hit.section.lead_in, " ".join(hit.listing.excerpt.heading))
        is_cited = clause and finding and any(each.provision_id == clause.provision_id for each in finding.citations)
        return None if is_cited else clause

    def _ruled_out(self, finding: Finding, code: str, hit: Hit) -> Finding:
        row, title = hit.cite(code), hit.indexed.source.document_id
        clause = self._clause_for(hit)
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

    def _maybe_ruled_out(self, finding: Finding, code: str, rows: Sequence[Held]) -> Finding:
        asked = {fact: question for row in rows for fact, question in row.question.items()}
        cited = list({next(iter(row.question)): row.hit.cite(code) for row in reversed(rows)}.values())[::-1]
        title = rows[0].hit.indexed.source.document_id
        clause = self._clause_for(rows[0].hit)
        if finding.indication == "escalated" and clause:
            finding = Finding(
                indication="conditional", summary="", rule="listed_as_not_covered", attributes=finding.attributes
            )
        citations = dict.fromkeys(filter(None, (*cited[:_MOST_ROWS], clause, *finding.citations)))
        sentence = f"“{title}” lists {code} as not covered in some cases."
        doubted = in_doubt(replace(finding, citations=tuple(citations)), "document_may_exclude", sentence, asked)
        return replace(doubted, summary=doubted.summary.strip())


def _with_authorization(finding: Finding, code: str, needed: Sequence[Held], waived: Sequence[Held]) -> Finding:
    """A list adds to what the plan asks, and lifts only what the plan says may be required."""
    if needed:
        row = next((row for row in needed if row.holds), needed[0])
        is_sure = row.holds and not waived and finding.prior_auth is not False
        if not is_sure and finding.prior_auth and not finding.prior_auth_tentative:
            return also_citing(finding, [row.hit.cite(code)])
        asked = {} if row.holds else {fact: question for each in needed for fact, question in each.question.items()}
        return replace(
            asking(finding, asked),
            prior_auth=True,
            prior_auth_tentative=not is_sure,
            prior_auth_citation=row.hit.cite(code),
        )
    if (row := next((row for row in waived if row.holds), None)) and (
        not finding.prior_auth or finding.prior_auth_tentative
    ):
        return replace(finding, prior_auth=False, prior_auth_tentative=False, prior_auth_citation=row.hit.cite(code))
    return finding
