"""Choosing how a model is run."""

import ctypes
import sys
from importlib.util import find_spec

from covertrace.models.retrieval.encoder.pairs import Scorer
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.settings import Settings
from covertrace.schemas.base import InputError

_GPU_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"


def load_scorer(model: Model, settings: Settings) -> Scorer:
    """torch is imported only where there is a GPU driver, or for an encoder other than a BERT cross-encoder."""
    device = choose_device(settings.device)
    if device == "cpu" and _is_bert_cross_encoder(model):
        from covertrace.models.retrieval.encoder.cpu_scorer import CpuScorer

        return CpuScorer(model.encoder, settings.threads)
    if not _has_torch():
        raise InputError("the retriever's model needs torch: install the package's torch extra")
    from covertrace.models.retrieval.encoder.torch_scorer import TorchScorer

    return TorchScorer.load(model, settings, device)


def choose_device(wanted: str) -> str:
    if wanted == "cpu" or (wanted == "auto" and not (_has_gpu_driver() and _has_torch())):
        return "cpu"
    if not _has_torch():
        raise InputError("the retriever's device is set to cuda, which needs the package's torch extra")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise InputError("the retriever's device is set to cuda, but torch finds no GPU")
    return "cpu"


def _has_torch() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def _has_gpu_driver() -> bool:
    """Loading it finds it where torch would, in a container's LD_LIBRARY_PATH too."""
    try:
        ctypes.CDLL(_GPU_DRIVER)
    except OSError:
        return False
    return True


def _is_bert_cross_encoder(model: Model) -> bool:
    config = model.encoder.config
    return (
        config.get("architectures") == ["BertForSequenceClassification"]
        and config.get("hidden_act") == "gelu"
        and len(config.get("id2label", ())) == 1
    )
