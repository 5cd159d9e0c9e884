import itertools
from datetime import UTC, datetime
from textwrap import dedent

import pytest

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.clauses.reader import read_plan
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.answers import Versions, answer
from covertrace.schemas.requests import Ranking, Request

BASE = """
### Surgery
We cover surgery performed by a physician, and anesthesia.

### Tests
We cover laboratory tests and diagnostic imaging.

### Durable Medical Equipment
We cover durable medical equipment for use at home.
"""


class Written:
    """A small plan, its rules, and a way to ask it about a code with no retriever."""

    def __init__(self, plan):
        self.plan, self.vocabulary = plan, load_vocabulary()
        self.rule_set = build_rules(plan, self.vocabulary)

    def ask(self, code, ranking=None, rule_set=None, **fields):
        assessor = Assessor(self.plan, rule_set or self.rule_set, self.vocabulary)
        request = Request(request_id="r", plan_id=self.plan.plan_id, code=code, **fields)
        return assessor.assess(request, ranking or Ranking(model_version=""))

    def answer(self, code):
        request = Request(request_id="r", plan_id=self.plan.plan_id, code=code)
        return answer(request, Versions(), self.ask(code), datetime.now(UTC))

    def provision(self, words):
        return next(provision for provision in self.plan.provisions if words in provision.text)


@pytest.fixture
def plan_file(tmp_path):
    numbers = itertools.count()

    def write(benefits="", exclusions=(), more=""):
        items = "\n".join(f"- {item}" for item in ("Services given by a member of your family.", *exclusions))
        path = tmp_path / f"plan{next(numbers)}.md"
        path.write_text(
            f"# A Plan\n\n## Covered Services\n{BASE}\n{dedent(benefits)}\n\n"
            f"## Exclusions\n\nWe do not cover the following:\n\n{items}\n\n{dedent(more)}\n",
            encoding="utf-8",
        )
        return path

    return write


@pytest.fixture
def written(plan_file):
    def write(benefits="", exclusions=(), more="", riders=()):
        return Written(read_plan(plan_file(benefits, exclusions, more), riders=riders))

    return write
