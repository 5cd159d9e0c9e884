"""What is known about the service in one request."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.schemas.plans import Network
from covertrace.schemas.requests import Request
from covertrace.schemas.rules import Proviso

Truth = bool | None
"""True, false, or unknown."""

ADMISSION, ADULT, CHILD, EMERGENCY = "is_inpatient_hospital_care", "is_adult", "is_child", "is_emergency"
HOSPITAL_SETTINGS = ("is_inpatient", "is_outpatient")
AT_HOME, PREVENTIVE, SCREENING, TELEHEALTH = "is_at_home", "is_preventive_care", "is_screening", "is_telehealth"
SETTINGS = (*HOSPITAL_SETTINGS, AT_HOME)
LAST_YEAR_OF_CHILDHOOD, LAST_YEAR_AS_DEPENDANT = 18, 21

IN_FACILITY, ROUTINE = "is_in_facility", "is_routine"
"""Facts that no rule tests, and that only choose among quotations."""

CONDITIONS_MET, CRITERIA_MET, AGE_IN_RANGE = "is_conditions_met", "is_criteria_met", "is_age_in_range"
"""The facts that answer a question put in the plan's own words."""

_STATED_BY_REQUEST = (TELEHEALTH, "is_assistant_surgeon", ADMISSION)
_OUTSIDE_FACILITIES = ("02", "10", "11", "12")


def ruled_out(request: Request) -> dict[str, bool]:
    """Care in an office or at home is not a facility's. Care chiefly for an illness, not a Z code, is not routine."""
    facts = {IN_FACILITY: False} if request.place_of_service in _OUTSIDE_FACILITIES else {}
    if request.diagnoses and request.diagnoses[0][:1] not in "Zz":
        facts[ROUTINE] = False
    return facts


def any_of(values: Iterable[Truth]) -> Truth:
    """Three-valued "or"."""
    seen = set(values)
    return True if True in seen else None if None in seen else False


def all_of(values: Iterable[Truth]) -> Truth:
    """Three-valued "and"."""
    seen = set(values)
    return False if False in seen else None if None in seen else True


class Subject:
    """A code's attributes, with the unknown ones settled by the request where it can.

    `implied` holds what the request's age, diagnoses, modifiers and place show, and `given` its own `facts`. `added`
    holds the attributes that these give the service beyond the code's. `steps` holds every attribute that is true or
    unknown for the code, or added, with its distance from the code's own.
    """

    def __init__(
        self,
        profile: Profile,
        vocabulary: Vocabulary,
        implied: Mapping[str, bool] | None = None,
        given: Mapping[str, bool] | None = None,
        age: int | None = None,
        network: Network | None = None,
    ) -> None:
        self.code, self.profile, self.vocabulary, self.age, self.network = (
            profile.code,
            profile,
            vocabulary,
            age,
            network,
        )
        self.own = next(iter(profile.true), "")
        implied, given = implied or {}, given or {}
        given = {name: given[why] for name in implied if (why := self.purpose_of(name) or "") in given} | dict(given)
        facts = {**implied, **given}
        stated = [name for name in facts if facts[name] and (name in _STATED_BY_REQUEST or self.purpose_of(name))]
        self.added = [name for name in stated if profile.true and name not in profile.true]
        # A diagnosis only hints at the purpose of any one line, unless the code leaves that very purpose open.
        hints = {name for name in self.added if self.purpose_of(name)} - {*profile.unknown, *given}
        self.facts = {name: holds for name, holds in facts.items() if name not in hints}
        self.steps = {**dict.fromkeys(self.added, 1), **profile.unknown, **profile.true}
        self.is_ordinary = self.own in vocabulary.attributes and vocabulary.attributes[self.own].default

    def value(self, name: str) -> Truth:
        """A fact or a purpose is unknown until something settles it. All else is false unless the code may be it."""
        if name in self.profile.true:
            return self.facts.get(name, True) if name in (ADULT, CHILD) else True  # A stated age beats a code's hint.
        if name in self.steps or self.kind(name) in ("fact", "purpose"):
            return self.facts.get(name)
        return False

    def denies(self, name: str) -> bool:
        """Whether the request shows a fact to be false. Preventive care is routine, whatever the diagnosis."""
        return self.facts.get(name) is False and not (name == ROUTINE and self.value(PREVENTIVE))

    @cached_property
    def names(self) -> frozenset[str]:
        """Every attribute by which a plan may speak of this request's service."""
        if self.facts.get(PREVENTIVE) and "is_diagnostic_testing" in self.steps:
            return frozenset((*self.steps, PREVENTIVE, SCREENING))
        return frozenset(self.steps)

    @property
    def is_emergency(self) -> bool:
        return bool(self.value(EMERGENCY) or self.value("is_emergency_care"))

    def kind(self, name: str) -> str:
        attribute = self.vocabulary.attributes.get(name)
        return attribute.kind if attribute else "fact"

    def purpose_of(self, name: str) -> str | None:
        """A purpose itself, or the one that defines a service, as a third party's demand does a sports physical."""
        parents = self.vocabulary.attributes[name].parents if name in self.vocabulary.attributes else ()
        return next((each for each in (name, *parents[:1]) if self.kind(each) == "purpose"), None)

    def label(self, name: str) -> str:
        attribute = self.vocabulary.attributes.get(name)
        return attribute.label if attribute else name or self.code

    def meets(self, proviso: Proviso) -> Truth:
        """Whether a circumstance holds."""
        concerned = any_of(map(self.value, proviso.services)) if proviso.services else True
        tests = [any_of(map(self.value, proviso.facts))] if proviso.facts else []
        if proviso.has_ages:
            tests.append(self._in_ages(proviso.min_age or 0, proviso.max_age))
        met = all_of(tests) if tests else True if proviso.services else None
        return all_of((concerned, True if met is None and proviso.assumed else met))

    def _in_ages(self, youngest: int, oldest: int | None) -> Truth:
        if self.age is not None:
            return youngest <= self.age and (oldest is None or self.age <= oldest)
        if AGE_IN_RANGE in self.facts or oldest is None:
            return self.facts.get(AGE_IN_RANGE)
        if self.value(ADULT) and oldest <= LAST_YEAR_AS_DEPENDANT:
            return False
        return True if self.value(CHILD) and youngest == 0 and oldest >= LAST_YEAR_OF_CHILDHOOD else None
