"""Simulate sign-off, with the answer keys as the analyst, and print `both` after so many rows.

    python -m benchmarks.sign_off --folds OUT/folds --picture docs/images/sign-off.png

`OUT` is what `covertrace train --recipe full` wrote. Each plan is then read and answered by the model that never saw
its issuer. Without `--folds` the model in use answers, and the shipped one was trained on these keys.

In each row the analyst corrects the key's wrong codes as the console lets one: by choosing an indication and a whole
provision, for the code's kind or, where that would spoil another, for the code alone.
"""

import argparse
import json
import os
import runpy
import time
from collections import defaultdict
from pathlib import Path

import msgspec

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.explain.citations import cite
from covertrace.models.rules.inspect.grid import Grid, to_check
from covertrace.models.rules.inspect.survey import Survey
from covertrace.models.rules.review.applying import Reviewer
from covertrace.models.rules.review.corrections import joined, service_reached
from covertrace.models.rules.review.services import kind_of
from covertrace.plans.jobs import Job
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Quote, Reach, Reviewed, ReviewedRule

SHARED = Path(__file__).resolve().parents[2] / "shared"
SHOWN = 0, 10, 20, 40, 60, 80, 120
REQUESTS_FOR_EACH_CODE = 100


class Analyst:
    """One plan, its key, and the plan's own answers to the key's codes."""

    def __init__(self, key, plan, scoring):
        self.key, self.plan, self.scoring, self.vocabulary = key, plan, scoring, load_vocabulary()
        rules, retriever = build_rules(self.plan, self.vocabulary), Retriever(self.vocabulary)
        started = time.process_time()
        self.rows = Grid(Survey(self.plan, rules, self.vocabulary, retriever)).rows(Reviewed())
        self.seconds = time.process_time() - started
        assessor, self.answers = Assessor(self.plan, rules, self.vocabulary), {}
        queries = [(code, label["description"]) for code, label in key["labels"].items()]
        for (code, description), ranking in zip(queries, retriever.rank(self.plan, queries), strict=True):
            request = Request(request_id=code, plan_id="plan", code=code, description=description)
            self.answers[code] = request, assessor.assess(request, ranking)
        self.codes = defaultdict(list)
        for code in key["labels"]:
            self.codes[service_reached(Reach(code=code), self.vocabulary)].append(code)

    def right(self, codes, work):
        """Those of some codes whose answers are right and rightly quoted."""
        reviewer, found = Reviewer(self.plan, work, self.vocabulary), set()
        for code in codes:
            answer = msgspec.to_builtins(reviewer(*self.answers[code])) | {"code": code}
            if self.scoring["tally"](self.key | {"labels": {code: self.key["labels"][code]}}, [answer], [])["both"]:
                found.add(code)
        return found

    def curve(self, used):
        """How many codes are right before the first row, and after each."""
        work, everything = Reviewed(), self.key["labels"]
        counts = [len(self.right(everything, work))]
        for row in to_check(self.rows, used, self.vocabulary):
            before = work
            for code in self.codes[row.service.id]:
                work = self.corrected(code, row.service.id, work)
            counts.append(counts[-1] if work is before else len(self.right(everything, work)))
        return counts

    def corrected(self, code, service, work):
        right, label = self.right(self.codes[service], work), self.key["labels"][code]
        if code in right:
            return work
        indication = "escalated" if label["status"] == "not_addressed" else label["status"]
        quote = self.quote(label["provisions"]) if indication != "escalated" else None
        if quote is None and indication != "escalated":
            return work  # The reading has no provision that the key would accept.
        for reach in (Reach(service=service, kinds=(kind_of(self.vocabulary.profile(code)),)), Reach(code=code)):
            tried = joined(work, Reviewed(rules=(ReviewedRule(reach=reach, indication=indication, quote=quote),)))
            if self.right(self.codes[service], tried) >= right | {code}:
                return tried
        return work

    def quote(self, names):
        for wanted in (self.key["provisions"][name] for name in names):
            for each in self.plan.provisions:
                is_near = each.page - 1 <= max(wanted["pages"]) and min(wanted["pages"]) <= each.last_page + 1
                if is_near and self.scoring["overlap"](msgspec.to_builtins(cite(each)), wanted)[0]:
                    return Quote(provision_id=each.id)
        return None


def fold_model(folds, plan):
    """The folder of the model that never saw a plan."""
    numbers = json.loads((folds / "plans.json").read_text())
    if plan not in numbers:
        raise SystemExit(f"{folds / 'plans.json'} puts {plan} in no fold")
    return folds / str(numbers[plan])


def read(key):
    return Job(plan_id="plan", files=(str(SHARED / "plans" / f"{key['plan']}.pdf"),), pages=key["pages"]).read()


def draw(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(curve, label=name)
    axes.set(xlabel="Rows checked", ylabel="Right, and rightly quoted", xlim=(0, None), ylim=(None, 1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folds", type=Path, help="the folder with plans.json and a model for each fold")
    parser.add_argument("--only", default="", help="plans whose name holds this text")
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    scoring, counts, total = runpy.run_path(SHARED / "eval" / "score.py"), defaultdict(list), 0
    for path in sorted(each for each in (SHARED / "eval" / "keys").glob("*.json") if arguments.only in each.name):
        key = json.loads(path.read_text())
        if arguments.folds:
            os.environ["COVERTRACE_RETRIEVER_MODEL"] = str(fold_model(arguments.folds, key["plan"]))
        analyst = Analyst(key, read(key), scoring)
        total += len(key["labels"])
        claims = dict.fromkeys(key["labels"], REQUESTS_FOR_EACH_CODE)
        for name, used in (("With no claims seen", {}), ("With the key's codes as the claims seen", claims)):
            counts[name].append(analyst.curve(used))
        shown = "  ".join(f"{each[-1][0]} to {each[-1][40]}" for each in counts.values())
        print(f"{key['plan']:46} {shown}  grid in {analyst.seconds:.1f} CPU s", flush=True)
    curves = {name: [sum(each) / total for each in zip(*plans, strict=True)] for name, plans in counts.items()}
    print(f"{'Rows checked':42}" + "".join(f"{rows:>7}" for rows in (*SHOWN, "all")))
    for name, curve in curves.items():
        print(f"{name:42}" + "".join(f"{curve[rows]:7.3f}" for rows in (*SHOWN, -1)))
    if arguments.picture:
        draw(curves, arguments.picture)


if __name__ == "__main__":
    main()
