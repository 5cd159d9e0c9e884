"""Expand a set of labels in benchmarks/labels into answer keys.

    python benchmarks/keys.py b build/keys/b

The sets hold no plan text: a provision is spans of [page, start, end] in what pypdfium2's get_text_range() gives.
Each plan gets OUT/PLAN.json, which `covertrace train` and `evaluate` read, and OUT/PLAN/, for
`score.py --keys OUT/PLAN --codes OUT/PLAN/codes.csv`.
"""

import argparse
import csv
import json
from pathlib import Path

import pypdfium2

HERE = Path(__file__).resolve().parent
PLANS = HERE.parents[1] / "shared" / "plans"
HYPHENS = str.maketrans({"\ufffe": "-", "\x02": "-"})  # How PDFium marks a hyphen at the end of a line.


def expand(pointers: Path, plans: Path) -> dict:
    key = json.loads(pointers.read_text())
    with pypdfium2.PdfDocument(plans / f"{key['plan']}.pdf") as document:
        for provision in key["provisions"].values():
            spans = provision.pop("spans")
            parts = (document[page - 1].get_textpage().get_text_range()[start:end] for page, start, end in spans)
            provision["text"] = " ".join(" ".join(parts).translate(HYPHENS).split())
            provision["pages"] = sorted({page for page, _, _ in spans})
    return key


def write_set(name: str, out: Path, plans: Path = PLANS) -> None:
    files = sorted((HERE / "labels" / name).glob("*.pointers"))
    if not files:
        raise SystemExit(f"benchmarks/labels/{name} holds no .pointers file")
    for pointers in files:
        key = expand(pointers, plans)
        folder = out / key["plan"]
        folder.mkdir(parents=True, exist_ok=True)
        for place in (out, folder):
            (place / f"{key['plan']}.json").write_text(json.dumps(key, indent=1))
        with (folder / "codes.csv").open("w", newline="", encoding="utf-8") as file:
            rows = ((code, label["description"]) for code, label in key["labels"].items())
            csv.writer(file).writerows([("code", "description"), *rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("out", type=Path)
    parser.add_argument("--plans", type=Path, default=PLANS)
    arguments = parser.parse_args()
    write_set(arguments.set, arguments.out, arguments.plans)
