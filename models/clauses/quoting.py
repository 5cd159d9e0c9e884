"""How much of a provision to quote for one of its clauses."""

from covertrace.schemas.plans import Provision

_LONGEST_WHOLE, _FEWEST_WORDS, _FEWEST_AFTER_TITLE, _LONGEST_RUN_UP, _LONGEST_QUOTE = 110, 30, 50, 70, 110
_FEWEST_ALONE, _NEAR = 6, 80


def quotation(provision: Provision, number: int) -> tuple[int, int]:
    """All of a short provision or note, or else the clause with enough around it to read.

    A list item goes with the sentence that opens its list, where that is near. An opening goes with its first items,
    and an exclusion with its exception.
    """
    clause = provision.clauses[number]
    text = provision.text if clause.note is None else provision.notes[clause.note].text
    if len(text.split(maxsplit=_LONGEST_WHOLE)) <= _LONGEST_WHOLE:
        return 0, len(text)
    peers = [each for each in provision.clauses[max(0, number - _NEAR) : number + _NEAR] if each.note == clause.note]
    first = last = at = next(at for at, each in enumerate(peers) if each is clause)

    def size(first: int, last: int) -> int:
        return len(text[peers[first].start : peers[last].end].split())

    opener = next((before for before in reversed(range(at + 1)) if peers[before].form != "item"), at)
    if text[peers[opener].end - 1] == ":" and size(opener, at) <= _LONGEST_RUN_UP:
        first = opener
    is_opening = text[clause.end - 1] == ":"
    fewest = _FEWEST_AFTER_TITLE if clause.form == "heading" or is_opening else _FEWEST_WORDS
    while last + 1 < len(peers):
        is_listing = is_opening and peers[last + 1].form == "item"
        is_wanted = size(first, last) < fewest or is_listing or peers[last + 1].chances.get("excepts", 0) > 0.5
        if not is_wanted or (size(first, last + 1) > _LONGEST_QUOTE and size(first, last) >= _FEWEST_WORDS // 2):
            break
        last += 1
    while first > 0 and size(first, last) < _FEWEST_WORDS // 2:
        first -= 1
    return peers[first].start, peers[last].end


def own_words(provision: Provision, number: int) -> tuple[int, int]:
    """Just the clause, as for a limit. One too short to stand alone, or that opens a list, is quoted as usual."""
    clause = provision.clauses[number]
    text = (provision if clause.note is None else provision.notes[clause.note]).text[clause.start : clause.end]
    stands_alone = len(text.split()) >= _FEWEST_ALONE and not text.endswith(":") and clause.form != "row"
    return (clause.start, clause.end) if stands_alone else quotation(provision, number)
