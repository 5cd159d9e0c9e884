"""Labelled rows as tokenised choices, and the hard negatives among them."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.labelled.plans import LabelledPlan
from covertrace.models.retrieval.pool import Pool
from covertrace.models.retrieval.query import Query, make_query
from covertrace.models.retrieval.shortlist import best_windows
from covertrace.models.retrieval.tokens import Floats, Pair, Tokens
from covertrace.models.retrieval.training.recipe import Recipe
from covertrace.schemas.base import InputError

Mask = NDArray[np.bool_]


class Question(NamedTuple):
    """`right` marks the pool's windows that belong to a deciding provision. Where the plan is silent, none does."""

    pool: Pool
    query: Query
    right: Mask


class Choices(NamedTuple):
    """Passages to choose among. `boost` is added to a logit to stand for the like passages that were not drawn."""

    pairs: list[Pair]
    scores: Floats
    right: Mask
    boost: Floats


def split_by_plan(plans: Sequence[LabelledPlan], recipe: Recipe) -> tuple[list[LabelledPlan], list[LabelledPlan]]:
    """Training and validation plans. Unless they are named, the second are drawn: one at least, but never all."""
    names = sorted({plan.name for plan in plans})
    count = min(max(1, round(recipe.validation * len(names))), len(names) - 1) if recipe.validation else 0
    aside = recipe.validation_plans.split(",") if recipe.validation_plans else Random(recipe.seed).sample(names, count)
    if unknown := set(aside) - set(names):
        raise InputError(f"no label is for the validation plan {min(unknown)!r}")
    return [plan for plan in plans if plan.name not in aside], [plan for plan in plans if plan.name in aside]


def questions(plans: Sequence[LabelledPlan], tokens: Tokens, vocabulary: Vocabulary, recipe: Recipe) -> list[Question]:
    """The rows that a benefit or an exclusion decides and, for a blend, those on which the plan is silent.

    Some lose their description, as claims come without one.
    """
    found, chance = [], Random(recipe.seed)
    for _, plan, rows in plans:
        pool = Pool(plan, tokens, vocabulary)
        for row in rows if pool.windows else ():
            right = np.array([provision.id in row.deciding for provision in pool.provisions])[pool.owners]
            description = None if chance.random() < recipe.bare else row.label.description
            if right.any() or (recipe.blend and row.silent):
                found.append(Question(pool, make_query(vocabulary, row.label.code, description), right))
    return found


def choices(question: Question, weights: Floats, wrong: int, right: int) -> Choices:
    """The provisions that the shortlist likes best: so many `right` ones, and `wrong` ones as hard negatives."""
    pool, query, deciding = question
    scores = pool.index.scores(query, weights)
    best = best_windows(pool.owners, scores)
    windows = np.concatenate([best[deciding[best]][:right], best[~deciding[best]][:wrong]])
    _, scores, pairs = pool.paired(query, windows, scores)
    return Choices(pairs, scores, deciding[windows], np.zeros_like(scores))


def draw(whole: Choices, recipe: Recipe, generator: np.random.Generator) -> Choices:
    """Keep the right passages, and draw the negatives afresh, the harder the likelier.

    The draw is the top of the scores plus Gumbel noise. The best one left out gives each drawn passage's chance of
    having been drawn, and dividing by that chance keeps the softmax's sum what it would be with them all.
    """
    wrong = np.flatnonzero(~whole.right)
    if len(wrong) <= recipe.negatives:
        return whole
    noisy = whole.scores[wrong] + generator.gumbel(size=len(wrong))
    order = np.argsort(-noisy)
    drawn, bar = wrong[order[: recipe.negatives]], noisy[order[recipe.negatives]]
    boost = whole.boost.copy()
    if recipe.blend:
        boost[drawn] = -np.log(-np.expm1(-np.exp(whole.scores[drawn] - bar)))
    kept = np.concatenate([np.flatnonzero(whole.right), drawn])
    return Choices([whole.pairs[at] for at in kept], whole.scores[kept], whole.right[kept], boost[kept])
