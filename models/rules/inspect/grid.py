"""The benefit grid: a plan's answer for each service that an analyst would list, and for its narrower kinds."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal

import msgspec
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.inspect.kinds import kind_codes
from covertrace.models.rules.inspect.survey import OnProgress, Survey, listed_codes
from covertrace.models.rules.review.applying import Reviewer
from covertrace.models.rules.review.corrections import joined, narrowing, service_reached
from covertrace.models.rules.review.services import Service, kind_of, service_of, services
from covertrace.models.rules.review.signatures import POLICY, answer_digest, statement, words_of
from covertrace.schemas.answers import Finding, Signature
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Reach, Reviewed, ReviewedRule, SignedRow

State = Literal["open", "again", "signed"]
"""Nobody has signed the row; somebody had, but it has changed since; or their signature holds."""

_RARE = 0.2  # The weight of a kind that has none of its service's commonest codes. Each of those weighs 1.
_UNKNOWN_CONFIDENCE = 0.5


class Sample(msgspec.Struct, frozen=True, kw_only=True):
    """One code's answer with no network named, and out of network.

    `alone` is true of a code that the plan or a reviewer names. Any other code represents its whole kind.
    """

    code: str
    kind: str
    label: str
    alone: bool
    finding: Finding
    outside: Finding


class Variant(msgspec.Struct, frozen=True):
    """The samples of a row that have the same answer."""

    samples: tuple[Sample, ...]

    @property
    def finding(self) -> Finding:
        return self.samples[0].finding

    @property
    def outside(self) -> Finding:
        return self.samples[0].outside

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(each.label for each in self.samples))

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(each.kind for each in self.samples if not each.alone))


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """The first variant holds the service's commonest code. `seen` has a digest of each answer, for a sign-off."""

    service: Service
    variants: tuple[Variant, ...]
    seen: tuple[str, ...]
    work: Reviewed

    @property
    def finding(self) -> Finding:
        return self.variants[0].finding

    @property
    def samples(self) -> list[Sample]:
        return [sample for variant in self.variants for sample in variant.samples]

    @property
    def signed(self) -> SignedRow | None:
        """The last signature, whether or not it still holds."""
        return self.work.rows[0] if self.work.rows else None

    @property
    def state(self) -> State:
        if any(rule.lapsed for rule in self.work.rules):
            return "again"
        if self.signed is None:
            return "open"
        return "signed" if set(self.seen) <= set(self.signed.seen) else "again"

    @property
    def confidence(self) -> float | None:
        """The chance that an answer from this row is right."""
        if self.finding.confidence is None:
            return None
        return 1 - self.expected_errors({}) / sum(weight for weight, _ in self._kinds().values())

    def expected_errors(self, used: Mapping[str, int]) -> float:
        """How many wrong answers to expect from the row, given how often each kind has been asked for."""
        return sum((weight + used.get(kind, 0)) * wrong for kind, (weight, wrong) in self._kinds().items())

    def _kinds(self) -> dict[str, tuple[float, float]]:
        """Each kind's weight before any request has come, and the chance that its answer is wrong."""
        samples = self.samples
        common = Counter(each.kind for each in samples if each.code in self.service.codes)
        return {each.kind: (common[each.kind] or _RARE, _chance_wrong(each.finding)) for each in reversed(samples)}


class Move(msgspec.Struct, frozen=True):
    """Samples whose answer goes from one thing to another."""

    samples: tuple[Sample, ...]
    old: Finding
    new: Finding

    @property
    def rank(self) -> int:
        """0 for a swap of covered and excluded, 1 for another change of indication, and 2 for the rest."""
        ends = {self.old.indication, self.new.indication}
        return 0 if ends == {"covered", "excluded"} else 1 if len(ends) > 1 else 2


