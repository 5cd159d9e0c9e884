"""What the retriever knows of a code: its description, and its attributes in tiers."""

from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary

TIERS = ("own", "parent", "class", "possible")


class Query(NamedTuple):
    """`tiers` holds attribute names, in the order of TIERS. `attributes` is their labels, as the encoder reads them."""

    code: str
    description: str
    tiers: tuple[tuple[str, ...], ...]
    attributes: str


def make_query(vocabulary: Vocabulary, code: str, description: str | None) -> Query:
    profile = vocabulary.profile(code, description)
    tiers: list[list[str]] = [[] for _ in TIERS]
    for name, steps in sorted(profile.true.items(), key=_nearest):
        tiers[min(steps, 2)].append(name)
    tiers[3] = [name for name, _ in sorted(profile.unknown.items(), key=_nearest)]
    labels = [vocabulary.attributes[name].label + "?" * (at == 3) for at, tier in enumerate(tiers) for name in tier]
    return Query(code, description or profile.label, tuple(map(tuple, tiers)), " | " + "; ".join(labels))


def _nearest(item: tuple[str, int]) -> tuple[int, str]:
    return item[1], item[0]
