"""Training the clause model on a tiny encoder."""

from pathlib import Path

import pytest
import torch
from msgspec.structs import replace

from covertrace.models.clauses.folder import HEAD, open_folder
from covertrace.models.clauses.model import ClauseModel
from covertrace.models.clauses.splitting import split
from covertrace.models.clauses.traits import stance_of
from covertrace.models.documents.layout import read_layout
from covertrace.models.training.clauses.run import STAMP, fit_clause_models
from covertrace.models.training.clauses.threads import side_by_side
from covertrace.models.training.recipe import Recipe
from covertrace.schemas.base import InputError


@pytest.fixture(scope="module")
def recipe(tiny):
    return Recipe(clause_base=tiny("bert"), clause_epochs=2, bf16=False)


@pytest.fixture
def fit(plans, vocabulary):
    """Trains a model, and one without each plan, and gives the folders whose encoders were written anew."""

    def fit(recipe, out):
        def written():
            return {path.parents[1]: path.stat().st_mtime_ns for path in out.rglob(HEAD)}

        before = written()
        held_out = {out / "gold": {"gold"}, out / "silver": {"silver"}, out: set()}
        fit_clause_models(plans, held_out, vocabulary, recipe, lambda *_: None)
        return {folder for folder, time in written().items() if before.get(folder) != time}

    return fit


def test_what_torch_learnt_is_read_back_on_the_cpu(fit, recipe, plans, vocabulary, tmp_path):
    fit(replace(recipe, clause_epochs=300), tmp_path)
    pieces = split(read_layout("gold.md", plans[0].file.read_bytes()).elements)
    readings = ClauseModel(open_folder(tmp_path), vocabulary).read(pieces)
    stances = {piece.text.value: stance_of(reading.chances) for piece, reading in zip(pieces, readings, strict=True)}
    assert {stance for text, stance in stances.items() if "We cover" in text} == {"grants"}
    assert {stance for text, stance in stances.items() if "We do not" in text} == {"excludes"}


def test_one_seed_gives_one_model(fit, recipe, vocabulary, tmp_path):
    for name, seed in {"a": 0, "b": 0, "c": 1}.items():
        fit(replace(recipe, seed=seed), tmp_path / name)
    a, b, c = (open_folder(tmp_path / name).version(vocabulary) for name in "abc")
    assert a == b != c


def test_only_the_same_run_takes_up_a_finished_model(fit, recipe, tmp_path):
    everything = fit(recipe, tmp_path)
    assert everything == {tmp_path, tmp_path / "gold", tmp_path / "silver"}
    (tmp_path / "gold" / STAMP).unlink()
    assert fit(recipe, tmp_path) == {tmp_path / "gold"}
    assert fit(replace(recipe, clause_epochs=1), tmp_path) == everything


def test_an_error_in_one_job_stops_those_beside_it():
    def endless(on_step):
        while True:
            on_step(1, 2, 0)

    def failing(_):
        raise InputError("a bad key")

    torch.set_num_threads(2)
    try:
        with pytest.raises(InputError, match="a bad key"):
            side_by_side([failing, endless, endless], lambda *_: None)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_a_base_in_a_folder_is_found_from_anywhere(fit, recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(recipe.clause_base).parent)
    fit(replace(recipe, clause_base=Path(recipe.clause_base).name), tmp_path)
    assert open_folder(tmp_path).manifest.base == recipe.clause_base


def test_a_base_that_the_cpu_cannot_run_is_refused_before_training(fit, recipe, tiny, tmp_path):
    with pytest.raises(InputError, match="must be a BertModel"):
        fit(replace(recipe, clause_base=tiny("roberta")), tmp_path)
