"""The dashboard and the alerts, against a real Prometheus that scrapes the three agents."""

import json
import math
import re
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import count
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
import yaml

from covertrace.local import processes
from covertrace.local.ports import free_port
from covertrace.streams.client import Client
from covertrace.streams.metrics import AGENTS, METRICS
from tests.infra.programs import INFRA, alert_rules, program, read_yaml
from tests.streams.fakes import make_plan, make_request
from tests.streams.fixtures import eventually, fresh_settings
from tests.streams.workers import Worker

DASHBOARD = json.loads((INFRA / "grafana/dashboards/covertrace.json").read_text())
TARGETS = [(panel["title"], target) for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
SELECTOR = re.compile(r"\b(?:covertrace_\w+|process_\w+|up\b)(?:\{.*?\})?")


class Prometheus:
    def __init__(self, folder, workers):
        """The shipped configuration, with the workers' ports and a scrape each second."""
        config = read_yaml(INFRA / "prometheus/local.yml")
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(INFRA / "prometheus" / name) for name in config["rule_files"]]
        for target in config["scrape_configs"][0]["static_configs"]:
            (started,) = workers[target["labels"]["agent"]].lines("started")
            target["targets"] = [f"127.0.0.1:{started['metrics_port']}"]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self.address = f"127.0.0.1:{free_port()}"
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
        command = [program("prometheus"), *flags, f"--web.listen-address={self.address}"]
        self.child = processes.Child("prometheus", command, log=folder / "prometheus.log")

    def query(self, expression):
        """The labels of each series that has a number."""
        asked = urlencode({"query": expression.replace("$__rate_interval", "5m")})
        with urlopen(f"http://{self.address}/api/v1/query?{asked}", timeout=30) as response:
            series = json.load(response)["data"]["result"]
        return [each["metric"] for each in series if math.isfinite(float(each["value"][1]))]

    def has_scraped(self, expression):
        self.child.check()
        with suppress(URLError):
            return self.query(expression)


@pytest.fixture(scope="module")
def prometheus(broker, tmp_path_factory):
    """It has watched a plan being built and requests being answered."""
    program("prometheus")
    settings, folder = fresh_settings(broker), tmp_path_factory.mktemp("monitoring")
    with ExitStack() as stack:
        workers = {agent: stack.enter_context(Worker(agent, settings, folder)) for agent in AGENTS}
        server = Prometheus(folder, {agent: worker.ready() for agent, worker in workers.items()})
        stack.callback(processes.stop, [server.child], 10)
        eventually(lambda: server.has_scraped("count(covertrace_ready == 1) == 3"))
        client, numbers = stack.enter_context(Client(settings)), count()
        client.add_plan(make_plan())

        def traffic_seen():
            list(client.ask([make_request(f"r{next(numbers)}", submitted_at=datetime.now(UTC))], 60))
            return server.query("count(sum by (agent) (rate(covertrace_batch_size_records_count[5m])) > 0) == 2")

        eventually(traffic_seen)
        yield server


@pytest.mark.parametrize(("title", "target"), TARGETS, ids=[title for title, _ in TARGETS])
def test_a_panel_has_numbers_and_the_labels_of_its_legend(prometheus, title, target):
    series = eventually(lambda: prometheus.query(target["expr"]), 20)
    named = set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]))
    assert all(named <= labels.keys() for labels in series), title


def test_every_series_that_an_alert_reads_exists(prometheus):
    selectors = {selector for rule in alert_rules() for selector in SELECTOR.findall(rule["expr"])}
    assert selectors
    assert [selector for selector in selectors if not prometheus.query(selector)] == []


def test_a_healthy_stream_fires_no_alert(prometheus):
    assert prometheus.query('ALERTS{alertstate="firing"}') == []
    for rule in alert_rules():
        eventually(lambda rule=rule: not prometheus.query(rule["expr"]), 20)


def test_the_dashboard_shows_every_metric():
    queries = " ".join(target["expr"] for _, target in TARGETS)
    names = [family.name for metric, _ in METRICS for family in metric.describe()]
    assert [name for name in names if name not in queries] == []
