"""What the shortlist and the 8-bit weights cost, on rows that each fold's model was not trained on.

    python -m benchmarks.retriever_shortcuts build/labelled build/folds

Run benchmarks.retriever_folds first. Scoring every window is slow, so a long plan gives only a few rows.
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from benchmarks.retriever_folds import FOLDS, side
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.retrieval.encoder.scorers import choose_device
from covertrace.models.retrieval.encoder.torch_scorer import TorchScorer
from covertrace.models.retrieval.features import KINDS
from covertrace.models.retrieval.labelled.files import read_labels
from covertrace.models.retrieval.labelled.plans import LabelledPlan, labelled_plans
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.models.training.evaluation.figures import figures
from covertrace.models.training.evaluation.systems import TRAINED, WITH_RULES, evaluate, pooled

WORDS_A_PLAN = 150_000


def thinned(plan: LabelledPlan) -> LabelledPlan:
    words = sum(len(provision.text.split()) for provision in plan.plan.provisions if provision.kind in KINDS)
    return plan._replace(rows=plan.rows[:: 1 + len(plan.rows) * words // WORDS_A_PLAN])


def main(data: Path, folds: Path) -> None:
    plans, vocabulary = labelled_plans(read_labels([data / "labels.jsonl"]), [data]), load_vocabulary()
    device, results = choose_device("auto"), defaultdict(dict)
    for fold in range(len(FOLDS)):
        settings = Settings(model=str(folds / f"fold{fold}"), device="cpu")
        in_torch = TorchScorer.load(Model.open(settings.model), settings, device)
        for name, retriever in {
            "Shortlist, 8 bits (the default)": Retriever(vocabulary, settings),
            "Every window, 8 bits": Retriever(vocabulary, replace(settings, shortlist=0)),
            f"Shortlist, the GPU's code on {device}": Retriever(vocabulary, settings, in_torch),
        }.items():
            aside = [thinned(plan) for plan in side(plans, fold, aside=True)]
            results[name] |= evaluate(aside, vocabulary, {TRAINED: retriever})
    print("| Scoring | System | Rows | both | Same indication as the default |\n|---|---|---|---|---|")
    for system in (TRAINED, WITH_RULES):
        answers = {
            name: [said.at(settings.threshold) for said in pooled(found)[system]] for name, found in results.items()
        }
        default = next(iter(answers.values()))
        for name, given in answers.items():
            same = fmean(a.indication == b.indication for a, b in zip(given, default, strict=True))
            print(f"| {name} | {system} | {len(given)} | {figures(given)['both']:.3f} | {same:.3f} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
