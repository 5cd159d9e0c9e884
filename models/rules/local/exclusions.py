"""Rules from an exclusion. The care here is in not reading "surgery by a relative" as "surgery"."""

import re
from collections.abc import Iterator, Sequence

from covertrace.models.attributes.vocabulary import Mention
from covertrace.models.rules.local.clauses import Clause, whole
from covertrace.models.rules.local.exceptions import Statement, provisos, statements, yields
from covertrace.models.rules.local.provisos import is_testable, names, proviso
from covertrace.models.rules.local.source import SUBJECTS, Source, code_conditions
from covertrace.schemas.rules import Condition, Prominence, Proviso, Rule

_BOUNDARY = re.compile(
    r"[,;:()•/]|\.(?=\s|$)|\s[-–—]\s|\b(?:and|or|nor|including|includes?|such as|like|even|whether|regardless)\b", re.I
)
_RESTRICTS = re.compile(
    r"\b(?:for|to|when|while|if|that|which|who|where|by|in|on|at|from|with|without|as|after|during|outside|beyond|not"
    r"|used|provided|performed|received|rendered|done|given|ordered|required|obtained|purchased|furnished|billed"
    r"|related|associated|intended|designed|solely|primarily|mainly|only|due)\b",
    re.I,
)
_EXAMPLES = re.compile(r"\b(?:includ\w+|such as|examples?|e\.g|like)\b|:", re.I)
_WORD = re.compile(r"[^\W\d_]{2,}")
_EMPTY_WORDS = frozenset(
    """all an and any are associated benefit benefits but care charge charges connection cost costs cover coverage
    covered covers device devices do does each eligible equipment etc example examples excluded exclusion expense
    expenses fee fees following for form forms in include includes including incurred is item items its kind limited no
    not of or other others pay payable payment plan procedure procedures product products program programs provide
    provided related service services similar such supplies supply that the their therapies therapy these this to
    treatment treatments type types under we will with you your also be as session sessions visit visits""".split()  # noqa: SIM905
)
_NEGATED = re.compile(
    r"\b(?:not|no|without|instead of|in lieu of)\s(?:(?:a|an|the|for|considered|to be|be|part of) )*$", re.I
)
_CAUSE = re.compile(
    r"\b(?:by|from|after|following|during|while|in|at|under|through|part of|result of|due to|complications? of)"
    r" (?:(?:a|an|the|your|any|covered) )*$",
    re.I,
)


def exclusion_rules(source: Source) -> Iterator[Rule]:
    """One rule for each stretch that excludes something, with the exceptions that govern it."""
    host = source.provision.within
    within = source.subjects(whole(host, source.vocabulary)) if host else ()
    lead_in = whole(source.provision.lead_in, source.vocabulary)
    topic = bool(not host and _own_title(source))
    parts = statements(source)
    for position, part in enumerate(parts):
        conditions = list(
            _conditions(source, part.head, is_example=topic and (position > 0 or not _repeats_title(source)))
        )
        if position == 0 and topic and len(parts) and _stands_alone(source):
            conditions += _conditions(source, source.title, is_example=False)
        topic = topic or (bool(part.head.mentions) and part.index + 1 == parts[min(position + 1, len(parts) - 1)].index)
        yield from _rules(source, part, [*conditions, *((c, ()) for c in code_conditions(part.head))], within, lead_in)


def _own_title(source: Source) -> bool:
    return bool(source.subjects(source.title))


def _repeats_title(source: Source) -> bool:
    return (
        bool(source.provision.heading) and source.provision.heading[-1].lower() in source.provision.text.lower()[:120]
    )


def _stands_alone(source: Source) -> bool:
    """Whether the heading names what is excluded, and is not just the topic of a list."""
    return not source.provision.lead_in and not source.subjects(source.body)


