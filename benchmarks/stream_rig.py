"""What the stream benchmarks share: a fresh broker, the real agents as processes, and realistic requests."""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import psutil
from msgspec.structs import replace

from covertrace.cli.intake import Lines
from covertrace.cli.stream import SAMPLE
from covertrace.local.broker import LocalBroker
from covertrace.local.processes import Child
from covertrace.models.documents.reader import read_plan
from covertrace.schemas.requests import Request
from covertrace.streams.client import Client
from covertrace.streams.topics import Topic
from tests.streams.fixtures import fresh_settings
from tests.streams.workers import Worker

ANSWERS = (Topic.rationales, Topic.escalations)


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--plan", type=Path, default=SAMPLE / "plan.pdf")
    options.add_argument("--codes", type=Path, default=SAMPLE / "codes.csv")
    return options


class Rig:
    """A broker with one plan on it."""

    def __init__(self, stack: ExitStack, options: argparse.Namespace, paced: bool) -> None:
        self.stack, self.options = stack, options
        self.children: list[Child] = []
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.broker = stack.enter_context(LocalBroker(self.folder, paced=paced))
        stack.callback(self.broker.child.process.kill)  # Not worth the wait while it writes its data out.
        self.settings = fresh_settings(self.broker.address, partitions=4, broker_timeout_seconds=60)
        self.client = stack.enter_context(Client(self.settings))
        self.plan = read_plan(options.plan, plan_id="gold")
        self.client.add_plan(self.plan)
        self.services = list(Lines(options.codes, "gold"))

    def start(self, *agents: str, name: str = "one") -> list[Worker]:
        workers = [Worker(agent, self.settings, self.folder, name, real_model=True) for agent in agents]
        self.children += [self.stack.enter_context(worker).child for worker in workers]
        return [worker.ready() for worker in workers]

    def requests(self, count: int, tag: str = "r") -> Iterator[Request]:
        """The codes at random, each request with its own id, claim line, day of service and time."""
        chance, now = random.Random(tag), datetime.now(UTC)
        for number in range(count):
            yield replace(
                chance.choice(self.services),
                request_id=f"{tag}-{number:012}",
                claim_line=f"{chance.randrange(10**9)}/1",
                service_date=date(2026, 1, 1) + timedelta(chance.randrange(365)),
                units=1.0,
                submitted_at=now + timedelta(microseconds=number),
            )

    def count(self, topics: Sequence[Topic]) -> int:
        return sum(self.client.cluster.ends(topics).values())

    def await_count(self, topics: Sequence[Topic], count: int) -> None:
        deadline = time.monotonic() + 170
        while self.count(topics) < count:
            for child in self.children:
                child.check()
            if time.monotonic() > deadline:
                raise TimeoutError(f"only {self.count(topics)} of {count} records came")
            time.sleep(0.02)


@contextmanager
def rig(options: argparse.Namespace, *, paced: bool = False) -> Iterator[Rig]:
    with ExitStack() as stack:
        yield Rig(stack, options, paced)


def cpu_seconds(pid: int) -> float:
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}\n")
