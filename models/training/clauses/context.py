"""Fitting the trees of the second reading, on documents as read by encoders that were not trained on them."""

from collections.abc import Sequence

import lightgbm
import numpy as np

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.context import IS_NAMED, REVISED, Tables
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
        rows, targets, weights = [], [], []
        for document, tables in read:
            pairs = tables.pairs if name == "about" else [(at, "") for at in tables.read]
            rows.append(tables.topics if name == "about" else tables.traits)
            for (at, attribute), row in zip(pairs, rows[-1], strict=True):
                label = document.labels[at]
                targets.append(
                    _is_about(label, attribute, row[IS_NAMED], vocabulary) if attribute else name in label.traits
                )
                is_known = (
                    label.traits if attribute else document.pieces[at].text.boxes[0].page not in document.key.skipped
                )
                weights.append(document.key.weight * bool(is_known))
        settings = _SETTINGS | _SIZES | {"num_threads": threads}
        boosters[name] = lightgbm.train(settings, lightgbm.Dataset(np.vstack(rows), np.array(targets), weight=weights))
    return boosters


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
