"""The same rules on experta, the maintained fork of the paper's PyKnow."""

import collections
import collections.abc
from collections.abc import Callable, Collection, Sequence
from typing import Any
from unittest.mock import patch

from covertrace.models.attributes.codes import in_range
from covertrace.models.rules.decide.engine import Firing
from covertrace.schemas.rules import Condition, Rule

# experta pins frozendict 1.2, which subclasses a name that left `collections` in Python 3.10.
with patch.object(collections, "Mapping", collections.abc.Mapping, create=True):
    import experta


class ExpertaEngine:
    """One experta rule for each condition, in a Rete network."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._fired: list[Firing] = []
        members = {
            f"rule_{position}_{index}": experta.Rule(*_patterns(condition))(self._recorder((position, index)))
            for position, rule in enumerate(rules)
            for index, condition in enumerate(rule.when)
        }
        self._engine = type("PlanRules", (experta.KnowledgeEngine,), members)()

    def _recorder(self, firing: Firing) -> Callable[[object], None]:
        def record(_engine: object) -> None:
            self._fired.append(firing)

        return record

    def fire(self, code: str, attributes: Collection[str]) -> list[Firing]:
        self._fired = []
        self._engine.reset()
        self._engine.declare(experta.Fact(code=code), *(experta.Fact(attribute=name) for name in attributes))
        self._engine.run()
        return sorted(self._fired)


def _patterns(condition: Condition) -> list[Any]:
    patterns = [experta.Fact(attribute=name) for name in dict.fromkeys(condition.attributes)]
    if codes := condition.codes:
        patterns.append(experta.Fact(code=experta.P(lambda code, codes=codes: in_range(code, codes.first, codes.last))))
    return patterns
