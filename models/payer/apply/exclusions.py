"""The plan's own exclusion that gives force to a list of codes that are not covered."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from covertrace.models.rules.explain.citations import cite
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Clause, Plan, Provision

_UNPROVEN, _COSMETIC, _UNNEEDED = "is_experimental", "is_cosmetic", "is_not_medically_necessary"
_GROUNDS = {  # What a row may be excluded as, and the words by which lists and plans say so.
    _UNPROVEN: re.compile(r"experimental|investigati|unproven|\bE/?I/?U\b", re.I),
    _COSMETIC: re.compile(r"cosmetic", re.I),
    _UNNEEDED: re.compile(r"\bnot (?:\w+ ){0,3}(?:medically|reasonable and) necessary|medically unnecessary", re.I),
}
_EXCLUSIONS = re.compile(r"exclu|not cover|non-?covered|n[’']t cover", re.I)
_OPENING, _SHORT = 90, 200  # In characters, and in words.


class _Candidate(NamedTuple):
    """A clause that names a ground. The greatest is the best: the plan's general exclusion, opening with the ground."""

    is_general: bool
    opens: bool
    is_among_exclusions: bool
    aboutness: float
    provision: Provision
    clause: Clause


class PlanExclusions:
    """Finds each ground's clause once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._clause = cache(self._find)

    def of(self, *words: str) -> Citation | None:
        """The clause for the first ground that a row's words give, or else the one on unproven or unneeded care."""
        given = [ground for each in words for ground, pattern in _GROUNDS.items() if pattern.search(each)]
        grounds = given if _COSMETIC in given[:1] else [*given, _UNPROVEN, _UNNEEDED]
        return next(filter(None, map(self._clause, grounds)), None)

    def _find(self, ground: str) -> Citation | None:
        """Many exclusions say "not medically necessary" in passing, so that ground must open its clause."""
        found = (each for each in self._naming(ground) if each.opens or ground != _UNNEEDED)
        if (best := max(found, key=lambda each: each[:4], default=None)) is None:
            return None
        is_whole = best.provision.kind == "exclusion" and len(best.provision.text.split()) < _SHORT
        start, end = (0, None) if is_whole or best.clause.form == "heading" else (best.clause.start, best.clause.end)
        return cite(best.provision, start, end)

    def _naming(self, ground: str) -> Iterator[_Candidate]:
        option = self._plan.option
        for provision in self._plan.provisions:
            for clause in provision.clauses if not option or option in (provision.options or [option]) else ():
                excludes = clause.note is None and (clause.stance == "excludes" or provision.kind == "exclusion")
                if named := excludes and _GROUNDS[ground].search(provision.text, clause.start, clause.end):
                    chances = (t.chance for t in clause.topics if t.attribute == ground and t.relation == "about")
                    yield _Candidate(
                        is_general=provision.scope == "plan" and not provision.within,
                        opens=named.start() < (_OPENING // 2 if ground == _UNNEEDED else _OPENING),
                        is_among_exclusions=any(map(_EXCLUSIONS.search, provision.heading)),
                        aboutness=max(chances, default=0) - named.start() / 1000,
                        provision=provision,
                        clause=clause,
                    )
