"""Threshold, caps, outcomes and caches, with the shipped model on the plainest wording."""

import sqlite3
import subprocess
import sys

import pytest

from covertrace.models.retrieval.cache import RankingCache
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Ranking
from tests.retrieval.samples import CODES, QUERIES, TEXTS, FixedScorer, plan_of


def rank(vocabulary, plan=None, query=QUERIES[0], **settings):
    return next(Retriever(vocabulary, Settings(**settings), FixedScorer()).rank(plan or plan_of(), [query]))


def ids(passages):
    return [passage.provision_id for passage in passages]


def test_the_shipped_model_finds_each_governing_provision(vocabulary):
    *rankings, silent = Retriever(vocabulary).rank(plan_of(), QUERIES)
    assert [ids(ranking.kept)[:1] for ranking in rankings] == [[f"p{at}"] for *_, at in CODES[:-1]]
    assert silent.outcomes[0].indication == "escalated"


def test_keeps_the_passages_above_the_threshold_and_with_none_is_the_placeholder(vocabulary):
    best = rank(vocabulary).nearest[0]
    assert rank(vocabulary, threshold=best.probability - 0.001).kept[0] == best
    placeholder = rank(vocabulary, threshold=best.probability)
    assert (placeholder.kept, placeholder.nearest[0]) == ((), best)


def test_benefits_and_exclusions_are_capped_apart(vocabulary):
    places = ("an office", "a hospital", "a clinic")
    texts = [("benefit", "Acupuncture", f"We cover acupuncture in {place}.") for place in places]
    texts += [("exclusion", "Exclusions", f"We do not cover acupuncture in {place}.") for place in places]
    for caps, kind in [((1, 0), "benefit"), ((0, 1), "exclusion")]:
        ranking = rank(
            vocabulary, plan_of(texts), QUERIES[5], threshold=0, max_benefits=caps[0], max_exclusions=caps[1]
        )
        assert [texts[int(name[1:])][0] for name in ids(ranking.kept)] == [kind]


def test_an_outcome_quotes_only_a_clause_that_could_support_it(vocabulary):
    for ranking in Retriever(vocabulary).rank(plan_of(), QUERIES):
        quoted = {each.indication: each.passage for each in ranking.outcomes}
        assert quoted["escalated"] is None
        assert all(0 <= each.confidence <= 1 for each in ranking.outcomes)
        for indication, kind in [("covered", "benefit"), ("excluded", "exclusion")]:
            if indication in quoted:
                assert TEXTS[int(ranking.nearest[quoted[indication]].provision_id[1:])][0] == kind


@pytest.mark.parametrize("texts", [[], TEXTS[-1:]])
def test_a_plan_with_no_benefit_or_exclusion_gives_the_placeholder(vocabulary, texts):
    assert rank(vocabulary, plan_of(texts)).nearest == ()


def test_rankings_stream_and_a_kind_of_service_is_ranked_once(vocabulary):
    scorer = FixedScorer()
    retriever = Retriever(vocabulary, Settings(shortlist=0), scorer)
    rankings = retriever.rank(plan_of(), [*QUERIES, *QUERIES])
    next(rankings)
    assert not retriever.cached(plan_of(), *QUERIES[-1])
    assert len(list(rankings)) == 15
    assert retriever.pairs_scored == sum(scorer.calls) > 0
    assert len(scorer.calls) <= 3
    assert retriever.cached(plan_of(), QUERIES[0][0], None)
    assert not retriever.cached(plan_of(TEXTS[1:]), *QUERIES[0])


def test_an_unlisted_code_is_ranked_by_its_description(vocabulary):
    retriever = Retriever(vocabulary)
    assert retriever.kind("97799", "Acupuncture") != retriever.kind("97799", "Massage therapy")


def test_settings_that_change_an_answer_change_the_version(vocabulary):
    changes = [{}, {"threshold": 0.3}, {"max_benefits": 1}, {"shortlist": 3}, {"untrained": True}]
    assert len({Retriever(vocabulary, Settings(**change)).model_version for change in changes}) == len(changes)
    assert Retriever(vocabulary, Settings(threads=1)).model_version == Retriever(vocabulary).model_version


def test_settings_come_from_variables(monkeypatch):
    monkeypatch.setenv("COVERTRACE_RETRIEVER_THRESHOLD", "0.4")
    assert Settings().threshold == 0.4
    monkeypatch.setenv("COVERTRACE_RETRIEVER_SHORTLIST", "-1")
    with pytest.raises(InputError, match="RETRIEVER_SHORTLIST"):
        Settings()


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


def test_a_ranking_depends_on_neither_its_batch_nor_the_threads(vocabulary):
    together = list(Retriever(vocabulary, Settings(disk_cache=0, threads=3, device="cpu")).rank(plan_of(), QUERIES))
    retriever = Retriever(vocabulary, Settings(disk_cache=0, threads=1, device="cpu"))
    assert [next(retriever.rank(plan_of(), [query])) for query in reversed(QUERIES)] == together[::-1]


@pytest.mark.parametrize("shortlist", [0, 4])
def test_the_sentence_at_the_end_of_a_long_section_ranks_first(vocabulary, shortlist):
    sentence = "Acupuncture (97810) is excluded."
    long = "Charges that arrive late, or that another party must pay, are not the plan's to bear. " * 50 + sentence
    plan = plan_of([*TEXTS[:5], ("benefit", "Other limits", long)])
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
provision = Provision(id="p", kind="benefit", text="We cover surgery.", page=1, last_page=1)
plan = Plan(plan_id="a", version="1", title="", provisions=(provision,))
print(*Retriever(load_vocabulary()).rank(plan, [("27447", None)]))
print(*sorted({"torch", "onnxruntime", "tokenizers", "covertrace.models.training"} & set(sys.modules)))
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() for _ in range(2))
    assert first[0] == second[0]
    assert (first[1], second[1]) == ("onnxruntime tokenizers", "")
