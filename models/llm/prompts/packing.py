"""Sharing items out among prompts of a given size. An item that is too large gets a prompt to itself."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

Item = TypeVar("Item")


def in_runs(items: Iterable[Item], tokens_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Runs of neighbouring items, each of at most `size` tokens."""
    run: list[Item] = []
    held = 0
    for item in items:
        tokens = tokens_of(item)
        if run and held + tokens > size:
            yield run
            run, held = [], 0
        run.append(item)
        held += tokens
    if run:
        yield run


def by_shared_parts(parts: Mapping[Item, Mapping[str, int]], size: int, most: int) -> Iterator[list[Item]]:
    """Groups of `most` items at most, each in the order given. `parts` holds the tokens of all that an item needs.

    A part is paid for once in each prompt that holds it, so items that need the same parts go together.
    """
    left = dict(parts)
    while left:
        group = _gather(left, size, most)
        yield [item for item in left if item in group]
        left = {item: needed for item, needed in left.items() if item not in group}


def _gather(parts: Mapping[Item, Mapping[str, int]], room: int, most: int) -> set[Item]:
    """One group. It starts with the largest item, then keeps adding the one with most of its parts already in."""
    whole = {item: sum(needed.values()) for item, needed in parts.items()}
    waiting_for: dict[str, list[Item]] = defaultdict(list)
    for item, needed in parts.items():
        for part in needed:
            waiting_for[part].append(item)
    lacking, group = dict(whole), set[Item]()
    while lacking and len(group) < most:
        chosen = (
            min(lacking, key=lambda item: lacking[item] / whole[item]) if group else max(whole, key=whole.__getitem__)
        )
        if group and lacking[chosen] > room:
            break
        room -= lacking.pop(chosen)
        group.add(chosen)
        for part, tokens in parts[chosen].items():
            for item in lacking.keys() & waiting_for.pop(part, ()):
                lacking[item] -= tokens
    return group
