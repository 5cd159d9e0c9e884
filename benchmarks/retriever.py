"""The retriever's speed, beside sentence-transformers running the same encoder on the same device.

    python -m benchmarks.retriever [--plan FILE] [--model FOLDER] [--device cpu|cuda]

With OMP_NUM_THREADS=1 and no GPU, both use one core and are timed in CPU seconds, which suits a busy machine.
It needs no network if FOLDER also holds the base model's files, or if they are in the hub's cache.
"""

import argparse
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from sentence_transformers import CrossEncoder
from tokenizers import Tokenizer

from benchmarks.keys import PLANS
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.documents.reader import read_plan
from covertrace.models.retrieval.gpu import TorchScorer
from covertrace.models.retrieval.model import TOKENIZER, WEIGHTS
from covertrace.models.retrieval.packed import pack
from covertrace.models.retrieval.pool import KINDS
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.scorers import choose_device
from covertrace.models.retrieval.settings import Settings

PAIR_TOKENS = range(108, 129)
SIZES = {"cpu": (256, 256, 140, 2), "cuda": (400_000, 20_000, 10_000, 50)}  # Pairs, the peer's; codes, the peer's.
PEER_BATCHES = {"cpu": (8, 32), "cuda": (128, 512, 2048)}


class HostOnly(TorchScorer):
    """The GPU path with the encoder left out. Its rate is the most that this processor could feed a GPU."""

    def __init__(self) -> None:
        super().__init__(lambda pairs: torch.zeros(len(pack(pairs, torch.device("meta")).firsts)), 262_144, 1024)
        self.pairs = []

    def score(self, pairs):
        self.pairs = pairs
        return super().score(pairs)


def rate(count: int, work: Callable[[], object]) -> float:
    clock = time.process_time if torch.get_num_threads() == 1 and not torch.cuda.is_available() else time.perf_counter
    started = clock()
    work()
    return count / (clock() - started)


def codes_rate(retriever: Retriever, plan, count: int) -> float:
    """New codes a second, with the plan tokenised and indexed on the clock."""
    codes = islice(cycle(load_vocabulary().sample_codes()[::7]), count)
    queries = [(code, f"{load_vocabulary().profile(code).label}, line {number}") for number, code in enumerate(codes)]
    retriever.load()
    return rate(count, lambda: list(retriever.rank(plan, queries)))


def main(plan_path: Path, model: str | None, device: str) -> None:
    plan, vocabulary = read_plan(plan_path), load_vocabulary()
    settings = replace(
        Settings.from_environment(), model=model, device=device, disk_cache=0, threads=torch.get_num_threads()
    )
    pair_count, peer_pair_count, code_count, peer_code_count = SIZES[device]
    host = HostOnly()
    host_codes = codes_rate(Retriever(vocabulary, settings, host), plan, 10_240)
    sample = [pair for pair in host.pairs if sum(map(len, pair)) in PAIR_TOKENS]
    pairs = list(islice(cycle(sample), max(pair_count, 100_000)))
    host_pairs = rate(len(pairs), lambda: host.score(pairs))

    retriever = Retriever(vocabulary, settings)
    score, pairs = retriever.load().scorer.score, pairs[:pair_count]
    decode = Tokenizer.from_file(str(retriever.model.file(TOKENIZER))).decode
    texts = [(decode(query.tolist()), decode(passage.tolist())) for query, passage in pairs[:peer_pair_count]]
    precision = {"dtype": torch.float16 if device == "cuda" else torch.float32}
    peer = CrossEncoder(str(retriever.model.file(WEIGHTS).parent), device=device, model_kwargs=precision)
    score(pairs[: pair_count // 8]), peer.predict(texts[:16])  # Warm both up.
    our_pairs = max(rate(len(pairs), lambda: score(pairs)) for _ in PEER_BATCHES[device])
    peer_pairs, batch = max(
        (rate(len(texts), lambda n=n: peer.predict(texts, batch_size=n)), n) for n in PEER_BATCHES[device]
    )
    whole = [(query, p.text) for query, _ in texts[:peer_code_count] for p in plan.provisions if p.kind in KINDS]
    peer_codes = rate(peer_code_count, lambda: peer.predict(whole, batch_size=batch))
    our_codes = codes_rate(retriever, plan, code_count)

    name = torch.cuda.get_device_name() if device == "cuda" else f"CPU threads: {torch.get_num_threads()}"
    print(f"| {name} | covertrace | sentence-transformers | Times |\n|---|---|---|---|")
    for label, ours, theirs in [
        (f"Pairs/s, {np.mean([sum(map(len, pair)) for pair in pairs]):.0f} tokens a pair", our_pairs, peer_pairs),
        (f"New codes/s, {len(whole) // peer_code_count} provisions", our_codes, peer_codes),
    ]:
        print(f"| {label} | {ours:,.1f} | {theirs:,.2f} | {ours / theirs:.1f} |")
    print(f"\nThe host's share of the GPU path alone: {host_pairs:,.0f} pairs/s, {host_codes:,.0f} new codes/s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--plan", type=Path, default=PLANS / "fehb-bcbs-standard-basic-2026.pdf")
    parser.add_argument("--model")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    arguments = parser.parse_args()
    main(arguments.plan, arguments.model, choose_device(arguments.device))
