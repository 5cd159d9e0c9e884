"""What a label teaches the trees about authorization."""

from dataclasses import replace

import msgspec
import pytest

from covertrace.models.training.trees.cases import cases_of


@pytest.fixture(scope="module")
def surgery(plans, vocabulary):
    """A case whose label cites a clause on authorization."""
    return next(case for case in cases_of(plans[0].read(), plans[0], 0, vocabulary) if case.label.authorization)


@pytest.mark.parametrize(
    ("said", "target"),
    [
        ({}, [1]),
        ({"prior_auth": False}, [0]),  # So the clause is a waiver.
        ({"prior_auth": True, "authorization": None}, [1]),
        ({"authorization": ()}, [0]),
        ({"authorization": None}, None),
        ({"indication": "excluded", "prior_auth": False}, None),
    ],
)
def test_authorization_is_taught_only_as_the_label_says(surgery, said, target):
    taught = replace(surgery, label=msgspec.structs.replace(surgery.label, **said)).has("authorization")
    assert (None if taught is None else taught.tolist()) == target
