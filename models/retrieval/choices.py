"""From the scored clauses on both sides to the features of an indication, and of each answer that could be given."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covertrace.models.clauses.entries import Entry
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.candidates import Candidates
from covertrace.models.retrieval.features import FEATURES, OF_PLAN, OF_SERVICE, Comparison
from covertrace.models.retrieval.priors import INDICATIONS, Priors
from covertrace.schemas.requests import Indication

_OF_CLAUSE = len(FEATURES) - len(OF_SERVICE) - len(OF_PLAN)
_POOLED = (
    *("excepts", "as_provided", "sets_criteria", "narrow_conditions", "foreign_only_for", "foreign_provision_spares"),
    *("best_spares", "best_provision_spares", "best_about", "best_partly", "own_about", "possible_about", "is_child"),
    *("provision_excepts", "provision_criteria", "other_plan", "link_steps", "link_basic", "foreign_section_about"),
    *("provision_oldest", "provision_conditions", "own_named", "own_spares", "child_dental", "child_vision"),
)
_POOLED_AT = [FEATURES.index(name) for name in _POOLED]
_SHOWN = ("form", "kind", "governs", "grants", "excludes", "quoted_words", "link_steps", "link_basic", "best_about")
_SHOWN_AT = [FEATURES.index(name) for name in _SHOWN]
_TIES = ("best_about", "best_named", "best_partly", "own_about", "own_named", "parent_about", "closeness")
_TIES_AT = [FEATURES.index(name) for name in _TIES]
_SPARES_AT, _SPARED = FEATURES.index("best_spares"), 0.15
_TRIED, _PREFERENCE, _HARM = 2, 0.15, 1.3
_OPPOSITES: dict[Indication, Indication] = {"covered": "excluded", "excluded": "covered"}


class Choice(NamedTuple):
    """An answer that could be given: an indication, and the number of the candidate to quote."""

    indication: Indication
    candidate: int | None


class Sides:
    """The candidate benefits and the candidate exclusions, each best first."""

    def __init__(self, comparison: Comparison, candidates: Candidates, chances: Floats) -> None:
        self._query, self._of_plan, self._candidates = comparison.query, comparison.of_plan, candidates
        self._entries = [comparison.index.entries[at] for at in candidates.places.tolist()]
        self.order(chances)

    def order(self, chances: Floats) -> None:
        """Put the candidates in the order of these chances."""
        self._chances = chances
        self._order = np.argsort(-chances, kind="stable")
        excluding = self._candidates.excluding[self._order]
        self._sides = self._order[~excluding], self._order[excluding]

    def features(self, priors: Priors) -> Floats:
        """For each side: its best clause, its best chances, and its clauses' traits weighed by chance."""
        query, parts = self._query, []
        for side in self._sides:
            rows, chances = self._candidates.rows[side], self._chances[side]
            best = rows[0, :_OF_CLAUSE] if len(side) else np.full(_OF_CLAUSE, -1)
            weighed = rows[:, _POOLED_AT] * chances[:, None]
            parts += [best, np.pad(chances[:3], (0, 3))[:3], [chances.sum()]]
            parts += [weighed.max(0, initial=0), weighed.sum(0) / (chances.sum() + 0.05)]
        gives, takes = (self._chances[side[0]] if len(side) else 0 for side in self._sides)
        parts.append(self._leads())
        parts += [[gives - takes, min(gives, takes), max(gives, takes)], query.traits, self._of_plan]
        return np.concatenate([*parts, priors.of_service(query.service, INDICATIONS)], dtype=np.float32)

    def _leads(self) -> list[float]:
        """For each measure of closeness: the benefits' lead over the exclusions, and the lesser side's value."""
        rows, weights = self._candidates.rows, np.sqrt(self._chances)[:, None]
        gives, takes = ((rows[side][:, _TIES_AT] * weights[side]).max(0, initial=0) for side in self._sides)
        return [*(gives - takes), *np.minimum(gives, takes)]

    def options(self) -> list[Choice]:
        """A clause is offered only for an indication that its words could support. One of unknown stance never is."""
        return [*self._options("covered"), *self._options("excluded"), *self._options("conditional"), _ESCALATED]

    def _options(self, indication: Indication) -> Iterator[Choice]:
        is_spared = self._candidates.rows[:, _SPARES_AT] >= _SPARED
        fitting = (int(at) for at in self._order if _supports(self._entries[at], indication, is_spared[at]))
        return (Choice(indication, at) for at, _ in zip(fitting, range(_TRIED), strict=False))

    def option_table(self, options: list[Choice], outlook: Floats) -> Floats:
        """A row of features for each option. `outlook` is the chance of each of INDICATIONS."""
        return np.array([self._option_features(option, outlook) for option in options])

    def _option_features(self, option: Choice, outlook: Floats) -> Floats:
        own, at = INDICATIONS.index(option.indication), option.candidate
        quoted = [self._chances[at], self._chances.max() - self._chances[at]] if at is not None else [-1, -1]
        shown = self._candidates.rows[at, _SHOWN_AT] if at is not None else np.full(len(_SHOWN), -1)
        best = [self._chances[side[0]] if len(side) else 0 for side in self._sides]
        lead = outlook[own] - np.delete(outlook, own).max()
        return np.concatenate([[outlook[own], lead], quoted, [own], outlook, best, shown], dtype=np.float32)


_ESCALATED = Choice("escalated", None)


def _supports(entry: Entry, indication: Indication, is_spared: bool) -> bool:
    """An exclusion supports "covered" only where its exception spares this service."""
    clause = entry.clause
    if clause.stance == "unknown" or clause.chances.get("out_of_network_only", 0) >= 0.5:
        return False
    if indication == "covered":
        qualifies = clause.stance in ("sets_criteria", "limits", "gives_cost", "needs_authorization")
        is_benefit = clause.stance == "grants" or (qualifies and entry.provision.kind == "benefit")
        return is_benefit or (clause.chances.get("excepts", 0) >= 0.5 and (is_spared or clause.stance != "excludes"))
    return indication == "conditional" or clause.stance == "excludes"


def choice_order(options: list[Choice], confidences: Floats, outlook: Floats) -> list[int]:
    """The best option for each indication, best first.

    Confidence counts a second defensible answer as right, so the likelier first answer is preferred a little. The
    opposite pole is worse than any other miss, so its chance counts against "covered" and "excluded".
    """
    chance = dict(zip(INDICATIONS, outlook.tolist(), strict=True))
    risk = {pole: chance[opposite] for pole, opposite in _OPPOSITES.items()}
    merits = confidences + [_PREFERENCE * chance[each] - _HARM * risk.get(each, 0) for each, _ in options]
    best = {options[at].indication: int(at) for at in np.argsort(-merits, kind="stable")[::-1]}
    return sorted(best.values(), key=lambda at: (-merits[at], at))
