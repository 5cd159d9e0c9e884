"""Expand the labels in training/pointers into keys, which `covertrace train` and `evaluate` read.

    python training/keys.py build/keys

Pointers hold no plan text: a provision is spans of [page, start, end] in what pypdfium2's get_text_range() gives.
"""

import argparse
import json
from pathlib import Path

import pypdfium2

HERE = Path(__file__).resolve().parent
HYPHENS = str.maketrans({"\ufffe": "-", "\x02": "-"})  # How PDFium marks a hyphen at the end of a line.


def expand(pointers: Path, real_plans: Path) -> dict:
    key = json.loads(pointers.read_text())
    invented = HERE / "pdfs" / f"{key['plan']}.pdf"
    with pypdfium2.PdfDocument(invented if invented.exists() else real_plans / invented.name) as document:
        for provision in key["provisions"].values():
            spans = provision.pop("spans")
            parts = (document[page - 1].get_textpage().get_text_range()[start:end] for page, start, end in spans)
            provision["text"] = " ".join(" ".join(parts).translate(HYPHENS).split())
            provision["pages"] = sorted({page for page, _, _ in spans})
    return key


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--plans", type=Path, default=HERE.parents[1] / "shared" / "plans")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for file in sorted(HERE.glob("pointers/*/*.pointers")):
        (arguments.out / f"{file.parent.name}-{file.stem}.json").write_text(json.dumps(expand(file, arguments.plans)))
