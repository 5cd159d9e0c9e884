"""Rules about prior authorization and limits, each with a quotation of its own."""

import re
from collections.abc import Iterator

from covertrace.models.rules.local.clauses import Clause, split
from covertrace.models.rules.local.source import Source, code_conditions
from covertrace.models.rules.naming import new_rule
from covertrace.schemas.rules import Condition, Effect, Rule

_AUTH = (
    r"(?:pre-? ?(?:authori[sz]|certif|approv|notif)\w+|prior (?:written |plan )?(?:authori[sz]|approv|notif|certif)\w+"
    r"|(?:authori[sz]|approv)\w+ (?:\w+ ){0,4}(?:in advance|beforehand|ahead of time)|advance approval"
    r"|(?:receive|obtain|get|need) (?:an |our )?(?:approval|authorization)\b|pre-?service (?:approval|review))"
)
_MENTIONS_AUTH = re.compile(_AUTH, re.I)
_WAIVED = re.compile(
    rf"(?:\bno|\bnot|n[’']t|\bwithout(?: the need for)?)(?: (?:need|require|have|to|get|obtain|any|a|an|for|referrals?|or|subject))* {_AUTH}"
    rf"|{_AUTH}(?: \w+){{0,3}} (?:is|are) not (?:required|needed|necessary)",
    re.I,
)
_PENALTY = re.compile(r"\b(?:if|when) you (?:do not|don[’']t|fail)|\bwithout\b", re.I)
_LIMIT = re.compile(
    r"\b(?:limit(?:ed|s)?(?: of| to|:)?|up to|maximum(?: of)?|no more than|not (?:to )?exceed)"
    r" (?:a (?:\w+ )?(?:total|maximum) of |the first |age )?(?:\$[\d,]+|\d+\b(?!%)|one\b|two\b|three\b|four\b|five\b|six\b|ten\b|twelve\b|twenty|thirty|sixty)"
    r"|\b(?:\d+|one|two|three|once|twice)\b[^.;]{0,40}\b(?:per|every|each|a) (?:\w+ ){0,2}(?:years?|months|lifetime)\b"
    r"|\b(?:under|through|until|over) (?:the )?age (?:of )?\d+|\bages? \d+ (?:and|or|to|through)\b",
    re.I,
)


def authorization_rules(source: Source) -> Iterator[Rule]:
    """Rules from an item of a precertification list, or a paragraph about one. They grant nothing."""
    waived = bool(_WAIVED.search(source.provision.lead_in))
    for index, clause in enumerate(source.clauses):
        if index == 0 or clause.is_item or clause.search(_MENTIONS_AUTH):
            waived = _is_waived(clause) or (waived and (index == 0 or clause.is_item))
            if when := _conditions(source, clause):
                yield source.rule("waive_auth" if waived else "require_auth", index, when)


def term_rules(source: Source) -> Iterator[Rule]:
    """Rules from a benefit's own sentences, cells and footnotes about authorization and limits."""
    passages = [(None, source.clauses), *((number, split(note)) for number, note in enumerate(source.notes))]
    for note, clauses in passages:
        for clause in clauses:
            span = clause.start, clause.start + len(clause.text.rstrip())
            for effect in _effects(clause):
                when = _conditions(source, clause)
                if set(source.subjects(clause)) & set(source.subjects(source.title)):
                    when = []
                yield new_rule(source.provision, effect, span, when, note=note)


def _effects(clause: Clause) -> Iterator[Effect]:
    if clause.search(_MENTIONS_AUTH):
        yield "waive_auth" if _is_waived(clause) else "require_auth"
    if clause.search(_LIMIT):
        yield "limit"


def _is_waived(clause: Clause) -> bool:
    return bool(clause.search(_WAIVED)) and not clause.search(_PENALTY)


def _conditions(source: Source, clause: Clause) -> list[Condition]:
    return [*(Condition(attributes=(name,)) for name in source.subjects(clause)), *code_conditions(clause)]
