"""Write all that benchmarks.retriever needs to one folder of about 50 MB, for a machine with no network.

    python -m benchmarks.retriever_offline build/offline

It holds the shipped model with its base, whose weights are rounded to fp16, and a plan, already read, as plan.json.
That holds the plan's text: do not commit it.
"""

import shutil
import sys
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file

from benchmarks.keys import PLANS
from covertrace.models.clauses.reader import read_plan
from covertrace.models.retrieval.model import ADAPTER, CONFIG, MANIFEST, TOKENIZER, WEIGHTS, Model

PLAN = PLANS / "fehb-bcbs-standard-basic-2026.pdf"


def write(out: Path) -> None:
    model = Model.open()
    out.mkdir(parents=True, exist_ok=True)
    for name in (MANIFEST, ADAPTER, CONFIG, TOKENIZER, "tokenizer_config.json"):
        shutil.copyfile(model.file(name), out / name)
    weights = load_file(model.file(WEIGHTS))
    halved = {name: array.astype(np.float16) for name, array in weights.items() if array.dtype == np.float32}
    save_file(halved, out / WEIGHTS, metadata={"format": "pt"})
    (out / "plan.json").write_bytes(msgspec.json.encode(read_plan(PLAN)))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
