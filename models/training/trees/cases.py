"""Labelled codes, each with its plan's candidate clauses and their grades."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.candidates import DETAILS, Candidates, Role, details, governing
from covertrace.models.retrieval.features import Comparison, Query, make_query
from covertrace.models.retrieval.index import Index
from covertrace.models.retrieval.priors import link_events, tally
from covertrace.models.retrieval.service import service_of
from covertrace.models.retrieval.weighing import Sides
from covertrace.models.training.labels.format import Label
from covertrace.models.training.labels.grading import Finder
from covertrace.schemas.plans import Plan


@dataclass
class Case:
    """`grades` holds, for each role that the label speaks of, a grade for each of that role's `candidates`.

    `is_lost` says that the label cites something which is not among the plan's working clauses.
    """

    label: Label
    fold: int
    index: Index
    query: Query
    finder: Finder
    is_lost: bool = False
    candidates: dict[Role, Candidates] = field(default_factory=dict)
    grades: dict[Role, Floats] = field(default_factory=dict)

    def add_details(self, chances: Floats) -> Sides:
        """Find and grade the other roles' candidates, given the governing ones' chances."""
        comparison = Comparison(self.index, self.query)
        for role in DETAILS:
            wanted = getattr(self.label, role)
            if role == "authorization" and wanted is None and self.label.prior_auth is False:
                wanted = ()
            found = details(comparison, role, self.candidates["governing"], chances)
            self.candidates[role] = found
            if wanted is not None and self.label.indication in ("covered", "conditional"):
                self.grades[role] = self.finder.grades(wanted, exact=True)[found.places]
        return Sides(comparison, self.candidates["governing"], chances)

    def has(self, role: Role) -> Floats | None:
        """Whether the label says that the plan states a detail for the service, as a target; None if it is silent."""
        label, wanted = self.label, getattr(self.label, role)
        stated = (
            (bool(wanted) or label.prior_auth) if role == "authorization" else None if wanted is None else bool(wanted)
        )
        is_known = stated is not None and label.indication in ("covered", "conditional")
        return np.array([stated], np.float32) if is_known else None

    def counts(self) -> Counter[str]:
        """What the case adds to the priors."""
        events: list[str] = [self.label.indication]
        for role, grades in self.grades.items():
            links = self.candidates[role].links
            cited = {link for link, grade in zip(links, grades, strict=True) if grade}
            events += link_events(role, set(links), cited)
        events += [role for role in DETAILS if (stated := self.has(role)) is not None and stated.any()]
        return tally(self.query.service, events)


def cases_of(plan: Plan, labels: Sequence[Label], fold: int, vocabulary: Vocabulary) -> Iterator[Case]:
    index = Index(plan, vocabulary)
    finder = Finder(index)
    for label in labels if index.size else ():
        query = make_query(service_of(vocabulary, label.code, label.description), vocabulary)
        found, grades = governing(Comparison(index, query)), finder.grades(label.provisions)
        case = Case(label, fold, index, query, finder, candidates={"governing": found})
        case.is_lost = label.indication != "escalated" and not grades.any()
        case.grades["governing"] = grades[found.places] * (label.indication != "escalated")
        yield case
