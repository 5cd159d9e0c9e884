"""What a description adds to a code, and when it cannot belong to the code."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from covertrace.models.attributes.hierarchy import Attribute
from covertrace.models.attributes.matcher import Mention
from covertrace.models.attributes.syntax import Entry
from covertrace.models.attributes.table import width
from covertrace.models.attributes.words import stem

_DENIAL = r"not|no|without|except|excluding|other than|rather than"
_ASIDE = re.compile(rf"\b(?:{_DENIAL}|includ\w+|with|for|after|before|during|due to)\b|[(;]", re.IGNORECASE)
_HEDGE_BEFORE = re.compile(rf"\b(?:{_DENIAL}|may|might|possibly|sometimes|whether|if|or)\b[^,;.()]*$", re.IGNORECASE)
_NO = r"(?:no|n|not|none|false|0|unknown|unsure)\b"
# A choice, a question, or the label of a form's field that is answered no or left blank, as in "Cosmetic: no".
_HEDGE_AFTER = re.compile(
    rf"\s*(?:or\b|vs\b|versus\b|[/?])|(?: \w+){{0,2}}\s*(?:[:=]\s*(?:{_NO}|$)|[(–—-]?\s*{_NO}\s*(?:$|[).,;])|\?)",
    re.IGNORECASE,
)
_PHRASE_END = re.compile(r"\s*(?:$|[,;:.(]|(?:of|for|with|without|in|on|to|by|and|per)\b)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{3,}")
_PLAIN_WORDS = {"", "&", "for", "with", "surgery", "surgical", "service", "care", "procedure", "total", "partial"}
_WORDS_BEFORE_SUBJECT = 2

# Services in different groups are never called by each other's names. Those in no group contradict nothing.
_UNLIKE = [
    {f"is_{name}" for name in group.split()}
    for group in (
        "orthopedic_surgery neurosurgery pain_management",
        "breast_surgery",
        "eye_surgery vision_care medical_eye_care",
        "ear_nose_and_throat_surgery oral_surgery dental_care",
        "heart_surgery vascular_surgery chest_surgery cardiac_testing",
        "digestive_surgery colonoscopy urologic_surgery gynecologic_surgery childbirth assisted_reproduction",
        "laboratory",
        "imaging",
        "durable_medical_equipment brace foot_support artificial_limb personal_items",
        "hearing_care",
        "ambulance transportation",
        "behavioral_health",
        "rehabilitation chiropractic_care alternative_medicine",
        "drugs immunization",
    )
]
_VISIT = "is_office_visit"


class Description:
    """A request's words for a service. Its subject is the first service named, unless that comes in an aside."""

    def __init__(
        self,
        text: str,
        mentions: Sequence[Mention],
        attributes: Mapping[str, Attribute],
        with_ancestors: Callable[[tuple[str, ...]], frozenset[str]],
    ) -> None:
        self._text, self._mentions, self._attributes, self._with_ancestors = text, mentions, attributes, with_ancestors
        aside = _ASIDE.search(text)
        end = aside.start() if aside else len(text)
        services = [found for found in mentions if attributes[found.attribute].kind == "service" and found.start < end]
        self._subject = [found for found in services if found.start == services[0].start]

    def refine(self, entry: Entry) -> Entry:
        """Settle the unknowns that the text states, and narrow an entry that gives only a kind of service."""
        true = self._above(entry.true)
        subject = [found.attribute for found in self._subject if found.attribute not in true]
        if entry.unlisted and subject:
            # A code for unlisted equipment does not turn an air purifier into medical equipment.
            ordinary = self._attributes[subject[0]].default
            own = [name for name in entry.true if ordinary or not self._attributes[name].default]
            kept = [name for name in own if name not in self._above(subject)]
            entry = entry._replace(true=(*subject, *kept), unlisted=False)
        elif self._is_coarse(entry):
            narrower = [name for name in subject if entry.true[0] in self._above([name])]
            entry = entry._replace(true=(*narrower, *entry.true[1:])) if narrower else entry
        return self._settle(entry)

    def _is_coarse(self, entry: Entry) -> bool:
        """Whether the entry gives a range only a class, or a main division of one, such as eye surgery."""
        if not entry.true or width(entry) == 1:
            return False
        names = (entry.true[0], *self._attributes[entry.true[0]].parents[:1])
        return any(self._attributes[name].kind == "class" for name in names)

    def _settle(self, entry: Entry) -> Entry:
        true = self._above(entry.true)
        if all(found.attribute in true for found in self._mentions):
            return entry
        doubts = {*entry.maybe, *(maybe for name in true for maybe in self._attributes[name].maybe)}
        spent = {found.start for found in self._mentions if found.attribute in entry.true}
        stated = [
            found.attribute
            for found in self._mentions
            if found.attribute in doubts - true and found.start not in spent and not self._is_hedged(found)
        ]
        return entry._replace(true=(*entry.true, *stated), maybe=() if set(stated) & set(entry.maybe) else entry.maybe)

    def _is_hedged(self, found: Mention) -> bool:
        return bool(_HEDGE_BEFORE.search(self._text, 0, found.start) or _HEDGE_AFTER.match(self._text, found.end))

    def contradiction(self, code: str, entry: Entry) -> str | None:
        """Say why, if the text opens with the name of a service that has nothing in common with the code."""
        if entry.unlisted or not entry.true or not self._opens_with_subject():
            return None
        own, said = self._attributes[entry.true[0]], self._attributes[self._subject[0].attribute]
        possible = self._above(entry.true + entry.maybe)
        named = self._above(found.attribute for found in self._mentions)
        if any(self._attributes[name].kind != "class" for name in possible & named):
            return None
        if not (_groups(possible) or _VISIT in possible) or not _groups(self._above([said.name])):
            return None
        is_route = "is_drugs" in possible and "is_injection" in named
        if is_route or _groups(possible) & _groups(named) or _words(self._text) & _words(" ".join(own.terms)):
            return None
        return f"code {code} is for {own.label}, but its description says {said.label}"

    def _opens_with_subject(self) -> bool:
        return any(
            len(self._text[: found.start].split()) <= _WORDS_BEFORE_SUBJECT and _PHRASE_END.match(self._text, found.end)
            for found in self._subject
        )

    def _above(self, names: Iterable[str]) -> frozenset[str]:
        return self._with_ancestors(tuple(names))


def _groups(names: frozenset[str]) -> set[int]:
    return {number for number, group in enumerate(_UNLIKE) if group & names}


def _words(text: str) -> set[str]:
    return set(map(stem, _WORD.findall(text))) - _PLAIN_WORDS
