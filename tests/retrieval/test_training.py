"""Training on tiny encoders, through to serving what was trained."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from safetensors.numpy import load_file

from covertrace.models.retrieval.labelled.plans import tie
from covertrace.models.retrieval.model import ADAPTER, Calibration, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.models.training.encoder.examples import Choices, draw, split_by_plan
from covertrace.models.training.encoder.objective import calibrate, choice_loss
from covertrace.models.training.encoder.recipe import RECIPES, Recipe
from covertrace.models.training.encoder.run import train
from covertrace.schemas.base import InputError
from tests.retrieval.samples import CODES, QUERIES, labels_of, plan_of

PLANS = [tie(plan_of(name=name), labels_of(name)) for name in ("gold", "silver")]
QUICK = Recipe(epochs=2, batch=4, micro_batch=2, negatives=2, rank=2, bf16=False)


def firsts(vocabulary, folder):
    rankings = Retriever(vocabulary, Settings(model=str(folder), device="cpu")).rank(plan_of(), QUERIES[:-1])
    return [ranking.nearest[0].provision_id for ranking in rankings]


def test_any_right_passage_satisfies_the_loss():
    right = torch.tensor([[True, True, False], [False, False, False]])
    losses = choice_loss(torch.tensor([[20.0, -20, 0], [-20, -20, -20]]), right, silence=True)
    assert losses.tolist() == pytest.approx([0, 0], abs=1e-5)


def test_plans_are_never_on_both_sides_of_the_split():
    plans = [PLANS[0]._replace(name=f"plan{number % 20}") for number in range(40)]
    taught, aside = ({plan.name for plan in part} for part in split_by_plan(plans, Recipe()))
    assert (len(taught), len(aside), taught & aside) == (18, 2, set())
    assert {plan.name for plan in split_by_plan(plans, Recipe(validation_plans="plan3"))[1]} == {"plan3"}
    assert split_by_plan(plans[:1], Recipe()) == (plans[:1], [])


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
    calibration, _ = calibrate(Calibration(), torch.tensor([10.0, 0.0] * 400), rows)
    assert calibration.encoder == pytest.approx(np.log(3) / 10, abs=0.02)


@pytest.mark.parametrize("family", ["longformer", "bert"])
def test_the_papers_recipe_teaches_a_tiny_encoder(tiny, vocabulary, tmp_path, family):
    window = 1404 if family == "longformer" else 64
    recipe = replace(RECIPES["paper"], base=tiny(family), window_tokens=window, bf16=False)
    recipe = replace(recipe, epochs=12, batch=7, micro_batch=7, learning_rate=4e-3, dropout=False)
    losses = []
    outcome = train(PLANS, vocabulary, recipe, tmp_path, lambda step, steps, loss: losses.append(loss))
    assert (outcome.rows, len(outcome.validation_plans)) == (7, 1)
    assert Model.open(tmp_path).manifest.calibration.silence is None
    assert losses[-1] < 0.8 * losses[0]
    assert Model.open(tmp_path).config["architectures"] == [
        "LongformerForMultipleChoice" if family == "longformer" else "BertForSequenceClassification"
    ]
    assert len(firsts(vocabulary, tmp_path)) == 7


def test_an_adapter_on_an_encoder_with_no_head_is_served(tiny, vocabulary, tmp_path):
    train(PLANS, vocabulary, replace(QUICK, base=tiny("roberta")), tmp_path)
    assert "classifier.dense.weight" in load_file(tmp_path / ADAPTER)
    assert firsts(vocabulary, tmp_path) == [f"p{at}" for *_, at in CODES[:-1]]


def test_a_stopped_run_resumes_to_the_same_weights(tiny, vocabulary, tmp_path):
    recipe = replace(QUICK, base=tiny("bert"), dropout=True, checkpoint_every=2)
    steps = []

    def stop(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    train(PLANS, vocabulary, recipe, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(PLANS, vocabulary, recipe, tmp_path / "stopped", stop)
    train(PLANS, vocabulary, recipe, tmp_path / "stopped", lambda step, *_: steps.append(step))
    assert steps == [3, 4]
    assert Model.open(tmp_path / "stopped").version == Model.open(tmp_path / "whole").version
    assert not list(tmp_path.rglob("*.checkpoint"))
    with pytest.raises(InputError, match="already holds a model"):
        train(PLANS, vocabulary, recipe, tmp_path / "whole")


def test_training_goes_on_from_the_shipped_adapter(vocabulary, tmp_path):
    train(PLANS[:1], vocabulary, replace(QUICK, epochs=0), tmp_path)
    shipped, kept = load_file(Model.open().own(ADAPTER)), load_file(tmp_path / ADAPTER)
    assert shipped.keys() == kept.keys()
    assert all(np.array_equal(shipped[name], kept[name]) for name in shipped)


def test_running_out_of_memory_names_the_remedy(tiny, vocabulary, tmp_path):
    def fail(*_):
        raise torch.OutOfMemoryError

    with pytest.raises(InputError, match="micro_batch"):
        train(PLANS, vocabulary, replace(QUICK, base=tiny("bert")), tmp_path, fail)


def test_labels_that_cite_nothing_in_the_plan_are_refused(tiny, vocabulary, tmp_path):
    with pytest.raises(InputError, match="no label"):
        train([tie(plan_of([]), labels_of())], vocabulary, replace(QUICK, base=tiny("bert")), tmp_path)
