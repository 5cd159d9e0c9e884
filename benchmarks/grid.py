"""How long a plan's grid takes to make and to open, and how many rows a second plan from the same template asks for.

    python -m benchmarks.grid [PDF]

The PDF's second plan has another number in five of the limits that its grid shows, and keeps the first one's reading.
The sample's has five changes to its text, and is read afresh.
"""

import argparse
import os
import re
import statistics
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from covertrace.console.pages.common import plan_path
from covertrace.local.broker import LocalBroker
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.clauses.reader import read_plan
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.inspect.grid import Grid, to_check
from covertrace.models.rules.inspect.survey import Survey
from covertrace.models.rules.review.carrying import carried
from covertrace.models.rules.review.corrections import with_reviewed
from covertrace.models.rules.review.services import services
from covertrace.schemas.answers import Signature
from covertrace.schemas.reviews import Reviewed
from covertrace.streams.agents.builder import Builder
from covertrace.streams.client import Client
from tests.console.serving import serving
from tests.plans.samples import FIVE_CHANGES, write
from tests.streams.fixtures import fresh_settings

LARGE = Path(__file__).resolve().parents[2] / "shared/plans/humana-gold-plus-medicare-advantage-eoc-2023.pdf"
CHANGES, RUNS = 5, 9


def cpu_seconds():
    return sum(os.times()[:4])


def grid_of(plan, retriever):
    vocabulary = load_vocabulary()
    grid = Grid(Survey(plan, build_rules(plan, vocabulary), vocabulary, retriever))
    grid.rows(Reviewed())
    return grid


def time_pages(plan, retriever, folder):
    """The console is new, as after a restart, so its first call makes the grid again from stored rankings."""
    with LocalBroker(folder) as broker, Client(fresh_settings(broker.address)) as client:
        Builder(client, load_vocabulary()).on_plan(client.add_plan(plan))
        client.catalog.catch_up()
        path = plan_path(plan.plan_id, plan.version)
        with serving(client, f"sqlite:///{folder}/console.db", retriever) as console:
            for name, address, runs in (
                ("Its first export after a restart", f"{path}/grid.xlsx", 1),
                ("Opening the grid", path, RUNS),
                ("Opening a row", f"{path}/rows/surgery", RUNS),
            ):
                spent = []
                for _ in range(runs):
                    started = time.process_time()
                    console.http.get(address, timeout=None).raise_for_status()
                    spent.append(1000 * (time.process_time() - started))
                print(f"{name}: {statistics.median(spent):,.0f} CPU ms (first {spent[0]:,.0f})", flush=True)


def with_other_limits(grid):
    """A digit takes the place of another, so that every clause stays where it was."""
    plan = grid.survey.plan
    provisions = {each.id: each for each in plan.provisions}
    limits = {
        cited.provision_id: cited.text
        for row in grid.rows(Reviewed())
        for cited in row.finding.limits[:1]
        if re.search(r"\d", cited.text) and cited.text in provisions[cited.provision_id].text
    }
    if len(limits) < CHANGES:
        raise SystemExit(f"the grid has fewer than {CHANGES} limits with a number")
    for name, text in list(limits.items())[:: len(limits) // CHANGES][:CHANGES]:
        other = re.sub(r"\d", lambda digit: str(int(digit[0]) % 9 + 1), text, count=1)
        provisions[name] = replace(provisions[name], text=provisions[name].text.replace(text, other))
    return replace(plan, version="second", provisions=tuple(provisions.values()))


def rows_asked(first, second):
    """The rows left to check in one grid, once every row of another is signed."""
    signature, was, now = Signature(by="analyst", at=datetime.now(UTC)), first.survey, second.survey
    work = Reviewed(rows=tuple(first.signed(name, Reviewed(), signature) for name in services()))
    taken = carried(was.plan, with_reviewed(was.rule_set, was.plan, work), now.plan, now.rule_set, now.vocabulary)
    return [row.service.id for row in to_check(second.rows(taken), {}, now.vocabulary)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pdf", nargs="?", type=Path, default=LARGE)
    pdf = parser.parse_args().pdf
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COVERTRACE_HOME"] = folder
        started, plan, read = cpu_seconds(), read_plan(pdf), cpu_seconds()
        retriever = Retriever(load_vocabulary())
        grid = grid_of(plan, retriever)
        print(
            f"{plan.documents[0].pages} pages: read in {read - started:.1f} CPU s, "
            f"then rules and grid in {cpu_seconds() - read:.1f}",
            flush=True,
        )
        time_pages(plan, Retriever(load_vocabulary()), Path(folder))
        asked = rows_asked(grid, grid_of(with_other_limits(grid), retriever))
        print(f"Its second plan asks for {len(asked)} rows: {' '.join(asked)}", flush=True)
        samples = write(Path(folder, "first.md")), write(Path(folder, "second.md"), FIVE_CHANGES)
        asked = rows_asked(*(grid_of(read_plan(each), retriever) for each in samples))
        print(f"The sample's second plan asks for {len(asked)} rows: {' '.join(asked)}")


if __name__ == "__main__":
    main()
