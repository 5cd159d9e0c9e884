"""Rules about prior authorization and limits, each with a quotation of its own."""

import re
from collections.abc import Iterator, Sequence

from covertrace.models.rules.local.asides import affirmed
from covertrace.models.rules.local.clauses import Clause, split
from covertrace.models.rules.local.phrases import Phrase, restricts
from covertrace.models.rules.local.source import Source, code_conditions
from covertrace.models.rules.naming import new_rule
from covertrace.models.rules.roles import ADMISSION
from covertrace.schemas.rules import Condition, Effect, Rule

_AUTH = (
    r"(?:pre-? ?(?:authori[sz]|certif|approv)\w+|prior (?:written |plan )?(?:authori[sz]|approv|notif|certif)\w+"
    r"|(?:authori[sz]|approv)\w+ (?:\w+ ){0,4}(?:in advance|beforehand|ahead of time|first)|advance approval"
    r"|(?:receive|obtain|get|needs?|requires?) (?:an |our )?(?:approval|authorization|ok)\b|pre-?service (?:approval|review)"
    r"|authorization (?:is |may be )?(?:required|needed))"
)
_MENTIONS_AUTH = re.compile(_AUTH, re.I)
_REQUIRES = re.compile(
    r"\b(?:requir\w+|must|needs?|needed|subject to|have to|only|once|with|appl(?:y|ies))\b|^\W*pr", re.I
)
_OPTIONAL = re.compile(
    r"^\W*(?:however, |but )?(?:if|when)\b|\bmay request\b|\bextend|\b(?:48|96) hours|\bwhether\b", re.I
)
_WAIVED = re.compile(
    rf"(?:\bno|\bnot|n[’']t|\bwithout the need for)(?: (?:need|require|have|to|get|obtain|any|an?|for|referrals?|or|subject))* {_AUTH}"
    rf"|{_AUTH}(?: \w+){{0,3}} (?:is|are) not (?:required|needed|necessary)|\b(?:not|n[’']t) need\b.{{0,60}}{_AUTH}",
    re.I,
)
_PENALTY = re.compile(r"\b(?:if|when) you (?:do not|don[’']t|fail)", re.I)
_SOME = re.compile(r"\b(?:certain|some|select(?:ed)?|specific|specified|other)\b[^,;.]*$", re.I)
_LABEL = re.compile(r"\s[-–—]\s|\bNote:|\(")
_LIMIT = re.compile(
    r"\b(?:limit(?:ed|s)?(?: of| to|:)?|up to|maximum(?: of)?|no more than|not (?:to )?exceed)"
    r" (?:a (?:\w+ )?(?:total|maximum) of |the first |age )?"
    r"(?:\$[\d,]+|\d+\b(?!%)|(?:one|two|three|four|five|six|ten|twelve|twenty|thirty|sixty)\b)"
    r"|\b(?:\d+|one|two|three|once|twice)\b[^.;]{0,40}\b(?:per|every|each|a) (?:\w+ ){0,2}(?:years?|months|lifetime)\b"
    r"|\b(?:under|through|until|over) (?:the )?age (?:of )?\d+|\bages? \d+ (?:and|or|to|through)\b",
    re.I,
)


def authorization_rules(source: Source) -> Iterator[Rule]:
    """Rules from an item of a precertification list, or a sentence that serves as one. They grant nothing."""
    listed: Effect | None = "require_auth" if source.provision.lead_in or source.is_bare else None
    for index, clause in enumerate(source.clauses):
        if index and not clause.is_item and not (index == 1 and source.starts_with_title):
            listed = None
        label = clause.search(_LABEL)
        has_label = listed and label and clause.part(clause.start, label.start()).mentions
        part = clause.part(clause.start, label.start()) if label and has_label else clause
        effect = _authorization(part) or listed
        if effect and (when := _conditions(source, part)):
            yield source.rule(effect, index, when)
        if clause.text.rstrip().endswith(":"):
            listed = effect


def term_rules(source: Source) -> Iterator[Rule]:
    """Rules from a benefit's own sentences, cells and footnotes about authorization and limits."""
    passages = [(None, source.clauses), *((number, split(note)) for number, note in enumerate(source.notes))]
    for note, clauses in passages:
        for index, clause in enumerate(clauses):
            effects = [_authorization(clause), "limit" if clause.search(_LIMIT) else None]
            for effect in filter(None, effects):
                when = _concerns(source, clauses, index)
                if when is not None:
                    span = clause.start, clause.start + len(clause.text.rstrip())
                    yield new_rule(source.provision, effect, span, when, note=note)


def _authorization(clause: Clause) -> Effect | None:
    if not clause.search(_MENTIONS_AUTH):
        return None
    if clause.search(_WAIVED) and not clause.search(_PENALTY):
        return "waive_auth"
    return "require_auth" if clause.search(_REQUIRES) and not clause.search(_OPTIONAL) else None


def _concerns(source: Source, clauses: Sequence[Clause], index: int) -> list[Condition] | None:
    """What a sentence in a benefit is about: some services, the whole benefit (no conditions), or nothing we know."""
    clause = clauses[index]
    if (
        not source.subjects(clause)
        and not clause.is_item
        and index
        and clauses[index - 1].is_item
        and index + 1 < len(clauses)
    ):
        clause = clauses[index - 1]
    named = source.subjects(clause)
    if not named:
        return None if clause.is_item else []
    when = _conditions(source, clause)
    titled = source.subjects(source.title)
    return [] if any(name in titled for condition in when for name in condition.attributes) else when or None


def _conditions(source: Source, clause: Clause) -> list[Condition]:
    """The services that a clause names. "Certain drugs" and "surgery on the jaw" do not name drugs or surgery."""
    clause = affirmed(clause)
    when = list(code_conditions(clause))
    for mention in clause.mentions:
        name = mention.attribute
        if source.kind(name) == "fact":
            continue
        if source.is_staple(name) and name != ADMISSION:
            phrase = Phrase(clause, mention)
            tail = phrase.restriction(shared=False)
            is_predicate = tail.search(_MENTIONS_AUTH) or tail.search(_REQUIRES)
            if source.kind(name) == "class" and (phrase.before.search(_SOME) or (restricts(tail) and not is_predicate)):
                continue
        when.append(Condition(attributes=(name,)))
    return when
