"""How long every page and endpoint takes, with all the services running and a million stored answers.

    python -m benchmarks.console [--postgres] [--answers N] [--plans N] [--document PDF]

Each row gives the first call, the median of the later ones, and the console's own CPU time for a call. The stream's
share of a call that waits for answers is in the first two and not in the third.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import httpx2
import psutil
from sqlalchemy import func, select

from benchmarks.console_data import REVIEWED, fill, seed_answers
from covertrace import sample
from covertrace.console import clock
from covertrace.console.arbitration import stated
from covertrace.console.pages.common import plan_path
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store import tables
from covertrace.console.store.database import Database
from covertrace.local.pipeline import persistent
from covertrace.local.ports import free_port
from covertrace.schemas.answers import Answer
from covertrace.streams.catalog.catalog import Catalog
from covertrace.streams.settings import Settings
from tests.api.test_cds_hooks import coverage, hook
from tests.console.browser import CHROMIUM, browser_page
from tests.console.postgres import postgres_server
from tests.intake.samples import order
from tests.streams.fixtures import eventually

SAMPLE = Path(sample.__file__).with_name("plan.pdf")
LARGE = Path(__file__).resolve().parents[2] / "shared/plans/uhc-aarp-medicare-advantage-ky-eoc-2026.pdf"
CODES = "27447", "99213", "97810", "70553", "E0601", "J0585", "15823", "V5261", "43644", "A0427"
READS = (
    "/api/v1/plans",
    "/api/v1/answers/request-7",
    "/cds-services",
    "/api/docs",
    "/openapi.json",
    "/healthz",
    "/readyz",
)
PLAN, RUNS = "plan-0", 7
PICTURE_SHOWN = "page => (one => one.complete && one.alt.startsWith(page))(document.querySelector('.sheet img'))"


@dataclass
class Bench:
    http: httpx2.Client
    console: psutil.Process
    catalog: Catalog

    def time(self, name: str, call: Callable[[], object], runs: int = RUNS) -> None:
        walls, spent = [], []
        for _ in range(runs):
            before, start = self._cpu(), time.perf_counter()
            call()
            walls.append(1000 * (time.perf_counter() - start))
            spent.append(1000 * (self._cpu() - before))
        later = f"{statistics.median(walls[1:]):,.0f}" if runs > 1 else ""
        print(f"| {name} | {walls[0]:,.0f} | {later} | {statistics.mean(spent[1:] or spent):,.0f} |", flush=True)

    def _cpu(self) -> float:
        return sum(self.console.cpu_times()[:4])

    def get(self, name: str, address: str, runs: int = RUNS) -> None:
        self.time(name, lambda: self.http.get(address).raise_for_status(), runs)

    def post(self, name: str, address: str, runs: int = RUNS, **body: object) -> None:
        def call() -> None:
            response = self.http.post(address, **body)
            assert response.status_code == 200 and "indeterminate" not in response.text, response.text[:200]

        self.time(name, call, runs)


def upload(bench: Bench, name: str, plan_id: str, document: Path, **fields: str) -> str:
    """Time an upload until its rules are active, and return the plan version."""
    known = len(bench.catalog.plans(plan_id))

    def call() -> None:
        form = {"data": {"plan_id": plan_id, **fields}, "files": {"file": (document.name, document.read_bytes())}}
        bench.http.post("/plans", **form).raise_for_status()
        (entry,) = eventually(lambda: bench.catalog.plans(plan_id)[known:], 300)
        eventually(lambda: bench.catalog.active(plan_id, entry.version), 300)

    bench.time(f"Upload {name}, until its rules are active", call, 1)
    return bench.catalog.plans(plan_id)[-1].version


def time_plans(bench: Bench, version: str) -> None:
    path, pages = plan_path(PLAN, version), iter(range(1, 1 + RUNS))
    bench.get("Plans", "/plans")
    bench.get("Export the grid, which the first call makes", f"{path}/grid.xlsx", 2)
    bench.get("Grid", path)
    bench.get("Grid, a row", f"{path}/rows/surgery")
    bench.get("Plan, trying a code", f"{path}?tab=try&code=27447")
    for tab in ("provisions", "provisions&find=hearing aid", "rules", "rules&find=hearing", "builds"):
        bench.get(f"Plan, {tab.replace('&find=', ': ')}", f"{path}?tab={tab}")
    bench.get("Export the changes, which the first call finds", f"{path}/changes.xlsx", 2)
    bench.get("Compare two versions", f"{path}/compare")
    bench.time("A PDF page not seen before", lambda: bench.http.get(f"{path}/documents/0/{next(pages)}.png"))
    rules = bench.catalog.active(PLAN, version).version
    bench.post("Activate a rule set", f"{path}/activate", data={"rules": rules})
    bench.post("Send a code to the queue", f"{path}/request", data={"code": "27447"})


def time_queue(bench: Bench, database: Database, seeds: list[Answer]) -> None:
    with database.read() as connection:
        last = connection.scalar(select(func.max(tables.cases.c.position)).where(tables.cases.c.status == "open"))
    for name, address in {
        "Queue": "/",
        "Queue, a page near the end": f"/?after={last - clock.DAY}_{'0' * 36}",
        "Queue, settled": "/?status=settled",
        "Queue, the busiest plan": f"/?plan={PLAN}",
        "Queue, a plan whose cases come last": "/?plan=new",
        "Queue, a rare plan and indication": "/?plan=plan-19&indication=conditional",
        "Queue, least sure first": "/?order=confidence",
        "Queue, least sure first on a rare plan": "/?order=confidence&plan=plan-19",
        "Queue, under 50% sure": "/?confidence=under50",
        "Queue, 95% sure on the busiest plan": f"/?confidence=from95&plan={PLAN}",
        "Search, the commonest code": f"/?q={statistics.mode(one.request.code for one in seeds)}",
        "Search, a word": "/?q=surgery",
        "Search, a word on a rare plan": "/?q=hearing&plan=plan-19",
        "Search, one letter": "/?q=c",
        "Search, a claim": "/?q=CLM019999",
        "Search, a request id": "/?q=request-19999",
        "Search, no match": "/?q=zzzz",
        "Rates": "/rates",
        "Rates, 360 days": "/rates?days=360",
        f"Export {REVIEWED:,} reviews": "/reviews.csv",
    }.items():
        bench.get(name, address)
    count = sum(one.request.plan_id == "new" for one in seeds)
    bench.get(f"Export the cases of {count / len(seeds):.0%} of the answers", "/cases.csv?plan=new", 1)


def case_path(shown: Answer) -> str:
    return f"/cases/{tables.case_id(shown.request)}"


def time_cases(bench: Bench, cases: Iterator[Answer]) -> None:
    def agree() -> None:
        shown = next(cases)
        bench.http.post(case_path(shown), data={"statement": stated(shown), "action": "agree"}).raise_for_status()

    path = case_path(next(cases))
    bench.get("Case", path)
    bench.get("Case, picking a provision", f"{path}?correct=1")
    bench.get("Case, searching for a provision", f"{path}?correct=1&find=surgery")
    bench.get("Audit record", f"{path}/audit")
    bench.get("Skip to the next case", f"{path}/next")
    bench.post("Who else has the case open", f"{path}/presence")
    bench.post("Choose a name, and show the queue", "/name", data={"name": "Sam"})
    bench.time("Agree, and show the next case", agree)


def time_browser(bench: Bench, cases: Iterator[Answer]) -> None:
    def open_case() -> None:
        page.goto(case_path(next(cases)))

    def turn() -> None:
        following = int(page.input_value("#page-number")) + 1
        page.keyboard.press("]")
        page.wait_for_function(PICTURE_SHOWN, arg=f"Page {following} ")

    with browser_page(str(bench.http.base_url), bypass_csp=True) as page:
        page.context.add_cookies([{"name": "covertrace_reviewer", "value": "Sam", "url": str(bench.http.base_url)}])
        bench.time("Chromium: the queue", lambda: page.goto("/"))
        bench.time("Chromium: a case, with its PDF page", open_case)
        page.goto(f"{case_path(next(cases))}?page={RUNS + 1}")
        bench.time("Chromium: turning the page", turn)


def codes_file(count: int) -> bytes:
    return "\n".join(["code", *islice(cycle(CODES), count)]).encode()


def time_api(bench: Bench) -> None:
    def lines(count: int) -> dict[str, object]:
        return {"plan_id": PLAN, "lines": [{"code": code} for code in islice(cycle(CODES), count)]}

    def orders(count: int) -> dict[str, object]:
        drafts = (order(code, id=f"o{at}") for at, code in zip(range(count), cycle(CODES)))
        return hook(*drafts, coverages=[coverage(plan=PLAN)])

    bench.http.post("/api/v1/requests?wait=120", json=lines(len(CODES))).raise_for_status()  # The model scores each.
    for address in READS:
        bench.get(f"`GET {address}`", address)
    for count in (1, 200):
        bench.post(f"`order-sign`, orders: {count}", "/cds-services/order-sign-crd", json=orders(count))
    for count, runs in ((1, RUNS), (1_000, 3), (10_000, 2)):
        bench.post(f"`POST /api/v1/requests`, lines: {count:,}", "/api/v1/requests", runs, json=lines(count))
    file = {"content": codes_file(1_000), "headers": {"Content-Type": "text/csv"}}
    bench.post("`POST /api/v1/files`, lines: 1,000", f"/api/v1/files?plan_id={PLAN}", 3, **file)
    for count in (10_000, 100_000):  # Last, since their answers keep the console busy.
        form = {"file": ("claims.csv", codes_file(count))}
        bench.post(f"Upload {count:,} claim lines", "/batches", 1, data={"plan": PLAN}, files=form)


@contextmanager
def running(postgres: bool) -> Iterator[Bench]:
    with ExitStack() as stack:
        os.environ["COVERTRACE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["COVERTRACE_CONSOLE_PORT"] = port = str(free_port())
        os.environ["COVERTRACE_CONSOLE_DATABASE_URL"] = stack.enter_context(postgres_server()) if postgres else ""
        settings = Settings(metrics_port=0, drain_seconds=1, log_level="error")
        pipeline = stack.enter_context(persistent(settings, ["scorer", "inference", "builder", "console"], free_port()))
        options = {"headers": {"Sec-Fetch-Site": "same-origin"}, "follow_redirects": True, "trust_env": False}
        http = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, **options))

        def is_up() -> bool | None:
            pipeline.check()
            with suppress(httpx2.ConnectError):
                return http.get("/healthz").is_success

        eventually(is_up)
        yield Bench(http, psutil.Process(pipeline.children[-1].process.pid), pipeline.client.catalog)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL server")
    parser.add_argument("--answers", type=int, default=1_000_000, help="at least 40,000")
    parser.add_argument("--plans", type=int, default=20, help="how many plans the answers are spread over")
    parser.add_argument("--document", type=Path, default=LARGE if LARGE.exists() else SAMPLE, help="the plan's PDF")
    options = parser.parse_args()
    with running(options.postgres) as bench, closing(Database(ConsoleSettings())) as database:
        print("| Page or call | First, ms | Later, ms | Console's CPU, ms |\n|---|--:|--:|--:|")
        upload(bench, "the sample plan", "small", SAMPLE)
        version = upload(bench, "the plan", PLAN, options.document)
        plan = bench.catalog.plan(PLAN, version)
        pages = plan.documents[0].pages
        upload(bench, "its first half as a version", PLAN, options.document, pages=f"1-{pages // 2}")
        rules = bench.catalog.rule_set(PLAN, bench.catalog.active(PLAN, version).version)
        seeds = list(seed_answers(plan, rules, options.plans))
        rate = fill(database, seeds, options.answers)
        cases = (one for one in seeds[REVIEWED:] if one.request.plan_id == PLAN and one.finding.citations)
        time_plans(bench, version)
        time_queue(bench, database, seeds)
        time_cases(bench, cases)
        if CHROMIUM and pages > 2 * RUNS:
            time_browser(bench, cases)
        time_api(bench)
        print(f"\n{database.engine.name}, {options.answers:,} answers, the first stored at {rate:,.0f} a second.")
        print(f"A plan of {pages} pages. Load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
