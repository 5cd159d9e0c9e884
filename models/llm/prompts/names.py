"""Attribute names, which the model sees and writes without their common prefix."""

from collections.abc import Iterable

from covertrace.models.attributes.vocabulary import Vocabulary


def short_name(name: str) -> str:
    """An attribute as the model sees it."""
    return name.removeprefix("is_")


def full_name(name: str) -> str:
    """An attribute as the vocabulary has it."""
    return f"is_{short_name(name)}"


def are_known(names: Iterable[str], vocabulary: Vocabulary) -> bool:
    return all(full_name(name) in vocabulary.attributes for name in names)
