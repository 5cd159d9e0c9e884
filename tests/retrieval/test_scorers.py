"""Each way of running the encoder against transformers' own."""

import copy
import sys

import numpy as np
import pytest
import torch

from covertrace.models.encoders.encoder import CONFIG
from covertrace.models.retrieval.encoder import attention, scorers, torch_scorer
from covertrace.models.retrieval.encoder.cpu_scorer import CpuScorer
from covertrace.models.retrieval.encoder.network import forward_of, load_network, merge_adapter, padded_logits
from covertrace.models.retrieval.encoder.scorers import choose_device, load_scorer
from covertrace.models.retrieval.encoder.torch_scorer import TorchScorer
from covertrace.models.retrieval.model import Manifest, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.schemas.base import InputError
from tests.retrieval.samples import QUERIES, TEXTS, plan_of

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(scope="module")
def pairs():
    tokenizer = Model.open().encoder.tokenizer()
    encoded = [tokenizer.encode(query, text) for _, query in QUERIES[:4] for *_, text in TEXTS]
    return [tuple(np.split(np.array(each.ids, np.int32), [each.type_ids.index(1)])) for each in encoded]


@pytest.fixture(scope="module")
def network():
    network, _ = load_network(Model.open())
    merge_adapter(network, Model.open())
    return network.requires_grad_(False)


@pytest.mark.parametrize("batch_tokens", [1, 200, 100_000])
def test_packed_batches_give_transformers_logits(network, pairs, batch_tokens):
    logits = TorchScorer(forward_of(network), batch_tokens, 1).score(pairs)
    assert logits == pytest.approx(padded_logits(network, pairs).numpy(), abs=1e-3)


def test_eight_bit_logits_are_close_to_transformers(network, pairs):
    exact = padded_logits(network, pairs).numpy()
    assert np.std(CpuScorer(Model.open().encoder).score(pairs) - exact) < 0.06 * np.std(exact)


def test_half_precision_logits_are_close_to_transformers(network, pairs):
    logits = TorchScorer(forward_of(copy.deepcopy(network).half()), 100_000, 1).score(pairs[:8])
    assert logits == pytest.approx(padded_logits(network, pairs[:8]).numpy(), abs=0.1)


def test_torch_and_the_cpus_graph_rank_alike(network, vocabulary):
    settings = Settings(device="cpu", shortlist=0, disk_cache=0)
    in_torch = Retriever(vocabulary, settings, TorchScorer(forward_of(network), 100_000, 1024))
    rankings = (each.rank(plan_of(), QUERIES[:-1]) for each in (Retriever(vocabulary, settings), in_torch))
    for ours, theirs in zip(*rankings, strict=True):
        assert ours.nearest[0].provision_id == theirs.nearest[0].provision_id
        assert ours.nearest[0].probability == pytest.approx(theirs.nearest[0].probability, abs=0.05)
    assert in_torch.pairs_scored


def documented_varlen_attn(query, key, value, query_bounds, key_bounds, most_queries, most_keys):
    """What torch documents of its FlashAttention call, which runs only on a GPU."""
    assert query_bounds.dtype == key_bounds.dtype == torch.int32
    assert (query_bounds.diff().max(), key_bounds.diff().max()) == (most_queries, most_keys)
    queries = query.split(query_bounds.diff().tolist())
    keys, values = (part.split(key_bounds.diff().tolist()) for part in (key, value))
    by_head = ([part.transpose(0, 1) for part in parts] for parts in zip(queries, keys, values, strict=True))
    return torch.cat([torch.nn.functional.scaled_dot_product_attention(*parts).transpose(0, 1) for parts in by_head])


def test_attention_in_one_call_gives_transformers_logits(network, pairs, monkeypatch):
    monkeypatch.setattr(attention, "_has_flash", lambda query: True)
    monkeypatch.setattr(attention, "varlen_attn", documented_varlen_attn)
    assert forward_of(network)(pairs).numpy() == pytest.approx(padded_logits(network, pairs).numpy(), abs=1e-3)


