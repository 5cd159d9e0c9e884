"""The retriever's speed beside sentence-transformers, and how well its CPU and GPU paths agree.

    python -m benchmarks.retriever [--plan FILE] [--model FOLDER] [--device cpu|cuda]

With OMP_NUM_THREADS=1 and no GPU, both use one core and are timed in CPU seconds, which suits a busy machine.
With the model and the plan that benchmarks.retriever_offline writes, it needs no network.
"""

import argparse
import time
from collections.abc import Callable
from itertools import cycle, islice
from operator import eq
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from sentence_transformers import CrossEncoder
from tokenizers import Tokenizer

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.retrieval.encoder.packed import pack
from covertrace.models.retrieval.encoder.pairs import Pair, Scorer
from covertrace.models.retrieval.encoder.scorers import choose_device, load_scorer
from covertrace.models.retrieval.encoder.torch_scorer import TorchScorer
from covertrace.models.retrieval.features import KINDS
from covertrace.models.retrieval.model import TOKENIZER, WEIGHTS, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request

PAIR_TOKENS = range(108, 129)


class Sizes(NamedTuple):
    pairs: int
    codes: int
    peer_pairs: int
    peer_codes: int
    peer_batches: tuple[int, ...]
    compared_codes: int


SIZES = {
    "cpu": Sizes(256, 140, 256, 2, (8, 32), 40),
    "cuda": Sizes(400_000, 20_000, 20_000, 50, (128, 512, 2048), 1000),
}


def rate(count: int, work: Callable[[], object]) -> float:
    clock = time.process_time if torch.get_num_threads() == 1 and not torch.cuda.is_available() else time.perf_counter
    started = clock()
    work()
    return count / (clock() - started)


