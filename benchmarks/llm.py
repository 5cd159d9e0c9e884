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
            passes = estimate_build(plan, vocabulary, Settings())
            prompts, read, written, dollars = (
                sum(getattr(one, field) for one in passes)
                for field in ("prompts", "input_tokens", "output_tokens", "dollars")
            )
            pages = plan.documents[0].pages
            print(f"| {plan.plan_id} | {pages} | {prompts} | {read:,} | {written:,} | {dollars:.2f} |")


if __name__ == "__main__":
    main()
