"""What asking would cost, worked out without asking."""

from collections.abc import Sequence
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.builder import Build
from covertrace.models.llm.questions import Question, Task
from covertrace.models.llm.settings import Settings
from covertrace.models.rules.write.rule_sets import local_rule_set
from covertrace.schemas.plans import Plan

_OUTPUT_FOR_AN_ITEM = {"read": 45, "rule": 16, "describe": 28}


class Estimate(NamedTuple):
    task: Task
    items: int
    prompts: int
    input_tokens: int
    output_tokens: int
    dollars: float


def estimate(task: Task, questions: Sequence[Question], settings: Settings) -> Estimate:
    items = sum(len(question.items) for question in questions)
    counts = sum(question.input_tokens for question in questions), items * _OUTPUT_FOR_AN_ITEM[task]
    return Estimate(task, items, len(questions), *counts, round(settings.dollars(*counts), 4))


def estimate_build(plan: Plan, vocabulary: Vocabulary, settings: Settings) -> list[Estimate]:
    """Both passes, less what is in the store. Until the first is answered, local rules stand in for what it lacks."""
    build = Build(plan, vocabulary, settings)
    reading, rules = build.reader.questions(settings.prompt_tokens), build.reader.rules()
    if reading:
        ids = {passage.provision.id for passage in build.reader.unread()}
        rules += [rule for rule in local_rule_set(plan, vocabulary).rules if rule.provision_id in ids]
    ruling = build.judge(rules).questions(settings.prompt_tokens)
    return [estimate("read", reading, settings), estimate("rule", ruling, settings)]
