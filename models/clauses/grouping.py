"""Which neighbouring clauses make one provision, and of which kind."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from covertrace.models.clauses.typed import Typed
from covertrace.models.documents.layout import Element
from covertrace.schemas.plans import Kind

MOST_WORDS = 350
_LONGEST_WITH_EXAMPLES = 90
_REACH = 6  # A clause that only qualifies is part of a benefit if one is granted within so many clauses.


def groups(typed: Sequence[Typed], elements: Sequence[Element]) -> Iterator[tuple[Kind, list[Typed]]]:
    """One named benefit, one excluded item or one other statement at a time. Cells and footnotes are left aside."""
    leaders = {element.parent for element in elements}
    for section in _sections([each for each in typed if each.piece.note is None], elements):
        group: list[Typed] = []
        words, kind = 0, _kinds(section, leaders)
        for at, each in enumerate(section):
            words += each.piece.text.words
            if group and (
                kind[at] != kind[at - 1] or words > MOST_WORDS or _is_next_item(each, kind[at], group, words, elements)
            ):
                yield kind[at - 1], group
                group, words = [], each.piece.text.words
            group.append(each)
        yield kind[-1], group


def _sections(typed: Sequence[Typed], elements: Sequence[Element]) -> Iterator[list[Typed]]:
    """What stands under one heading, with that heading; a table's row stands alone."""
    section: list[Typed] = []
    for each in typed:
        element = elements[each.piece.element]
        last = elements[section[-1].piece.element] if section else element
        is_titled = last.form == "heading" and len(element.heading) > len(last.heading)
        goes_on = is_titled or (last.form != "heading" and (last.heading, last.row) == (element.heading, element.row))
        if last is not element and (element.form == "heading" or not goes_on):
            yield section
            section = []
        section.append(each)
    if section:
        yield section


def _kinds(section: Sequence[Typed], leaders: set[int | None]) -> list[Kind]:
    granting = {at for at, each in enumerate(section) if each.stance == "grants" and not each.does("excepts")}
    kinds: list[Kind] = []
    for _, paragraph in groupby(section, key=lambda each: each.piece.element):
        sentences = list(paragraph)
        own = [_own_kind(each, leaders) for each in sentences]
        is_near = not granting.isdisjoint(range(len(kinds) - _REACH, len(kinds) + _REACH + 1))
        kind = next(filter(None, own), None) or _lesser_kind(sentences, is_near, kinds[-1] if kinds else None)
        for stated in own:
            kinds.append(kind := stated or kind)
    is_title = section[0].piece.form == "heading" and len(section) > 1
    if is_title and not _own_kind(section[0], leaders) and (section[0].has_subject or kinds[1] != "exclusion"):
        kinds[0] = kinds[1]
    return kinds


def _own_kind(each: Typed, leaders: set[int | None]) -> Kind | None:
    """The kind that a clause has whatever stands around it."""
    if each.kind not in (None, "benefit"):
        return each.kind
    if each.stance == "excludes" and not each.does("out_of_network_only"):
        only_leads_in = not each.has_subject and (each.piece.form == "heading" or each.piece.element in leaders)
        return "other" if only_leads_in else "exclusion"
    return "benefit" if each.stance == "grants" and not each.does("excepts") else None


def _lesser_kind(sentences: Sequence[Typed], is_near_grant: bool, before: Kind | None) -> Kind:
    stances = {each.stance for each in sentences}
    if before == "exclusion" and (any(each.does("excepts") for each in sentences) or sentences[0].piece.depth > 1):
        return "exclusion"
    if is_near_grant or "grants" in stances:
        return "benefit"
    if "needs_authorization" in stances:
        return "prior_auth"
    if "defines" in stances:
        return "definition"
    return "benefit" if stances & {"limits", "sets_criteria"} and any(s.has_subject for s in sentences) else "other"


def _is_next_item(each: Typed, kind: Kind, group: Sequence[Typed], words: int, elements: Sequence[Element]) -> bool:
    """Whether a clause starts the next entry of a list of exclusions or of services that need authorization."""
    piece = each.piece
    is_entry = each.stance == ("excludes" if kind == "exclusion" else "needs_authorization")
    if kind not in ("exclusion", "prior_auth") or not (is_entry or each.kind):
        return False
    if not piece.opens:
        return piece.text.value.startswith("•")
    if group[-1].piece.form == "heading":
        return not group[-1].has_subject or piece.form == "item"
    is_example = elements[piece.element].parent in {member.piece.element for member in group}
    return not (is_example and words <= _LONGEST_WITH_EXAMPLES and any(member.has_subject for member in group))
