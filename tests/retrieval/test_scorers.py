"""Tokens and windows, and each way of running the encoder against transformers' own."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from covertrace.models.retrieval.cpu import CpuScorer
from covertrace.models.retrieval.gpu import TorchScorer
from covertrace.models.retrieval.model import TOKENIZER, Manifest, Model
from covertrace.models.retrieval.network import forward_of, load_network, merge_adapter, padded_logits
from covertrace.models.retrieval.scorers import choose_device
from covertrace.models.retrieval.tokens import Tokens
from covertrace.schemas.base import InputError
from tests.retrieval.samples import QUERIES, TEXTS


@pytest.fixture(scope="module")
def tokens():
    return Tokens(Model.open())


@pytest.fixture(scope="module")
def pairs(tokens):
    return [
        (tokens.query(query, ""), tokens.windows("", text)[0].ids) for _, query in QUERIES[:4] for *_, text in TEXTS
    ]


@pytest.fixture(scope="module")
def network():
    network, _ = load_network(Model.open())
    merge_adapter(network, Model.open())
    return network.requires_grad_(False)


def test_parts_tokenised_apart_join_into_the_tokenizers_own_pair(tokens):
    whole = Tokenizer.from_file(str(Model.open().file(TOKENIZER))).encode("knee | surgery", "benefit: We pay.")
    assert [*tokens.query("knee", "| surgery"), *tokens.windows("benefit:", "We pay.")[0].ids] == whole.ids


def test_longformers_double_separator_is_kept(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"<s>": 0, "</s>": 2, "a": 5, "b": 6}, unk_token="a"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(tmp_path / TOKENIZER))
    tokens = Tokens(Model(tmp_path, Manifest(base="none", features={})))
    assert [*tokens.query("a", ""), *tokens.windows("", "b b")[0].ids] == [0, 5, 2, 2, 6, 6, 2]


def test_a_description_can_neither_end_the_query_nor_crowd_out_the_attributes(tokens):
    query, attribute = tokens.query("[SEP] " * 500, "surgery").tolist(), tokens.query("", "surgery").tolist()
    assert query[-2:] == attribute[-2:]
    assert query.count(query[-1]) == 1
    assert len(query) == Model.open().manifest.query_tokens + 2


@given(st.lists(st.sampled_from(["care", "acupuncture", "97810,", "naïve", "§"]), max_size=400), st.integers(0, 99))
def test_windows_fit_and_hold_every_character(tokens, words, heading):
    text = " ".join(words)
    windows = tokens.windows("heading " * heading, text)
    assert (windows[0].start, windows[-1].end) == (0, len(text))
    assert all(later.start < earlier.end for earlier, later in pairwise(windows))
    assert max(len(window.ids) for window in windows) <= Model.open().manifest.window_tokens + 1


@pytest.mark.parametrize("batch_tokens", [1, 200, 100_000])
def test_packed_batches_give_transformers_logits(network, pairs, batch_tokens):
    logits = TorchScorer(forward_of(network), batch_tokens, 1).score(pairs)
    assert logits == pytest.approx(padded_logits(network, pairs).numpy(), abs=1e-3)


def test_eight_bit_logits_are_close_to_transformers(network, pairs):
    exact = padded_logits(network, pairs).numpy()
    assert np.std(CpuScorer(Model.open()).score(pairs) - exact) < 0.06 * np.std(exact)


def fake_device(room, seen, batch):
    seen.append(sum(len(query) + len(passage) for query, passage in batch))
    if seen[-1] > room:
        raise torch.OutOfMemoryError
    return torch.tensor([float(query.sum() + passage.sum()) for query, passage in batch])


def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(pairs):
    seen = []
    scorer = TorchScorer(partial(fake_device, 100, seen), batch_tokens=500, queries_at_once=1)
    assert scorer.score(pairs).tolist() == [query.sum() + passage.sum() for query, passage in pairs]
    assert 100 < max(seen) <= 500
    seen.clear()
    scorer.score(pairs)
    assert max(seen) <= 100


def test_a_pair_that_cannot_fit_alone_is_an_error_and_not_a_loop(pairs):
    with pytest.raises(torch.OutOfMemoryError):
        TorchScorer(partial(fake_device, 1, []), 500, 1).score(pairs)


def test_asking_for_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == "cpu"
    with pytest.raises(InputError, match="no GPU"):
        choose_device("cuda")
