"""What is known about one request, and what that makes of a rule that fires for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.schemas.rules import Condition, Proviso, Rule

Truth = bool | None
"""True, false, or unknown."""

_CHILDHOOD = Proviso(text="for children", max_age=18)


def any_of(values: Iterable[Truth]) -> Truth:
    """Three-valued "or"."""
    seen = set(values)
    return True if True in seen else None if None in seen else False


class Subject:
    """A code's attributes, with the unknown ones settled by the request where it can."""

    def __init__(self, profile: Profile, facts: Mapping[str, bool], age: int | None, vocabulary: Vocabulary) -> None:
        self.code, self.profile, self.age, self.vocabulary = profile.code, profile, age, vocabulary
        self.own = next(iter(profile.true), "")
        # A modifier or a place says what the service is. A diagnosis only hints at the purpose of any one line.
        stated = [name for name, holds in facts.items() if holds and self.kind(name) != "fact"]
        hints = {name for name in stated if self.kind(name) == "purpose" and name not in profile.unknown}
        self._facts = {name: holds for name, holds in facts.items() if name not in hints}
        self.steps = {
            **dict.fromkeys(stated if profile.true else (), 1),
            **{name: steps for name, steps in profile.unknown.items() if facts.get(name) is not False},
            **profile.true,
        }

    def value(self, name: str) -> Truth:
        """A fact is unknown until something settles it. Anything else is false unless the code might be it."""
        if name in self.profile.true:
            return True
        if name in self.steps or self.kind(name) == "fact":
            return self._facts.get(name)
        return False

    def kind(self, name: str) -> str:
        attribute = self.vocabulary.attributes.get(name)
        return attribute.kind if attribute else "fact"

    def has_any(self, names: Iterable[str]) -> bool:
        return any(name in self.steps for name in names)

    @property
    def is_ordinary(self) -> bool:
        """Whether the code is everyday medical care, which plans cover by class without naming it."""
        return self.is_usual(self.own)

    def is_usual(self, name: str) -> bool:
        return name in self.vocabulary.attributes and self.vocabulary.attributes[name].default

    def is_staple(self, name: str) -> bool:
        return name in self.vocabulary.attributes and self.vocabulary.attributes[name].staple

    def is_within(self, name: str, broader: str) -> bool:
        """Whether one attribute is a kind of another. A listed code, which has no name, is within every one."""
        return not name or broader in self.vocabulary.ancestors(name)

    def meets(self, proviso: Proviso) -> Truth:
        """Whether a circumstance holds."""
        concerned = any_of(map(self.value, proviso.services)) if proviso.services else True
        tests = [self.value(fact) for fact in proviso.facts]
        if proviso.min_age is not None or proviso.max_age is not None:
            tests.append(self._in_ages(proviso))
        met = any_of(tests) if tests else True if proviso.services else None
        return False if False in (concerned, met) else concerned and met

    def _in_ages(self, proviso: Proviso) -> Truth:
        youngest, oldest = proviso.min_age or 0, 200 if proviso.max_age is None else proviso.max_age
        if self.age is not None:
            return youngest <= self.age <= oldest
        if self.value("is_adult") and oldest <= 21:
            return False
        return True if self.value("is_child") and youngest == 0 and oldest >= 18 else None


@dataclass(frozen=True, slots=True)
class Match:
    """A rule that fired, by one condition. `attribute` is the condition's most specific, `steps` from the code's own."""

    rule: Rule
    condition: Condition
    attribute: str
    kind: str
    steps: int
    sure: bool
    required: Truth
    excepted: Truth

    @classmethod
    def of(cls, rule: Rule, condition: Condition, subject: Subject) -> "Match":
        names = condition.attributes
        attribute = min(names, key=lambda name: (subject.is_staple(name), subject.steps[name]), default="")
        return cls(
            rule=rule,
            condition=condition,
            attribute=attribute,
            kind="code" if condition.codes else subject.kind(attribute),
            steps=-1 if condition.codes else subject.steps[attribute],
            sure=all(map(subject.value, names)),
            required=any_of(map(subject.meets, only_if)) if (only_if := requirements(rule)) else True,
            excepted=any_of(map(subject.meets, rule.unless)),
        )

    @property
    def requirements(self) -> tuple[Proviso, ...]:
        return requirements(self.rule)

    @property
    def is_passing(self) -> bool:
        return self.condition.prominence == "passing"

    @property
    def by_name(self) -> bool:
        """Whether the plan names the service or its code, rather than a class or a purpose."""
        return self.kind in ("service", "code")


def requirements(rule: Rule) -> tuple[Proviso, ...]:
    """What must hold for a rule to apply: its own provisos, or the childhood that its scope implies."""
    return rule.only_if or ((_CHILDHOOD,) if rule.scope.startswith("child") and rule.effect == "cover" else ())
