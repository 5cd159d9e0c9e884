"""Every request is answered, and repeats agree, while agents are killed, workers come and go and the broker restarts.

COVERTRACE_TEST_FAULT_REQUESTS=100000 makes it the long run, with three rounds of faults.
"""

import os
import signal
import time
from collections import defaultdict
from contextlib import ExitStack

import pytest

from covertrace.local.broker import LocalBroker
from covertrace.streams.client import Client
from covertrace.streams.topics import Topic
from tests.streams.fakes import ACUPUNCTURE, HEARING_AID, UNMENTIONED, make_plan, make_request
from tests.streams.fixtures import OTHER_BROKER, events, eventually, fresh_settings
from tests.streams.workers import Worker

REQUESTS = int(os.environ.get("COVERTRACE_TEST_FAULT_REQUESTS", 6000))
ROUNDS = 3 if REQUESTS >= 50_000 else 1
SERVICES = [HEARING_AID, ACUPUNCTURE, UNMENTIONED, *({"code": str(27400 + n), "description": None} for n in range(50))]
ANSWERS = (Topic.rationales, Topic.escalations)


@pytest.fixture
def local(tmp_path):
    """A broker of this test's own, which it may restart. None when the tests run against another."""
    if OTHER_BROKER:
        yield None
    else:
        with LocalBroker(tmp_path) as own:
            yield own


def faults(workers, spares, local):
    """Each is done while a share of the requests is on its way."""
    for worker in workers:
        yield lambda worker=worker: (worker.kill(), worker.start())
    yield lambda: [spare.start() for spare in spares] and [spare.ready() for spare in spares]
    yield lambda: [spare.stop() for spare in spares]
    if local:
        yield lambda: restart(local, workers)


def restart(local, workers):
    """The local broker acknowledges, and then loses, what reaches it while it stops. So nothing may, just then."""
    for worker in workers:
        worker.child.process.send_signal(signal.SIGSTOP)
    time.sleep(0.5)
    local.stop()
    for worker in workers:
        worker.child.process.send_signal(signal.SIGCONT)
    time.sleep(2)
    local.start()


def test_no_fault_loses_a_request_or_changes_an_answer(local, tmp_path):
    quick = {"session.timeout.ms": "10000", "heartbeat.interval.ms": "500"}
    settings = fresh_settings(OTHER_BROKER or local.address, kafka=quick, broker_timeout_seconds=60)
    with ExitStack() as stack:
        client = stack.enter_context(Client(settings))
        workers = [stack.enter_context(Worker(name, settings, tmp_path)) for name in ("scorer", "inference", "builder")]
        # With no fixed name a worker leaves its groups when it stops.
        spares = [
            Worker(name, settings, tmp_path, "spare", COVERTRACE_INSTANCE_ID="") for name in ("scorer", "inference")
        ]
        steps = [fault for _ in range(ROUNDS) for fault in faults(workers, spares, local)]
        tail = stack.enter_context(client.tail(*ANSWERS))
        client.add_plan(make_plan())
        for worker in workers:
            worker.ready()

        for step, fault in enumerate(steps):
            answered = sum(client.cluster.ends(ANSWERS).values())
            client.add_plan(make_plan(f"plan{step}"))
            client.submit(
                make_request(f"r{n}", "gold" if n % 11 else f"plan{step}", **SERVICES[n % len(SERVICES)])
                for n in range(step, REQUESTS, len(steps))
            )
            eventually(lambda before=answered: sum(client.cluster.ends(ANSWERS).values()) > before, 120)
            fault()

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

        eventually(finished, 60 * ROUNDS)
        print(f"{sum(client.cluster.ends(ANSWERS).values()) - REQUESTS} repeats in {len(steps)} faults")
        assert {len(answers) for answers in seen.values()} == {1}
        assert {reason for answers in seen.values() for _, reason, _ in answers} <= {
            None,
            "plan_silent",
            "unknown_code",
        }
        assert events(client, Topic.dead_letters) == []
        assert len(client.catalog.rule_sets("gold")) == 1
