"""Answering a case's questions, with the sample plan, the shipped models and the agents."""

from contextlib import ExitStack
from pathlib import Path

from covertrace import sample
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.reader import read_plan
from covertrace.models.retrieval.retriever import Retriever
from covertrace.streams.agents import assembly
from tests.console.samples import case_id, kept, queued
from tests.console.serving import send, serving
from tests.streams.fakes import make_request
from tests.streams.fixtures import builder_without_faust, eventually, in_threads, scorer_with

CODES = {"for looks": "15823", "for sight": "15823", "unanswered": "15823", "criteria": "43644"}
REPLIES = {
    "for looks": ({"cosmetic": "yes", "functional_impairment": "no"}, "excluded"),
    "for sight": ({"cosmetic": "no", "functional_impairment": "yes"}, "covered"),
    "criteria": ({"criteria_met": "no"}, "excluded"),
}


def test_replies_settle_their_own_request_and_no_other(client, settings, tmp_path):
    def finding(name):
        return kept(console.database, name).case.answer.finding

    with ExitStack() as stack:
        for parts in (scorer_with(Retriever(load_vocabulary())), assembly.inference, builder_without_faust):
            stack.enter_context(in_threads(settings, parts))
        console = stack.enter_context(serving(client, f"sqlite:///{tmp_path}/console.db"))
        client.add_plan(read_plan(Path(sample.__file__).with_name("plan.pdf"), plan_id="gold"))
        client.submit(make_request(name, code=code, description=None) for name, code in CODES.items())
        eventually(lambda: len(queued(console.database)) == len(CODES), 300)

        for name, (replies, indication) in REPLIES.items():
            page = console.page(f"/cases/{case_id(name)}")
            asked = {field["name"].removeprefix("fact.") for field in page.select(".checklist input")}
            fields = {f"fact.{fact}": value for fact, value in replies.items() if fact in asked}
            assert send(console, page, "ana", action="answer", **fields).status_code == 303
            eventually(lambda name=name: kept(console.database, name).case.answer.request.facts)
            send(console, console.page(f"/cases/{case_id(name)}"), "ana", action="agree")
            assert kept(console.database, name).case.decision.indication == indication
        assert (queued(console.database), finding("unanswered").indication) == (["unanswered"], "conditional")
