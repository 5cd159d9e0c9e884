"""The words of a policy's list item."""

from covertrace.models.documents.blocks import unmarked


def bare_words(item: str) -> str:
    """A list item without its marker, or the stop and "and" or "or" that end it."""
    words = unmarked(item).rstrip(" ,;.:")
    rest, _, last = words.rpartition(" ")
    return rest.rstrip(" ,;.:") if last.lower() in ("and", "or") else words