def new_queries(count: int, word: str) -> list[tuple[str, str]]:
    """Codes of all sorts, each with its own description. Another `word` gives ones that no cache has seen."""
    vocabulary = load_vocabulary()
    codes = vocabulary.sample_codes()
    spread = islice(cycle(codes[:: max(1, len(codes) // count)]), count)
    return [(code, f"{vocabulary.profile(code).label}, {word} {n}") for n, code in enumerate(spread)]


def codes_rate(plan: Plan, settings: Settings, scorer: Scorer, queries: list[tuple[str, str]]) -> float:
    """New codes a second, with the plan tokenised and indexed on the clock."""
    retriever = Retriever(load_vocabulary(), settings, scorer)
    retriever.load()
    return rate(len(queries), lambda: list(retriever.rank(plan, queries)))


def host_share(plan: Plan, settings: Settings) -> tuple[list[Pair], float, float]:
    """Some real pairs, and the pairs and codes a second of the GPU's path with the encoder left out."""
    seen: list[Pair] = []

    def forward(batch):
        if len(seen) < 50_000:
            seen.extend(batch)
        return torch.zeros(len(pack(batch, torch.device("meta")).layout.bounds) - 1)

    scorer = TorchScorer(forward, settings.batch_tokens, queries_at_once=1024)
    codes = codes_rate(plan, settings, scorer, new_queries(10_240, "item"))
    usual = [pair for pair in seen if sum(map(len, pair)) in PAIR_TOKENS]
    pairs = list(islice(cycle(Random(0).sample(usual, len(usual))), SIZES["cuda"].pairs))
    return pairs, rate(len(pairs), lambda: scorer.score(pairs)), codes


def our_rates(plan: Plan, settings: Settings, scorer: Scorer, pairs: list[Pair], sizes: Sizes) -> tuple[float, float]:
    scorer.score(pairs[: len(pairs) // 8])
    best = max(rate(len(pairs), lambda: scorer.score(pairs)) for _ in sizes.peer_batches)
    return best, codes_rate(plan, settings, scorer, new_queries(sizes.codes, "line"))


def peer_rates(plan: Plan, model: Model, device: str, pairs: list[Pair], sizes: Sizes) -> tuple[float, float]:
    """At its best batch size. For a code, it scores every benefit and exclusion."""
    decode = Tokenizer.from_file(str(model.file(TOKENIZER))).decode
    texts = [(decode(query.tolist()), decode(passage.tolist())) for query, passage in pairs[: sizes.peer_pairs]]
    precision = {"dtype": torch.float16 if device == "cuda" else torch.float32}
    peer = CrossEncoder(str(model.file(WEIGHTS).parent), device=device, model_kwargs=precision)
    peer.predict(texts[:16])
    best, batch = max((rate(len(texts), lambda n=n: peer.predict(texts, batch_size=n)), n) for n in sizes.peer_batches)
    whole = [(query, p.text) for query, _ in texts[: sizes.peer_codes] for p in plan.provisions if p.kind in KINDS]
    return best, rate(sizes.peer_codes, lambda: peer.predict(whole, batch_size=batch))


def agreement(plan: Plan, settings: Settings, in_torch: Scorer, count: int) -> list[float]:
    """The shares of codes on which the CPU's path and the GPU's give the same indication, citation and best passage."""
    vocabulary, queries = load_vocabulary(), new_queries(count, "case")
    assessor = Assessor(plan, build_rules(plan, vocabulary), vocabulary)

    def answers(retriever: Retriever):
        for (code, description), ranking in zip(queries, retriever.rank(plan, queries), strict=True):
            found = assessor.assess(Request(request_id="", plan_id="", code=code, description=description), ranking)
            yield found.indication, found.citations[:1], ranking.nearest[0].provision_id

    on_cpu, other = Retriever(vocabulary, replace(settings, device="cpu")), Retriever(vocabulary, settings, in_torch)
    return np.mean([list(map(eq, *both)) for both in zip(answers(on_cpu), answers(other), strict=True)], 0).tolist()


def load_plan(path: Path | None) -> Plan:
    if path and path.suffix == ".json":
        return msgspec.json.decode(path.read_bytes(), type=Plan)
    from benchmarks.retriever_offline import PLAN  # A plan already read needs none of the reader's libraries.
    from covertrace.models.clauses.reader import read_plan

    return read_plan(path or PLAN)


def main(plan: Plan, settings: Settings, device: str) -> None:
    model, sizes = Model.open(settings.model), SIZES[device]
    pairs, host_pairs, host_codes = host_share(plan, settings)
    pairs = pairs[: sizes.pairs]
    theirs, scorer = peer_rates(plan, model, device, pairs, sizes), load_scorer(model, settings)
    ours = our_rates(plan, settings, scorer, pairs, sizes)
    labels = (
        f"Pairs/s, {fmean(sum(map(len, pair)) for pair in pairs):.0f} tokens a pair",
        f"New codes/s, {sum(provision.kind in KINDS for provision in plan.provisions)} provisions",
    )
    name = torch.cuda.get_device_name() if device == "cuda" else f"CPU threads: {torch.get_num_threads()}"
    print(f"| {name} | covertrace | sentence-transformers | Times |\n|---|---|---|---|")
    for label, our, their in zip(labels, ours, theirs, strict=True):
        print(f"| {label} | {our:,.1f} | {their:,.2f} | {our / their:.1f} |")
    print(f"\nThe host's share of the GPU's path alone: {host_pairs:,.0f} pairs/s, {host_codes:,.0f} new codes/s.")
    in_torch = scorer if device == "cuda" else TorchScorer.load(model, settings, device)
    indication, citation, passage = agreement(plan, settings, in_torch, sizes.compared_codes)
    print(
        f"ONNX Runtime and torch on {device} agree on {indication:.1%} of {sizes.compared_codes:,} indications, "
        f"{citation:.1%} of first citations and {passage:.1%} of best passages."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--plan", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    given = parser.parse_args()
    chosen = choose_device(given.device)
    changes = {"model": given.model, "device": chosen, "disk_cache": 0, "threads": torch.get_num_threads()}
    main(load_plan(given.plan), replace(Settings.from_environment(), **changes), chosen)
