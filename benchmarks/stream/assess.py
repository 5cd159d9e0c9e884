"""`covertrace assess` on 140 lines of the benchmark's traffic and on 1,400, each in an empty home."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.stream import traffic

PLAN = traffic.SHARED / "plans" / f"{traffic.DOCUMENTS[0]}.pdf"
COLUMNS = ("code", "description", "age", "network")


def seconds(count, tag, folder):
    codes = folder / "codes.csv"
    with codes.open("w", newline="") as file:
        lines = traffic.lines(["plan"], count, tag)
        rows = ([*(getattr(line, name) for name in COLUMNS), " ".join(line.diagnoses)] for line in lines)
        csv.writer(file).writerows([(*COLUMNS, "diagnoses"), *rows])
    command = [sys.executable, "-m", "covertrace", "assess", "--plan", PLAN, "--codes", codes, "--format", "jsonl"]
    started = time.perf_counter()
    answers = subprocess.check_output(command, env=os.environ | {"COVERTRACE_HOME": str(folder / "home")})
    assert len(answers.splitlines()) == count
    return time.perf_counter() - started


print("| Lines | Seconds | Then as many other lines |\n|--:|--:|--:|")
for count in (140, 1400):
    with TemporaryDirectory() as scratch:
        first, second = (seconds(count, tag, Path(scratch)) for tag in ("first", "second"))
    print(f"| {count:,} | {first:.1f} | {second:.1f} |", flush=True)
