"""The compiled engine beside experta, on a real plan's rules.

python -m benchmarks.engines [PLAN]
"""

import sys
import time
from pathlib import Path

from benchmarks.keys import PLANS
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.clauses.reader import read_plan
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.decide.engine import load_engine
from covertrace.schemas.requests import Ranking, Request

SECONDS = 3


def rate(work, cases):
    """Cases each second, over whole passes through them."""
    start, done = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < SECONDS:
        for case in cases:
            work(*case)
        done += len(cases)
    return done / spent


def main(path):
    plan, vocabulary = read_plan(path), load_vocabulary()
    start = time.perf_counter()
    rule_set = build_rules(plan, vocabulary)
    print(f"{path.name}: {len(rule_set.rules)} rules, built in {time.perf_counter() - start:.2f} s\n")
    profiles = [vocabulary.profile(code) for code in vocabulary.sample_codes()[::8]]
    subjects = [(profile.code, [*profile.true, *profile.unknown]) for profile in profiles]
    requests = [(Request(request_id="", plan_id="", code=code), Ranking(model_version="")) for code, _ in subjects]
    print("| Engine | Rule matching, codes/s | Whole findings, codes/s |\n|---|--:|--:|")
    rates = {}
    for name in ("compiled", "experta"):
        engine, assessor = load_engine(name, rule_set.rules), Assessor(plan, rule_set, vocabulary, name, remembered=0)
        rates[name] = rate(engine.fire, subjects), rate(assessor.assess, requests)
        print(f"| {name} | {rates[name][0]:,.0f} | {rates[name][1]:,.0f} |")
    print(
        "| Ratio | {:,.0f} | {:,.0f} |".format(*(ours / theirs for ours, theirs in zip(*rates.values(), strict=True)))
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PLANS / "fehb-bcbs-standard-basic-2026.pdf")
