"""Giving a rule its stable id and a name that reads like the plan."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from covertrace.schemas.base import digest
from covertrace.schemas.plans import Provision
from covertrace.schemas.rules import Condition, Effect, Rule

_WORD = re.compile(r"[^\W\d_]{3,}")
_NOUNS: dict[Effect, str] = {
    "cover": "benefit",
    "exclude": "exclusion",
    "require_auth": "authorization",
    "waive_auth": "authorization",
    "limit": "limit",
    "escalate": "review",
}
_NAME_WORDS = 4


def new_rule(
    provision: Provision, effect: Effect, span: tuple[int, int], when: Iterable[Condition], **fields: Any
) -> Rule:
    """A rule that quotes a span of a provision. `fields` are the rule's optional ones."""
    conditions = tuple(dict.fromkeys(when))
    inherited = {name: getattr(provision, name) for name in ("scope", "options", "document", "amends")}
    return Rule(
        id=digest(provision.id, effect, span, conditions, fields)[:12],
        name=_name(provision, effect, conditions),
        effect=effect,
        provision_id=provision.id,
        start=span[0],
        end=span[1],
        when=conditions,
        **inherited | fields,
    )


def name_for(attribute: str, effect: Effect) -> str:
    """Such as "acupuncture_exclusion"."""
    return f"{attribute.removeprefix('is_')}_{_NOUNS[effect]}"


def _name(provision: Provision, effect: Effect, when: Sequence[Condition]) -> str:
    """What the rule is chiefly about; failing that, its heading."""
    if when:
        return name_for(when[0].attributes[0] if when[0].attributes else "listed_codes", effect)
    words = _WORD.findall(" ".join(provision.heading[-1:]).lower())[:_NAME_WORDS]
    return name_for("_".join(words) or "general", effect)