def _rules(
    source: Source,
    part: Statement,
    conditions: Sequence[tuple[Condition, tuple[Proviso, ...]]],
    within: tuple[str, ...],
    lead_in: Clause,
) -> Iterator[Rule]:
    for only_if in dict.fromkeys(only_if for _, only_if in conditions):
        when = [condition for condition, required in conditions if required == only_if]
        excluded = {name for condition in when for name in condition.attributes}
        yield source.rule(
            "exclude",
            part.index,
            when,
            only_if=only_if,
            unless=provisos(source, part.exceptions, excluded),
            within=within,
            yields=yields(part.exceptions) or ("except" in lead_in.text.lower() and yields([lead_in])),
        )


def _conditions(source: Source, head: Clause, *, is_example: bool) -> Iterator[tuple[Condition, tuple[Proviso, ...]]]:
    mentions = [found for found in head.mentions if source.kind(found.attribute) in SUBJECTS]
    for mention in mentions:
        phrase = _phrase(head, mention)
        before = phrase.source[phrase.start : mention.start]
        if _NEGATED.search(before) and not is_example:
            continue
        narrowing = _narrowing(source, head, phrase, mention)
        circumstance = proviso(narrowing, source.vocabulary)
        only_if = (circumstance,) if is_testable(circumstance) else ()
        partners = [
            name for name in names(narrowing.mentions, source.vocabulary, *SUBJECTS) if name != mention.attribute
        ]
        governed = [
            found
            for found in phrase.mentions
            if found.end <= mention.start and source.kind(found.attribute) in SUBJECTS
        ]
        example = is_example or any(_EXAMPLES.search(head.source, found.end, mention.start) for found in mentions[:1])
        narrowed = bool(_content(phrase.part(phrase.start, mention.start)) or _content(narrowing) or narrowing.mentions)
        if governed and _RESTRICTS.search(head.source, governed[-1].end, mention.start):
            both = (governed[-1].attribute, mention.attribute)
            yield Condition(attributes=both, prominence="named"), only_if
            if not (source.kind(both[0]) == "class" and source.kind(both[1]) == "purpose"):
                continue
        elif partners and source.kind(mention.attribute) == "class":
            yield from (
                (Condition(attributes=(mention.attribute, name), prominence="named"), only_if) for name in partners
            )
            continue
        if _CAUSE.search(before) and _content(phrase.part(phrase.start, mention.start)):
            continue
        yield (
            Condition(attributes=(mention.attribute,), prominence=_prominence(source, mention, narrowed, example)),
            only_if,
        )


def _prominence(source: Source, mention: Mention, narrowed: bool, example: bool) -> Prominence:
    if source.is_ordinary(mention.attribute):
        return "passing" if narrowed or example else "title"
    return "named" if narrowed else "title"


def _phrase(head: Clause, mention: Mention) -> Clause:
    """The list item in which a mention stands."""
    start, end = head.start, head.end
    for mark in _BOUNDARY.finditer(head.source, head.start, head.end):
        if any(found.start <= mark.start() < found.end for found in head.mentions):
            continue
        if mark.end() <= mention.start:
            start = mark.end()
        elif mark.start() >= mention.end:
            end = mark.start()
            break
    return head.part(start, end)


def _narrowing(source: Source, head: Clause, phrase: Clause, mention: Mention) -> Clause:
    """The words that restrict a mention: the rest of its item, or what follows the last item of its list."""
    stop = _EXCEPTS.search(head.source, mention.end, head.end)
    end = stop.start() if stop else head.end
    own = head.part(mention.end, min(phrase.end, end))
    restriction = _RESTRICTS.search(head.source, mention.end, end)
    if restriction and (restriction.start() < own.end or source.is_ordinary(mention.attribute)):
        inside = any(found.start <= restriction.start() < found.end for found in head.mentions)
        if not inside:
            return head.part(mention.end if restriction.start() < own.end else restriction.start(), end)
    return own


_EXCEPTS = re.compile(
    r"\b(?:except|unless|other than|including|such as|even|whether|regardless|(?:is|are) (?:not covered|excluded))\b",
    re.I,
)


def _content(part: Clause) -> list[str]:
    """The words that are neither empty nor a mention."""
    return [
        word[0]
        for word in _WORD.finditer(part.source, part.start, part.end)
        if word[0].lower() not in _EMPTY_WORDS and not any(m.start <= word.start() < m.end for m in part.mentions)
    ]
