"""The console as it is deployed: two of them, behind a proxy, with a broker that goes away, and with an LLM."""

import os
import subprocess
from contextlib import ExitStack, suppress

import httpx2

from covertrace.console.pages.common import plan_path
from covertrace.local import processes
from covertrace.local.ports import free_port
from covertrace.streams.agents import assembly
from covertrace.streams.client import Client
from covertrace.streams.topics import Topic
from tests.console.samples import COSMETIC, PLAN, an_answer, case_id, kept, queued, review, store
from tests.console.serving import parsed, serving, text_of
from tests.infra.programs import program
from tests.llm import mock
from tests.streams.fakes import OverlapRetriever
from tests.streams.fixtures import builder_without_faust, events, eventually, fresh_settings, in_threads, scorer_with
from tests.streams.mock_cluster import BROKERS, MockCluster

CLAIMS = {"file": ("day.csv", b"Request ID,code,description\nr1,27447,Knee surgery\nr2,27447,Knee surgery\n")}
CADDYFILE = """
{{
    admin off
    persist_config off
}}
:{port} {{
    bind 127.0.0.1
    basic_auth {{
        ed {password}
        ana {password}
    }}
    reverse_proxy {console} {{
        header_up X-User {{http.auth.user.id}}
    }}
}}
"""


def send_claims(console):
    return console.http.post("/batches", data={"plan": "gold"}, files=CLAIMS).headers["location"]


def progress(console, batch):
    return text_of(console.page(batch).select_one("#progress"))


def test_two_consoles_share_one_postgresql(client, settings, agents, empty_postgres):
    client.add_plan(PLAN)
    with (
        Client(settings) as own,
        serving(client, empty_postgres, reviews_to_accept=2) as first,
        serving(own, empty_postgres, reviews_to_accept=2) as second,
    ):
        batch = send_claims(first)
        eventually(lambda: "2 of 2 lines answered" in progress(second, batch))
        assert (review(first.database, "ana", COSMETIC), review(second.database, "bo", COSMETIC)) == (
            "second",
            "settled",
        )
        eventually(lambda: kept(first.database, "r2").case.answer.finding.indication == "excluded")
        assert [one.cause for one in client.catalog.rule_sets("gold")] == ["plan", "correction"]
        assert (queued(first.database), len(kept(second.database).reviews)) == (["r2"], 2)
        assert "of 2 requests" in text_of(second.page("/rates"))
        assert "2 of 2 lines answered" in progress(first, batch)


def test_behind_a_sign_in_proxy_everyone_reviews_and_only_editors_change_plans(client, tmp_path):
    caddy, port = program("caddy"), free_port()
    sign_in = {"user_header": "X-User", "trusted_proxies": "127.0.0.1", "allowed_hosts": "review.test"}
    password = subprocess.check_output([caddy, "hash-password", "--bcrypt-cost=4", "--plaintext=secret"], text=True)
    client.add_plan(PLAN)

    def is_up():
        proxy.check()
        with suppress(httpx2.TransportError):
            return web.get("/").status_code == 401

    with ExitStack() as stack:
        console = stack.enter_context(serving(client, f"sqlite:///{tmp_path}/c.db", plan_editors="Ed", **sign_in))
        config = tmp_path / "Caddyfile"
        config.write_text(CADDYFILE.format(port=port, password=password.strip(), console=console.url))
        environment = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
        proxy = processes.Child("proxy", [caddy, "run", "--config", str(config)], environment, tmp_path / "proxy.log")
        stack.callback(processes.stop, [proxy], 10)
        headers = {"Host": "review.test", "Sec-Fetch-Site": "same-origin", "X-User": "ed"}
        web = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False))
        eventually(is_up)

        plan = {"data": {"plan_id": "silver"}, "files": {"file": ("plan.md", b"# Benefits\n\nWe cover surgery.")}}
        assert [web.post("/plans", **plan, auth=(name, "secret")).status_code for name in ("ana", "ed")] == [403, 303]
        activate = f"{plan_path('gold', 'v1')}/activate"
        assert web.post(activate, data={"rules": "any"}, auth=("ana", "secret")).status_code == 403

        store(console.database, an_answer(rule_set=""))
        form = parsed(web.get(f"/cases/{case_id()}", auth=("ana", "secret"))).select_one("#review")
        fields = {field["name"]: field["value"] for field in form.select("[type=hidden]")}
        web.post(form["action"], data=fields | {"action": "agree"}, auth=("ana", "secret"))
        assert kept(console.database).case.decision.reviewer == "ana"


def test_a_file_sent_during_an_outage_of_the_broker_goes_once_it_is_back(tmp_path):
    with MockCluster() as cluster, Client(cluster.settings(broker_timeout_seconds=4)) as client:
        client.add_plan(PLAN)
        with serving(client, f"sqlite:///{tmp_path}/console.db") as console:
            for broker in BROKERS:
                cluster.call("broker_set_down", broker)
            batch = send_claims(console)
            eventually(lambda: "sending claims" in text_of(console.page(batch).select_one("#health")))
            assert "2 are saved here and still to be sent" in progress(console, batch)
            for broker in BROKERS:
                cluster.call("broker_set_up", broker)
            eventually(lambda: "still to be sent" not in progress(console, batch))
        assert {request.request_id for request in events(client, Topic.requests)} == {"r1", "r2"}


def test_a_plan_uploaded_in_the_console_is_built_by_the_llm(broker, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "AZURE_OPENAI_", "COVERTRACE_LLM_"))]:
        monkeypatch.delenv(name)
    exclusions = "# Exclusions\n\nWe do not cover:\n\n- Acupuncture.\n- Cosmetic procedures.\n"
    document = f"# Covered Services\n\n{mock.SURGERY}\n\n{exclusions}"
    with ExitStack() as stack:
        llm = stack.enter_context(mock.Server())
        stack.callback(llm.shutdown)
        variables = {"OPENAI_BASE_URL": f"{llm.url}/v1", "NO_PROXY": "127.0.0.1", "COVERTRACE_HOME": str(tmp_path)}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        settings = fresh_settings(broker, builder="llm")
        for parts in (scorer_with(OverlapRetriever()), assembly.inference, builder_without_faust):
            stack.enter_context(in_threads(settings, parts))
        client = stack.enter_context(Client(settings))
        console = stack.enter_context(serving(client, f"sqlite:///{tmp_path}/console.db"))

        console.http.post("/plans", data={"plan_id": "gold"}, files={"file": ("gold.md", document.encode())})
        (entry,) = eventually(client.catalog.plans)
        eventually(lambda: client.catalog.status(entry) in ("active", "failed"))
        assert (client.catalog.problem(entry), len(client.catalog.rule_sets("gold"))) == (None, 1)
        assert client.catalog.active("gold", entry.version).builder != "local"
        assert "Active" in text_of(console.page(plan_path("gold", entry.version)))
        batch = send_claims(console)
        eventually(lambda: "2 of 2 lines answered" in progress(console, batch))
        assert kept(console.database).case.answer.finding.indication == "covered"
        assert llm.bodies
        assert "Knee surgery" not in repr(llm.bodies)
