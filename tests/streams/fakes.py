"""Small stand-ins for the models, and an invented plan, so that stream tests are quick."""

import re
import time

from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.requests import Passage, Ranking, Request

HEARING_AID = {"code": "V5261", "description": "Hearing aid, digital, behind the ear"}
ACUPUNCTURE = {"code": "97810", "description": "Acupuncture, first 15 minutes"}
UNMENTIONED = {"code": "E0601", "description": "CPAP device"}


def make_plan(plan_id="gold", *, covers="Acupuncture", excludes="Hearing aids", filler=(), **fields):
    texts = [("benefit", f"We cover {covers}."), ("exclusion", f"{excludes} are not covered.")]
    headings = {"benefit": ("Covered Services", covers), "exclusion": ("Exclusions",), "other": ()}
    provisions = tuple(
        Provision(id=f"p{number}", kind=kind, text=text, page=number, last_page=number, heading=headings[kind])
        for number, (kind, text) in enumerate([*texts, *(("other", text) for text in filler)], 1)
    )
    return Plan(plan_id=plan_id, version=digest(provisions, fields), title="Test plan", provisions=provisions, **fields)


def make_request(request_id="r1", plan_id="gold", **fields):
    return Request(request_id=request_id, plan_id=plan_id, **(HEARING_AID | fields))


class OverlapRetriever:
    """Ranks by shared words. A query takes `seconds`, and waits for `gate` if there is one."""

    model_version = "overlap"

    def __init__(self, seconds=0.0, kinds=()):
        self._kinds = list(kinds)
        self.seconds, self.gate = seconds, None
        self.pairs_scored = 0
        self.asked = []

    def load(self):
        return self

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
            found = [
                Passage(provision_id=each.id, logit=len(_stems(each.text) & _stems(description or "")), probability=0.5)
                for each in plan.provisions
                if each.kind != "other"
            ]
            nearest = tuple(sorted(found, key=lambda passage: -passage.logit)[:5])
            yield Ranking(model_version="overlap", kept=tuple(each for each in nearest if each.logit), nearest=nearest)


def _stems(text):
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}
