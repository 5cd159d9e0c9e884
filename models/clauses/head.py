"""From the encoder's token vectors to each clause's traits and topics.

The arithmetic is written once, for numpy's arrays when reading and for torch's tensors when training.
"""

from collections.abc import Callable, Mapping
from typing import Any

from covertrace.models.clauses.traits import RELATIONS
from covertrace.models.clauses.windows import PLACES

Array = Any
AddAt = Callable[[Array, tuple[Array, Array], Array], object]


def logits(
    weights: Mapping[str, Array], tokens: Array, pooling: Array, naming: Array, hits: Array, add_at: AddAt
) -> tuple[Array, Array]:
    """The logits of the traits, by piece and trait, and of the topics, by piece, attribute and relation.

    A topic's logit has two parts. One compares the clause with the attribute's own vector, and so finds wording that
    the vocabulary lacks. The other weighs each place where the vocabulary finds the attribute. That part is the same
    for all attributes, so it also serves those that a user adds.
    """
    clauses = pooling @ tokens
    count, (piece, attribute, place) = len(clauses), hits
    traits = clauses @ weights["traits"] + weights["trait_bias"]
    views = (clauses @ weights["views"]).reshape(count * len(RELATIONS), -1)
    topics = (views @ weights["attributes"].T).reshape(count, len(RELATIONS), -1).swapaxes(1, 2)
    topics = topics + weights["attribute_bias"]
    by_place = (clauses @ weights["places"] + weights["place_bias"]).reshape(count, len(PLACES), -1)
    add_at(topics, (piece, attribute), by_place[piece, place])
    add_at(topics, (piece[: len(naming)], attribute[: len(naming)]), naming @ tokens @ weights["mentions"])
    return traits, topics
