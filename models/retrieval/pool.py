"""A plan's benefits and exclusions, cut into windows and tokenised once."""

import numpy as np

from covertrace.models.retrieval.tokens import Tokens, Window
from covertrace.schemas.plans import Plan, Provision

_KINDS = {"benefit": "benefit", "exclusion": "excluded"}


class Pool:
    """`owners[i]` is the place in `provisions` of the one that `windows[i]` was cut from."""

    def __init__(self, plan: Plan, tokens: Tokens) -> None:
        self.provisions = [provision for provision in plan.provisions if provision.kind in _KINDS]
        cut = [tokens.windows(_context(provision), provision.text) for provision in self.provisions]
        self.windows: list[Window] = [window for windows in cut for window in windows]
        self.owners = np.repeat(np.arange(len(cut)), [len(windows) for windows in cut])


def _context(provision: Provision) -> str:
    scope = "" if provision.scope == "plan" else provision.scope.replace("_", " ")
    path = dict.fromkeys(part for part in (*provision.heading[-2:], provision.within) if part)
    return f"{_KINDS[provision.kind]} {scope}: {' > '.join(path)}:"
