"""A stored plan's clauses, typed again after the clause model or the vocabulary has changed."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import ClauseFolder, open_folder
from covertrace.models.clauses.overrides import Mark
from covertrace.models.clauses.splitting import Piece, pieces_of
from covertrace.models.documents.text import Text
from covertrace.schemas.plans import Clause, ClauseForm, Plan, Provision


def current(plan: Plan, vocabulary: Vocabulary, folder: ClauseFolder | None = None) -> Plan:
    """The same version, with the same provisions, as the model in use reads their clauses.

    A provision keeps its kind and scope, which a user may have marked: an exclusion never comes to grant.
    """
    folder = folder or open_folder()
    if plan.read_by == folder.version(vocabulary):
        return plan
    from covertrace.models.clauses.document import type_pieces
    from covertrace.models.clauses.model import load_model

    pieces = [piece for number, each in enumerate(plan.provisions) for piece in _pieces(number, each)]
    marks = [_mark(plan.provisions[piece.element], piece) for piece in pieces]
    clauses: defaultdict[int, list[Clause]] = defaultdict(list)
    for each in type_pieces(pieces, marks, load_model(vocabulary, folder), apart=True):
        clauses[each.piece.element].append(each.clause(each.piece.start, each.piece.note))
    provisions = (replace(each, clauses=tuple(clauses[number])) for number, each in enumerate(plan.provisions))
    return replace(plan, provisions=tuple(provisions), read_by=folder.version(vocabulary))


def _mark(provision: Provision, piece: Piece) -> Mark:
    is_firm = provision.kind in ("exclusion", "prior_auth") and piece.note is None
    return Mark(provision.kind if is_firm else None, None if provision.scope == "plan" else provision.scope)


def _pieces(number: int, provision: Provision) -> Iterator[Piece]:
    if provision.kind in ("definition", "other") and not provision.clauses:
        return
    heading = tuple(dict.fromkeys(filter(None, (*provision.heading, provision.within))))
    like = Piece(text=Text(), form="sentence", heading=heading, element=number, lead_in=provision.lead_in)
    if provision.clauses:
        for clause in provision.clauses:
            note = None if clause.note is None else provision.notes[clause.note]
            words = (note or provision).text[clause.start : clause.end]
            lead_in = note.header if note else like.lead_in
            yield replace(
                like, text=Text(words), form=clause.form, note=clause.note, start=clause.start, lead_in=lead_in
            )
        return
    form: ClauseForm = "row" if provision.own_end else "item" if provision.lead_in else "sentence"
    for piece in pieces_of(Text(provision.own_text), replace(like, form=form)):
        yield replace(piece, form="item", opens=True) if piece.text.value.startswith("•") else piece
    for at, note in enumerate(provision.notes):
        if note.role != "sentence":
            yield from pieces_of(Text(note.text), replace(like, form="cell", note=at, lead_in=note.header))
