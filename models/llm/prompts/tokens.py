"""Counting tokens without the model's tokenizer, which differs by server and would have to be downloaded."""

import re

_PIECE = re.compile(r"(?:[^\w\s]|_)?[^\W\d_]+|\d{1,3}|[^\w\s]+")


def fewest(text: str) -> int:
    """A lower bound on tokens: every tokenizer splits at about these places, and then splits rare words further."""
    return int(len(_PIECE.findall(text)) * 0.9)


def likely(text: str) -> int:
    """About what GPT-4.1's tokenizer, o200k_base, gives for plan language. Others may give a tenth more."""
    return int(len(_PIECE.findall(text)) * 1.18) + 1
