"""Training the clause model on a tiny encoder."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from covertrace.models.clauses.folder import open_folder
from covertrace.models.clauses.model import ClauseModel
from covertrace.models.clauses.splitting import split
from covertrace.models.clauses.traits import stance_of
from covertrace.models.documents.layout import read_layout
from covertrace.models.training.clauses.run import fit_clause_models
from covertrace.models.training.recipe import Recipe
from covertrace.schemas.base import InputError


@pytest.fixture(scope="module")
def recipe(tiny):
    return Recipe(clause_base=tiny("bert"), clause_epochs=2, bf16=False)


@pytest.fixture
def fit(plans, vocabulary):
    """Trains a model for each folder, and gives the names of the stages that had work to do."""

    def fit(recipe, *folders):
        stages = set()
        fit_clause_models(dict.fromkeys(folders, plans), vocabulary, recipe, lambda stage, *_: stages.add(stage))
        return stages

    return fit


def test_what_torch_learnt_is_read_back_on_the_cpu(fit, recipe, plans, vocabulary, tmp_path):
    fit(replace(recipe, clause_epochs=400), tmp_path)
    pieces = split(read_layout("gold.md", plans[0].file.read_bytes()).elements)
    readings = ClauseModel(open_folder(tmp_path), vocabulary).read(pieces)
    stances = {piece.text.value: stance_of(reading.chances) for piece, reading in zip(pieces, readings, strict=True)}
    assert {stance for text, stance in stances.items() if "We cover" in text} == {"grants"}
    assert {stance for text, stance in stances.items() if "We do not" in text} == {"excludes"}


def test_one_seed_gives_one_model(fit, recipe, vocabulary, tmp_path):
    fit(recipe, tmp_path / "a", tmp_path / "b")
    fit(replace(recipe, seed=1), tmp_path / "c")
    a, b, c = (open_folder(tmp_path / name).version(vocabulary) for name in "abc")
    assert a == b != c


def test_only_the_same_run_takes_up_a_finished_model(fit, recipe, tmp_path):
    fit(recipe, tmp_path / "a")
    assert fit(recipe, tmp_path / "a", tmp_path / "b") == {"Clause model 2 of 2"}
    assert fit(replace(recipe, clause_epochs=1), tmp_path / "a") == {"Clause model 1 of 1"}


def test_a_base_in_a_folder_is_found_from_anywhere(fit, recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(recipe.clause_base).parent)
    fit(replace(recipe, clause_base=Path(recipe.clause_base).name), tmp_path)
    assert open_folder(tmp_path).manifest.base == recipe.clause_base


def test_a_base_that_the_cpu_cannot_run_is_refused_before_training(fit, recipe, tiny, tmp_path):
    with pytest.raises(InputError, match="must be a BertModel"):
        fit(replace(recipe, clause_base=tiny("roberta")), tmp_path)
