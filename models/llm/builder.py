"""Writing a plan's rules with an LLM: the local rules, and a ruling for each kind of service that overrules them."""

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.retyping import current
from covertrace.models.llm.asking import Asker, OnProgress
from covertrace.models.llm.rulings.candidates import Candidates
from covertrace.models.llm.rulings.judging import Judge
from covertrace.models.llm.rulings.kinds import all_kinds
from covertrace.models.llm.settings import Settings
from covertrace.models.rules.write.local import write_rules
from covertrace.models.rules.write.rule_sets import seal
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import RuleSet


def judge_of(plan: Plan, vocabulary: Vocabulary, settings: Settings) -> Judge:
    """The job of ruling on every kind of service under one plan."""
    candidates = Candidates(current(plan, vocabulary), vocabulary)
    return Judge(candidates.passages, candidates.of(all_kinds(vocabulary)), vocabulary, settings)


def build_rules(plan: Plan, vocabulary: Vocabulary, on_progress: OnProgress | None = None) -> RuleSet:
    """A whole rule set, or `BuildFailed`. Only what is not in the store is asked."""
    plan, settings = current(plan, vocabulary), Settings()
    judge = judge_of(plan, vocabulary, settings)
    Asker(vocabulary, settings).finish(judge, on_progress)
    return seal(plan, [*write_rules(plan, vocabulary), *judge.rules()], vocabulary.version, "llm", plan.read_by)
