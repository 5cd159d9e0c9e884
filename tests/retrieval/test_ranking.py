"""Softmax, threshold, caps and caches, with a stand-in scorer; then the shipped model."""

import math
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from covertrace.models.retrieval.cache import RankingCache
from covertrace.models.retrieval.model import Calibration, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.shortlist import best_windows
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Ranking
from tests.retrieval.samples import CODES, QUERIES, TEXTS, FixedScorer, plan_of


def rank(vocabulary, scorer, plan=None, **settings):
    retriever = Retriever(vocabulary, Settings(untrained=True, **settings), scorer)
    return next(retriever.rank(plan or plan_of(), QUERIES[:1]))


def ids(passages):
    return [passage.provision_id for passage in passages]


def test_keeps_the_passages_whose_share_is_above_the_threshold(vocabulary):
    ranking = rank(vocabulary, FixedScorer(np.log([0.3, 0.01, 0.01, 0.01, 0.45, 0.21, 0.01])))
    assert ids(ranking.kept) == ["p4", "p0"]
    assert [passage.probability for passage in ranking.nearest[:3]] == pytest.approx([0.45, 0.3, 0.21])


def test_a_flat_ranking_is_the_placeholder_and_ties_go_to_the_earlier_passage(vocabulary):
    ranking = rank(vocabulary, FixedScorer())
    assert ranking.kept == ()
    assert ids(ranking.nearest) == [f"p{number}" for number in range(7)]


def test_benefits_and_exclusions_are_capped_apart(vocabulary):
    plan = plan_of([(kind, "Section", f"Item {number}") for kind in ("benefit", "exclusion") for number in range(8)])
    ranking = rank(vocabulary, FixedScorer(), plan, threshold=0.0, shortlist=0, nearest=3)
    assert ids(ranking.kept) == [f"p{number}" for number in (*range(5), *range(8, 13))]
    assert len(ranking.nearest) == 3


@pytest.mark.parametrize(("logits", "winner"), [((9, 10), "p1"), ((10, 9), "p0")])
def test_half_precision_logits_of_nine_and_ten_do_not_tie(vocabulary, logits, winner):
    ranking = rank(vocabulary, FixedScorer(logits, np.float16), plan_of(TEXTS[:2]))
    assert ids(ranking.nearest)[0] == winner
    assert ranking.nearest[0].probability == pytest.approx(math.e / (1 + math.e))


def test_silence_takes_the_share_of_a_lone_weak_passage(vocabulary, tmp_path):
    replace(Model.open().manifest, calibration=Calibration(encoder=2.0, silence=1.0)).save(tmp_path)
    retriever = Retriever(vocabulary, Settings(model=str(tmp_path)), FixedScorer([-1.0]))
    (ranking,) = retriever.rank(plan_of(TEXTS[:1]), QUERIES[:1])
    assert (ranking.kept, ranking.nearest[0].logit) == ((), -3.0)
    assert ranking.nearest[0].probability == pytest.approx(1 / (1 + math.exp(3)))


@pytest.mark.parametrize("texts", [[], TEXTS[-1:]])
def test_a_plan_with_no_benefit_or_exclusion_gives_the_placeholder(vocabulary, texts):
    assert rank(vocabulary, FixedScorer(), plan_of(texts)).nearest == ()


def test_only_the_shortlist_is_scored(vocabulary):
    scorer = FixedScorer()
    ranking = rank(vocabulary, scorer, shortlist=2)
    assert scorer.calls == [2]
    assert "p0" in ids(ranking.nearest)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(-3, 3)), min_size=1, max_size=60), st.integers(1, 5))
def test_the_shortlist_holds_the_best_window_of_each_of_the_best_provisions(windows, limit):
    owners, scores = np.array(windows).T
    best = {}
    for at in sorted(range(len(windows)), key=lambda at: -scores[at]):
        best.setdefault(owners[at], at)
    assert best_windows(owners, scores.astype(float), limit).tolist() == list(best.values())[:limit]


def test_rankings_stream_and_a_repeat_never_reaches_the_model(vocabulary):
    scorer = FixedScorer()
    retriever = Retriever(vocabulary, Settings(), scorer)
    rankings = retriever.rank(plan_of(), [QUERIES[0], *QUERIES, *QUERIES])
    next(rankings)
    assert scorer.calls == [14]
    assert len(list(rankings)) == 16
    assert retriever.pairs_scored == sum(scorer.calls) == 56
    assert retriever.cached(plan_of(), *QUERIES[0])
    assert not retriever.cached(plan_of(), QUERIES[0][0], "Something else")
    assert not retriever.cached(plan_of(TEXTS[1:]), *QUERIES[0])


