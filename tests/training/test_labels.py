"""Labels files and keys, the words that they point to, and the figures scored against them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from covertrace.models.clauses.retyping import current
from covertrace.models.documents.layout import read_layout
from covertrace.models.retrieval.index import Index
from covertrace.models.training.clauses.examples import labelled_document
from covertrace.models.training.evaluation.figures import Row, Said, figures
from covertrace.models.training.folds import folds_of
from covertrace.models.training.labels.areas import areas_of
from covertrace.models.training.labels.files import read_labels
from covertrace.models.training.labels.format import Governing, Key, Label
from covertrace.models.training.labels.grading import Finder
from covertrace.models.training.labels.notation import parse_label
from covertrace.schemas.base import InputError
from tests.documents.samples import draw
from tests.retrieval.samples import CODES, TEXTS, plan_of

TRAINING = Path(__file__).parents[2] / "training"


def test_a_provision_is_found_by_its_words_when_its_id_has_changed(vocabulary):
    index, text = Index(current(plan_of(), vocabulary), vocabulary), TEXTS[3][2].upper()

    def meant(**fields):
        return {index.entries[at].provision.id for at in Finder(index).grades([Governing(**fields)]).nonzero()[0]}

    assert meant(id="p3") == meant(id="gone", text=text, pages=(4,)) == meant(text=text) == {"p3"}
    assert meant(text=text, pages=(40,)) == meant(id="gone") == set()


def test_an_answer_key_reads_as_labels(tmp_path):
    rows = {"00170": {"status": "covered", "provisions": ["a"], "note": ""}, "1036F": {"status": "not_addressed"}}
    key = {"plan": "gold", "pages": "1-9", "labels": rows, "provisions": {"a": {"text": "Anesthesia", "pages": [2]}}}
    (tmp_path / "key.json").write_text(json.dumps(key))
    (tmp_path / "gold.pdf").touch()
    (plan,) = read_labels([tmp_path], [tmp_path], {"00170": "Anesthesia in the mouth"})
    first, second = plan.labels
    assert (first.code, first.description, plan.pages) == ("00170", "Anesthesia in the mouth", "1-9")
    assert first.provisions == (Governing(text="Anesthesia", pages=(2,)),)
    assert second.indication == "escalated"


def test_a_key_is_not_taken_for_its_plan_however_their_folder_is_named(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert [plan.file.name for plan in read_labels([Path()], [folder])] == ["gold.md", "silver.md"]


def test_a_missing_plan_is_named(folder, tmp_path):
    shutil.copy(folder / "gold.json", tmp_path)
    (tmp_path / "gold").mkdir()
    with pytest.raises(InputError, match="'gold'"):
        read_labels([tmp_path], [tmp_path])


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
        read_labels([tmp_path / "labels.jsonl"], [tmp_path])


def test_the_figures_of_a_worked_example():
    rows = [Row(Label(plan="gold", code=code, indication=said), frozenset({f"p{at}"})) for code, _, said, at in CODES]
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


def test_the_notation(vocabulary):
    label = parse_label("XE routine_foot_care ^diabetes ~surgery ?child @out", vocabulary)
    assert label.traits == {"excludes", "excepts", "out_of_network_only"}
    relations = {"routine_foot_care": "about", "diabetes": "spares", "surgery": "partly", "child": "only_for"}
    assert label.topics == {(f"is_{name}", relation) for name, relation in relations.items()}
    for wrong in ("Q surgery", "G zymurgy", "G surgery @moon"):
        with pytest.raises(InputError, match="unknown letter, scope or attribute"):
            parse_label(wrong, vocabulary)


@pytest.mark.parametrize("pointer", ["areas", "text"])
def test_a_clause_label_finds_its_words(vocabulary, tmp_path, pointer):
    path = draw(tmp_path / "plan.pdf", ["Read this with care. We do not cover wigs. Call us on any day."])
    layout = read_layout(path.name, path.read_bytes())
    wigs = layout.elements[0].text.sentences()[1]
    words = Governing(areas=areas_of(wigs.boxes)) if pointer == "areas" else Governing(text=wigs.value)
    key = Key(plan="plan", labels={}, provisions={"a": words}, clauses={"a": "X wig"})
    assert [label.traits for label in labelled_document(key, layout, vocabulary).labels] == [set(), {"excludes"}, set()]


def test_an_issuers_plans_are_in_one_fold(plans):
    keys = [Key(plan=str(number), labels={}, provisions={}, issuer="ab"[number % 2]) for number in range(6)]
    folds = folds_of([replace(plans[0], name=key.plan, key=key) for key in keys], 3)
    assert list(folds.values()) == [0, 1] * 3


def test_the_shipped_labels_are_in_todays_vocabulary_and_the_real_plans_hold_no_text(vocabulary):
    for part in ("real", "written"):
        keys = [json.loads(path.read_bytes()) for path in (TRAINING / part).glob("*.json")]
        assert all(parse_label(text, vocabulary).traits for key in keys for text in key["clauses"].values() if text)
        fields = {field for key in keys for pointer in key["provisions"].values() for field in pointer}
        assert fields == {"areas" if part == "real" else "text"}
