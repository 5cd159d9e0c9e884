"""On three nodes, every request is answered, and repeats agree, while agents and nodes are killed and restarted."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

from covertrace.local.kafka import KafkaNode, new_cluster_id
from covertrace.local.ports import HOST, await_listening, free_port
from covertrace.streams.client import Client
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from tests.streams.fakes import ACUPUNCTURE, HEARING_AID, UNMENTIONED, make_plan, make_request
from tests.streams.fixtures import QUICK_KAFKA, events, eventually, fresh_settings
from tests.streams.workers import Worker

REQUESTS = 100_000
SERVICES = [HEARING_AID, ACUPUNCTURE, UNMENTIONED, *({"code": str(27400 + n), "description": None} for n in range(50))]
ANSWERS = (Topic.rationales, Topic.escalations)
REPLICATED = {"offsets.topic.replication.factor": 3, "min.insync.replicas": 2}
QUICK_FENCING = {"broker.heartbeat.interval.ms": 500, "broker.session.timeout.ms": 4000}


@pytest.fixture
def nodes(tmp_path):
    ports = iter(list({free_port() for _ in range(12)}))
    controllers, formatting = {n: f"{HOST}:{next(ports)}" for n in (1, 2, 3)}, [f"--cluster-id={new_cluster_id()}"]
    voters = {"controller.quorum.voters": ",".join(f"{n}@{address}" for n, address in controllers.items())}
    made = {}
    with ExitStack() as stack:
        for number, port in zip(controllers, ports, strict=False):
            own = {"node.id": number, "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{controllers[number]}"}
            properties = QUICK_KAFKA | QUICK_FENCING | REPLICATED | voters | own
            node = made[number] = KafkaNode(tmp_path / f"node{number}", port, properties, formatting)
            node.launch()
            stack.callback(kill, node)
        for node in made.values():
            await_listening(node.child, node.port)
        eventually(lambda: Cluster(Settings(bootstrap_servers=made[1].address)).brokers == 3)
        yield made


def kill(node):
    node.child.process.kill()
    node.child.process.wait()


def partitions(client):
    topics = client.cluster.admin.list_topics(timeout=60).topics
    return {(name, number): each for name, topic in topics.items() for number, each in topic.partitions.items()}


def bring_back(client, node):
    node.start()
    eventually(lambda: all(len(each.isrs) == 3 for each in partitions(client).values()), 120)


def faults(client, nodes, workers, spares):
    """Each is done while a share of the requests is on its way."""

    def kill_leader():
        leader = nodes[partitions(client)[client.cluster.partitions(Topic.requests)[0]].leader]
        kill(leader)
        bring_back(client, leader)

    yield lambda: [(worker.kill(), worker.start()) for worker in workers]
    yield lambda: [spare.start() for spare in spares] and [spare.ready().stop() for spare in spares]
    yield kill_leader
    for node in nodes.values():
        yield lambda node=node: (node.stop(), bring_back(client, node))


def submit_slowly(client, requests):
    for start in range(0, len(requests), 500):
        client.submit(requests[start : start + 500])
        time.sleep(0.1)


def test_no_fault_loses_a_request_or_changes_an_answer(nodes, tmp_path):
    quick = {"session.timeout.ms": "10000", "heartbeat.interval.ms": "500"}
    servers = ",".join(node.address for node in nodes.values())
    settings = fresh_settings(servers, kafka=quick, broker_timeout_seconds=60, plan_wait_seconds=600)
    with ExitStack() as stack:
        client, sender = stack.enter_context(Client(settings)), stack.enter_context(ThreadPoolExecutor(1))
        workers = [stack.enter_context(Worker(name, settings, tmp_path)) for name in ("scorer", "inference", "builder")]
        # With no fixed name a worker leaves its groups when it stops.
        spares = [
            Worker(name, settings, tmp_path, "spare", COVERTRACE_INSTANCE_ID="") for name in ("scorer", "inference")
        ]
        steps = list(faults(client, nodes, workers, spares))
        tail = stack.enter_context(client.tail(*ANSWERS))
        client.add_plan(make_plan())
        for worker in workers:
            worker.ready()

        def answers_so_far():
            for worker in workers:
                worker.child.check()
            return sum(client.cluster.ends(ANSWERS).values())

        for step, fault in enumerate(steps):
            answered = answers_so_far()
            client.add_plan(make_plan(f"plan{step}"))
            share = [
                make_request(f"r{n}", "gold" if n % 11 else f"plan{step}", **SERVICES[n % len(SERVICES)])
                for n in range(step, REQUESTS, len(steps))
            ]
            sending = sender.submit(partial(submit_slowly, client, share))
            eventually(lambda before=answered: answers_so_far() > before, 120)
            fault()
            sending.result()

        seen = defaultdict(set)

        def finished():
            for worker in workers:
                worker.child.check()
            while answers := tail.read(0.2):
                for answer in answers:
                    seen[answer.request.request_id].add(
                        (answer.answer_id, answer.finding.reason, hash(repr(answer.finding)))
                    )
            return len(seen) == REQUESTS

        eventually(finished, 240)
        print(f"{answers_so_far() - REQUESTS} repeats in {len(steps)} faults")
        assert {len(answers) for answers in seen.values()} == {1}
        assert not {reason for answers in seen.values() for _, reason, _ in answers} & {
            "unknown_plan",
            "rules_not_ready",
        }
        assert events(client, Topic.dead_letters) == []
        assert len(client.catalog.rule_sets("gold")) == 1
