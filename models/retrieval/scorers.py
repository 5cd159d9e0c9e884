"""Choosing how a model is run."""

from ctypes.util import find_library

from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.tokens import Scorer
from covertrace.schemas.base import InputError


def load_scorer(model: Model, settings: Settings) -> Scorer:
    """torch is imported only where there is a GPU driver, or for an encoder other than a BERT cross-encoder."""
    device = choose_device(settings.device)
    if device == "cpu" and _is_bert_cross_encoder(model):
        from covertrace.models.retrieval.cpu import CpuScorer

        return CpuScorer(model, settings.threads)
    from covertrace.models.retrieval.gpu import TorchScorer

    return TorchScorer.load(model, settings, device)


def choose_device(wanted: str) -> str:
    if wanted == "cpu" or (wanted == "auto" and not (find_library("cuda") or find_library("nvcuda"))):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise InputError("the retriever's device is set to cuda, but torch finds no GPU")
    return "cpu"


def _is_bert_cross_encoder(model: Model) -> bool:
    config = model.config
    return (
        config.get("architectures") == ["BertForSequenceClassification"]
        and config.get("hidden_act") == "gelu"
        and len(config.get("id2label", ())) == 1
    )
