"""A kind of service: the codes that have the same attributes, and so the same ranking."""

from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary


class Service(NamedTuple):
    """`true` and `unknown` hold attributes with their steps up from the service's own, nearest first.

    `wording` holds the words of a request's description, and is empty unless the code does not tell the service.
    """

    true: tuple[tuple[str, int], ...]
    unknown: tuple[tuple[str, int], ...]
    wording: str = ""

    @property
    def own(self) -> list[str]:
        return [name for name, steps in self.true if steps == 0]


def service_of(vocabulary: Vocabulary, code: str, description: str | None) -> Service:
    profile = vocabulary.profile(code, description)
    is_told = bool(profile.true) and not profile.unlisted
    return Service(tuple(profile.true.items()), tuple(profile.unknown.items()), "" if is_told else _words(description))


def _words(description: str | None) -> str:
    """Case, dates and account numbers say nothing of a service, and would make each line a kind of its own."""
    return " ".join(word for word in (description or "").lower().split() if any(map(str.isalpha, word)))


def in_words(service: Service, vocabulary: Vocabulary) -> tuple[str, str]:
    """What the service is, and then what it is a kind of, with a question mark after what it only may be."""
    known = vocabulary.attributes
    wider = [known[name].label for name, steps in service.true if steps]
    wider += [f"{known[name].label}?" for name, steps in service.unknown if steps <= 1]
    return service.wording or ", ".join(known[name].label for name in service.own), "; ".join(wider)
