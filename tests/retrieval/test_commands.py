"""Labels files, and `train` and `evaluate` as users run them."""

import json
import socket
import subprocess
import sys

import msgspec
import pytest
from typer.testing import CliRunner

from covertrace.cli.train import app
from covertrace.models.retrieval.labelled.files import read_labels
from covertrace.models.retrieval.labelled.plans import provisions_meant, tie
from covertrace.models.retrieval.model import Model
from covertrace.models.training.evaluation.figures import Said, figures
from covertrace.models.training.labels.format import Governing
from covertrace.schemas.base import InputError
from tests.retrieval.samples import TEXTS, labels_of, plan_of


@pytest.fixture
def labelled(tmp_path):
    (tmp_path / "gold.json").write_bytes(msgspec.json.encode(plan_of()))
    (tmp_path / "labels.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(labels_of()))
    return [str(tmp_path / "labels.jsonl"), "--plans", str(tmp_path)]


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_a_provision_is_found_by_its_words_when_its_id_has_changed():
    text = TEXTS[3][2].upper()
    assert provisions_meant(plan_of(), Governing(id="gone", text=text, pages=(4,))) == {"p3"}
    assert provisions_meant(plan_of(), Governing(text=text, pages=(40,))) == set()
    assert provisions_meant(plan_of(), Governing(id="gone")) == set()


def test_an_answer_key_reads_as_labels(tmp_path):
    rows = {"00170": {"status": "covered", "provisions": ["a"], "note": ""}, "1036F": {"status": "not_addressed"}}
    key = {"plan": "gold", "pages": "1-9", "labels": rows, "provisions": {"a": {"text": "Anesthesia", "pages": [2]}}}
    (tmp_path / "key.json").write_text(json.dumps(key))
    first, second = read_labels([tmp_path], {"00170": "Anesthesia in the mouth"})
    assert (first.code, first.description, first.pages) == ("00170", "Anesthesia in the mouth", "1-9")
    assert first.provisions == (Governing(text="Anesthesia", pages=(2,)),)
    assert second.indication == "escalated"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no labels"),
        (b"\xff\xfe", "cannot read"),
        (b'\n{"plan": "gold", "code": 170, "indication": "covered"}', "line 2.*code"),
        (b'{"plan": "gold", "code": "17", "indication": "covered"}', "line 1"),
        (b'{"plan": "gold", "code": "27447", "indication": "maybe"}', "indication"),
        (b'{"format": 2, "plan": "gold", "code": "27447", "indication": "covered"}', "format"),
    ],
)
def test_bad_labels_are_refused_with_their_place(tmp_path, content, cause):
    (tmp_path / "labels.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_labels([tmp_path / "labels.jsonl"])


def test_the_figures_of_a_worked_example():
    rows = tie(plan_of(), labels_of()).rows
    answers = [
        Said(rows[0], "covered", ["p0"]),
        Said(rows[1], "covered", ["p0", "p1"]),
        Said(rows[2], "covered", ["p2"], share=0.2).at(0.25),
        Said(rows[4], "covered", ["p3"]),
        Said(rows[7], "escalated"),
    ]
    assert figures(answers) == pytest.approx(
        {
            "accuracy": 2 / 4,
            "f1": 4 / 6,
            "both": 2 / 5,
            "top_1": 2 / 4,
            "top_5": 3 / 4,
            "errors": 1 / 5,
            "escalated": 2 / 5,
        }
    )


def test_evaluate_sets_the_systems_side_by_side_and_draws_the_plot(labelled, tmp_path):
    result = run("evaluate", *labelled, "--format", "jsonl", "--plot", str(tmp_path / "plot.svg"))
    rows = {row["system"]: row for row in map(json.loads, result.stdout.splitlines()) if row["plan"] == "gold"}
    assert list(rows) == ["always covered", "untrained", "trained", "trained, with rules"]
    assert rows["always covered"]["accuracy"] == pytest.approx(4 / 7)
    assert rows["trained"]["top_1"] == 1
    assert "Share escalated" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--set", "epoch=1"], "epoch"), (["--set", "batch=0"], "batch"), (["--base", "./no"], "does not exist")],
)
def test_train_refuses_a_bad_recipe(labelled, tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run("train", *labelled, "--out", str(tmp_path / "model"), *words)


def test_a_missing_plan_is_named(labelled, tmp_path):
    (tmp_path / "gold.json").unlink()
    (tmp_path / "gold").mkdir()
    with pytest.raises(InputError, match="'gold'"):
        run("evaluate", *labelled)


def test_two_processes_share_the_steps(labelled, tiny, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
    for name, value in (group | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}).items():
        monkeypatch.setenv(name, str(value))
    command = [sys.executable, "-m", "covertrace", "train", *labelled, "--base", tiny("bert"), "--out", tmp_path / "m"]
    workers = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        monkeypatch.setenv("LOCAL_RANK", rank)
        workers.append(
            subprocess.Popen([*command, "--set=batch=2", "--set=epochs=1"], stderr=subprocess.PIPE, text=True)
        )
    first, second = (worker.communicate(timeout=300)[1] for worker in workers)
    assert [worker.returncode for worker in workers] == [0, 0], first + second
    assert "Step 2 of 2" in first
    assert "Step" not in second
    assert Model.open(tmp_path / "m").manifest.calibration.silence is not None
