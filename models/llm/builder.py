"""Writing a plan's rules with an LLM."""

from collections.abc import Iterable

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm.asking import Asker, OnProgress
from covertrace.models.llm.candidates import Candidates
from covertrace.models.llm.judging import Judge
from covertrace.models.llm.kinds import all_kinds
from covertrace.models.llm.passages import passages_of
from covertrace.models.llm.questions import Question
from covertrace.models.llm.reading import Reader
from covertrace.models.llm.settings import Settings
from covertrace.models.rules.write.local import write_rules
from covertrace.models.rules.write.rule_sets import seal
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import Rule, RuleSet


class Build:
    """The two passes over one plan. The second depends on the answers to the first."""

    def __init__(self, plan: Plan, vocabulary: Vocabulary, settings: Settings) -> None:
        self._vocabulary, self._settings = vocabulary, settings
        self._passages = passages_of(plan, vocabulary)
        self.reader = Reader(self._passages, vocabulary, settings)

    def judge(self, rules: Iterable[Rule]) -> Judge:
        """The second pass, given the rules of the first."""
        candidates = Candidates(self._passages, rules, self._vocabulary)
        by_kind = {kind: candidates.of(kind) for kind in all_kinds(self._vocabulary)}
        return Judge(self._passages, by_kind, self._vocabulary, self._settings)

    def questions(self, size: int) -> list[Question]:
        """What can be asked next."""
        return self.reader.questions(size) or self.judge(self.reader.rules()).questions(size)


def build_rules(plan: Plan, vocabulary: Vocabulary, on_progress: OnProgress | None = None) -> RuleSet:
    """A whole rule set, or `BuildFailed`. Only what is not in the store is asked."""
    settings = Settings.from_environment()
    build, asker = Build(plan, vocabulary, settings), Asker(vocabulary, settings)
    asker.finish(build.reader, on_progress)
    read = build.reader.rules()
    judge = build.judge(read)
    asker.finish(judge, on_progress)
    return seal(plan, [*write_rules(plan, vocabulary), *judge.rules()], vocabulary.version, "llm", plan.read_by)
