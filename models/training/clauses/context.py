"""Fitting the trees of the second reading, on documents as read by encoders that were not trained on them."""

from collections.abc import Iterator, Sequence

import lightgbm
import numpy as np

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.context import IS_NAMED, REVISED, Tables, first_logits
from covertrace.models.training.clauses.examples import LabelledDocument
from covertrace.models.training.labels.notation import ClauseLabel

_SETTINGS = {"objective": "binary", "verbosity": -1, "deterministic": True, "force_col_wise": True, "max_bin": 63}
_SIZES = {"num_iterations": 90, "learning_rate": 0.1, "num_leaves": 24, "min_data_in_leaf": 40, "lambda_l2": 10}


def fit_context(
    read: Sequence[tuple[LabelledDocument, Tables]], vocabulary: Vocabulary, threads: int = 0
) -> dict[str, lightgbm.Booster]:
    """Pages that the labeller skipped teach nothing."""
    boosters = {}
    for name in (*REVISED, "about"):
        rows = np.vstack([tables.topics if name == "about" else tables.traits for _, tables in read])
        targets, weights = np.array([pair for each in read for pair in _targets(name, *each, vocabulary)]).T
        data = lightgbm.Dataset(rows, targets, weight=weights, init_score=first_logits(name, rows))
        boosters[name] = lightgbm.train(_SETTINGS | _SIZES | {"num_threads": threads}, data)
    return boosters


def _targets(
    name: str, document: LabelledDocument, tables: Tables, vocabulary: Vocabulary
) -> Iterator[tuple[bool, float]]:
    """Each row's target and weight."""
    key = document.key
    weight = 1 if key.composed else key.weight  # A composed plan's own is low only to save the encoder's time.
    if name == "about":
        for (at, attribute), row in zip(tables.pairs, tables.topics, strict=True):
            label = document.labels[at]
            yield _is_about(label, attribute, row[IS_NAMED], vocabulary), weight * bool(label.traits)
    else:
        for at in tables.read:
            is_skipped = document.pieces[at].text.boxes[0].page in key.skipped
            yield name in document.labels[at].traits, 0 if is_skipped else weight


def _is_about(label: ClauseLabel, attribute: str, is_named: float, vocabulary: Vocabulary) -> bool:
    """A label may give only the broader attribute for a service that the clause names."""
    if (attribute, "about") in label.topics:
        return True
    is_qualified = any(name == attribute for name, _ in label.topics)
    return (
        bool(is_named)
        and not is_qualified
        and any((n, "about") in label.topics for n in vocabulary.ancestors(attribute))
    )
