"""What a request settles of some criteria, and which are left to ask."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covertrace.models.rules.decide.subject import Truth, all_of
from covertrace.schemas.payer import Criterion
from covertrace.schemas.requests import Request


def settled(criterion: Criterion, request: Request) -> Truth:
    """Whether a criterion's own words are met. A reviewer's answer outweighs what the request's codes suggest."""
    if (answer := request.facts.get(criterion.fact)) is not None:
        return answer
    if not (criterion.sufficient or criterion.necessary):
        return None
    passed = all_of(_tests(criterion, request))
    return passed if (criterion.sufficient if passed else criterion.necessary) else None


def _tests(criterion: Criterion, request: Request) -> Iterator[Truth]:
    if criterion.min_age is not None or criterion.max_age is not None:
        oldest = float("inf") if criterion.max_age is None else criterion.max_age
        yield None if request.age is None else (criterion.min_age or 0) <= request.age <= oldest
    if criterion.places:
        yield request.place_of_service in criterion.places if request.place_of_service else None
    if criterion.diagnoses:
        given = [code.replace(".", "") for code in request.diagnoses]
        within = (
            span.first <= code and code[: len(span.last)] <= span.last for code in given for span in criterion.diagnoses
        )
        yield any(within) if given else None


class Evaluated(NamedTuple):
    """A criterion as it stands for one request. `own` is the truth of its own words, and `met` takes in its children.

    It must meet those `besides` too, however it joins its children.
    """

    criterion: Criterion
    own: Truth
    met: Truth
    children: tuple["Evaluated", ...]
    besides: tuple["Evaluated", ...] = ()

    def walk(self) -> Iterator["Evaluated"]:
        yield self
        for child in (*self.children, *self.besides):
            yield from child.walk()

    def open(self) -> Iterator[Criterion]:
        """The criteria whose answers could still matter."""
        if self.met is None:
            if self.own is None:
                yield self.criterion
            is_open = _joined(self.criterion, self.children) is None
            for child in (*(self.children if is_open else ()), *self.besides):
                yield from child.open()

    def failed(self) -> Iterator[Criterion]:
        """The criteria for want of which it is not met."""
        if self.own is False:
            yield self.criterion
        elif self.met is False:
            is_short = _joined(self.criterion, self.children) is False
            if is_short and self.criterion.joins == "none_of":
                yield from (self.criterion, *(child.criterion for child in self.children if child.met))
                is_short = False
            for child in (*(self.children if is_short else ()), *self.besides):
                yield from child.failed()


def evaluated(criteria: Sequence[Criterion], request: Request) -> Evaluated:
    """The tree whose root is the first of some criteria, which are in reading order."""
    root, rest = criteria[0], criteria[1:]
    starts = [at for at, each in enumerate(rest) if each.depth == root.depth + 1]
    children = tuple(
        evaluated(rest[start:end], request) for start, end in zip(starts, [*starts[1:], None], strict=False)
    )
    own = settled(root, request)
    if not root.requirement and root.fact in request.facts:
        return Evaluated(root, own, own, children)
    own = True if own is None and not root.requirement else own
    return Evaluated(root, own, all_of((own, _joined(root, children))), children)


def _joined(parent: Criterion, children: Sequence[Evaluated]) -> Truth:
    truths = [child.met for child in children]
    if parent.joins == "none_of":
        return all_of(None if truth is None else not truth for truth in truths)
    needed = min(parent.at_least, len(truths)) if parent.joins == "one_of" else len(truths)
    return True if truths.count(True) >= needed else False if len(truths) - truths.count(False) < needed else None
