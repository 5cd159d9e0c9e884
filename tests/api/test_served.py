"""The API in the console's server, with a broker and the agents."""

import pytest

from covertrace.api import cds_hooks
from covertrace.streams.topics import Topic
from tests.api.test_cds_hooks import hook, post, said
from tests.console.browser import CHROMIUM, accessible, browser_page
from tests.console.samples import SURGERY, review
from tests.console.serving import serving
from tests.intake.samples import order
from tests.streams.fakes import make_plan
from tests.streams.fixtures import agents, broker, client, eventually, settings  # noqa: F401


@pytest.fixture
def console(client, agents, tmp_path):  # noqa: F811
    client.add_plan(make_plan())
    with serving(client, f"sqlite:///{tmp_path}/console.db") as served:
        eventually(lambda: any(plan["rule_set"] for plan in served.http.get("/api/v1/plans").json()))
        yield served


def test_an_excluded_order_is_not_covered_once_a_reviewer_agrees_and_covered_once_corrected(console, monkeypatch):
    monkeypatch.setattr(cds_hooks, "WAIT", 60)
    hearing_aid = order("V5261")
    hearing_aid["code"]["text"] = "Hearing aid"
    assert said(post(console.http, hook(hearing_aid)))[0]["covered"] == ["conditional"]
    with console.services.client.tail(Topic.rationales) as tail:
        (answer,) = tail.drain()
    review(console.database, "ana", request_id=answer.request.request_id, plan_id=answer.request.plan_id)
    assert said(post(console.http, hook(hearing_aid, instance="two")))[0]["covered"] == ["not-covered"]
    review(console.database, "ana", SURGERY, answer.request.request_id, plan_id=answer.request.plan_id, widened=False)
    assert said(post(console.http, hook(hearing_aid, instance="three")))[0]["covered"] == ["covered"]


def test_a_line_that_is_sent_again_comes_back_as_reviewers_left_it(console):
    call = {"plan_id": "gold", "lines": [{"code": "V5261", "description": "Hearing aid", "request_id": "r1"}]}

    def indication():
        return console.http.post("/api/v1/requests", json=call).json()["answers"][0]["indication"]

    assert indication() == "excluded"
    review(console.database, "ana", SURGERY, widened=False)
    assert indication() == "covered"


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_openapi_page_works_with_only_this_server(console):
    with browser_page(console.url) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto("/api/docs")
        page.get_by_text("Submit Lines").wait_for()
        accessible(page)
        page.get_by_text("Submit Lines").click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/api/v1/requests*", timeout=60_000) as sent:
            page.get_by_role("button", name="Execute").click()
        assert sent.value.json()["answers"][0]["code"] == "27447"
    assert all(url.startswith((console.url, "data:", f"blob:{console.url}")) for url in asked)