def test_settings_that_change_an_answer_change_the_version(vocabulary):
    changes = [{}, {"threshold": 0.3}, {"max_benefits": 1}, {"shortlist": 3}, {"untrained": True}]
    assert len({Retriever(vocabulary, Settings(**change)).model_version for change in changes}) == len(changes)
    assert Retriever(vocabulary, Settings(threads=1)).model_version == Retriever(vocabulary).model_version


def test_settings_come_from_variables(monkeypatch):
    monkeypatch.setenv("COVERTRACE_RETRIEVER_THRESHOLD", "0.4")
    assert Settings.from_environment().threshold == 0.4
    monkeypatch.setenv("COVERTRACE_RETRIEVER_SHORTLIST", "-1")
    with pytest.raises(InputError, match="shortlist"):
        Settings.from_environment()


@pytest.mark.parametrize("manifest", [None, "{", '{"format": 2, "base": "x", "features": {}}'])
def test_a_folder_that_is_no_model_is_refused(vocabulary, tmp_path, manifest):
    if manifest:
        (tmp_path / "retriever.json").write_text(manifest)
    with pytest.raises(InputError, match="not a model folder"):
        Retriever(vocabulary, Settings(model=str(tmp_path)))


def test_both_caches_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    cache = RankingCache(memory_size=2, disk_size=4)
    for number in range(10):
        cache.put({str(number): Ranking(model_version=str(number))})
    assert [cache.get(str(number)) is not None for number in range(10)] == [False] * 6 + [True] * 4


@pytest.mark.parametrize("whole_file", [True, False])
def test_a_damaged_disk_cache_costs_only_time(tmp_path, monkeypatch, whole_file):
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    ranking = Ranking(model_version="v")
    RankingCache(1, 9).put({"key": ranking})
    (path,) = tmp_path.rglob("*.sqlite")
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("UPDATE rankings SET ranking = x'c1'")
    connection.close()
    if whole_file:
        path.write_bytes(b"not a database" * 100)
    cache = RankingCache(1, 9)
    assert cache.get("key") is None
    cache.put({"key": ranking})
    assert cache.get("key") == ranking


def test_the_shipped_model_finds_each_governing_provision(vocabulary):
    rankings = Retriever(vocabulary).rank(plan_of(), QUERIES)
    assert [ids(ranking.kept)[:1] for ranking in rankings] == [[] if at is None else [f"p{at}"] for *_, at in CODES]


def test_a_ranking_depends_on_neither_its_batch_nor_the_threads(vocabulary):
    together = list(Retriever(vocabulary, Settings(disk_cache=0, threads=3, device="cpu")).rank(plan_of(), QUERIES))
    retriever = Retriever(vocabulary, Settings(disk_cache=0, threads=1, device="cpu"))
    assert [next(retriever.rank(plan_of(), [query])) for query in reversed(QUERIES)] == together[::-1]


@pytest.mark.parametrize("shortlist", [0, 16])
def test_the_window_at_the_end_of_a_long_section_ranks_first(vocabulary, shortlist):
    sentence = "Acupuncture (97810) is excluded."
    long = "Charges that arrive late, or that another party must pay, are not the plan's to bear. " * 50 + sentence
    plan = plan_of([*TEXTS[:5], ("exclusion", "Other limits", long)])
    (ranking,) = Retriever(vocabulary, Settings(shortlist=shortlist)).rank(plan, [("97810", "Acupuncture session")])
    best = ranking.kept[0]
    assert best.provision_id == "p5"
    assert long[best.start : best.end].endswith(sentence)
    assert best.end - best.start < len(long) / 5


def test_a_second_run_loads_no_model_and_a_first_needs_no_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    monkeypatch.setenv("COVERTRACE_RETRIEVER_DEVICE", "cpu")
    script = """
import sys
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.retrieval.retriever import Retriever
from covertrace.schemas.plans import Plan, Provision
provision = Provision(id="p", kind="benefit", text="Surgery", page=1, last_page=1)
plan = Plan(plan_id="a", version="1", title="", provisions=(provision,))
print(*Retriever(load_vocabulary()).rank(plan, [("27447", None)]))
print(*sorted({"torch", "onnxruntime", "tokenizers", "covertrace.models.training.encoder"} & set(sys.modules)))
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() for _ in range(2))
    assert first[0] == second[0]
    assert (first[1], second[1]) == ("onnxruntime tokenizers", "")
