"""A busy console's database, for benchmarks/console.py.

20,000 answers go in through the console's own code, which is timed. SQL then copies them up to the total, because
storing them all that way would take most of the run. Nearly every case is left unreviewed, which is the slow way round.
"""

import random
import time
from collections.abc import Iterator
from datetime import timedelta

from msgspec.structs import replace
from sqlalchemy import Text, cast, func, insert, literal, select, text, true, union_all

from covertrace.console.store import tables
from covertrace.console.store.database import Database
from covertrace.console.store.reviews import store_reviews
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.answers import Answer, Versions, answer
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request
from covertrace.schemas.rules import RuleSet
from tests.console.samples import NOW, a_review, store

SEEDS, BATCH, REVIEWED = 20_000, 1_000, 1_500


def seed_answers(plan: Plan, rules: RuleSet, plans: int) -> Iterator[Answer]:
    """Real findings for every kind of code. A few plans and codes are common, and most are rare."""
    vocabulary, chance = load_vocabulary(), random.Random(0)
    assessor, versions = Assessor(plan, rules, vocabulary), Versions(plan=plan.version, rule_set=rules.version)
    requests = [
        Request(request_id="", plan_id=plan.plan_id, code=code, description=vocabulary.profile(code).label)
        for code in vocabulary.sample_codes()
    ]
    rankings = Retriever(vocabulary).rank(plan, [(request.code, None) for request in requests])
    kinds = [(request, assessor.assess(request, ranking)) for request, ranking in zip(requests, rankings, strict=True)]
    chance.shuffle(kinds)
    for number in range(SEEDS):
        request, finding = kinds[int(len(kinds) * chance.random() ** 3)]
        at = NOW - timedelta(days=60 * chance.random())
        request = replace(
            request,
            request_id=f"request-{number}",
            plan_id="new" if NOW - at < timedelta(days=3) else f"plan-{int(plans * chance.random() ** 4)}",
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
