"""What the retriever knows of a code: its description, and its attributes in tiers."""

from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Attribute, Vocabulary

TIERS = ("own", "parent", "ancestor", "near_class", "class", "far_class", "purpose", "fact", "possible", "remote")


class Query(NamedTuple):
    """`tiers` holds attribute names. `attributes` is their labels as the encoder reads them, the uncertain ones marked.

    `unusual` marks a service that plans usually exclude or leave out.
    """

    code: str
    description: str
    tiers: dict[str, list[str]]
    attributes: str
    unusual: bool


def make_query(vocabulary: Vocabulary, code: str, description: str | None) -> Query:
    profile, attributes = vocabulary.profile(code, description), vocabulary.attributes
    tiers: dict[str, list[str]] = {tier: [] for tier in TIERS}
    for name, steps in profile.true.items():
        tiers[_tier(attributes[name], steps)].append(name)
    for name, steps in profile.unknown.items():
        tiers["possible" if steps <= 1 else "remote"].append(name)
    labels = [attributes[name].label for name in profile.true]
    labels += [f"{attributes[name].label}?" for name in profile.unknown]
    unusual = any(not attributes[name].default for name, steps in profile.true.items() if steps == 0)
    return Query(code, description or profile.label, tiers, " | " + "; ".join(labels), unusual)


def _tier(attribute: Attribute, steps: int) -> str:
    if attribute.kind == "service":
        return ("own", "parent", "ancestor")[min(steps, 2)]
    if attribute.kind == "class":
        return ("own", "near_class", "class", "far_class")[min(steps, 3)]
    return attribute.kind
