from datetime import UTC, datetime

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from covertrace.api.backend import PlanInfo, Unavailable
from covertrace.api.routers import routers
from covertrace.schemas.answers import Citation, Finding, Versions, answer


def cite(text, kind, **more):
    return Citation(text=text, page=7, last_page=7, heading=(), kind=kind, provision_id="p", **more)


FINDINGS = {
    "27447": Finding(
        indication="covered",
        summary="A benefit takes it in.",
        citations=(cite("We cover joint surgery.", "benefit"),),
        prior_auth=True,
        prior_auth_citation=cite("Ask us before joint surgery.", "prior_auth", document=1, printed_page="iv"),
    ),
    "99213": Finding(indication="covered", summary="A benefit takes it in.", prior_auth=False),
    "J3490": Finding(indication="covered", summary="A benefit takes it in."),
    "V5261": Finding(
        indication="excluded",
        summary="It is excluded.",
        citations=(cite("Hearing aids.", "exclusion", lead_in="We do not cover:"),),
    ),
    "15823": Finding(
        indication="conditional",
        summary="Its purpose decides.",
        questions=("Is it cosmetic?",),
        question_facts=("cosmetic",),
        criteria=(cite("A field test shows a loss.", "benefit"),),
        out_of_network="excluded",
    ),
    "55400": Finding(indication="excluded", summary="It is excluded."),
    "00920": Finding(indication="covered", summary="A benefit takes it in."),
    "E0601": Finding(indication="escalated", summary="The plan is silent.", reason="plan_silent"),
}


class FakeBackend:
    """Answers the codes in FINDINGS at once, and any other never."""

    def __init__(self):
        self.sent, self.answers, self.cases, self.agreed, self.down = [], {}, {}, set(), False

    async def plans(self):
        if self.down:
            raise Unavailable("the broker cannot be reached")
        return [PlanInfo(plan_id=name, version="v1", title=name.title()) for name in ("gold", "silver")]

    async def submit(self, requests):
        self.sent += requests
        for request in requests:
            if finding := FINDINGS.get(request.code):
                self.answers[request.request_id] = answer(request, Versions(plan="v1"), finding, datetime.now(UTC))
                self.cases[request.plan_id, request.sender, request.request_id] = self.answers[request.request_id]

    async def wait(self, requests, timeout):
        return {r.request_id: self.answers[r.request_id] for r in reversed(requests) if r.request_id in self.answers}

    async def ask_urgently(self, requests, timeout):
        await self.submit(requests)
        return await self.wait(requests, timeout)

    async def latest(self, request_id):
        return [each for (*_, name), each in self.cases.items() if name == request_id]

    async def settled(self, answers):
        return {each.request.request_id: each for each in answers if each.answer_id in self.agreed}


@pytest.fixture
def backend():
    return FakeBackend()


@pytest.fixture
def serve(backend):
    def serving(**options):
        app = FastAPI(docs_url=None, redoc_url=None)
        for router in routers(backend, **options):
            app.include_router(router)
        return TestClient(app)

    return serving


@pytest.fixture
def http(serve):
    return serve()
