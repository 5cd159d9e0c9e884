"""The clause model as torch modules, and the folder that it is saved to."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
import transformers
from safetensors.torch import save_file
from scipy.linalg import block_diag  # type: ignore[import-untyped]
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import HEAD, MANIFEST, Manifest
from covertrace.models.clauses.head import logits
from covertrace.models.clauses.traits import RELATIONS, TRAITS
from covertrace.models.clauses.windows import PLACES, Window
from covertrace.models.encoders.encoder import ADAPTER, Encoder, reading

# Before training, a clause is likelier about what it or its heading names, and about what it resembles.
_PLACE_PRIORS = {"text": 5.0, "title": 3.0, "lead_in": 2.0, "before": 1.5, "above_text": 1.0}
_RESEMBLANCE, _RARE = 1.5, -9.0


class ClauseNetwork(nn.Module):
    def __init__(self, base: Encoder, vocabulary: Vocabulary) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        with reading(f"the weights of {base.base}"):
            self.bert: Any = transformers.BertModel.from_pretrained(
                base.base,
                revision=base.revision or "main",
                add_pooling_layer=False,
                hidden_dropout_prob=0,
                attention_probs_dropout_prob=0,
                attn_implementation="eager",  # On a CPU its backward pass is the faster.
            )
        self.bert.embeddings.word_embeddings.requires_grad_(False)
        self._base, self._names = base, tuple(vocabulary.attributes)
        self._start = {name: tensor.clone() for name, tensor in self.bert.state_dict().items()}
        width, count, relations = self.bert.config.hidden_size, len(self._names), len(RELATIONS)
        priors = torch.tensor([_PLACE_PRIORS.get(place, 0.5) for place in PLACES])
        self.head = nn.ParameterDict(
            {
                "traits": torch.zeros(width, len(TRAITS)),
                "trait_bias": torch.full((len(TRAITS),), -2.5),
                "views": torch.eye(width).repeat(1, relations),
                "attributes": torch.zeros(count, width),
                "attribute_bias": torch.zeros(count, relations),
                "places": torch.zeros(width, len(PLACES) * relations),
                "place_bias": priors.repeat_interleave(relations),
                "mentions": torch.zeros(width, relations),
                "kind_bias": torch.zeros(2, relations),
            }
        )
        self._meanings = nn.Buffer(_RESEMBLANCE * self._embed(base, vocabulary))
        self._family = nn.Buffer(_family(vocabulary))
        self._is_fact = nn.Buffer(torch.tensor([int(each.kind == "fact") for each in vocabulary.attributes.values()]))

    @torch.no_grad()
    def _embed(self, base: Encoder, vocabulary: Vocabulary) -> Tensor:
        """A unit vector for the name of each attribute, less what they all share."""
        tokenizer = base.tokenizer()
        rows = [torch.tensor(tokenizer.encode(each.label).ids) for each in vocabulary.attributes.values()]
        ids = pad_sequence(rows, batch_first=True)
        hidden = self.bert(ids, attention_mask=ids > 0).last_hidden_state
        vectors = nn.functional.normalize((hidden * (ids > 0)[..., None]).sum(1))
        return nn.functional.normalize(vectors - vectors.mean(0))

    def weights(self) -> dict[str, Tensor]:
        """The head as `logits` takes it. What is learnt of an attribute is shared with its narrower kinds."""
        own = dict(self.head.items())
        bias = own["attribute_bias"] + own.pop("kind_bias")[self._is_fact] + _RARE
        return own | {"attributes": self._meanings + self._family @ own["attributes"], "attribute_bias": bias}

    def forward(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """The logits of traits and topics for all the windows' pieces, end to end."""
        device = self._meanings.device
        rows = [torch.cat([torch.from_numpy(each.context), torch.from_numpy(each.body)]).long() for each in windows]
        ids = pad_sequence(rows, batch_first=True).to(device)
        places = torch.arange(ids.shape[1], device=device)
        mask = places < torch.tensor([[len(row)] for row in rows], device=device)
        in_body = places >= torch.tensor([[len(each.context)] for each in windows], device=device)
        hidden = self.bert(ids, attention_mask=mask, token_type_ids=(mask & in_body).long()).last_hidden_state
        with torch.autocast(device.type, enabled=False):
            parts = (torch.from_numpy(part).to(device) for part in _joined(windows))
            pooling, naming, hits = parts
            return logits(self.weights(), hidden[mask].float(), pooling, naming, hits, _add_at)

    def save(self, folder: Path, screen: dict[str, Tensor]) -> None:
        """Each large matrix is stored as its change from the base, in eight bits."""
        folder.mkdir(parents=True, exist_ok=True)
        adapter = {}
        for name, tensor in self.bert.cpu().state_dict().items():
            change, layer = tensor - self._start[name], name.removesuffix(".weight")
            if tensor.dim() == 1:
                adapter[name] = tensor.contiguous()
            elif change.any():
                scale = change.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
                adapter |= {f"{layer}.change": (change / scale).round().to(torch.int8), f"{layer}.scale": scale}
        save_file(adapter, folder / ADAPTER)
        head = self.cpu().weights() | screen
        save_file({name: tensor.detach().half().contiguous() for name, tensor in head.items()}, folder / HEAD)
        manifest = Manifest(base=self._base.base, revision=self._base.revision, attributes=self._names)
        (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest) + b"\n")


def _joined(windows: Sequence[Window]) -> tuple[Any, Any, Any]:
    """The windows' pooling, naming and hits, as if they were one window."""
    firsts = np.cumsum([0, *(len(each.pieces) for each in windows)])
    hits = np.hstack([each.hits + np.array([[first], [0], [0]]) for each, first in zip(windows, firsts, strict=False)])
    naming = block_diag(*(each.naming for each in windows))
    return block_diag(*(each.pooling for each in windows)), naming, hits[:, np.argsort(hits[2], kind="stable")]


def _add_at(table: Tensor, places: tuple[Tensor, Tensor], values: Tensor) -> Tensor:
    return table.index_put_(places, values, accumulate=True)


def _family(vocabulary: Vocabulary) -> Tensor:
    numbers = {name: number for number, name in enumerate(vocabulary.attributes)}
    family = torch.zeros(len(numbers), len(numbers))
    for name, number in numbers.items():
        for above, steps in vocabulary.ancestors(name).items():
            family[number, numbers[above]] = 0.4**steps
    return family
