"""What a first build of each plan would cost: python benchmarks/llm.py PLAN..."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.reader import read_plan
from covertrace.models.llm.estimate import estimate_build
from covertrace.models.llm.settings import Settings


def main() -> None:
    plans, vocabulary = [read_plan(Path(name)) for name in sys.argv[1:]], load_vocabulary()
    print("| Plan | Pages | Prompts | Input tokens | Output tokens | Dollars |\n|---|---:|---:|---:|---:|---:|")
    with TemporaryDirectory() as empty:
        os.environ["COVERTRACE_HOME"] = empty
        for plan in plans:
            cost = estimate_build(plan, vocabulary, Settings())
            counts = plan.documents[0].pages, cost.prompts, cost.input_tokens, cost.output_tokens
            print(f"| {plan.plan_id} | {' | '.join(f'{count:,}' for count in counts)} | {cost.dollars:.2f} |")


if __name__ == "__main__":
    main()
