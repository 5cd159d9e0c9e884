"""`train` and `evaluate` as users run them."""

import json
import os
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from covertrace.cli.train import app
from covertrace.models.clauses import model as clause_model
from covertrace.models.clauses.folder import open_folder
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.trees import Trees
from covertrace.models.training.recipe import RECIPES
from covertrace.schemas.base import InputError
from tests.training.samples import ROWS


@pytest.fixture(scope="module")
def labelled(folder):
    return [folder, "--plans", folder]


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def evaluate(*words):
    rows = map(json.loads, run("evaluate", *words, "--format", "jsonl").stdout.splitlines())
    return {row["system"]: row for row in rows if row["plan"] == "gold"}


@pytest.fixture(scope="module")
def afresh(labelled, tiny, tmp_path_factory):
    """A folder in which every model was trained from a tiny random encoder."""
    out, base = tmp_path_factory.mktemp("full"), tiny("bert")
    changes = [f"--set={each}" for each in (f"clause_base={base}", "clause_epochs=400", "folds=2", "bf16=false")]
    run("train", *labelled, "--recipe", "full", "--base", base, "--out", out, *changes)
    return out


def test_evaluate_sets_the_systems_side_by_side_and_draws_the_plot(labelled, tmp_path):
    rows = evaluate(*labelled, "--plot", tmp_path / "plot.svg")
    assert list(rows) == ["always covered", "untrained", "trained", "trained, with rules"]
    assert rows["always covered"]["accuracy"] == pytest.approx(4 / 6)
    assert rows["trained"]["top_5"] == 1
    assert "Share escalated" in (tmp_path / "plot.svg").read_text()


def test_the_light_recipe_adds_to_the_shipped_model(labelled, tmp_path):
    said = run("train", *labelled, "--out", tmp_path, "--set", "bf16=false").stderr
    assert f"Trained on {2 * len(ROWS)} rows" in said
    before, after = (Trees.load(Model.open(folder).trees) for folder in (None, tmp_path))
    assert after.boosters["governing"].num_trees() > before.boosters["governing"].num_trees()
    assert after.priors.counts["rows *"] == before.priors.counts["rows *"] + 2 * len(ROWS)
    assert open_folder(tmp_path) is open_folder()
    assert evaluate(*labelled, "--model", tmp_path, "--no-untrained")["trained"]["top_5"] == 1


def test_the_full_recipe_leaves_a_model_that_never_saw_each_fold(afresh, labelled):
    folds = json.loads((afresh / "folds" / "plans.json").read_text())
    assert folds == {"gold": 0, "silver": 1}
    assert Trees.load(Model.open(afresh / "folds" / "0").trees).priors.counts["rows *"] == len(ROWS)
    assert evaluate(*labelled, "--model", afresh / "folds" / "0", "--no-untrained")["trained"]["rows"] == len(ROWS)
    assert not list(afresh.rglob("*.checkpoint"))


def test_evaluate_reads_plans_only_with_the_model_that_it_is_given(afresh, labelled, monkeypatch, tmp_path):
    used, load = set(), clause_model._load
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    monkeypatch.setattr(clause_model, "_load", lambda folder, words: used.add(folder.path) or load(folder, words))
    assert evaluate(*labelled, "--model", afresh)["trained"]["top_5"] > 0.5
    assert used == {afresh / "clauses"}
    assert "COVERTRACE_RETRIEVER_MODEL" not in os.environ


def test_going_on_from_a_folder_keeps_its_clause_model(afresh, labelled, vocabulary, tmp_path):
    run("train", *labelled, "--base", afresh, "--out", tmp_path, "--set", "bf16=false")
    assert open_folder(tmp_path).version(vocabulary) == open_folder(afresh).version(vocabulary)
    assert open_folder(tmp_path).path == tmp_path / "clauses"


def test_another_base_does_not_keep_the_recipes_revision():
    recipe = RECIPES["full"].with_changes({"base": "a/b", "clause_base": "c/d", "clause_revision": "1"})
    assert (recipe.revision, recipe.clause_revision) == (None, "1")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "epoch=1"], "epoch"),
        (["--set", "batch=0"], "batch"),
        (["--set", "validation_plans=tin"], "'tin'"),
        (["--base", "./no"], "does not exist"),
        (["--recipe", "full", "--set", "clause_base=./no"], "does not exist"),
    ],
)
def test_train_refuses_a_bad_recipe(labelled, tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run("train", *labelled, "--out", tmp_path / "model", "--set=bf16=false", *words)


def test_training_afresh_needs_two_issuers(folder, tmp_path):
    with pytest.raises(InputError, match="two issuers"):
        run("train", folder / "gold.json", "--plans", folder, "--recipe", "full", "--out", tmp_path, "--set=bf16=false")


def test_keys_that_label_no_code_are_refused(folder, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(json.loads((folder / "gold.json").read_text()) | {"labels": {}}))
    for command in (["evaluate"], ["train", "--out", tmp_path / "model"]):
        with pytest.raises(InputError, match="needs labelled codes"):
            run(*command, tmp_path / "key.json", "--plans", folder)


def test_two_processes_share_the_steps(labelled, tiny, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
    for name, value in (group | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": 1}).items():
        monkeypatch.setenv(name, str(value))
    command = [sys.executable, "-m", "covertrace", "train", *labelled, "--base", tiny("bert"), "--out", tmp_path / "m"]
    workers = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        monkeypatch.setenv("LOCAL_RANK", rank)
        workers.append(subprocess.Popen([*command, "--set=batch=1"], stderr=subprocess.PIPE, text=True))
    first, second = (worker.communicate(timeout=300)[1] for worker in workers)
    assert [worker.returncode for worker in workers] == [0, 0], first + second
    assert "Encoder: step 1 of" in first
    assert "Encoder" not in second
    assert Model.open(tmp_path / "m").trees.parent == tmp_path / "m"
