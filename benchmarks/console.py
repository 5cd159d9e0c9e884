"""How long the console's pages take over HTTP with a million stored answers.

    python -m benchmarks.console [--postgres] [--answers N]

20,000 answers go in through the console's own code, which is timed. SQL then copies them up to the total, because
storing them all that way would take most of the run. Nearly every case is left unreviewed, which is the slow way round.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import Text, cast, func, insert, literal, select, text, true, union_all

from covertrace import sample
from covertrace.console import tables
from covertrace.console.database import Database
from covertrace.console.pages.common import plan_path
from covertrace.console.reviews import store_reviews
from covertrace.local_broker import LocalBroker
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.documents.reader import read_plan
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.answers import Answer, Versions, answer
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.streams.builder import Builder
from covertrace.streams.client import Client
from tests.console.postgres import postgres_server
from tests.console.samples import NOW, a_review, store
from tests.console.serving import Console, serving
from tests.streams.fixtures import fresh_settings

SAMPLE = Path(sample.__file__).with_name("plan.pdf")
SEEDS, BATCH, REVIEWED, PLANS, RUNS = 20_000, 1_000, 1_500, 20, 15


def seed_answers(client: Client, plan: Plan) -> Iterator[Answer]:
    """Real findings for every kind of code. A few plans and codes are common, and most are rare."""
    vocabulary, chance = load_vocabulary(), random.Random(0)
    Builder(client, vocabulary).on_plan(client.add_plan(plan, [SAMPLE]))
    client.catalog.catch_up()
    rules = client.catalog.rule_set(plan.plan_id, client.catalog.rule_sets(plan.plan_id)[-1].version)
    assessor, versions = Assessor(plan, rules, vocabulary), Versions(plan=plan.version, rule_set=rules.version)
    requests = [
        Request(request_id="", plan_id=plan.plan_id, code=code, description=vocabulary.profile(code).label)
        for code in vocabulary.sample_codes()
    ]
    kinds = [(request, assessor.assess(request, Ranking(model_version=""))) for request in requests]
    chance.shuffle(kinds)
    for number in range(SEEDS):
        request, finding = kinds[int(len(kinds) * chance.random() ** 3)]
        at = NOW - timedelta(days=60 * chance.random())
        request = replace(
            request,
            request_id=f"request-{number}",
            plan_id="new" if NOW - at < timedelta(days=3) else f"plan-{int(PLANS * chance.random() ** 4)}",
            claim_line=f"CLM{number:06}/",
            urgency="urgent" if chance.random() < 0.05 else "standard",
            submitted_at=at,
        )
        yield answer(request, versions, finding, at)


def multiply(database: Database, times: int) -> None:
    """Copy every answer and case under new ids. The copies are unreviewed."""
    copies = union_all(
        *(select(literal(f"{n:03x}").label("mark"), literal(n).label("n")) for n in range(1, times))
    ).cte()
    with database.write() as connection:
        for table in (tables.answers, tables.cases):
            changed = {"case_id": cast(func.substr(table.c.case_id, 4), Text).concat(copies.c.mark)}
            if table is tables.cases:
                position = func.abs(table.c.position) + copies.c.n
                changed |= {"status": literal("open"), "position": position}
                changed |= {"claim_line": table.c.claim_line.concat(copies.c.mark)}
            rows = select(*(changed.get(one.name, one) for one in table.c)).select_from(table.join(copies, true()))
            for index in table.indexes:
                index.drop(connection)
            connection.execute(insert(table).from_select(table.c.keys(), rows.order_by(changed["case_id"])))
            for index in table.indexes:
                index.create(connection)
    if database.engine.name == "postgresql":  # As its autovacuum would by now.
        with database.read().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))


def fill(database: Database, seeds: list[Answer], total: int) -> float:
    """Returns how many answers a second the console stored."""
    start = time.perf_counter()
    for first in range(0, len(seeds), BATCH):
        store(database, *seeds[first : first + BATCH])
    rate = len(seeds) / (time.perf_counter() - start)
    multiply(database, total // len(seeds))
    with database.write() as connection:
        store_reviews(connection, [a_review(one, "ana") for one in seeds[:REVIEWED]], quorum=1)
    return rate


def addresses(console: Console, seeds: list[Answer], plan: Plan) -> dict[str, str]:
    shown = next(one for one in seeds[REVIEWED:] if one.request.plan_id == plan.plan_id and one.finding.citations)
    case, common = (
        f"/cases/{tables.case_id(shown.request.request_id)}",
        statistics.mode(one.request.code for one in seeds),
    )
    page = shown.finding.citations[0].page
    with console.database.read() as connection:
        last = connection.scalar(select(func.max(tables.cases.c.position)).where(tables.cases.c.status == "open"))
    return {
        "Queue": "/",
        "Queue, a page near the end": f"/?after={last - tables.DAY}_{'0' * 24}",
        "Queue, settled": "/?status=settled",
        "Queue, the busiest plan": "/?plan=plan-0",
        "Queue, a plan whose cases come last": "/?plan=new",
        "Queue, a rare plan and indication": f"/?plan=plan-{PLANS - 1}&indication=conditional",
        "Search, the commonest code": f"/?q={common}",
        "Search, a word": "/?q=surgery",
        "Search, a word on a rare plan": f"/?q=hearing&plan=plan-{PLANS - 1}",
        "Search, one letter": "/?q=c",
        "Search, a claim": "/?q=CLM019999",
        "Search, a request id": "/?q=request-19999",
        "Search, no match": "/?q=zzzz",
        "Case": case,
        "Case, picking a provision": f"{case}?correct=1",
        "Next case": f"{case}/next",
        "The PDF page beside it": f"{plan_path(plan.plan_id, plan.version)}/documents/0/{page}.png",
        "Rates": "/rates",
    }


def milliseconds(console: Console, address: str) -> float:
    start = time.perf_counter()
    console.http.get(address, follow_redirects=True).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL server")
    parser.add_argument("--answers", type=int, default=1_000_000)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = os.environ["COVERTRACE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        url = stack.enter_context(postgres_server()) if options.postgres else f"sqlite:///{folder}/console.db"
        client = stack.enter_context(Client(fresh_settings(stack.enter_context(LocalBroker(Path(folder))).address)))
        console = stack.enter_context(serving(client, url))
        plan = read_plan(SAMPLE, plan_id="plan-0")
        seeds = list(seed_answers(client, plan))
        rate = fill(console.database, seeds, options.answers)
        with console.database.read() as connection:
            stored = connection.scalar(select(func.count()).select_from(tables.answers))
        print(f"{console.database.engine.name}: {stored:,} answers, the first stored at {rate:,.0f} a second.")
        print("\n| Page | Median ms | Slowest ms |\n|---|---|---|")
        for name, address in addresses(console, seeds, plan).items():
            times = [milliseconds(console, address) for _ in range(RUNS + 1)][1:]
            print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} |")
        print(f"\nLoad average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
