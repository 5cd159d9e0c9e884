"""Plans whose clauses are typed by labels and not by the model, so that a test of the rules rests on no weights."""

import re

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.entries import operative_entries
from covertrace.models.clauses.provisions import provisions_of
from covertrace.models.clauses.splitting import split
from covertrace.models.clauses.typed import Typed
from covertrace.models.documents.layout import read_layout
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.write.local import write_rules
from covertrace.models.rules.write.rule_sets import seal
from covertrace.models.training.labels.notation import parse_label
from covertrace.schemas.plans import Plan, Topic
from covertrace.schemas.requests import Outcome, Passage, Ranking, Request

LABEL = re.compile(r" ?\{([^{}]*)\}")


class TypedPlan:
    """Markdown in which each clause ends with its label in braces. A cell's label is inside the cell."""

    def __init__(self, markdown, **fields):
        self.vocabulary = load_vocabulary()
        markdown = "\n".join(line.strip() for line in markdown.splitlines())
        layout = read_layout("plan.md", LABEL.sub("", markdown).encode())
        typed, rest = [], markdown
        for piece in split(layout.elements):
            for word in piece.text.value.removeprefix("• ").split():
                rest = rest[rest.index(word) + len(word) :]
            typed.append(self._typed(piece, found[1] if (found := LABEL.match(rest)) else ""))
        self.plan = Plan(plan_id="p", version="v", title="", provisions=tuple(provisions_of(layout, typed)), **fields)

    def _typed(self, piece, text):
        label = parse_label(text, self.vocabulary)
        topics = tuple(Topic(attribute=name, relation=how, chance=1.0) for name, how in sorted(label.topics))
        return Typed(piece, dict.fromkeys(label.traits, 1.0), topics)

    @property
    def rule_set(self):
        return seal(self.plan, write_rules(self.plan, self.vocabulary), self.vocabulary.version, "local", "")

    def assessor(self, rule_set=None):
        return Assessor(self.plan, rule_set or self.rule_set, self.vocabulary)

    def passage(self, words, is_detail=False):
        entry = next(entry for entry in operative_entries(self.plan) if words in entry.text)
        start, end = entry.own_words if is_detail else entry.quotation
        place = {"start": start, "end": end, "clause": entry.number, "note": entry.clause.note}
        return Passage(provision_id=entry.provision.id, logit=0, probability=0.8, **place)

    def ranking(self, indication, *nearest, confidence=0.9, **details):
        """The ranker's answer, with the clauses that hold some words, best first."""
        outcome = Outcome(
            indication=indication, passage=None if indication == "escalated" else 0, confidence=confidence
        )
        rest = {role: tuple(self.passage(each, True) for each in words) for role, words in details.items()}
        return Ranking(model_version="", nearest=tuple(map(self.passage, nearest)), outcomes=(outcome,), **rest)

    def ask(self, code, ranking, rule_set=None, **fields):
        return self.assessor(rule_set).assess(Request(request_id="r", plan_id="p", code=code, **fields), ranking)
