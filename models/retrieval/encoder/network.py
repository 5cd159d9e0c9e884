"""Any encoder that transformers can load, as a function from pairs to logits."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from covertrace.models.encoders.encoder import CONFIG, reading
from covertrace.models.encoders.weights import adapted
from covertrace.models.retrieval.encoder.packed import PackedBert
from covertrace.models.retrieval.encoder.pairs import Pair
from covertrace.models.retrieval.model import Model
from covertrace.schemas.base import InputError

Forward = Callable[[Sequence[Pair]], Tensor]


def load_network(model: Model) -> tuple[Any, set[str]]:
    """The encoder with a head of one output, without its adapter, and the names of the weights that it lacked."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    # On an H100 torch prefers cuDNN's attention, which builds a plan for each new shape. Nearly every batch is one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    manifest, own = model.manifest, model.encoder.own(CONFIG)
    source, revision = (own.parent, None) if own else (manifest.base, manifest.revision)
    longformer = model.encoder.config.get("model_type") == "longformer"
    head = transformers.AutoModelForMultipleChoice if longformer else transformers.AutoModelForSequenceClassification
    with reading(f"the weights of {source}"):
        network, found = head.from_pretrained(
            source,
            revision=revision,
            num_labels=1,
            dtype=torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            trust_remote_code=False,
        )
    longest = getattr(network.config, "max_position_embeddings", None)
    if longest and manifest.query_tokens + manifest.window_tokens + 4 > longest:
        raise InputError(f"{source} reads at most {longest} tokens, too few for a query and a window of these sizes")
    return network, {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}


def merge_adapter(network: Any, model: Model) -> None:
    weights = adapted({name: tensor.numpy() for name, tensor in network.state_dict().items()}, model.encoder)
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


def forward_of(network: Any, wrap: Callable[[Any], Any] = lambda step: step) -> Forward:
    """BERT needs no padding, unless transformers is to checkpoint its gradients. `wrap` is PackedBert's."""
    if network.config.model_type == "bert" and not network.is_gradient_checkpointing:
        return PackedBert(network, wrap)
    return partial(padded_logits, network)


def padded_logits(network: Any, pairs: Sequence[Pair]) -> Tensor:
    rows = [torch.cat([torch.from_numpy(part) for part in pair]).long() for pair in pairs]
    ids = pad_sequence(rows, batch_first=True, padding_value=network.config.pad_token_id or 0)
    places = torch.arange(ids.shape[1])
    mask = places < torch.tensor([[len(row)] for row in rows])
    in_query = places < torch.tensor([[len(query)] for query, _ in pairs])
    inputs = {"input_ids": ids, "attention_mask": mask}
    if getattr(network.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = mask & ~in_query
    if network.config.model_type == "longformer":  # The pairs are the choices of one question.
        inputs = {name: value[None] for name, value in (inputs | {"global_attention_mask": in_query}).items()}
    logits: Tensor = network(**{name: value.long().to(network.device) for name, value in inputs.items()}).logits
    return logits.flatten().float()
