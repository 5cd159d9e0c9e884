"""Gather everything that the shipped retriever is trained on, in the form that `covertrace train` reads.

    python -m benchmarks.retriever_data build/labelled

It writes labels.jsonl and each plan, already read, as PLAN.json. These hold the plans' text: do not commit them.
"""

import csv
import sys
import tempfile
from pathlib import Path

import msgspec

from benchmarks.keys import PLANS, write_set
from benchmarks.retriever_invented import invented_plans
from covertrace.models.retrieval.labelled.files import read_labels
from covertrace.models.retrieval.labelled.plans import LabelledPlan, labelled_plans

EVAL = PLANS.parent / "eval"
TRAINING_SET = "b"


def real_plans() -> list[LabelledPlan]:
    with tempfile.TemporaryDirectory() as keys, (EVAL / "codes.csv").open() as codes:
        write_set(TRAINING_SET, Path(keys))
        return labelled_plans(read_labels([EVAL / "keys", Path(keys)], dict(csv.reader(codes))), [PLANS])


def write(out: Path) -> None:
    real = real_plans()
    plans = [*real, *invented_plans({row.label.code: row.label.description for plan in real for row in plan.rows})]
    out.mkdir(parents=True, exist_ok=True)
    for name, plan, _ in plans:
        (out / f"{name}.json").write_bytes(msgspec.json.encode(plan))
    labels = [row.label for plan in plans for row in plan.rows]
    (out / "labels.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(labels))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
