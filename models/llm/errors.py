"""The two ways in which asking an LLM goes wrong."""

from covertrace.schemas.base import InputError


class BuildFailed(InputError):
    """The work stopped, and asking again at once would not help. The answers so far are kept."""


class Unusable(Exception):
    """One answer was discarded. A smaller prompt may do better."""