class Grid:
    """The rows of one plan version under its own rules. Corrections are applied after, so a new one is cheap.

    A `brief` grid samples only each service's commonest code.
    """

    def __init__(self, survey: Survey, on_progress: OnProgress | None = None, *, brief: bool = False) -> None:
        self.survey, self._vocabulary = survey, survey.vocabulary
        self._listed = set(listed_codes(survey.rule_set))
        common = [code for service in services().values() for code in service.codes[: 1 if brief else None]]
        codes = common if brief else [*common, *kind_codes(self._vocabulary), *sorted(self._listed)]
        survey.prepare(codes, on_progress)
        self._codes: dict[str, list[str]] = defaultdict(list)
        for code in dict.fromkeys(codes):
            self._codes[service_of(self._vocabulary.profile(code), self._vocabulary).id].append(code)
        self._rows = lru_cache(2 * len(services()))(self._row)

    def rows(self, work: Reviewed) -> list[Row]:
        """Every row, in the order of their groups."""
        parts = _by_service(work, self._vocabulary)
        return [self._rows(name, parts.get(name, Reviewed())) for name in services() if self._codes[name]]

    def row(self, service: str, work: Reviewed) -> Row:
        return self._rows(service, _by_service(work, self._vocabulary).get(service, Reviewed()))

    def signed(self, service: str, work: Reviewed, signature: Signature) -> SignedRow:
        """A person's confirmation of a row as it stands."""
        seen = self.row(service, work).seen
        return SignedRow(service=service, seen=seen, signature=signature, plan_id=self.survey.plan.plan_id)

    def moves(self, rule: ReviewedRule, work: Reviewed) -> list[Move]:
        """The answers that a new rule would change, for requests within its reach."""
        later = joined(work, Reviewed(rules=(rule,)))
        before, after = self._reviewer(work), self._reviewer(later)
        changes = []
        for sample in self.row(service_reached(rule.reach, self._vocabulary), later).samples:
            request = self._within(rule.reach, sample.code)
            finding = self.survey.assess(request)
            changes.append((sample, before(request, finding), after(request, finding)))
        return moves_among(changes)

    def sample(self, code: str, work: Reviewed) -> Sample:
        """Any code's answer."""
        return self._sample(code, self._reviewer(work), alone=True)

    def _reviewer(self, work: Reviewed) -> Reviewer:
        return Reviewer(self.survey.plan, work, self._vocabulary)

    def _row(self, service: str, work: Reviewed) -> Row:
        reviewer, corrected = self._reviewer(work), [rule.reach.code for rule in work.rules if rule.reach.code]
        samples = [
            self._sample(code, reviewer, alone=code in self._listed or code in corrected)
            for code in dict.fromkeys((*self._codes[service], *corrected))
        ]
        alike: dict[Hashable, list[Sample]] = defaultdict(list)
        for each in samples:
            alike[shown(each.finding), each.outside.indication].append(each)
        seen = {answer_digest(each.kind, None, each.finding) for each in samples}
        seen |= {answer_digest(each.kind, "out_of_network", each.outside) for each in samples}
        for reach in (rule.reach for rule in work.rules if narrowing(rule.reach) and not rule.lapsed):
            for each in samples:
                request = self._within(reach, each.code)
                if (finding := reviewer(request, self.survey.assess(request))).policy == POLICY:
                    seen.add(answer_digest(each.kind, request.network, finding))
        variants = tuple(Variant(tuple(group)) for group in alike.values())
        return Row(service=services()[service], variants=variants, seen=tuple(sorted(seen)), work=work)

    def _sample(self, code: str, reviewer: Reviewer, *, alone: bool) -> Sample:
        profile, bare = self._vocabulary.profile(code), self.survey.request(code)
        finding, outside = (
            reviewer(request, self.survey.assess(request))
            for request in (bare, replace(bare, network="out_of_network"))
        )
        return Sample(
            code=code, kind=kind_of(profile), label=profile.label, alone=alone, finding=finding, outside=outside
        )

    def _within(self, reach: Reach, code: str) -> Request:
        age = reach.min_age if reach.max_age is None else reach.max_age
        facts = {reach.fact: reach.fact_holds} if reach.fact else {}
        return replace(self.survey.request(code), age=age, network=reach.network, facts=facts)


def shown(finding: Finding) -> Hashable:
    """All that the grid shows of an answer, but its confidence and pages."""
    return statement(finding), words_of(finding.cost), finding.out_of_network


def moves_among(changes: Iterable[tuple[Sample, Finding, Finding]]) -> list[Move]:
    """The samples whose old and new answers differ, grouped where they move alike, in order of rank."""
    alike: dict[Hashable, list[tuple[Sample, Finding, Finding]]] = defaultdict(list)
    for sample, old, new in changes:
        if shown(old) != shown(new):
            alike[shown(old), shown(new)].append((sample, old, new))
    return sorted(
        (Move(tuple(each[0] for each in group), *group[0][1:]) for group in alike.values()), key=lambda move: move.rank
    )


def to_check(rows: Iterable[Row], used: Mapping[str, int], vocabulary: Vocabulary) -> list[Row]:
    """The rows that need a person: those that have changed, then the least sure and most used. `used` is by code."""
    kinds: Counter[str] = Counter()
    for code, count in used.items():
        kinds[kind_of(vocabulary.profile(code))] += count
    waiting = [(state, row) for row in rows if (state := row.state) != "signed"]
    return [row for _, row in sorted(waiting, key=lambda pair: (pair[0] != "again", -pair[1].expected_errors(kinds)))]


def _by_service(work: Reviewed, vocabulary: Vocabulary) -> dict[str, Reviewed]:
    rules: dict[str, list[ReviewedRule]] = defaultdict(list)
    for rule in work.rules:
        rules[service_reached(rule.reach, vocabulary)].append(rule)
    rows: dict[str, Sequence[SignedRow]] = {row.service: [row] for row in work.rows}
    return {name: Reviewed(rules=tuple(rules[name]), rows=tuple(rows.get(name, ()))) for name in {*rules, *rows}}


def _chance_wrong(finding: Finding) -> float:
    return 1 - (_UNKNOWN_CONFIDENCE if finding.confidence is None else finding.confidence)
