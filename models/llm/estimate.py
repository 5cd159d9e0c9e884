"""What asking would cost, worked out without asking."""

from collections.abc import Sequence
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.builder import judge_of
from covertrace.models.llm.prompts.questions import Question, Task
from covertrace.models.llm.settings import Settings
from covertrace.schemas.plans import Plan

_OUTPUT_FOR_AN_ITEM = {"rule": 16, "describe": 28}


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


def estimate_build(plan: Plan, vocabulary: Vocabulary, settings: Settings) -> Estimate:
    """A plan's rulings, less those in the store."""
    return estimate("rule", judge_of(plan, vocabulary, settings).questions(settings.prompt_tokens), settings)
