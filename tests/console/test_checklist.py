"""Answering a case's questions, with the agents, on a plan whose clauses and ranking are given."""

from contextlib import ExitStack

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.streams.agents import assembly
from tests.console.samples import case_id, kept, queued
from tests.console.serving import send, serving, text_of
from tests.rules.typed import TypedPlan
from tests.streams.fakes import OverlapRetriever, make_request
from tests.streams.fixtures import builder_without_faust, eventually, in_threads, scorer_with

PLAN = """# Covered Services

## Surgery

We cover surgery. {G surgery}

## Weight Loss Surgery

We cover bariatric surgery. {G bariatric_surgery} Your body mass index must be 40 or more. {C bariatric_surgery}

# Exclusions

- Cosmetic procedures. {X cosmetic}
"""
CODES = {"for looks": "15823", "for sight": "15823", "unanswered": "15823", "criteria": "43644"}
REPLIES = {
    "for looks": ("cosmetic", "yes", "excluded"),
    "for sight": ("cosmetic", "no", "covered"),
    "criteria": ("criteria_met", "no", "excluded"),
}


class GivenRankings(OverlapRetriever):
    def __init__(self, typed):
        super().__init__()
        self.rankings = {
            "15823": typed.ranking("conditional", "Cosmetic procedures", "We cover surgery"),
            "43644": typed.ranking("covered", "We cover bariatric", criteria=["body mass"]),
        }

    def rank(self, plan, queries):
        return (self.rankings[code] for code, _ in queries)


def test_replies_settle_their_own_request_and_no_other(client, settings, tmp_path):
    typed = TypedPlan(PLAN, read_by=open_folder().version(load_vocabulary()))
    with ExitStack() as stack:
        for parts in (scorer_with(GivenRankings(typed)), assembly.inference, builder_without_faust):
            stack.enter_context(in_threads(settings, parts))
        console = stack.enter_context(serving(client, f"sqlite:///{tmp_path}/console.db"))

        def page(name):
            return console.page(f"/cases/{case_id(name, 'p')}")

        def case(name):
            return kept(console.database, name, "p").case

        client.add_plan(typed.plan)
        client.submit(make_request(name, "p", code=code, description=None) for name, code in CODES.items())
        eventually(lambda: len(queued(console.database)) == len(CODES))
        assert "body mass index" in text_of(page("criteria").select_one(".checklist"))

        for name, (fact, reply, indication) in REPLIES.items():
            assert send(console, page(name), "ana", action="answer", **{f"fact.{fact}": reply}).status_code == 303
            eventually(lambda name=name: case(name).answer.request.facts)
            send(console, page(name), "ana", action="agree")
            assert case(name).decision.indication == indication
        assert queued(console.database) == ["unanswered"]
        assert case("unanswered").answer.finding.indication == "conditional"
