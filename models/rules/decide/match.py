"""A rule that bears on a request, because it fired or because the retriever ranked its clause."""

from covertrace.models.attributes.codes import in_range
from covertrace.models.rules.decide.subject import Subject, Truth, all_of, any_of
from covertrace.schemas.rules import Condition, Rule

FAR = 9
"""The steps of a rule that no attribute of the service fires."""


class Match:
    """`chance` is the retriever's for the rule's clause.

    `condition` is the nearest that holds, if any does. `attribute` is its most specific, `steps` from the code's own; a
    listed code has none, and is nearer than any. `condition_holds` is its truth, `required` that of the rule's
    requirements, and `excepted` that of its exceptions.
    """

    def __init__(self, rule: Rule, subject: Subject, chance: float = 0) -> None:
        self.rule, self.subject, self.chance = rule, subject, chance
        holding = [condition for condition in rule.when if _holds(condition, subject)]
        self.condition = min(holding, key=self._distance, default=None)
        names = self.condition.attributes if self.condition else ()
        self.attribute = min(names, key=subject.steps.__getitem__, default="")
        self.lists_code = bool(self.condition and self.condition.codes)
        self.steps = -1 if self.lists_code else subject.steps.get(self.attribute, FAR)
        self.condition_holds = all_of(map(subject.value, names))
        self.required = any_of(map(subject.meets, rule.only_if)) if rule.only_if else True
        # Where the code leaves the excluded purpose open, being of a spared kind of service does not settle it.
        is_open = self.attribute in subject.profile.unknown and subject.kind(self.attribute) == "purpose"
        self.excepted = any_of(subject.meets(each) for each in rule.unless if not (is_open and each.services))

    def _distance(self, condition: Condition) -> tuple[bool, bool, bool, int]:
        steps = min((self.subject.steps[name] for name in condition.attributes), default=-1)
        is_doubtful = not all(name in self.subject.profile.true for name in condition.attributes)
        return not condition.codes, condition.prominence == "passing", is_doubtful, steps

    def to(self, subject: Subject) -> "Match":
        """The same rule, for another request about the same service."""
        return Match(self.rule, subject, self.chance)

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


def _holds(condition: Condition, subject: Subject) -> bool:
    codes = condition.codes
    is_listed = codes is None or in_range(subject.code, codes.first, codes.last)
    return is_listed and all(name in subject.steps for name in condition.attributes)
