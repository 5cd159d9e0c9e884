"""A stand-in for the clause model, so that what is built on its readings is tested whatever the weights."""

import textwrap

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.document import read_document
from covertrace.models.clauses.model import NOTHING, Reading
from covertrace.models.training.labels.notation import parse_label
from covertrace.schemas.plans import Topic


class Scripted:
    """Gives a piece the label, in the training notation, of the first of some phrases that it holds."""

    def __init__(self, labels):
        self._readings = {words: _reading(parse_label(text, load_vocabulary())) for words, text in labels.items()}

    def read(self, pieces, wanted=()):
        return [next((r for words, r in self._readings.items() if words in p.text.value), NOTHING) for p in pieces]


def _reading(label):
    topics = tuple(Topic(attribute=name, relation=relation, chance=0.9) for name, relation in sorted(label.topics))
    return Reading(dict.fromkeys(label.traits, 0.9), topics)


def scripted(text, labels, suffix=".md", option=None, overrides=""):
    data = textwrap.dedent(text).encode()
    return read_document(f"plan{suffix}", data, Scripted(labels), None, option, overrides, None)


def texts(plan, kind):
    """The service's own words in each provision of a kind, without bullets."""
    return [each.own_text.strip().removeprefix("• ") for each in plan.provisions if each.kind == kind]


def find(plan, words):
    """The one provision whose own words hold some."""
    (found,) = [each for each in plan.provisions if words in each.own_text]
    return found


def notes(provision, role):
    return [note.text for note in provision.notes if note.role == role]


def stances(provision):
    return [clause.stance for clause in provision.clauses]
