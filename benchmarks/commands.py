"""Each command as a user runs it, on the sample and on large inputs, in an empty home.

python -m benchmarks.commands --plan LARGE.pdf --codes CODES.csv
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from random import Random
from shutil import rmtree
from urllib.request import urlopen

from msgspec.structs import replace

from covertrace.cli.demo import SAMPLE
from covertrace.local import processes
from covertrace.local.ports import free_port
from covertrace.models.clauses.reader import read_plan
from covertrace.streams.client import Client
from covertrace.streams.metrics import AGENTS
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from tests.streams.fixtures import eventually

COVERTRACE = [sys.executable, "-m", "covertrace"]
LINES, TABLE_LINES, LETTERS, PLANS = 100_000, 1000, 5000, 200
DIAGNOSES = ["", "E11.9", "I10", "Z00.00", "M17.11", "J45.909"]
UNKNOWN_SCHEMA = b"\xc3\x01" + bytes(20)


class Sweep:
    """Runs commands, and keeps a row of times for each. CPU time is that of the command and of what it started."""

    def __init__(self, folder):
        self.folder, self.rows = folder, []
        self.broker_port, self.console_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.broker_port}"
        self.environment = os.environ | {"COVERTRACE_HOME": str(folder / "home"), "COVERTRACE_METRICS_PORT": "0"}

    def run(self, label, *arguments):
        environment = self.environment | {"COVERTRACE_BOOTSTRAP_SERVERS": self.address}
        started, used = time.perf_counter(), children_cpu_seconds()
        with (self.folder / "output").open("w") as output:
            done = subprocess.run([*COVERTRACE, *arguments], env=environment, stdout=output, stderr=subprocess.PIPE)
        if done.returncode:
            sys.exit(f"{label}: {done.stderr.decode()}")
        self.note(label, started, f"{children_cpu_seconds() - used:.2f}")

    def note(self, label, started, cpu=""):
        self.rows.append([label, f"{time.perf_counter() - started:.2f}", cpu])

    def records(self):
        return [json.loads(line) for line in (self.folder / "output").read_text().splitlines()]

    def start(self, label):
        log, started = self.folder / "up.log", time.perf_counter()
        log.unlink(missing_ok=True)
        ports = ["--broker-port", str(self.broker_port), "--port", str(self.console_port)]
        self.up = processes.Child("stream", [*COVERTRACE, "up", *ports], self.environment, log)
        eventually(lambda: self.up.check() or (log.read_text().count('"ready"') >= len(AGENTS) and self.serves()), 120)
        self.note(label, started)

    def serves(self):
        with suppress(OSError), urlopen(f"http://127.0.0.1:{self.console_port}/readyz", timeout=10):
            return True

    def stop(self, label):
        started = time.perf_counter()
        processes.stop([self.up], 60)
        self.note(label, started)


def children_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def repeated(codes, count, folder):
    """The codes over and over, for members of many ages and a few diagnoses."""
    with codes.open() as source, (folder / f"{count}.csv").open("w") as target:
        rows = [(row["code"], row["description"]) for row in csv.DictReader(source)]
        chance = Random(0)
        lines = ((*row, chance.randrange(90), chance.choice(DIAGNOSES)) for row in islice(cycle(rows), count))
        csv.writer(target).writerows([("code", "description", "age", "diagnosis"), *lines])
    return target.name


def local(sweep, options):
    """The commands that need no broker."""
    sweep.run("`--help`", "--help")
    sweep.run("`codes show`", "codes", "show", "27447")
    inputs = {
        "the sample": (SAMPLE / "plan.pdf", SAMPLE / "codes.csv"),
        "the large plan": (options.plan, options.codes),
    }
    for size, (plan, codes) in inputs.items():
        for turn in ("first", "again"):
            sweep.run(f"`assess`, {size}, {turn}", "assess", "--plan", plan, "--codes", codes)
        for words in ("plan show", "rules show", "rules check", "rules export"):
            sweep.run(f"`{words}`, {size}", *words.split(), plan)
        sweep.run(f"`plan diff`, {size} against the sample", "plan", "diff", plan, SAMPLE / "plan.md")
    for count in (LINES // 10, LINES):
        many = repeated(options.codes, count, sweep.folder)
        sweep.run(
            f"`assess`, {count:,} lines as JSON", "assess", "--plan", options.plan, "--codes", many, "--format", "jsonl"
        )
    rmtree(sweep.folder / "home")


def listings(sweep, size):
    sweep.run(f"`plan list`, {size}", "plan", "list")
    sweep.run(f"`rules list`, {size}", "rules", "list", "--format", "jsonl")
    sweep.run(f"`rules activate`, {size}", "rules", "activate", sweep.records()[0]["version"], "--plan", "small")


def replays(sweep, size, version):
    sweep.run(f"`escalations replay`, among {size}", "escalations", "replay", "--plan", "small", "--all")
    sweep.run(f"`answers replay` of the sample's, among {size}", "answers", "replay", version, "--plan", "small")


def small(sweep):
    submit = "submit", SAMPLE / "codes.csv", "--plan", "small"
    sweep.run("`topics create`, again", "topics", "create")
    sweep.run("`plan add --wait`, the sample", "plan", "add", SAMPLE / "plan.pdf", "--id", "small", "--wait")
    sweep.run("`submit --wait`, the sample", *submit, "--wait")
    sweep.run("`submit`, the sample again", *submit)
    sweep.run("`submit --wait`, the sample again", *submit, "--wait", "--format", "jsonl")
    version = sweep.records()[0]["versions"]["plan"]
    listings(sweep, "1 plan")
    replays(sweep, "a few answers", version)
    sweep.run("`dead-letters list`, none", "dead-letters", "list")
    return version


def large(sweep, options, version):
    def submit(label, codes, *more):
        sweep.run(label, "submit", codes, "--plan", "large", *more)

    many, some = (repeated(options.codes, count, sweep.folder) for count in (LINES, TABLE_LINES))
    sweep.run("`plan add --wait`, the large plan", "plan", "add", options.plan, "--id", "large", "--wait")
    submit("`submit --wait`, its codes", options.codes, "--wait")
    submit(f"`submit --wait`, {TABLE_LINES:,} lines as a table", some, "--wait")
    submit(f"`submit --wait`, {LINES:,} lines as JSON", many, "--wait", "--format", "jsonl")
    replays(sweep, f"{LINES:,} answers", version)
    with Client(Settings(bootstrap_servers=sweep.address)) as client:
        name, plan = client.cluster.names[Topic.requests], read_plan(SAMPLE / "plan.pdf")
        client.deliver([(name, b"%d" % number, UNKNOWN_SCHEMA) for number in range(LETTERS)])
        for number in range(PLANS):
            last = client.add_plan(replace(plan, plan_id=f"plan{number}"))
        eventually(lambda: client.catalog.status(last) == "active", 120)
    listings(sweep, f"{PLANS} plans")
    sweep.run(f"`dead-letters list`, {LETTERS:,}", "dead-letters", "list")
    sweep.run(f"`dead-letters replay`, {LETTERS:,}", "dead-letters", "replay")
    sweep.run(f"`dead-letters dismiss`, {LETTERS:,}", "dead-letters", "dismiss", "--all")
    submit(f"`submit`, {LINES:,} lines", many)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plan", type=Path, default=SAMPLE / "plan.pdf")
    parser.add_argument("--codes", type=Path, default=SAMPLE / "codes.csv")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sweep = Sweep(Path(folder))
        local(sweep, options)
        sweep.start("`up`, until ready")
        try:
            large(sweep, options, small(sweep))
        finally:
            sweep.stop("`up`, stopping")
        sweep.start("`up` again with all that data, until ready")
        sweep.stop("`up`, stopping again")
        sweep.run("`demo`", "demo")
        sweep.run("`demo`, the large plan and its codes", "demo", "--plan", options.plan, "--codes", options.codes)
    for row in (["Command", "Seconds", "CPU seconds"], ["---"] * 3, *sweep.rows):
        print("| " + " | ".join(map(str, row)) + " |")


if __name__ == "__main__":
    main()
