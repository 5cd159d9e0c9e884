"""Labelled codes, each with its plan's candidate clauses and their grades."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.candidates import DETAILS, Candidates, Role, governing
from covertrace.models.retrieval.choices import Sides
from covertrace.models.retrieval.details import DECIDED, REQUIRED, Details, Found, Stating
from covertrace.models.retrieval.features import Comparison, Query, make_query
from covertrace.models.retrieval.index import Index
from covertrace.models.retrieval.priors import link_events, tally
from covertrace.models.retrieval.service import service_of
from covertrace.models.training.labels.files import LabelledPlan
from covertrace.models.training.labels.format import Governing, Label
from covertrace.models.training.labels.grading import Finder
from covertrace.schemas.plans import Plan


@dataclass
class Case:
    """`grades` holds, for each role that the label speaks of, a grade for each of that role's `candidates`.

    `is_lost` says that the label cites something which is not among the plan's operative clauses.
    """

    label: Label
    fold: int
    index: Index
    query: Query
    finder: Finder
    stating: dict[Role, Stating]
    is_lost: bool = False
    is_composed: bool = False
    candidates: dict[Role, Candidates] = field(default_factory=dict)
    grades: dict[Role, Floats] = field(default_factory=dict)

    def sides(self, chances: Floats) -> Sides:
        return Sides(Comparison(self.index, self.query), self.candidates["governing"], chances)

    def add_details(self, chances: Floats, outlook: Floats) -> dict[Role, Found]:
        """Find and grade the other roles' candidates, given the governing ones' chances."""
        details = Details(Comparison(self.index, self.query), self.candidates["governing"], chances, outlook)
        found = {role: details.of(role, stating) for role, stating in self.stating.items()}
        for role, each in found.items():
            self.candidates[role] = each.candidates
            if (wanted := self._wanted(role)) is not None:
                self.grades[role] = self.finder.grades(wanted, exact=True)[each.candidates.places]
        return found

    def _wanted(self, role: Role) -> tuple[Governing, ...] | None:
        """What the label cites for a detail; None if it does not say. A conditional answer always has a criterion."""
        label = self.label
        wanted: tuple[Governing, ...] | None = getattr(label, role)
        if label.indication not in ("covered", "conditional"):
            return None
        return wanted or None if role == "criteria" and label.indication == "conditional" else wanted

    @property
    def _prior_auth(self) -> bool | None:
        return self.label.prior_auth if self.label.indication in ("covered", "conditional") else None

    def has(self, role: Role) -> Floats | None:
        """Whether a detail holds for the service, as a target; None if the label does not say.

        A label may cite a waiver for authorization, so its `prior_auth` comes first.
        """
        wanted = self._wanted(role)
        holds = None if wanted is None else bool(wanted)
        if role == "authorization" and self._prior_auth is not None:
            holds = self._prior_auth
        return None if holds is None else np.array([holds], np.float32)

    def counts(self) -> Counter[str]:
        """What the case adds to the priors. What a composed plan covers was drawn by lot, so it adds nothing."""
        if self.is_composed:
            return Counter()
        events: list[str] = [self.label.indication]
        for role, grades in self.grades.items():
            links = self.candidates[role].links
            cited = {link for link, grade in zip(links, grades, strict=True) if grade}
            events += link_events(role, set(links), cited)
        events += [role for role in DETAILS if self._wanted(role) or (role == "authorization" and self._prior_auth)]
        events += {None: [], False: [DECIDED], True: [DECIDED, REQUIRED]}[self._prior_auth]
        return tally(self.query.service, events)


def cases_of(plan: Plan, labelled: LabelledPlan, fold: int, vocabulary: Vocabulary) -> Iterator[Case]:
    index = Index(plan, vocabulary)
    if not index.size:
        return
    finder, stating = Finder(index), {role: Stating.of(index, role) for role in DETAILS}
    for label in labelled.labels:
        query = make_query(service_of(vocabulary, label.code, label.description), vocabulary)
        found, grades = governing(Comparison(index, query)), finder.grades(label.provisions)
        case = Case(
            label,
            fold,
            index,
            query,
            finder,
            stating,
            is_composed=labelled.is_composed,
            candidates={"governing": found},
        )
        case.is_lost = label.indication != "escalated" and not grades.any()
        case.grades["governing"] = grades[found.places] * (label.indication != "escalated")
        yield case
