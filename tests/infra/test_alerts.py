"""The alert rules, their promtool tests and their runbook."""

import re

import pytest

from tests.infra.programs import INFRA, ROOT, alert_rules, read_yaml, run

CASES = ROOT / "tests/infra/alerts.test.yml"
NAMES = {rule["alert"] for rule in alert_rules()}


@pytest.mark.parametrize("name", ["prometheus.yml", "local.yml"])
def test_prometheus_accepts_the_configuration(name):
    assert f"{len(NAMES)} rules found" in run("promtool", "check", "config", INFRA / "prometheus" / name)


def test_alerts_fire_when_they_should():
    assert "SUCCESS" in run("promtool", "test", "rules", CASES)


def test_every_alert_is_seen_to_fire():
    checks = [check for case in read_yaml(CASES)["tests"] for check in case.get("alert_rule_test", ())]
    assert {check["alertname"] for check in checks if check.get("exp_alerts")} == NAMES


def test_the_runbook_has_a_line_for_each_alert():
    rows = re.findall(r"^\| `(Covertrace\w+)` \| (\w+) \|", (ROOT / "docs/sre.md").read_text(), re.MULTILINE)
    assert sorted(rows) == sorted((rule["alert"], rule["labels"]["severity"]) for rule in alert_rules())
