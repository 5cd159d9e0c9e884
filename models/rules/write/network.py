"""What a plan says of all care out of network, for the services of which it says nothing more."""

from collections.abc import Iterator, Sequence

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.traits import PARTS
from covertrace.models.rules.decide.fit import headed
from covertrace.models.rules.write.naming import new_rule
from covertrace.schemas.rules import Rule

_MAY_REFUSE, _OUTSIDE, _ENOUGH, _SUBJECT = 0.3, 0.4, 0.25, 0.3
_FEWEST_ROWS, _NEARLY_ALL = 5, 0.75


def general_refusal(entries: Sequence[Entry], vocabulary: Vocabulary) -> Iterator[Rule]:
    """From the likeliest sentence that says so; failing any, from a schedule that refuses nearly every row."""
    chances = [_chance(entry, vocabulary) for entry in entries]
    if max(chances, default=0) >= _ENOUGH:
        entry = entries[chances.index(max(chances))]
        yield new_rule(
            entry.provision,
            "exclude",
            entry.quotation,
            [],
            clause=entry.number,
            note=entry.clause.note,
            network="out_of_network",
        )
        return
    cells = [entry for entry in entries if _is_outside_cell(entry)]
    refusing = [entry for entry in cells if entry.clause.stance == "excludes"]
    if len(refusing) >= max(_FEWEST_ROWS, _NEARLY_ALL * len(cells)):
        row = refusing[0]
        yield new_rule(
            row.provision, "exclude", (0, len(row.provision.text)), [], clause=row.number, network="out_of_network"
        )


def _chance(entry: Entry, vocabulary: Vocabulary) -> float:
    """That a clause refuses care out of network, and is not confined to one service or part of the plan.

    A doubtful refusal counts, since a general one only ever raises a question.
    """
    chances = entry.clause.chances
    refuses, outside = chances.get("excludes", 0), chances.get("out_of_network_only", 0)
    if refuses < _MAY_REFUSE or outside < _OUTSIDE or entry.clause.note is not None:
        return 0
    known = vocabulary.attributes
    about = (each for each in entry.clause.topics if each.relation in ("about", "partly") and each.chance >= _SUBJECT)
    if any(known[name].kind != "fact" for name in (*headed(entry, vocabulary), *(each.attribute for each in about))):
        return 0
    return float(refuses**0.5 * outside * (1 - max(chances.get(part, 0) for part in PARTS)))


def _is_outside_cell(entry: Entry) -> bool:
    return entry.clause.note is not None and entry.provision.notes[entry.clause.note].network == "out_of_network"
