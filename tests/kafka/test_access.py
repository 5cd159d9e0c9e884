"""SCRAM over mutual TLS, with each user given exactly the access that docs/settings.md lists."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from confluent_kafka.admin import AclBinding

from covertrace.local.kafka import KafkaNode, new_cluster_id
from covertrace.local.ports import HOST, free_port
from covertrace.schemas.reviews import Correction
from covertrace.streams import replay
from covertrace.streams.catalog.catalog import TOPICS
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.kafka.provisioning import create_topics, misfits
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from tests.console.serving import serving
from tests.streams.certificates import client_properties
from tests.streams.fakes import UNMENTIONED, make_plan, make_request
from tests.streams.fixtures import QUICK_KAFKA, events, eventually, send_raw
from tests.streams.workers import Worker

PREFIX = "covertrace."
PAGE = (Path(__file__).parents[2] / "docs/settings.md").read_text().partition("## Least access")[2]
ROWS = [row.strip("|").split("|") for row in PAGE.splitlines() if row.startswith("| ")][1:]
ACCESS = {re.findall(r"\w+", who)[0]: cells for who, *cells in ROWS}
PASSWORD = "open-sesame"


def acl(user, kind, name, operation):
    pattern = "prefixed" if name.endswith("*") else "literal"
    return AclBinding(kind, PREFIX + name.rstrip("*"), pattern, f"User:{user}", "*", operation, "allow")


def documented():
    for user, cells in ACCESS.items():
        for cell, kind, operation in zip(cells, ("topic", "topic", "group"), ("read", "write", "read"), strict=True):
            catalog = [*TOPICS, Topic.chunks] if "the catalog" in cell else []
            yield from (acl(user, kind, name, operation) for name in [*catalog, *re.findall(r"`(.+?)`", cell)])
    yield from (acl("topics", "topic", "*", operation) for operation in ("create", "describe", "describe_configs"))


@pytest.fixture(scope="module")
def login(certificate, tmp_path_factory):
    """It gives a user's settings. The node's own traffic, and this fixture's, takes a listener with no sign-in."""
    port, secure, controller = list({free_port() for _ in range(8)})[:3]
    properties = QUICK_KAFKA | {
        "listeners": f"PLAINTEXT://{HOST}:{port},SASL_SSL://{HOST}:{secure},CONTROLLER://{HOST}:{controller}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
        "controller.quorum.voters": f"1@{HOST}:{controller}",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.ssl.client.auth": "required",
        **dict.fromkeys(("ssl.keystore.type", "ssl.truststore.type"), "PEM"),
        **dict.fromkeys(("ssl.keystore.location", "ssl.truststore.location"), certificate),
    }
    users = [f"--add-scram=SCRAM-SHA-512=[name={user},password={PASSWORD}]" for user in [*ACCESS, "topics"]]

    def settings(user, password=PASSWORD, **changes):
        sasl = {"sasl.mechanism": "SCRAM-SHA-512", "sasl.username": user, "sasl.password": password}
        kafka = {"security.protocol": "SASL_SSL"} | sasl | client_properties(certificate)
        given = {"partitions": 2, "metrics_port": 0, "plan_wait_seconds": 1} | changes
        return Settings(bootstrap_servers=f"{HOST}:{secure}", kafka=kafka, **given)

    def created():
        with suppress(Unavailable):  # The node takes in new rules a moment after it has confirmed them.
            create_topics(cluster := Cluster(settings("topics")))
            return misfits(cluster) == []

    folder = tmp_path_factory.mktemp("secured")
    with KafkaNode(folder, port, properties, [f"--cluster-id={new_cluster_id()}", *users]) as node:
        cluster = Cluster(Settings(bootstrap_servers=node.address))
        for future in cluster.admin.create_acls(list(documented())).values():
            future.result()
        eventually(created)
        yield settings


def test_the_documented_access_is_enough(login, tmp_path):
    with ExitStack() as stack:
        workers = [
            stack.enter_context(Worker(name, login(name), tmp_path)) for name in ("builder", "scorer", "inference")
        ]
        planner, submitter, producer, replayer, console = (
            stack.enter_context(Client(login(user))) for user in ("plan", "submit", "your", "replaying", "console")
        )

        def ask(**fields):
            (answer,) = submitter.ask([make_request(**fields)], 90, lambda: [each.child.check() for each in workers])
            return answer

        assert ask().finding.reason == "unknown_plan"
        entry = planner.add_plan(make_plan())
        first = ask(request_id="urgent", urgency="urgent")
        assert (first.finding.indication, ask(**UNMENTIONED).finding.indication) == ("excluded", "escalated")
        assert replay.replay_escalations(replayer, "gold") == 1

        send_raw(producer, Topic.requests, b"\xff\xfe")
        assert replay.replay_dead_letters(replayer, eventually(lambda: replay.dead_letters(replayer))) == 1

        with serving(console, f"sqlite:///{tmp_path / 'console.db'}") as served:
            eventually(lambda: served.services.background.batches)
            assert console.ask_urgently([make_request("hook")], 60)
            fields = {"code": "E0601", "indication": "covered", "provision_id": "p1", "review_id": "v1"}
            console.publish(Correction(plan_id="gold", plan_version=entry.version, **fields))
            eventually(lambda: ask(**UNMENTIONED).finding.indication == "covered")
            assert served.services.background.failing == set()
        planner.activate("gold", first.versions.rule_set)

        for worker in workers:
            assert worker.metric("covertrace_broker_up") == 1
            assert worker.stop() == 0
            assert "authoriz" not in worker.log.read_text().lower()


def test_the_builder_can_read_no_request(login):
    with Client(login("builder")) as client:
        for topic in (Topic.requests, Topic.passages, Topic.rationales, Topic.dead_letters):
            with pytest.raises(Unavailable, match=r"not allowed|uthorization"):
                events(client, topic)


def test_a_wrong_password_is_named_and_not_shown(login):
    with pytest.raises(Unavailable, match="uthentication") as raised:
        Client(login("scorer", "a-wrong-one", broker_timeout_seconds=10))
    assert "a-wrong-one" not in str(raised.value)
