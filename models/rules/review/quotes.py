"""Finding a reviewer's quotation in a plan, and telling whether two quotations say the same."""

import re
from collections.abc import Iterator, Mapping

from covertrace.models.rules.explain.citations import cite
from covertrace.schemas.answers import Citation
from covertrace.schemas.plans import Provision
from covertrace.schemas.reviews import Quote, ReviewedRule

_LIST_MARK = re.compile(r"^(?:\(?\w{1,3}[.)]|•)\s+")


def wording(text: str) -> str:
    """Text without its list number and its spacing, which change when nothing that it says does."""
    return _LIST_MARK.sub("", " ".join(text.split()))


def located(quote: Quote, provisions: Mapping[str, Provision]) -> Citation | None:
    """The quotation, cut from the plan's own text. None if the plan does not have those words there."""
    if (provision := provisions.get(quote.provision_id)) is None:
        return None
    if not quote.text:
        return cite(provision)
    for note in (None, *provision.notes):
        if (start := (note or provision).text.find(quote.text)) >= 0:
            return cite(provision, start, start + len(quote.text), note=note)
    return None


def quotes_of(rule: ReviewedRule) -> Iterator[Quote]:
    """All that a reviewed rule quotes."""
    return filter(None, (rule.quote, rule.authorization_quote, *(rule.limits or ())))
