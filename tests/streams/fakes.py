"""Small stand-ins for the models, and an invented plan, so that stream tests are quick."""

import re
import time

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Clause, Plan, Provision, Topic
from covertrace.schemas.requests import Outcome, Passage, Ranking, Request

HEARING_AID = {"code": "V5261", "description": "Hearing aid, digital, behind the ear"}
ACUPUNCTURE = {"code": "97810", "description": "Acupuncture, first 15 minutes"}
UNMENTIONED = {"code": "E0601", "description": "CPAP device"}
_LIMIT = re.compile(r"limited to [^.]*")


def make_plan(plan_id="gold", *, covers="Acupuncture", excludes="Hearing aids", filler=(), **fields):
    """Its clauses are typed by hand, so that no model is loaded."""
    texts = [("benefit", f"We cover {covers}."), ("exclusion", f"{excludes} are not covered.")]
    headings = {"benefit": ("Covered Services", covers), "exclusion": ("Exclusions",), "other": ()}
    provisions = tuple(
        Provision(id=f"p{number}", kind=kind, text=text, page=number, last_page=number, heading=headings[kind])
        for number, (kind, text) in enumerate([*texts, *(("other", text) for text in filler)], 1)
    )
    version = digest(provisions, fields)
    return typed(Plan(plan_id=plan_id, version=version, title="Test plan", provisions=provisions, **fields))


def typed(plan):
    """The plan with one clause for each provision, as if the shipped model had read it."""
    read_by = open_folder().version(load_vocabulary())
    return replace(plan, provisions=tuple(map(_typed, plan.provisions)), read_by=read_by)


def _typed(provision):
    if provision.kind == "other":
        return provision
    named = load_vocabulary().mentions(provision.text)
    topics = tuple(Topic(attribute=each.attribute, relation="about", chance=1.0) for each in named)
    stance = "grants" if provision.kind == "benefit" else "excludes"
    clause = Clause(start=0, end=len(provision.text), form="sentence", stance=stance, topics=topics)
    return replace(provision, clauses=(clause,))


def make_request(request_id="r1", plan_id="gold", **fields):
    return Request(request_id=request_id, plan_id=plan_id, **(HEARING_AID | fields))


class OverlapRetriever:
    """Ranks by shared words. A query takes `seconds`, and waits for `gate` if there is one."""

    model_version = "overlap"

    def __init__(self, seconds=0.0, kinds=()):
        self._kinds = list(kinds)
        self.seconds, self.gate = seconds, None
        self.pairs_scored = 0
        self.asked, self.indexed = [], []

    def load(self):
        return self

    def index(self, plan):
        self.indexed.append(plan.plan_id)

    def kind(self, code, description):
        return code + description if self.reads_wording(code, description) else code

    def reads_wording(self, code, description):
        return code == "E1399"

    def kinds(self):
        return self._kinds

    def rank(self, plan, queries):
        for code, description in queries:
            self.asked.append(code)
            time.sleep(self.seconds)
            if self.gate:
                self.gate.wait(60)
            self.pairs_scored += len(plan.provisions)
            yield _by_shared_words(plan, description or "")


def _by_shared_words(plan, description):
    shared = {each.id: len(_stems(each.text) & _stems(description)) for each in plan.provisions}
    best = sorted((each for each in plan.provisions if each.kind != "other"), key=lambda each: -shared[each.id])[:5]
    nearest = tuple(
        Passage(
            provision_id=each.id,
            logit=shared[each.id],
            probability=0.9 if shared[each.id] else 0.01,
            end=len(each.text),
        )
        for each in best
    )
    kept = tuple(each for each in nearest if each.logit)
    indication = "escalated" if not kept else "excluded" if best[0].kind == "exclusion" else "covered"
    outcome = Outcome(indication=indication, passage=0 if kept else None, confidence=0.9)
    limits = tuple(
        replace(kept[0], start=found.start(), end=found.end())
        for found in _LIMIT.finditer(best[0].text if kept else "")
    )
    return Ranking(model_version="overlap", kept=kept, nearest=nearest, outcomes=(outcome,), limits=limits)


def _stems(text):
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}
