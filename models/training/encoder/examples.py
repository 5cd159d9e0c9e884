"""Labelled codes as tokenised choices, with the trees' best wrong clauses as hard negatives."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.encoder.pairs import Pair
from covertrace.models.retrieval.encoder.reranking import logit, shortlist
from covertrace.models.retrieval.encoder.tokens import Tokens
from covertrace.models.training.recipe import Recipe
from covertrace.models.training.trees.cases import Case
from covertrace.schemas.base import InputError

HARDNESS = 1.0


class Choices(NamedTuple):
    """Clauses to choose among, with the trees' logits."""

    pairs: list[Pair]
    scores: Floats
    right: NDArray[np.bool_]


def validation_plans(names: Sequence[str], recipe: Recipe) -> set[str]:
    """Unless they are named, they are drawn: one at least, but never all."""
    count = min(max(1, round(recipe.validation * len(names))), len(names) - 1) if recipe.validation else 0
    aside = recipe.validation_plans.split(",") if recipe.validation_plans else Random(recipe.seed).sample(names, count)
    if unknown := set(aside) - set(names):
        raise InputError(f"no label is for the validation plan {min(unknown)!r}")
    return set(aside)


def choices(case: Case, chances: Floats, tokens: Tokens, right: int, wrong: int) -> Choices | None:
    """The provisions that the trees like best: so many `right` ones and `wrong` ones. None unless there are both."""
    places, is_right = case.candidates["governing"].places, case.grades["governing"] > 0
    best = shortlist(chances, case.index.provisions[places], 0)
    chosen = np.concatenate([best[is_right[best]][:right], best[~is_right[best]][:wrong]])
    if is_right[chosen].all() or not is_right[chosen].any():
        return None
    service = case.query.service
    pairs = [(tokens.query(service), tokens.passage(case.index.entries[at], service)) for at in places[chosen].tolist()]
    return Choices(pairs, logit(chances[chosen]), is_right[chosen])


def draw(whole: Choices, negatives: int, generator: np.random.Generator) -> Choices:
    """Keep the right passages, and draw the negatives afresh without replacement, the harder the likelier."""
    wrong = np.flatnonzero(~whole.right)
    noisy = HARDNESS * whole.scores[wrong] + generator.gumbel(size=len(wrong))
    kept = np.concatenate([np.flatnonzero(whole.right), wrong[np.argsort(-noisy)[:negatives]]])
    return Choices([whole.pairs[at] for at in kept], whole.scores[kept], whole.right[kept])