@pytest.mark.parametrize("flash", [True, False])
def test_a_batch_is_started_without_reading_from_the_device(network, pairs, monkeypatch, flash):
    monkeypatch.setattr(attention, "_has_flash", lambda query: flash)
    logits = forward_of(copy.deepcopy(network).to("meta", torch.float16))(pairs[:3])  # Reading a meta tensor raises.
    assert (logits.shape, logits.dtype, logits.device.type) == ((3,), torch.float32, "meta")


def test_attention_that_plans_anew_for_each_shape_is_off(network):
    assert not torch.backends.cuda.cudnn_sdp_enabled()


@needs_gpu
def test_a_gpu_gives_transformers_logits_even_when_short_of_memory(network, pairs, caplog):
    scorer, exact = load_scorer(Model.open(), Settings(device="cuda")), padded_logits(network, pairs).numpy()
    assert scorer.score(pairs) == pytest.approx(exact, abs=0.1)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + (100 << 20)
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        assert scorer.score(pairs * 100) == pytest.approx(np.tile(exact, 100), abs=0.1)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "out of memory" in caplog.text


class FakeDevice:
    """Holds `room` tokens, and notes the size of each batch. A pair's logit is the sum of its ids."""

    def __init__(self, room, error=None):
        self.room, self.error, self.seen = room, error or torch.OutOfMemoryError("CUDA out of memory."), []

    def __call__(self, batch):
        self.seen.append(sum(len(query) + len(passage) for query, passage in batch))
        if self.seen[-1] > self.room:
            raise self.error
        return torch.tensor(sums(batch))


def sums(pairs):
    return [float(query.sum() + passage.sum()) for query, passage in pairs]


def test_the_device_starts_before_the_last_pairs_are_made(pairs, monkeypatch):
    monkeypatch.setattr(torch_scorer, "SORTED_TOGETHER", 5)
    device, started = FakeDevice(1000), []
    scorer = TorchScorer(device, 1000, 1)
    assert scorer.score(started.append(len(device.seen)) or pair for pair in pairs).tolist() == sums(pairs)
    assert started == [number // 5 for number in range(len(pairs))]
    assert scorer.score([]).tolist() == []


@pytest.mark.parametrize(
    "error",
    [
        None,
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(pairs, error):
    device = FakeDevice(100, error)
    scorer = TorchScorer(device, batch_tokens=500, queries_at_once=1)
    assert scorer.score(pairs).tolist() == sums(pairs)
    assert 100 < max(device.seen) <= 500
    device.seen.clear()
    scorer.score(pairs)
    assert max(device.seen) <= 100


def test_batches_grow_back_when_memory_does(pairs):
    device = FakeDevice(100)
    scorer = TorchScorer(device, batch_tokens=500, queries_at_once=1)
    scorer.score(pairs)
    device.room, device.seen = 10_000, []
    scorer.score(pairs * 400)
    assert 400 < max(device.seen) <= 500


@pytest.mark.parametrize("device", [FakeDevice(1), FakeDevice(100, RuntimeError("an illegal memory access"))])
def test_a_pair_that_cannot_fit_alone_or_another_fault_is_an_error(pairs, device):
    with pytest.raises(type(device.error)):
        TorchScorer(device, 500, 1).score(pairs)


def test_asking_for_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == "cpu"
    with pytest.raises(InputError, match="no GPU"):
        choose_device("cuda")


def test_a_gpu_machine_without_torch_uses_its_cpu(monkeypatch, tmp_path):
    (tmp_path / CONFIG).write_text('{"architectures": ["RobertaModel"]}')
    other_encoder = Model(None, Manifest(base=str(tmp_path)))
    monkeypatch.setattr(scorers, "_has_gpu_driver", lambda: True)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert choose_device("auto") == "cpu"
    for model, device in [(Model.open(), "cuda"), (other_encoder, "auto")]:
        with pytest.raises(InputError, match="torch extra"):
            load_scorer(model, Settings(device=device))
