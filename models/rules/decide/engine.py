"""Finding the rules that fire for a code. What their firing means is decided in `precedence`."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Protocol

from covertrace.models.attributes.codes import in_range
from covertrace.schemas.base import InputError
from covertrace.schemas.rules import CodeRange, Rule

Firing = tuple[int, int]
"""The position of a rule in its rule set, and of the condition that held in that rule."""


class Engine(Protocol):
    def fire(self, code: str, attributes: Collection[str]) -> list[Firing]:
        """Every condition that holds for a code with these true or unknown attributes, in rule order."""


class CompiledEngine:
    """An index from each attribute or listed code to the conditions that need it, so a code meets few rules."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._sure: dict[str, list[Firing]] = defaultdict(list)
        self._further: dict[str | None, list[tuple[Firing, frozenset[str], CodeRange | None]]] = defaultdict(list)
        for position, rule in enumerate(rules):
            for index, condition in enumerate(rule.when):
                needed = frozenset(condition.attributes)
                if len(needed) == 1 and not condition.codes:
                    self._sure[condition.attributes[0]].append((position, index))
                else:
                    codes = condition.codes
                    key = codes.first if codes and codes.first == codes.last else min(needed, default=None)
                    self._further[key].append(((position, index), needed, codes))

    def fire(self, code: str, attributes: Collection[str]) -> list[Firing]:
        held = set(attributes)
        fired = [firing for name in held for firing in self._sure.get(name, ())]
        fired += [
            firing
            for name in (None, code, *held)
            for firing, needed, codes in self._further.get(name, ())
            if needed <= held and (codes is None or in_range(code, codes.first, codes.last))
        ]
        fired.sort()
        return fired


def load_engine(name: str, rules: Sequence[Rule]) -> Engine:
    """The engine called `name`, loaded with these rules."""
    if name == "compiled":
        return CompiledEngine(rules)
    if name == "experta":
        from covertrace.models.rules.decide.experta_engine import ExpertaEngine

        return ExpertaEngine(rules)
    raise InputError(f"there is no engine called {name!r}; choose compiled or experta")
