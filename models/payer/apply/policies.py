"""What a medical policy's criteria make of a finding. They can hold a benefit back, and never grant one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from covertrace.models.payer.apply.checklist import Evaluated, evaluated, settled
from covertrace.models.payer.apply.findings import also_citing, in_doubt, lowered
from covertrace.models.payer.apply.lookup import IndexedDocument
from covertrace.models.payer.apply.qualifiers import QualifiedRow, quoted
from covertrace.models.rules.decide.subject import Truth, all_of, any_of
from covertrace.schemas.answers import Check, Citation, Finding
from covertrace.schemas.payer import Criterion, Section, Statement
from covertrace.schemas.requests import Request

ALL_MET = "criteria_met"  # The fact that answers for a whole checklist.


class _Route(NamedTuple):
    """One way to meet a policy: a statement, with its table's diagnoses as one more thing that it asks."""

    statement: Statement
    tree: Evaluated


def with_criteria(finding: Finding, request: Request, rows: Sequence[QualifiedRow]) -> Finding:
    """Lay one policy's criteria, from its rows that hold or may, over a finding that is not an exclusion."""
    indexed = rows[0].match.indexed
    routes = list({route.statement: route for row in rows for route in _routes(row, request)}.values())
    routes = [route for route in routes if route.tree.own is not False] or routes  # Those for the member's age.
    met: Truth = request.facts.get(ALL_MET, any_of(route.tree.met for route in routes) if routes else None)
    listed = [row.match.cite(request.code) for row in rows]
    finding = replace(
        also_citing(finding, listed[:1]),
        criteria=(*(indexed.cite(route.statement.excerpt, "other") for route in routes), *finding.criteria),
        checklist=(*finding.checklist, *(check for route in routes for check in _checks(route.tree, indexed))),
    )
    name = f"The policy “{indexed.source.document_id}”"
    if met:
        return replace(finding, summary=f"{finding.summary} {name} has criteria, which the request meets.")
    if met is False and any(row.holds for row in rows):
        return _unmet(finding, name, [indexed.cite(each.excerpt, "other") for r in routes for each in r.tree.failed()])
    asked = {} if any(row.holds for row in rows) else {fact: q for row in rows for fact, q in row.question.items()}
    if met is None:
        asked |= {each.fact: _question(each) for route in routes for each in route.tree.open()}
        asked |= {} if routes else {ALL_MET: f"Does the request meet the criteria of “{indexed.source.document_id}”?"}
    return in_doubt(finding, "policy_sets_criteria", f"{name} has criteria that the request does not settle.", asked)


def _routes(row: QualifiedRow, request: Request) -> Iterator[_Route]:
    besides = tuple(_diagnoses(row.match.section, request))
    for number in row.match.listing.statements:
        statement = row.match.indexed.document.statements[number]
        tree = evaluated(statement.criteria, request)
        yield _Route(statement, tree._replace(met=all_of([tree.met, *(each.met for each in besides)]), besides=besides))


def _diagnoses(section: Section, request: Request) -> Iterator[Evaluated]:
    """A barred diagnosis fails the request, unless it has a covered one too."""
    covered = section.diagnoses and evaluated([replace(section.diagnoses, depth=1)], request)
    if section.barred_diagnoses and settled(section.barred_diagnoses, request) and not (covered and covered.met):
        yield Evaluated(replace(section.barred_diagnoses, depth=1), False, False, ())
    elif covered:
        yield covered


def _checks(tree: Evaluated, indexed: IndexedDocument) -> Iterator[Check]:
    for node in tree.walk():
        each = node.criterion
        citation = indexed.cite(each.excerpt, "other")
        yield Check(
            fact=each.fact, citation=citation, met=node.met, depth=each.depth, joins=each.joins, at_least=each.at_least
        )


def _question(criterion: Criterion) -> str:
    if criterion.joins:
        return f"Apart from the list under it, is this met: {quoted(criterion)}?"
    is_table = criterion.diagnoses and criterion.necessary
    return f"{'Is the diagnosis one of these' if is_table else 'Is this met'}: {quoted(criterion)}?"


def _unmet(finding: Finding, name: str, failed: Sequence[Citation]) -> Finding:
    return replace(
        lowered(finding),
        indication="escalated",
        reason="criteria_unmet",
        policy="policy_criteria_unmet",
        summary=f"{name} has criteria that the request does not meet as it stands, so a clinician must look.",
        citations=tuple(dict.fromkeys((*failed[:3], *finding.citations))),
        questions=(),
        question_facts=(),
    )
