"""The cross-encoder's speed beside sentence-transformers, and how well its CPU and GPU paths agree.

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
from sentence_transformers import CrossEncoder

from benchmarks.retriever_offline import PLAN
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.reader import read_plan
from covertrace.models.encoders.encoder import WEIGHTS
from covertrace.models.retrieval.encoder.pairs import Pair, Scorer
from covertrace.models.retrieval.encoder.scorers import choose_device, load_scorer
from covertrace.models.retrieval.encoder.torch_scorer import TorchScorer
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.schemas.plans import Plan


class Sizes(NamedTuple):
    pairs: int
    peer_pairs: int
    peer_batches: tuple[int, ...]
    kinds: int


SIZES = {"cpu": Sizes(256, 256, (8, 32), 200), "cuda": Sizes(400_000, 20_000, (128, 512, 2048), 2000)}


class Recording:
    """A scorer that keeps the pairs which it is given."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.queries_at_once, self.pairs = scorer, scorer.queries_at_once, []

    def score(self, pairs):
        self.pairs += (given := list(pairs))
        return self.scorer.score(given)


def rate(count: int, work: Callable[[], object]) -> float:
    clock = time.process_time if torch.get_num_threads() == 1 and not torch.cuda.is_available() else time.perf_counter
    started = clock()
    work()
    return count / (clock() - started)


def answers(plan: Plan, settings: Settings, scorer: Scorer, count: int) -> list[tuple[str, str | None]]:
    """The best outcome, and the provision that it quotes, for kinds of service of all sorts."""
    retriever, found = Retriever(load_vocabulary(), settings, scorer), []
    kinds = retriever.kinds()
    for ranking in retriever.rank(plan, Random(0).sample(kinds, min(count, len(kinds)))):
        best = ranking.outcomes[0]
        found.append((best.indication, None if best.passage is None else ranking.nearest[best.passage].provision_id))
    return found


def peer_rate(model: Model, device: str, pairs: list[Pair], batches: tuple[int, ...]) -> float:
    """At its best batch size. It takes text, so its time includes tokenising."""
    decode = model.encoder.tokenizer().decode
    texts = [(decode(query.tolist()), decode(passage.tolist())) for query, passage in pairs]
    precision = {"dtype": torch.float16 if device == "cuda" else torch.float32}
    peer = CrossEncoder(str(model.encoder.file(WEIGHTS).parent), device=device, model_kwargs=precision)
    peer.predict(texts[:16])
    return max(rate(len(texts), lambda size=size: peer.predict(texts, batch_size=size)) for size in batches)


def main(plan: Plan, settings: Settings, device: str) -> None:
    model, sizes = Model.open(settings.model), SIZES[device]
    on_cpu, in_torch = load_scorer(model, settings.changed(device="cpu")), TorchScorer.load(model, settings, device)
    recording = Recording(on_cpu)
    first, second = (answers(plan, settings, scorer, sizes.kinds) for scorer in (recording, in_torch))
    pairs, scorer = list(islice(cycle(recording.pairs), sizes.pairs)), in_torch if device == "cuda" else on_cpu
    ours = max(rate(len(pairs), lambda: scorer.score(pairs)) for _ in sizes.peer_batches)
    theirs = peer_rate(model, device, pairs[: sizes.peer_pairs], sizes.peer_batches)
    name = torch.cuda.get_device_name() if device == "cuda" else f"CPU threads: {torch.get_num_threads()}"
    print(f"| {name} | covertrace | sentence-transformers | Times |\n|---|--:|--:|--:|")
    tokens = fmean(sum(map(len, pair)) for pair in pairs)
    print(f"| Pairs/s, {tokens:.0f} tokens a pair | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |\n")
    indications, quoted = np.mean([list(map(eq, *both)) for both in zip(first, second, strict=True)], 0)
    print(
        f"On {len(first):,} kinds of service, with {len(recording.pairs):,} pairs, ONNX Runtime and torch on {device} "
        f"agree on {indications:.1%} of indications and {quoted:.1%} of quoted provisions."
    )


def load_plan(path: Path) -> Plan:
    return msgspec.json.decode(path.read_bytes(), type=Plan) if path.suffix == ".json" else read_plan(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--plan", type=Path, default=PLAN)
    parser.add_argument("--model")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    given = parser.parse_args()
    chosen = choose_device(given.device)
    changes = {"model": given.model, "device": chosen, "threads": torch.get_num_threads()}
    main(load_plan(given.plan), Settings(**changes), chosen)
