"""Choosing how a model is run."""

from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.tokens import Scorer


def load_scorer(model: Model, settings: Settings) -> Scorer:
    from covertrace.models.retrieval.cpu import CpuScorer

    return CpuScorer(model, settings.threads)
