"""The retriever's quality on plans and codes that it was not trained on.

    python -m benchmarks.retriever_data build/labelled
    python -m benchmarks.retriever_folds build/labelled build/folds

Each fold keeps aside some issuers' plans and a third of the codes, trains on the other plans' other codes, and is
scored on the codes kept aside in the plans kept aside. A fold in the second folder is not trained again.
"""

import argparse
import zlib
from pathlib import Path

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.retrieval.labelled.files import read_labels
from covertrace.models.retrieval.labelled.plans import LabelledPlan, labelled_plans
from covertrace.models.retrieval.model import MANIFEST, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.models.training.encoder.recipe import Recipe
from covertrace.models.training.encoder.run import train
from covertrace.models.training.evaluation.plot import plot
from covertrace.models.training.evaluation.systems import TRAINED, UNTRAINED, evaluate, pooled, table

# Plans of one issuer, or on one model wording, stay together.
FOLDS = [("aetna", "sbc-healthfirst"), ("fehb", "itpeu"), ("bcbsma", "sbc-bcbsma", "kaiser", "uhc")]


def side(plans: list[LabelledPlan], fold: int, aside: bool) -> list[LabelledPlan]:
    def kept_aside(code: str) -> bool:
        return zlib.crc32(code.encode()) % len(FOLDS) == fold

    return [
        plan._replace(rows=[row for row in plan.rows if kept_aside(row.label.code) == aside])
        for plan in plans
        if plan.name.startswith(FOLDS[fold]) == aside
    ]


def main(data: Path, out: Path) -> None:
    plans, vocabulary = labelled_plans(read_labels([data / "labels.jsonl"]), [data]), load_vocabulary()
    shipped, settings, results = Model.open().manifest, Settings.from_environment(), {}
    for fold in range(len(FOLDS)):
        folder = out / f"fold{fold}"
        if not (folder / MANIFEST).exists():
            recipe = Recipe(base=shipped.base, revision=shipped.revision, validation=0)
            train(side(plans, fold, aside=False), vocabulary, recipe, folder)
        retrievers = {
            name: Retriever(vocabulary, replace(settings, model=str(folder), untrained=name == UNTRAINED))
            for name in (UNTRAINED, TRAINED)
        }
        results |= evaluate(side(plans, fold, aside=True), vocabulary, retrievers)
    rows = list(table(results, settings.threshold))
    print("|", " | ".join(rows[0]), "|\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row.values()), "|")
    plot(pooled(results), settings.threshold, out / "threshold.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    main(**vars(parser.parse_args()))
