"""Training the cross-encoder on tiny encoders, through to serving what was trained."""

from dataclasses import replace as with_fields

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from safetensors.numpy import load_file

from covertrace.models.encoders.encoder import ADAPTER
from covertrace.models.retrieval.model import Calibration, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.models.training import run
from covertrace.models.training.encoder.examples import Choices, draw, validation_plans
from covertrace.models.training.encoder.objective import calibrate, choice_loss
from covertrace.models.training.labels.format import Governing
from covertrace.models.training.recipe import RECIPES, Recipe
from covertrace.schemas.base import InputError
from tests.retrieval.samples import QUERIES, plan_of

QUICK = Recipe(epochs=2, batch=2, micro_batch=1, negatives=2, rank=2, bf16=False)


@pytest.fixture
def train(plans, vocabulary):
    """`on_step` gets each of the cross-encoder's steps, with its loss."""

    def train(recipe, out, on_step=lambda step, loss: None, plans=plans):
        def on_progress(stage, step, steps, loss):
            if stage == "Encoder":
                on_step(step, loss)

        return run.train(plans, vocabulary, recipe, out, on_progress)

    return train


def is_served(vocabulary, folder):
    retriever = Retriever(vocabulary, Settings(model=str(folder), device="cpu", shortlist=0))
    return all(ranking.nearest for ranking in retriever.rank(plan_of(), QUERIES[:-1])) and retriever.pairs_scored > 0


def test_any_right_passage_satisfies_the_loss():
    rows = [Choices([0] * len(right), None, np.array(right)) for right in ([True, True, False], [True, False])]
    assert choice_loss(torch.tensor([20.0, -20, 0, 1, 1]), rows).tolist() == pytest.approx([0, np.log(2)], abs=1e-5)


def test_some_plans_are_kept_aside_but_never_all():
    names = [f"plan{number}" for number in range(20)]
    assert len(validation_plans(names, Recipe())) == 2
    assert validation_plans(names, Recipe(validation_plans="plan3")) == {"plan3"}
    assert validation_plans(names[:1], Recipe()) == set()


def test_drawn_negatives_are_hard():
    scores = np.linspace(3, -3, 20, dtype=np.float32)
    whole = Choices(list(range(20)), scores, np.arange(20) == 7)
    generator = np.random.default_rng(0)
    draws = [draw(whole, 4, generator) for _ in range(2000)]
    assert all(len(drawn.pairs) == 5 and drawn.pairs[0] == 7 for drawn in draws)
    assert sum(0 in drawn.pairs for drawn in draws) > 10 * sum(19 in drawn.pairs for drawn in draws)


def test_calibration_cools_an_overconfident_encoder():
    zeros = np.zeros(2, np.float32)
    rows = [Choices([0, 1], zeros, np.arange(2) == (number % 4 == 0)) for number in range(400)]
    calibration, _ = calibrate(Calibration(), torch.tensor([5.0, 0.0] * 400), rows)
    assert calibration.encoder == pytest.approx(np.log(3) / 5, abs=0.05)


@pytest.mark.parametrize("family", ["longformer", "bert"])
def test_the_papers_recipe_teaches_a_tiny_encoder(train, tiny, vocabulary, tmp_path, family):
    window = 1404 if family == "longformer" else 64
    recipe = replace(RECIPES["paper"], base=tiny(family), window_tokens=window, bf16=False)
    recipe = replace(recipe, epochs=12, batch=6, micro_batch=6, learning_rate=4e-3, dropout=False)
    losses = []
    outcome = train(recipe, tmp_path, lambda step, loss: losses.append(loss))
    assert (outcome.rows, len(outcome.validation_plans)) == (14, 1)
    assert losses[-1] < 0.8 * losses[0]
    assert Model.open(tmp_path).encoder.config["architectures"] == [
        "LongformerForMultipleChoice" if family == "longformer" else "BertForSequenceClassification"
    ]
    assert is_served(vocabulary, tmp_path)


def test_an_adapter_on_an_encoder_with_no_head_is_served(train, tiny, vocabulary, tmp_path):
    train(replace(QUICK, base=tiny("roberta")), tmp_path)
    assert "classifier.dense.weight" in load_file(tmp_path / ADAPTER)
    assert is_served(vocabulary, tmp_path)


def test_a_stopped_run_resumes_to_the_same_model(train, tiny, tmp_path):
    recipe = replace(QUICK, base=tiny("bert"), dropout=True, checkpoint_every=2)
    whole, resumed = [], []

    def stop(step, _):
        if step == 3:
            raise KeyboardInterrupt

    train(recipe, tmp_path / "whole", lambda *step: whole.append(step))
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tmp_path / "stopped", stop)
    train(recipe, tmp_path / "stopped", lambda *step: resumed.append(step))
    assert resumed == whole[2:]
    assert Model.open(tmp_path / "stopped").version == Model.open(tmp_path / "whole").version
    assert not list(tmp_path.rglob("*.checkpoint"))
    with pytest.raises(InputError, match="already holds a model"):
        train(recipe, tmp_path / "whole")


def test_training_goes_on_from_the_shipped_adapter(train, plans, tmp_path):
    train(replace(QUICK, epochs=0), tmp_path, plans=plans[:1])
    shipped, kept = load_file(Model.open().encoder.own(ADAPTER)), load_file(tmp_path / ADAPTER)
    assert shipped.keys() == kept.keys()
    assert all(np.array_equal(shipped[name], kept[name]) for name in shipped)


def test_running_out_of_memory_names_the_remedy(train, tiny, tmp_path):
    def fail(*_):
        raise torch.OutOfMemoryError

    with pytest.raises(InputError, match="micro_batch"):
        train(replace(QUICK, base=tiny("bert")), tmp_path, fail)


def test_labels_that_cite_nothing_in_the_plan_are_refused(train, plans, tmp_path):
    lost = [replace(label, provisions=(Governing(id="gone"),)) for label in plans[0].labels]
    with pytest.raises(InputError, match="no label"):
        train(QUICK, tmp_path, plans=[with_fields(plans[0], labels=lost)])
