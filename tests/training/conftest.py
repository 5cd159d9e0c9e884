import shutil

import pytest
import torch
import transformers

from covertrace.models.encoders.encoder import TOKENIZER
from covertrace.models.retrieval.model import Model
from covertrace.models.training.labels.files import read_labels
from tests.training.samples import write_plan


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a tiny random encoder of the given family."""
    torch.set_num_threads(1)  # At this size, more only wait for each other.

    def make(family):
        sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes["initializer_range"] = 0.2  # Large enough for so small a model to learn in a few steps.
        extra = {"attention_window": 16, "max_position_embeddings": 1600, "type_vocab_size": 1}
        config = transformers.AutoConfig.for_model(
            family, vocab_size=30522, pad_token_id=0, **sizes, **(extra if family == "longformer" else {})
        )
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        shutil.copy(Model.open().encoder.file(TOKENIZER), folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Two issuers' plans, each beside its key."""
    folder = tmp_path_factory.mktemp("labelled")
    for name in ("gold", "silver"):
        write_plan(folder, name)
    return folder


@pytest.fixture(scope="session")
def plans(folder):
    return read_labels([folder], [folder])
