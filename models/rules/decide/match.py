"""A rule that bears on a request, because it fired or because the retriever ranked its clause."""

from covertrace.models.attributes.codes import in_range
from covertrace.models.rules.decide.subject import Subject, Truth, all_of, any_of
from covertrace.schemas.rules import Condition, Rule

FAR = 9
"""The steps of a rule that no attribute of the service fires."""


class Match:
    """`chance` is the retriever's for the rule's clause.

    `condition` is the nearest that holds, if any does. `attribute` is its most specific, `steps` from the code's own; a
    listed code has none, and is nearer than any.
    """

    __slots__ = ("attribute", "chance", "condition", "lists_code", "rule", "steps", "subject")

    def __init__(self, rule: Rule, subject: Subject, chance: float = 0) -> None:
        self.rule, self.subject, self.chance = rule, subject, chance
        known = subject.steps.keys()
        named = (condition for condition in rule.when if known >= set(condition.attributes))
        holding = [
            each for each in named if not each.codes or in_range(subject.code, each.codes.first, each.codes.last)
        ]
        self.condition = min(holding, key=self._distance) if holding[1:] else next(iter(holding), None)
        self.attribute = min(self._names, key=subject.steps.__getitem__, default="")
        self.lists_code = bool(self.condition and self.condition.codes)
        self.steps = -1 if self.lists_code else subject.steps.get(self.attribute, FAR)

    @property
    def _names(self) -> tuple[str, ...]:
        return self.condition.attributes if self.condition else ()

    @property
    def condition_holds(self) -> Truth:
        return all_of(map(self.subject.value, self._names))

    @property
    def required(self) -> Truth:
        """Whether the rule's requirements are met."""
        return any_of(map(self.subject.meets, self.rule.only_if)) if self.rule.only_if else True

    @property
    def excepted(self) -> Truth:
        """Where the code leaves the excluded purpose open, being of a spared kind of service does not settle it."""
        subject = self.subject
        is_open = self.attribute in subject.profile.unknown and subject.kind(self.attribute) == "purpose"
        return any_of(subject.meets(each) for each in self.rule.unless if not (is_open and each.services))

    def _distance(self, condition: Condition) -> tuple[bool, bool, bool, int]:
        steps = min((self.subject.steps[name] for name in condition.attributes), default=-1)
        is_doubtful = not all(name in self.subject.profile.true for name in condition.attributes)
        return not condition.codes, condition.prominence == "passing", is_doubtful, steps

    def to(self, subject: Subject) -> "Match":
        """The same rule, for another request about the same service."""
        if subject.steps != self.subject.steps:
            return Match(self.rule, subject, self.chance)
        match = object.__new__(Match)
        match.rule, match.subject, match.chance, match.condition = self.rule, subject, self.chance, self.condition
        match.attribute, match.lists_code, match.steps = self.attribute, self.lists_code, self.steps
        return match

    def with_chance(self, chance: float) -> "Match":
        match = self.to(self.subject)
        match.chance = chance
        return match

    def names(self, attribute: str) -> bool:
        """Whether the rule is about an attribute's ordinary cases, among whatever else."""
        return any(attribute in each.attributes and each.prominence != "passing" for each in self.rule.when)

    @property
    def covers(self) -> bool:
        return self.rule.effect == "cover"

    @property
    def is_about_service(self) -> bool:
        """Whether the rule is about the service's ordinary cases, and not only about special ones."""
        return self.condition is not None and self.condition.prominence != "passing"

    @property
    def by_name(self) -> bool:
        return self.lists_code or self.subject.kind(self.attribute) == "service"

    @property
    def applies(self) -> Truth:
        """Whether the rule takes this request in."""
        return all_of((self.condition_holds, self.required, None if self.excepted is None else not self.excepted))

    @property
    def fits_setting(self) -> Truth:
        """Whether the request is in the rule's setting, inpatient or outpatient."""
        return True if self.rule.setting is None else self.subject.value(f"is_{self.rule.setting}")

    @property
    def rider_rank(self) -> tuple[int, bool]:
        """Greater for a rider than for what it amends."""
        return self.rule.document, self.rule.amends
