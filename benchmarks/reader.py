"""Times `covertrace plan show` with an empty cache beside pdftotext: `python benchmarks/reader.py PLAN.pdf...`.

The first plan is also read at ten times its length. Each figure is the best of three runs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pypdfium2

RUNS = 3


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
    print("| Plan | Pages | covertrace, CPU s | pdftotext, CPU s | Ratio | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for plan in [*plans, repeated(plans[0], 10, Path(folder))]:
            ours, peak = measure(sys.executable, "-m", "covertrace", "plan", "show", plan, "--format", "jsonl")
            theirs, _ = measure("pdftotext", plan, "-")
            pages = len(pypdfium2.PdfDocument(plan))
            print(
                f"| {plan.stem} | {pages} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f} | {peak:.0f} |", flush=True
            )


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sys.exit(__doc__))
