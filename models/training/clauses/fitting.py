"""The clause model's training loop."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

from covertrace.models.clauses.traits import GOVERNS, RELATIONS, TRAITS
from covertrace.models.clauses.windows import USUAL_TOKENS, Tokens, Window, Windows
from covertrace.models.training.clauses.examples import LabelledDocument
from covertrace.models.training.clauses.network import ClauseNetwork
from covertrace.models.training.encoder.loop import OnStep
from covertrace.models.training.labels.notation import ClauseLabel
from covertrace.models.training.recipe import Recipe

_BATCH, _WARM_UP = 8, 0.05
_ENCODER_RATE, _HEAD_RATE, _BIAS_RATE, _VIEW_RATE = 2.5e-4, 1.5e-3, 1e-2, 4e-4
_SEEN_IF_IDLE, _SEEN_IF_SKIPPED = 0.3, 0.04  # The shares of windows with no working label that an epoch sees.
_MASKED, _MASK = 0.04, 103
_TITLES_SHOWN = {4: 0.76, 1: 0.12, 0: 0.12}  # Headings are often misread, so the model must also do without them.
_IDLE = frozenset({"defines", "points_elsewhere"})
_TRAIT_WEIGHTS = torch.tensor([3.0 if name in ("grants", "excludes") else 1.0 for name in TRAITS])


class _Example(NamedTuple):
    window: Window
    labels: Sequence[ClauseLabel]


def fit_clauses(
    network: ClauseNetwork,
    documents: Sequence[LabelledDocument],
    tokens: Tokens,
    epochs: float,
    recipe: Recipe,
    on_step: OnStep,
) -> None:
    """Train a network further, in place."""
    torch.manual_seed(recipe.seed)
    chance = np.random.default_rng(recipe.seed)
    cut = [(document, Windows(document.pieces, tokens)) for document in documents]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device)
    optimiser = _optimiser(network)
    rates = [group["lr"] for group in optimiser.param_groups]
    batches = [batch for _ in range(math.ceil(epochs)) for batch in _epoch(cut, chance)]
    steps = round(len(batches) * epochs / math.ceil(epochs))
    for step, batch in enumerate(batches[:steps]):
        with torch.autocast(device.type, torch.bfloat16, enabled=recipe.bf16):
            traits, topics = network([example.window for example in batch])
        loss = _loss(traits, topics, [label for example in batch for label in example.labels], tokens)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (_WARM_UP * steps + 1), 1 - step / steps)
        optimiser.step()
        optimiser.zero_grad()
        on_step(step + 1, steps, loss.item())


def _optimiser(network: ClauseNetwork) -> torch.optim.Optimizer:
    groups = [{"params": [each for each in network.bert.parameters() if each.requires_grad], "lr": _ENCODER_RATE}]
    for name, parameter in network.head.items():
        rate = _BIAS_RATE if name.endswith("bias") else _VIEW_RATE if name == "views" else _HEAD_RATE
        groups.append({"params": [parameter], "lr": rate})
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)


def _is_working(labels: Sequence[ClauseLabel]) -> bool:
    return any(label.traits - _IDLE for label in labels)


def _epoch(cut: Sequence[tuple[LabelledDocument, Windows]], chance: np.random.Generator) -> list[list[_Example]]:
    """Batches of windows of like length. Each epoch cuts its windows at other places."""
    passes = [pair for pair in cut for _ in range(math.ceil(pair[0].key.weight))]
    examples = [example for document, windows in passes for example in _examples(document, windows, chance)]
    examples.sort(key=lambda example: example.window.pooling.shape[1] + 10 * chance.random())
    batches = [examples[at : at + _BATCH] for at in range(0, len(examples), _BATCH)]
    return [batches[at] for at in chance.permutation(len(batches))]


def _examples(document: LabelledDocument, windows: Windows, chance: np.random.Generator) -> Iterator[_Example]:
    share = document.key.weight / math.ceil(document.key.weight)
    for run in windows.runs(int(USUAL_TOKENS * chance.uniform(0.65, 1.15))):
        labels, page = document.labels[run.start : run.stop], document.pieces[run.start].text.boxes[0].page
        idle = _SEEN_IF_SKIPPED if page in document.key.skipped else _SEEN_IF_IDLE if document.key.skipped else 1
        if chance.random() < share * (1 if _is_working(labels) else idle):
            window = windows.window(run, chance.choice(list(_TITLES_SHOWN), p=list(_TITLES_SHOWN.values())))
            window.body[:-1][chance.random(len(window.body) - 1) < _MASKED] = _MASK
            yield _Example(window, labels)


def _loss(traits: Tensor, topics: Tensor, labels: Sequence[ClauseLabel], tokens: Tokens) -> Tensor:
    true_traits = torch.tensor([[float(name in label.traits) for name in TRAITS] for label in labels])
    true_topics = torch.zeros(topics.shape)
    for row, label in enumerate(labels):
        for name, relation in label.topics:
            true_topics[row, tokens.numbers[name], RELATIONS.index(relation)] = 1
    weights = _TRAIT_WEIGHTS.repeat(len(labels), 1)
    weights[:, TRAITS.index(GOVERNS)] = torch.tensor([1.5 * label.is_contested for label in labels])
    of_traits = binary_cross_entropy_with_logits(
        traits, true_traits.to(traits.device), weights.to(traits.device), reduction="sum"
    )
    # Only a clause that does something has topics, so the others teach nothing about them.
    has_topics = true_traits.any(1)
    of_topics = binary_cross_entropy_with_logits(
        topics[has_topics], true_topics[has_topics].to(topics.device), reduction="sum"
    )
    return (of_traits + 0.6 * of_topics) / (6 * _BATCH)


def fit_screen(documents: Sequence[LabelledDocument], tokens: Tokens) -> dict[str, Tensor]:
    """Logistic regression on a window's words, for whether it holds a working label. A miss costs far the more."""
    cut = [(document, Windows(document.pieces, tokens)) for document in documents if not document.key.composed]
    runs = [(document, windows, run) for document, windows in cut for run in windows.runs()]
    bags = [windows.bag(run) for _, windows, run in runs]
    truth = torch.tensor([float(_is_working(document.labels[run.start : run.stop])) for document, _, run in runs])
    words = torch.tensor([token for bag in bags for token in bag])
    starts = torch.tensor(np.cumsum([0, *map(len, bags[:-1])]))
    weights, bias = torch.zeros(2 * tokens.size, 1, requires_grad=True), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=60, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        scores = embedding_bag(words, weights, starts, mode="sum")[:, 0] + bias
        loss = binary_cross_entropy_with_logits(scores, truth, pos_weight=torch.tensor(4.0), reduction="sum")
        loss = loss + 15 * weights.square().sum() + bias.square().sum()
        torch.autograd.backward(loss)
        return loss

    optimiser.step(evaluate)  # type: ignore[no-untyped-call]
    return {"screen": weights[:, 0], "screen_bias": bias}
