import os
import shutil

import pytest

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.retrieval.encoder.tokens import Tokens
from covertrace.models.retrieval.model import TOKENIZER, Model


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("COVERTRACE_RETRIEVER_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def vocabulary(private_home):
    return load_vocabulary()


@pytest.fixture(scope="session")
def tokens():
    return Tokens(Model.open())


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a tiny random encoder of the given family."""
    import torch
    import transformers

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
        shutil.copy(Model.open().file(TOKENIZER), folder)
        return str(folder)

    return make
