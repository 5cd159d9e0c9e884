"""What is compared: the constant answer, a retriever alone, and the retriever with the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.evaluation.figures import Said, figures
from covertrace.models.retrieval.labelled.plans import LabelledPlan
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.builders import build_rules
from covertrace.schemas.answers import Indication
from covertrace.schemas.requests import Ranking, Request

CONSTANT, UNTRAINED, TRAINED, WITH_RULES = "always covered", "untrained", "trained", "trained, with rules"
Results = dict[str, dict[str, list[Said]]]


def evaluate(
    plans: Sequence[LabelledPlan],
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


def alone(labelled: LabelledPlan, rankings: Sequence[Ranking]) -> Iterator[Said]:
    """The answer is the kind of the best passage, before any threshold."""
    kinds: dict[str, Indication] = {
        provision.id: "covered" if provision.kind == "benefit" else "excluded" for provision in labelled.plan.provisions
    }
    for row, ranking in zip(labelled.rows, rankings, strict=True):
        ids = [passage.provision_id for passage in ranking.nearest]
        yield Said(row, kinds[ids[0]], ids, ranking.nearest[0].probability) if ids else Said(row, "escalated")


def with_rules(labelled: LabelledPlan, rankings: Sequence[Ranking], vocabulary: Vocabulary) -> Iterator[Said]:
    assessor = Assessor(labelled.plan, build_rules(labelled.plan, vocabulary), vocabulary)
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
