"""How well the real lists and policies are read, against labels made blind; and how fast a long list is.

python -m benchmarks.payer
"""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from covertrace.models.payer.apply.shelf import Filed, Indexed, Shelf
from covertrace.models.payer.read.reader import read_payer_document
from covertrace.schemas.requests import Request

POLICIES = Path(__file__).parents[2] / "shared" / "policies"
LABELS = Path(__file__).parent / "labels" / "payer"


def score_list(labels: Path) -> tuple[int, list[str], int, list[str]]:
    """How many sampled codes are listed and those missed; how many are not, and those found all the same.

    Each label is a code, its page, and whether it is listed there. A code is found if a row on that page lists it.
    """
    role = "auth_list" if "precertification" in labels.stem else "exclusion_list"
    indexed = Indexed("", read_payer_document(POLICIES / f"{labels.stem}.pdf", role))
    rows = [line.split("\t") for line in labels.read_text().splitlines()]

    def is_found(code: str, page: str) -> bool:
        return any(box.page == int(page) for each in indexed.listings(code) for box in each.excerpt.boxes[:1])

    listed = {(code, page) for code, page, verdict in rows if verdict == "yes"}
    others = {(code, page) for code, page, _ in rows} - listed
    missed, extra = [each for each in listed if not is_found(*each)], [each for each in others if is_found(*each)]
    return len(listed), sorted(map(" p".join, missed)), len(others), sorted(map(" p".join, extra))


def score_policy(labels: Path) -> tuple[int, list[str]]:
    """How many codes are labelled, and those whose statements are not the ones that the labels give."""
    key = tomllib.loads(labels.read_text())
    indexed = Indexed("", document := read_payer_document(POLICIES / f"{labels.stem}.pdf", "policy"))

    def name(number: int) -> str:
        root = document.statements[number].criteria[0].excerpt
        fitting = (
            name
            for name, (page, words) in key["statements"].items()
            if root.boxes[0].page == page and words in root.text
        )
        return next(fitting, root.text[:40])

    wrong = [
        code for code in key["not_covered"].split() if {e.standing for e in indexed.listings(code)} != {"not_covered"}
    ]
    count = len(key["not_covered"].split())
    for group in key["groups"]:
        need, may = set(group["need"].split()), set(group.get("may", "").split())
        for code in group["codes"].split():
            shown = {name(number) for each in indexed.listings(code) for number in each.statements}
            count += 1
            if not need <= shown <= need | may:
                wrong.append(f"{code} lacks {sorted(need - shown)}, has {sorted(shown - need - may)}")
    return count, wrong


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
    """CPU seconds to read each list; then to answer 20,000 requests, half of them listed, without it and with it."""
    from covertrace.assessment import OpenPlan, open_plan
    from covertrace.cli.demo import SAMPLE

    def cpu() -> float:
        return sum(os.times()[:4])

    with TemporaryDirectory() as folder:
        for path in long_lists(Path(folder), count):
            started = cpu()
            indexed = Indexed("list", read_payer_document(path, "exclusion_list"))
            print(f"{path.suffix}: {len(indexed.document.listings):,} rows in {cpu() - started:.1f} s")
    plan = open_plan(SAMPLE / "plan.pdf").plan
    requests = [
        Request(request_id=str(n), plan_id=plan.plan_id, code=str(10000 + 4 * (n % 5000))) for n in range(20_000)
    ]
    for name, shelf in (("no list", Shelf()), ("the list", Shelf([Filed(indexed)]))):
        opened = OpenPlan(plan, shelf=shelf)
        list(opened.assess_separately(requests))
        started = cpu()
        list(opened.assess_separately(requests))
        print(f"with {name}: {1e6 * (cpu() - started) / len(requests):.0f} µs an answer")


def main() -> None:
    for labels in sorted(LABELS.glob("*.rows")):
        listed, missed, others, extra = score_list(labels)
        print(f"{labels.stem}: {listed - len(missed)}/{listed} found, {len(extra)}/{others} wrongly", *missed, *extra)
    for labels in sorted(LABELS.glob("*.toml")):
        count, wrong = score_policy(labels)
        print(f"{labels.stem}: {count - len(wrong)}/{count} agree", *wrong, sep="\n  ")
    time_lists()


if __name__ == "__main__":
    main()
