"""What changed between two versions of a plan."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain

import msgspec

from covertrace.models.rules.inspect.grid import Grid, Move, moves_among
from covertrace.models.rules.review.quotes import wording
from covertrace.models.rules.review.services import Service
from covertrace.models.rules.review.signatures import deciding_words, words_of
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.reviews import Reviewed

_ALIKE = 0.6


class RowChange(msgspec.Struct, frozen=True):
    """A row of the grid, and its answers that differ."""

    service: Service
    moves: list[Move]


class ProvisionChanges(msgspec.Struct, frozen=True, kw_only=True):
    """Provisions that came, went or were reworded (old, new)."""

    added: list[Provision]
    removed: list[Provision]
    changed: list[tuple[Provision, Provision]]


def changed_rows(old: Grid, old_work: Reviewed, new: Grid, new_work: Reviewed) -> list[RowChange]:
    """The rows that differ in anything that the grid shows, the gravest changes first."""
    changes = []
    for before, after in zip(old.rows(old_work), new.rows(new_work), strict=True):
        was, now = ({each.code: each for each in row.samples} for row in (before, after))
        pairs = [
            (was.get(code) or old.sample(code, before.work), now.get(code) or new.sample(code, after.work))
            for code in dict.fromkeys(chain(now, was))
        ]
        if moves := moves_among((b if b.code in now else a, a.finding, b.finding) for a, b in pairs):
            changes.append(RowChange(after.service, moves))
    return sorted(changes, key=lambda change: change.moves[0].rank)


def parts_of(finding: Finding) -> dict[str, str]:
    """Each thing that the grid shows of an answer, in words."""
    return {
        "indication": finding.indication,
        "out of network": finding.out_of_network or "",
        "authorization": finding.prior_auth_in_words,
        "question": " ".join(finding.questions),
        "quotation": " ".join(deciding_words(finding)),
        "limits": " · ".join(words_of(finding.limits)),
        "criteria": " · ".join(words_of(finding.criteria)),
        "cost": " · ".join(words_of(finding.cost)),
    }


def differences(move: Move) -> dict[str, tuple[str, str]]:
    """The parts that a move changes, each as it was and as it is."""
    was, now = parts_of(move.old), parts_of(move.new)
    return {part: (was[part], now[part]) for part in now if was[part] != now[part]}


def changed_provisions(old: Plan, new: Plan) -> ProvisionChanges:
    """Those about coverage come first. A new page or list number is no change."""
    gone, come = _only_in(old, new), _only_in(new, old)
    changed = _reworded(gone, come)
    paired = {id(provision) for pair in changed for provision in pair}
    return ProvisionChanges(
        added=[provision for provision in come if id(provision) not in paired],
        removed=[provision for provision in gone if id(provision) not in paired],
        changed=changed,
    )


def _content(provision: Provision) -> tuple[object, ...]:
    notes = tuple(note.text for note in provision.notes)
    return provision.kind, provision.scope, provision.within, provision.options, wording(provision.text), notes


def _only_in(plan: Plan, other: Plan) -> list[Provision]:
    theirs = set(map(_content, other.provisions))
    ours = (found for found in plan.provisions if _content(found) not in theirs)
    return sorted(ours, key=lambda found: found.kind in ("other", "definition"))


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
