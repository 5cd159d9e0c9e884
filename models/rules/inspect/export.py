"""A rule set as a Python module that needs only experta."""

from collections.abc import Iterator

from covertrace.models.attributes.codes import shape
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.explain.describe import readings
from covertrace.models.rules.review.corrections import listed_rules
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import Condition, RuleSet

_HEAD = '''"""A plan's rules for experta, written by covertrace.

Run it with a code and that code's attributes (see `covertrace codes show`) to print each rule that fires:

    python rules.py S9212 is_maternity_care
"""

import collections
import collections.abc
import json
import sys
from unittest.mock import patch

with patch.object(collections, "Mapping", collections.abc.Mapping, create=True):  # for experta's frozendict 1.2
    from experta import Fact, KnowledgeEngine, P, Rule


def between(first, last, letter):
    return P(lambda code: first <= code <= last and code[-1].strip("0123456789") == letter)


def fire(code, attributes):
    """The rules that fire for a code with these attributes, in the plan's order."""
    engine = PlanRules()
    engine.fired = set()
    engine.reset()
    engine.declare(Fact(code=code), *(Fact(attribute=name) for name in attributes))
    engine.run()
    return [RULES[position] for position in sorted(engine.fired)]


class PlanRules(KnowledgeEngine):
    """One method for each condition of each rule."""
'''
_FOOT = """
if __name__ == "__main__":
    for rule in fire(sys.argv[1], sys.argv[2:]):
        print(json.dumps(rule))
"""


def export(plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary) -> str:
    """The module's source. Whatever comes from the plan or the rules is written as a literal."""
    rule_set = listed_rules(rule_set, plan)
    records = [f"    {reading!r}," for reading in readings(plan, rule_set, vocabulary)]
    return "\n".join([_HEAD, *_methods(rule_set), "", "RULES = [", *records, "]", _FOOT])


def _methods(rule_set: RuleSet) -> Iterator[str]:
    for position, rule in enumerate(rule_set.rules):
        name = "".join(letter for letter in rule.name if letter.isascii() and (letter.isalnum() or letter == "_"))
        for index, condition in enumerate(rule.when):
            yield f"    @Rule({', '.join(_patterns(condition))})"
            yield f"    def rule_{position}_{index}_{name}(self):"
            yield f"        self.fired.add({position})\n"


def _patterns(condition: Condition) -> Iterator[str]:
    yield from (f"Fact(attribute={name!r})" for name in dict.fromkeys(condition.attributes))
    if codes := condition.codes:
        yield f"Fact(code=between({codes.first!r}, {codes.last!r}, {shape(codes.first)[1]!r}))"
