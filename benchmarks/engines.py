"""The compiled engine beside experta, on a real plan's rules, in CPU seconds and with the rankings made beforehand.

python -m benchmarks.engines [PLAN]
"""

import sys
import time
from pathlib import Path

from benchmarks.retriever_offline import PLAN
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.clauses.reader import read_plan
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.decide.engine import load_engine
from covertrace.models.rules.decide.sharing import Findings
from covertrace.schemas.requests import Request

SECONDS = 3


def rate(work, cases):
    """Cases each CPU second, over whole passes through them."""
    start, done = time.process_time(), 0
    while (spent := time.process_time() - start) < SECONDS:
        for case in cases:
            work(*case)
        done += len(cases)
    return done / spent


def main(path):
    plan, vocabulary = read_plan(path), load_vocabulary()
    start = time.process_time()
    rule_set = build_rules(plan, vocabulary)
    print(f"{path.name}: {len(rule_set.rules)} rules, built in {time.process_time() - start:.2f} s\n")
    codes = vocabulary.sample_codes()[::32]
    subjects = [(profile.code, [*profile.true, *profile.unknown]) for profile in map(vocabulary.profile, codes)]
    rankings = Retriever(vocabulary).rank(plan, [(code, None) for code in codes])
    requests = list(zip((Request(request_id="", plan_id="", code=code) for code in codes), rankings, strict=True))
    print("| Engine | Rule matching, codes/s | Whole findings, codes/s |\n|---|--:|--:|")
    for name in ("compiled", "experta"):
        engine = load_engine(name, rule_set.rules)
        assessor = Assessor(plan, rule_set, vocabulary, name, findings=Findings(0))
        print(f"| {name} | {rate(engine.fire, subjects):,.0f} | {rate(assessor.assess, requests):,.0f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PLAN)
