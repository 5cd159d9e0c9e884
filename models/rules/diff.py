"""What changed between two versions of a plan."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

import msgspec

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.builders import build_rules
from covertrace.models.rules.survey import survey
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.rules import RuleSet

_ALIKE = 0.6
_NUMBER = re.compile(r"^\(?\w{1,3}[.)]\s+")


class CodeChange(msgspec.Struct, frozen=True, kw_only=True):
    """A code whose indication or need for authorization changes. It stands for the codes with its attributes."""

    code: str
    label: str
    old: Finding
    new: Finding


class PlanDiff(msgspec.Struct, frozen=True, kw_only=True):
    """Provisions that came, went or were reworded (old, new), and the codes that this moves."""

    added: list[Provision]
    removed: list[Provision]
    changed: list[tuple[Provision, Provision]]
    codes: list[CodeChange]


def compare(
    old: Plan, new: Plan, vocabulary: Vocabulary, old_rules: RuleSet | None = None, new_rules: RuleSet | None = None
) -> PlanDiff:
    """Compare two versions, under their given rule sets or the local builder's. A new page or number is no change."""
    gone, come = _only_in(old, new), _only_in(new, old)
    changed = _reworded(gone, come)
    paired = {id(provision) for pair in changed for provision in pair}
    old_rules, new_rules = old_rules or build_rules(old, vocabulary), new_rules or build_rules(new, vocabulary)
    before, after = survey(old, old_rules, vocabulary, new_rules), survey(new, new_rules, vocabulary, old_rules)
    return PlanDiff(
        added=[provision for provision in come if id(provision) not in paired],
        removed=[provision for provision in gone if id(provision) not in paired],
        changed=changed,
        codes=[
            CodeChange(code=code, label=vocabulary.profile(code).label, old=was, new=after[code])
            for code, was in before.items()
            if (was.indication, bool(was.prior_auth)) != (after[code].indication, bool(after[code].prior_auth))
        ],
    )


def _content(provision: Provision) -> tuple[object, ...]:
    notes = tuple(note.text for note in provision.notes)
    return provision.kind, provision.scope, provision.within, provision.options, _NUMBER.sub("", provision.text), notes


def _only_in(plan: Plan, other: Plan) -> list[Provision]:
    theirs = set(map(_content, other.provisions))
    return [found for found in plan.provisions if found.kind != "other" and _content(found) not in theirs]


def _reworded(gone: Sequence[Provision], come: Sequence[Provision]) -> list[tuple[Provision, Provision]]:
    """Pair each old provision with the most alike new one under the same heading."""
    candidates: dict[tuple[str, ...], list[Provision]] = defaultdict(list)
    for provision in come:
        candidates[provision.heading[-1:]].append(provision)
    pairs = []
    for provision in gone:
        near = candidates[provision.heading[-1:]]
        likeness = [_likeness(provision, other) for other in near]
        if likeness and max(likeness) >= _ALIKE:
            pairs.append((provision, near.pop(likeness.index(max(likeness)))))
    return pairs


def _likeness(one: Provision, other: Provision) -> float:
    matcher = SequenceMatcher(None, one.text.split(), other.text.split(), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0
