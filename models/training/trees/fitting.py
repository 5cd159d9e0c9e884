"""Fitting each booster on what the ones before it say of plans that they were not trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.candidates import DETAILS, Role
from covertrace.models.retrieval.choices import Choice, Sides
from covertrace.models.retrieval.details import Found, shared_out
from covertrace.models.retrieval.priors import INDICATIONS, Priors
from covertrace.models.retrieval.trees import Trees, predict
from covertrace.models.training.trees.cases import Case
from covertrace.schemas.base import InputError

_SECOND_ANSWER = 0.3  # The weight of a label's `also`, against its indication's.
_COMMON = {"verbosity": -1, "max_bin": 63, "deterministic": True, "force_col_wise": True, "objective": "cross_entropy"}
_RANKING = {"learning_rate": 0.08, "num_leaves": 48, "min_data_in_leaf": 60, "feature_fraction": 0.3, "lambda_l2": 20}
_PRESENCE = {"num_iterations": 300, "learning_rate": 0.05, "num_leaves": 16, "min_data_in_leaf": 25}
_PRESENCE |= {"feature_fraction": 0.2, "extra_trees": True}
_SETTINGS: dict[str, dict[str, Any]] = {
    "governing": _RANKING | {"num_iterations": 300},
    **{role: _RANKING | {"num_iterations": 100, "num_leaves": 24, "min_data_in_leaf": 40} for role in DETAILS},
    **{f"has_{role}": _RANKING | _PRESENCE for role in DETAILS},
    "indication": {"objective": "multiclass", "num_class": len(INDICATIONS), "num_iterations": 220, "lambda_l2": 10}
    | {"learning_rate": 0.05, "num_leaves": 16, "min_data_in_leaf": 30, "feature_fraction": 0.2, "extra_trees": True},
    "confidence": {"num_iterations": 160, "learning_rate": 0.06, "num_leaves": 12, "min_data_in_leaf": 100}
    | {"monotone_constraints": [1, 1, 1, -1]},
}
_FURTHER = {"num_iterations": 30, "learning_rate": 0.05, "min_data_in_leaf": 10, "lambda_l2": 10}


class Table(NamedTuple):
    """The rows that one case gives a booster, with their targets and weights. With no targets, they are only scored."""

    rows: Floats
    targets: Floats | None = None
    weights: Floats | None = None


class HeldOut(NamedTuple):
    """What the trees say of a case when its fold is left out of their training."""

    chances: dict[Role, Floats]
    outlook: Floats
    options: list[Choice]
    confidences: Floats


class Fitter:
    """With a `start`, each of its boosters gains a few small trees, so that a few labels change little."""

    def __init__(self, cases: Sequence[Case], start: Trees | None, seed: int, threads: int = 0) -> None:
        self._cases, self._start = cases, start
        self._common = _COMMON | {"seed": seed, "num_threads": threads}
        self._folds = np.array([case.fold for case in cases])
        self._boosters: dict[str, lightgbm.Booster] = {}
        self.without_fold = {fold: Trees({}, Priors(Counter())) for fold in set(self._folds.tolist())}

    def fit(self) -> tuple[Trees, list[HeldOut]]:
        cases, (_, priors) = self._cases, self._priors()
        chances: dict[Role, list[Floats]] = {"governing": self._role("governing", priors)[1]}
        sides = list(map(Case.sides, cases, chances["governing"]))
        tables = [_indication(case, side, own) for case, side, own in zip(cases, sides, priors, strict=True)]
        outlooks = [rows[0] for rows in self._booster("indication", tables)]
        options = [side.options() for side in sides]
        confidences = self._booster("confidence", list(map(_options, cases, sides, options, outlooks)))
        found = list(map(Case.add_details, cases, chances["governing"], outlooks))
        whole, priors = self._priors()
        chances |= {role: self._detail(role, [each[role] for each in found], priors) for role in DETAILS}
        by_case = ({role: each[at] for role, each in chances.items()} for at in range(len(cases)))
        return Trees(self._boosters, whole), list(map(HeldOut, by_case, outlooks, options, confidences))

    def _priors(self) -> tuple[Priors, list[Priors]]:
        """The priors from all the labels, and for each case those from the labels of the other folds."""
        by_fold = {fold: Counter[str]() for fold in set(self._folds.tolist())}
        for case in self._cases:
            by_fold[case.fold].update(case.counts())
        whole = sum(by_fold.values(), self._start.priors.counts if self._start else Counter())
        others = {fold: Priors(whole - counts) for fold, counts in by_fold.items()}
        self.without_fold = {fold: replace(each, priors=others[fold]) for fold, each in self.without_fold.items()}
        return Priors(whole), [others[case.fold] for case in self._cases]

    def _role(self, role: Role, priors: Sequence[Priors]) -> tuple[list[Floats], list[Floats]]:
        """Fit a role's booster. Give each case's rows, and their chances."""
        cases = self._cases
        rows = [
            case.candidates[role].with_priors(case.query.service, role, own)
            for case, own in zip(cases, priors, strict=True)
        ]
        grades = (None if case.is_lost else case.grades.get(role) for case in cases)
        return rows, self._booster(role, list(map(Table, rows, grades)))

    def _detail(self, role: Role, found: Sequence[Found], priors: Sequence[Priors]) -> list[Floats]:
        """Fit a detail's booster, and the one that says whether it holds at all. Give the chances of both."""
        cases, (rows, chances) = self._cases, self._role(role, priors)
        overall = map(Found.presence_row, found, rows, chances, (case.query.service for case in cases), priors)
        presences = self._booster(f"has_{role}", list(map(Table, overall, (case.has(role) for case in cases))))
        return list(map(shared_out, repeat(role), (each.candidates for each in found), chances, presences))

    def _booster(self, name: str, tables: Sequence[Table]) -> list[Floats]:
        """Fit one on all the cases, and give each case's outputs from one that did not see its fold."""
        self._boosters[name] = self._trained(name, tables)
        outputs: dict[int, Floats] = {}
        for fold in set(self._folds.tolist()):
            inside = np.flatnonzero(self._folds == fold).tolist()
            others = [table for table, own in zip(tables, self._folds, strict=True) if own != fold]
            booster = self._trained(name, others) if others or self._start else self._boosters[name]
            self.without_fold[fold].boosters[name] = booster
            outputs |= zip(inside, predict(booster, [tables[at].rows for at in inside]), strict=True)
        return [outputs[at] for at in range(len(tables))]

    def _trained(self, name: str, tables: Sequence[Table]) -> lightgbm.Booster:
        start = self._start.boosters[name] if self._start else None
        known = [(t.rows, t.targets, t.weights) for t in tables if t.targets is not None and len(t.rows)]
        if not known:
            if start is None:
                raise InputError(f"no label teaches the {name} trees, so they cannot be trained afresh")
            return start
        rows, targets = np.vstack([each[0] for each in known]), np.concatenate([each[1] for each in known])
        weights = np.concatenate([np.ones(len(rows)) if given is None else given for rows, _, given in known])
        settings: dict[str, Any] = self._common | _SETTINGS[name] | (_FURTHER if start else {})
        if "monotone_constraints" in settings:
            given = settings["monotone_constraints"]
            settings["monotone_constraints"] = given + [0] * (rows.shape[1] - len(given))
        return lightgbm.train(settings, lightgbm.Dataset(rows, targets, weight=weights), init_model=start)


def _indication(case: Case, sides: Sides, priors: Priors) -> Table:
    said = [INDICATIONS.index(each) for each in (case.label.indication, case.label.also) if each]
    weights = [1 - _SECOND_ANSWER, _SECOND_ANSWER] if case.label.also else [1.0]
    return Table(np.tile(sides.features(priors), (len(said), 1)), np.array(said, "f4"), np.array(weights, "f4"))


def _options(case: Case, sides: Sides, options: list[Choice], outlook: Floats) -> Table:
    return Table(sides.option_table(options, outlook), np.array([is_right(case, each) for each in options], "f4"))


def is_right(case: Case, option: Choice) -> bool:
    """The right indication, with a right clause where there is one to cite."""
    label = case.label
    is_cited = option.candidate is None or label.indication == "escalated" or case.grades["governing"][option.candidate]
    return option.indication in (label.indication, label.also) and bool(is_cited)
