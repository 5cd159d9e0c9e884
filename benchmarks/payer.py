"""How well the real lists and policies are read, against model-made labels; and how fast a long list is.

python -m benchmarks.payer [lists] [policies] [speed]

Labels name a place on a page, in fractions of it, and hold none of the documents' words. For a list they are a seeded
sample of up to 200 listed codes, some qualified rows, and every number shaped like a code that is not listed.
"""

import csv
import os
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.payer.apply.lookup import DatedVersion, IndexedDocument, MatchedRow, PayerDocuments
from covertrace.models.payer.apply.qualifiers import qualified_rows
from covertrace.models.payer.read.reader import read_payer_document
from covertrace.schemas.payer import Criterion, Excerpt, Listing
from covertrace.schemas.requests import Request

POLICIES = Path(__file__).parents[2] / "shared" / "policies"
LABELS = Path(__file__).parent / "labels" / "payer"
SLACK = 0.004


def covers(excerpt: Excerpt, page: int, y: float, x: float | None = None) -> bool:
    return any(
        box.page == page and box.top - SLACK <= y <= box.bottom + SLACK and (x is None or box.left <= x <= box.right)
        for box in excerpt.boxes
    )


def is_firm(indexed: IndexedDocument, listing: Listing, code: str) -> bool:
    """Whether a row holds for a request that gives nothing but the code."""
    request = Request(request_id="r", plan_id="p", code=code)
    return bool(
        qualified_rows([MatchedRow(indexed, listing)], request, is_unlisted=load_vocabulary().profile(code).unlisted)[
            0
        ].holds
    )


def score_list(labels: Path) -> tuple[dict[str, int], dict[str, list[str]]]:
    """A code is found if a row lists it and that row's citation covers its place. A table's row has just one code.

    It returns how many codes have each label and how many were found, and the faults for each label.
    """
    is_table = "precertification" not in labels.stem
    document = read_payer_document(POLICIES / f"{labels.stem}.pdf", "exclusion_list" if is_table else "auth_list")
    indexed = IndexedDocument("", document)
    faults: dict[str, list[str]] = {"listed": [], "qualified": [], "no": []}
    counts = dict.fromkeys(faults, 0)
    for row in csv.DictReader(labels.read_text().splitlines(), delimiter="\t"):
        code, label, place = row["code"], row["label"], (int(row["page"]), float(row["y"]), float(row["x"]))
        there = [each for each in indexed.listings(code) if covers(each.excerpt, *place)]
        own = [each for each in there if len(each.codes) == 1 or not is_table]
        is_right = {"listed": own, "qualified": own and not is_firm(indexed, own[0], code), "no": not there}[label]
        counts[label] += 1
        faults[label] += [] if is_right else [f"{code} p{row['page']}"]
    return counts | {"found": sum(len(each.codes) for each in document.listings)}, faults


