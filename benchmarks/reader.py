"""Times `covertrace plan show` with an empty cache beside pdftotext: `python benchmarks/reader.py PLAN.pdf...`.

Layout alone is the part that pdftotext's work compares with; the rest is the clause model. The first plan is also read
at ten times its length, which tests layout only, as the model reads a repeated passage once. Each figure is the best
of three runs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pypdfium2

RUNS = 3
LAYOUT = """
import pathlib, sys
from covertrace.models.documents.layout import read_layout
read_layout(sys.argv[1], pathlib.Path(sys.argv[1]).read_bytes())
"""


def measure(*command: object) -> tuple[float, float]:
    """The CPU seconds, with those of any child, and the peak megabytes of a command."""
    runs = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as home:
            environment = os.environ | {"COVERTRACE_HOME": home}
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(list(map(str, command)), env=environment, stdout=quiet, stderr=quiet)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def repeated(plan: Path, times: int, folder: Path) -> Path:
    source, long = pypdfium2.PdfDocument(plan), pypdfium2.PdfDocument.new()
    long.import_pages(source, list(range(len(source))) * times)
    path = folder / f"{plan.stem} x{times}.pdf"
    long.save(path)
    return path


def main(plans: list[Path]) -> None:
    print("| Plan | Pages | All, CPU s | Layout, CPU s | pdftotext, CPU s | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for plan in [*plans, repeated(plans[0], 10, Path(folder))]:
            ours, peak = measure(sys.executable, "-m", "covertrace", "plan", "show", plan, "--format", "jsonl")
            layout, _ = measure(sys.executable, "-c", LAYOUT, plan)
            theirs, _ = measure("pdftotext", plan, "-")
            pages = len(pypdfium2.PdfDocument(plan))
            print(f"| {plan.stem} | {pages} | {ours:.2f} | {layout:.2f} | {theirs:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sys.exit(__doc__))
