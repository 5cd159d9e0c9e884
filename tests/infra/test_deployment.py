"""The images, compose files, manifests and workflow, as far as they can be checked with no engine or cluster."""

import json
import os
import re
import tomllib

import kubernetes_validate
import pytest
import yaml
from typer.main import get_command

from covertrace.api.guards import MAX_WAIT
from covertrace.cli.main import app
from covertrace.console.settings import ConsoleSettings
from covertrace.models.retrieval import settings as retriever
from covertrace.streams.metrics import AGENTS
from covertrace.streams.settings import KAFKA, REGISTRY, Settings
from covertrace.streams.topics import Topic
from tests.infra.programs import INFRA, ROOT, read_yaml, run

DOCKERFILE = (INFRA / "Dockerfile").read_text()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
STAGES = dict(re.findall(r"^FROM \S+ AS (\S+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE, re.MULTILINE | re.DOTALL))
IMAGES = ["inference", "scorer", "scorer-cuda", "app"]
METRICS_PORT = int(re.search(r"COVERTRACE_METRICS_PORT=(\d+)", DOCKERFILE)[1])


@pytest.fixture(scope="module")
def services():
    files = ["--file", "infra/compose.yaml", "--file", "infra/compose.gpu.yaml", "--profile", "cli"]
    printed = run("docker-compose", *files, "config", "--format", "json", env=os.environ | {"ADMIN_PASSWORD": "x"})
    return json.loads(printed)["services"]


@pytest.fixture(scope="module")
def manifests():
    found = yaml.safe_load_all(run("kubectl", "kustomize", "infra/kubernetes"))
    return {(each["kind"], each["metadata"]["name"]): each for each in found}


@pytest.fixture(scope="module")
def pods(manifests):
    return {name: each["spec"]["template"] for (kind, name), each in manifests.items() if kind in ("Deployment", "Job")}


def ours(pod):
    return next(each for each in pod["spec"]["containers"] if each["name"] == "covertrace")


def test_every_variable_is_a_setting():
    known = {f"COVERTRACE_{name}" for name in [*Settings.model_fields, "home"]}
    known |= {f"COVERTRACE_CONSOLE_{name}" for name in ConsoleSettings.model_fields}
    known |= {f"COVERTRACE_RETRIEVER_{name}" for name in retriever.Settings.model_fields}
    text = DOCKERFILE + "".join(path.read_text() for path in INFRA.rglob("*.yaml"))
    used = {name for name in re.findall(r"COVERTRACE_\w+", text) if not name.startswith((KAFKA, REGISTRY))}
    assert used - set(map(str.upper, known)) == set()


@pytest.mark.parametrize("image", IMAGES)
def test_an_image_does_not_run_as_root(image):
    assert re.findall(r"^USER (\S+)", STAGES[image], re.MULTILINE)[-1] == "10001:10001"


def test_only_the_cuda_image_installs_torch():
    extras = {image: set(",".join(re.findall(r"covertrace\[(.*?)]", STAGES[image])).split(",")) for image in IMAGES}
    offered = PROJECT["project"]["optional-dependencies"] | {"": PROJECT["project"]["dependencies"]}
    with_torch = [image for image in IMAGES if any("torch" in need for name in extras[image] for need in offered[name])]
    assert with_torch == ["scorer-cuda"]
    assert "FROM scorer-cuda" not in DOCKERFILE


def test_the_build_context_holds_the_package():
    kept = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    folders = PROJECT["tool"]["setuptools"]["package-dir"].values()
    assert kept == {"pyproject.toml", "constraints.txt", PROJECT["project"]["readme"], *folders}


def test_compose_publishes_only_on_loopback(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}


def test_compose_names_only_images_and_files_that_exist(services):
    assert {service["build"]["target"] for service in services.values() if "build" in service} <= set(IMAGES)
    mounts = [each for service in services.values() for each in service.get("volumes", ()) if each["type"] == "bind"]
    assert mounts
    assert all((ROOT / each["source"]).exists() for each in mounts)


def test_prometheus_looks_for_the_agents_where_compose_puts_them(services):
    (found,) = read_yaml(INFRA / "prometheus/prometheus.yml")["scrape_configs"][0]["dns_sd_configs"]
    assert set(found["names"]) == set(AGENTS) <= services.keys()
    assert found["port"] == METRICS_PORT


def test_every_command_parses(services, pods):
    lines = [ours(pod)["args"] for pod in pods.values()]
    lines += [service["command"] for service in services.values() if "build" in service and service.get("command")]
    for words in lines:
        command = get_command(app)
        while hasattr(command, "commands"):
            name, *words = words
            command = command.commands[name]
        assert command.make_context(name, words).args == []


@pytest.mark.parametrize("version", ["1.33", "1.36"])
def test_the_manifests_fit_kubernetes_schemas(manifests, version):
    custom = ("keda.sh/", "monitoring.coreos.com/")
    built_in = [each for each in manifests.values() if not each["apiVersion"].startswith(custom)]
    assert len(built_in) == 7
    for manifest in built_in:
        kubernetes_validate.validate(manifest, version, strict=True)


def test_pods_are_confined_and_have_time_to_drain(pods):
    for pod in pods.values():
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert pod["spec"]["enableServiceLinks"] is False
        assert pod["spec"]["terminationGracePeriodSeconds"] > Settings.model_construct().drain_seconds + 2
        assert all(each["securityContext"]["readOnlyRootFilesystem"] for each in pod["spec"]["containers"])


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_is_probed_and_scraped(manifests, pods, agent):
    monitor, container = manifests["PodMonitor", "covertrace"]["spec"], ours(pods[agent])
    assert monitor["selector"]["matchLabels"].items() <= pods[agent]["metadata"]["labels"].items()
    assert container["ports"] == [{"name": monitor["podMetricsEndpoints"][0]["port"], "containerPort": METRICS_PORT}]
    assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "metrics"}


def test_the_scorer_has_a_gpu_and_the_image_for_it(pods):
    assert ours(pods["scorer"])["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert "/covertrace-scorer-cuda:" in ours(pods["scorer"])["image"]


@pytest.mark.parametrize(
    ("agent", "topics"),
    [("scorer", [Topic.requests, Topic.scorer_backlog]), ("inference", [Topic.passages, Topic.inference_backlog])],
)
def test_an_agent_scales_on_the_lag_of_its_own_groups(manifests, agent, topics):
    scaled, defaults = manifests["ScaledObject", agent]["spec"], Settings.model_construct()
    watched = [(each["metadata"]["topic"], each["metadata"]["consumerGroup"]) for each in scaled["triggers"]]
    assert watched == [(defaults.topic_prefix + topic,) * 2 for topic in topics]
    assert 1 <= scaled["minReplicaCount"] <= scaled["maxReplicaCount"] <= defaults.partitions
    assert "replicas" not in manifests["Deployment", scaled["scaleTargetRef"]["name"]]["spec"]


def test_the_sign_in_proxy_outwaits_the_api(pods):
    (proxy,) = (each for each in pods["console"]["spec"]["containers"] if each["name"] == "sign-in")
    assert int(re.search(r"--upstream-timeout=(\d+)s", " ".join(proxy["args"]))[1]) > MAX_WAIT


def test_the_workflow_is_sound():
    assert run("actionlint", ".github/workflows/ci.yaml") == ""