def tree_of(criteria: Sequence[Criterion]) -> str:
    """A tree's shape: `all(2 one(3))` asks for two leaves, and one of three more."""
    root, rest = criteria[0], criteria[1:]
    if not rest:
        return "1"
    starts = [at for at, each in enumerate(rest) if each.depth == root.depth + 1]
    children = [tree_of(rest[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    parts = (str(len(list(same))) if shape == "1" else " ".join(same) for shape, same in groupby(children))
    return f"{(root.joins or '').removesuffix('_of')}({' '.join(parts)})"


def score_policy(labels: Path) -> tuple[int, list[str]]:
    """A code agrees if it is ruled out as labelled, and is shown the statements that it needs, each with its tree.

    Besides those, it is shown only statements that it `may` have.
    """
    key = tomllib.loads(labels.read_text())
    indexed = IndexedDocument("", document := read_payer_document(POLICIES / f"{labels.stem}.pdf", "policy"))

    def name(number: int) -> str:
        criteria = document.statements[number].criteria
        for name, label in key["statements"].items():
            if covers(criteria[0].excerpt, label["page"], label["y"]):
                tree = tree_of(criteria)
                return name if tree in label.get("trees", [tree]) else f"{name} as {tree}"
        return f"a statement on page {criteria[0].excerpt.boxes[0].page}"

    groups = {code: group for group in key["groups"] for code in group["codes"].split()}
    always, sometimes = set(key["not_covered"].split()), set(key["not_covered_in_some_cases"].split())
    wrong = []
    for code in sorted(codes := {*groups, *always, *sometimes}):
        need, may = (set(groups.get(code, {}).get(field, "").split()) for field in ("need", "may"))
        shown = {name(number) for each in indexed.listings(code) for number in each.statements}
        against = [is_firm(indexed, each, code) for each in indexed.listings(code) if each.status == "not_covered"]
        if not need <= shown <= need | may:
            wrong.append(f"{code} lacks {sorted(need - shown)}, has {sorted(shown - need - may)}")
        elif code in always | sometimes and not against:
            wrong.append(f"{code} is not ruled out")
        elif code not in always and any(against):
            wrong.append(f"{code} is ruled out in every case")
    return len(codes), wrong


def long_lists(folder: Path, count: int) -> Iterator[Path]:
    """One list of so many codes, as CSV, XLSX and PDF."""
    import openpyxl
    from reportlab.platypus import LongTable, SimpleDocTemplate

    statuses = ["Investigational"] * 9 + ["Investigational except with diagnosis G47.33"]
    rows = [["Code", "Description", "Status"]]
    rows += [[str(10000 + 8 * n), f"An invented service, number {n}", statuses[n % 10]] for n in range(count)]
    (folder / "list.csv").write_text("\n".join(map(";".join, rows)))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(folder / "list.xlsx")
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
    tables = [LongTable([rows[0], *rows[at : at + 36]], style=grid) for at in range(1, count, 36)]
    SimpleDocTemplate(str(folder / "list.pdf")).build(list(tables))
    return (folder / f"list.{suffix}" for suffix in ("csv", "xlsx", "pdf"))


def time_lists(count: int = 10_000) -> None:
    """CPU seconds to read each list; then to answer 2,000 ranked codes, half of them listed, without it and with it."""
    from covertrace.assessment import OpenPlan, open_plan
    from covertrace.cli.demo import SAMPLE

    def cpu() -> float:
        return sum(os.times()[:4])

    with TemporaryDirectory() as folder:
        for path in long_lists(Path(folder), count):
            started = cpu()
            indexed = IndexedDocument("list", read_payer_document(path, "exclusion_list"))
            print(f"{path.suffix}: {len(indexed.document.listings):,} rows in {cpu() - started:.1f} s")
    plan = open_plan(SAMPLE / "plan.pdf").plan
    plans = {
        "no list": OpenPlan(plan),
        "the list": OpenPlan(plan, payer_documents=PayerDocuments([DatedVersion(indexed)])),
    }
    codes = [str(10000 + 4 * n) for n in range(2000)]
    runs: dict[str, list[float]] = defaultdict(list)
    for day in range(1, 8):
        requests = [
            Request(request_id=code, plan_id=plan.plan_id, code=code, service_date=date(2026, 1, day)) for code in codes
        ]
        for (name, opened), case in product(plans.items(), ("a new request", "a repeated request")):
            started = process_time()
            list(opened.assess_separately(requests))
            runs[f"{case} with {name}"].append(process_time() - started)
    for name, seconds in runs.items():
        print(f"{name}: {1e6 * median(seconds) / len(codes):.0f} µs")


def main() -> None:
    parts = sys.argv[1:] or ["lists", "policies", "speed"]
    for labels in sorted(LABELS.glob("*.tsv")) if "lists" in parts else ():
        counts, faults = score_list(labels)
        right = {label: f"{counts[label] - len(faults[label])}/{counts[label]}" for label in faults}
        print(
            f"{labels.stem}: {right['listed']} found on their own row; {len(faults['no'])} of {counts['found']} found"
            f" are not listed; {right['qualified']} qualified rows are conditional",
            *(f"{label}: {', '.join(codes)}" for label, codes in faults.items() if codes),
            sep="\n  ",
        )
    for labels in sorted(LABELS.glob("*.toml")) if "policies" in parts else ():
        count, wrong = score_policy(labels)
        print(f"{labels.stem}: {count - len(wrong)}/{count} agree", *wrong, sep="\n  ")
    if "speed" in parts:
        time_lists()


if __name__ == "__main__":
    main()
