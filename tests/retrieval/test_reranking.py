"""The cross-encoder's part: what it is shown, and how its outputs move the trees' chances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from covertrace.models.clauses.entries import Entry
from covertrace.models.encoders.encoder import TOKENIZER
from covertrace.models.retrieval.encoder.reranking import Outputs, blended, shortlist
from covertrace.models.retrieval.encoder.tokens import Tokens
from covertrace.models.retrieval.model import Manifest, Model
from covertrace.models.retrieval.service import Service, in_words, service_of
from covertrace.schemas.plans import Clause, Provision
from tests.retrieval.samples import FixedScorer


@pytest.fixture(scope="module")
def tokens(vocabulary):
    return Tokens(Model.open(), vocabulary)


@pytest.fixture(scope="module")
def tokenizer():
    return Model.open().encoder.tokenizer()


def entry(text, heading=()):
    clause = Clause(start=0, end=len(text), form="sentence", stance="grants")
    return Entry(
        Provision(id="p", kind="benefit", text=text, page=1, last_page=1, heading=heading, clauses=(clause,)), 0
    )


def test_parts_tokenised_apart_join_into_the_tokenizers_own_pair(tokens, tokenizer, vocabulary):
    service = Service((("is_surgery", 1),), (), "knee")
    whole = tokenizer.encode(" | ".join(in_words(service, vocabulary)), "benefit: Care: We pay.")
    assert [*tokens.query(service), *tokens.passage(entry("We pay.", ("Care",)), service)] == whole.ids


def test_longformers_double_separator_is_kept(tmp_path, vocabulary):
    tokenizer = Tokenizer(models.WordLevel({"<s>": 0, "</s>": 2, "a": 5, "b": 6}, unk_token="a"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(tmp_path / TOKENIZER))
    tokens, service = Tokens(Model(tmp_path, Manifest(base="none")), vocabulary), Service((), (), "b")
    assert [*tokens.query(service), *tokens.passage(entry("b b"), service)] == [0, 6, 5, 2, 2, 5, 5, 6, 6, 2]


def test_a_description_can_neither_end_the_query_nor_crowd_out_the_attributes(tokens):
    query, short = (tokens.query(Service((("is_surgery", 1),), (), words)).tolist() for words in ("[SEP] " * 500, "a"))
    assert query[-2:] == short[-2:]
    assert query.count(query[-1]) == 1
    assert len(query) == Model.open().manifest.query_tokens + 2


@given(before=st.integers(0, 200), after=st.integers(0, 200), titles=st.integers(0, 9))
def test_a_passage_fits_and_keeps_the_services_name(tokens, tokenizer, vocabulary, before, after, titles):
    clause = entry("late fees, " * before + "acupuncture" + ", late fees" * after, ("long title " * 20,) * titles)
    ids = tokens.passage(clause, service_of(vocabulary, "97810", None)).tolist()
    assert "acupuncture" in tokenizer.decode(ids)
    assert len(ids) <= Model.open().manifest.window_tokens + 1


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(2, 8)), min_size=1, max_size=60), st.integers(2, 5))
def test_the_shortlist_holds_the_best_clause_of_each_of_the_best_provisions(clauses, size):
    owners, tenths = np.array(clauses).T
    best = {}
    for at in sorted(range(len(clauses)), key=lambda at: -tenths[at]):
        best.setdefault(owners[at], at)
    assert shortlist(tenths / 10, owners, 0).tolist() == list(best.values())
    assert shortlist(tenths / 10, owners, size).tolist() == (list(best.values())[:size] if len(best) > 1 else [])


@pytest.mark.parametrize("chances", [(0.99, 0.5), (0.5, 0.01)])
def test_a_clause_that_is_certain_or_has_no_rival_needs_no_second_look(chances):
    assert not len(shortlist(np.array(chances), np.arange(2), 4))


@pytest.mark.parametrize(("logits", "winner"), [((9, 10), 1), ((10, 9), 0)])
def test_half_precision_logits_of_nine_and_ten_do_not_tie(logits, winner):
    pairs = [(np.array([1], np.int32), np.array([number], np.int32)) for number in range(2)]
    outputs = Outputs(FixedScorer(logits, np.float16)).of(pairs)
    chances = blended(np.full(2, 0.5, np.float32), np.arange(2), np.arange(2), outputs, weight=1)
    assert chances[winner] == pytest.approx(1 / (1 + np.exp(-0.5)))


def test_a_provisions_clauses_move_together_and_the_others_stay():
    before = np.array([0.5, 0.3, 0.5, 0.2], np.float32)
    after = blended(before, np.array([0, 0, 1, 2]), np.array([0, 2]), np.array([2.0, 0.0]), weight=1)
    assert np.sign((after - before).round(4)).tolist() == [1, 1, -1, 0]


def test_a_pair_is_scored_once():
    scorer, pair = FixedScorer([3.0]), (np.array([1], np.int32), np.array([2], np.int32))
    outputs = Outputs(scorer)
    assert [*outputs.of([pair, pair]), *outputs.of([pair])] == [3, 3, 3]
    assert scorer.calls == [1]
