"""Write all that benchmarks.retriever needs to one folder of about 50 MB, for a machine with no network.

    python -m benchmarks.retriever_offline build/offline

It holds the shipped cross-encoder with its base, whose weights are rounded to fp16, and a plan, already read, as
plan.json. Only the same checkout can use that without reading it again. It holds the plan's text: do not commit it.
"""

import shutil
import sys
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file

from covertrace.models.clauses.reader import read_plan
from covertrace.models.encoders.encoder import ADAPTER, CONFIG, TOKENIZER, WEIGHTS
from covertrace.models.retrieval.model import MANIFEST, Model

PLAN = Path(__file__).resolve().parents[2] / "shared" / "plans" / "fehb-bcbs-standard-basic-2026.pdf"


def write(out: Path) -> None:
    encoder = Model.open().encoder
    out.mkdir(parents=True, exist_ok=True)
    for name in (MANIFEST, ADAPTER, CONFIG, TOKENIZER, "tokenizer_config.json"):
        shutil.copyfile(encoder.file(name), out / name)
    weights = load_file(encoder.file(WEIGHTS))
    halved = {name: array.astype(np.float16) for name, array in weights.items() if array.dtype == np.float32}
    save_file(halved, out / WEIGHTS, metadata={"format": "pt"})
    (out / "plan.json").write_bytes(msgspec.json.encode(read_plan(PLAN)))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
