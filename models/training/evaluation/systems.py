"""What is compared: the constant answer, a retriever alone, and the retriever with the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import ClauseFolder
from covertrace.models.clauses.retyping import current
from covertrace.models.retrieval.index import Index
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.write.local import write_rules
from covertrace.models.rules.write.rule_sets import seal
from covertrace.models.training.evaluation.figures import Row, Said, figures
from covertrace.models.training.labels.files import LabelledPlan
from covertrace.models.training.labels.grading import Finder
from covertrace.schemas.answers import Indication
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request

CONSTANT, UNTRAINED, TRAINED, WITH_RULES = "always covered", "untrained", "trained", "trained, with rules"
Results = dict[str, dict[str, list[Said]]]


class TiedPlan(NamedTuple):
    """A plan, with its labels tied to its provisions."""

    name: str
    plan: Plan
    rows: list[Row]


def tie(labelled: LabelledPlan, vocabulary: Vocabulary, reader: ClauseFolder) -> TiedPlan:
    plan = current(labelled.read(reader), vocabulary, reader)
    index = Index(plan, vocabulary)
    finder, rows = Finder(index), []
    for label in labelled.labels:
        places = finder.grades(label.provisions if label.indication != "escalated" else ()).nonzero()[0]
        rows.append(Row(label, frozenset(index.entries[at].provision.id for at in places)))
    return TiedPlan(labelled.name, plan, rows)


def evaluate(
    plans: Sequence[TiedPlan],
    vocabulary: Vocabulary,
    retrievers: Mapping[str, Retriever],
    on_row: Callable[[], None] = lambda: None,
) -> Results:
    """What each system said, by plan and then by system. `retrievers` holds TRAINED and perhaps UNTRAINED."""
    results: Results = {}
    for labelled in plans:
        systems = results.setdefault(labelled.name, defaultdict(list))
        systems[CONSTANT] += [Said(row, "covered") for row in labelled.rows]
        for name, retriever in retrievers.items():
            rankings = []
            for ranking in retriever.rank(labelled.plan, [(r.label.code, r.label.description) for r in labelled.rows]):
                rankings.append(ranking)
                on_row()
            systems[name] += alone(labelled, rankings)
            if name == TRAINED:
                systems[WITH_RULES] += with_rules(labelled, rankings, vocabulary)
    return results


def alone(labelled: TiedPlan, rankings: Sequence[Ranking]) -> Iterator[Said]:
    """The answer is the kind of the best passage, before any threshold."""
    kinds: dict[str, Indication] = {
        provision.id: "excluded" if provision.kind == "exclusion" else "covered"
        for provision in labelled.plan.provisions
    }
    for row, ranking in zip(labelled.rows, rankings, strict=True):
        ids = [passage.provision_id for passage in ranking.nearest]
        yield Said(row, kinds[ids[0]], ids, ranking.nearest[0].probability) if ids else Said(row, "escalated")


def with_rules(labelled: TiedPlan, rankings: Sequence[Ranking], vocabulary: Vocabulary) -> Iterator[Said]:
    """The rules come from the clauses as the model being scored has read them, which may not be the one in use."""
    plan = labelled.plan
    rule_set = seal(plan, write_rules(plan, vocabulary), vocabulary.version, "local", plan.read_by)
    assessor = Assessor(plan, rule_set, vocabulary)
    for row, ranking in zip(labelled.rows, rankings, strict=True):
        request = Request(request_id="", plan_id=labelled.name, code=row.label.code, description=row.label.description)
        finding = assessor.assess(request, ranking)
        yield Said(row, finding.indication, [citation.provision_id for citation in finding.citations])


def pooled(results: Results) -> dict[str, list[Said]]:
    """Each system's answers on all the plans."""
    systems = next(iter(results.values()))
    return {name: [said for plan in results.values() for said in plan[name]] for name in systems}


def table(results: Results, threshold: float) -> Iterator[dict[str, Any]]:
    """A row for each plan and system, and then for all the plans together."""
    for plan, systems in [*results.items(), ("all plans", pooled(results))]:
        for system, answers in systems.items():
            yield {"plan": plan, "system": system, "rows": len(answers)} | figures([a.at(threshold) for a in answers])
