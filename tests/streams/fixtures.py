"""A broker, and the agents in threads. Other areas' tests import these too."""

import os
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from covertrace.local.broker import LocalBroker
from covertrace.local.kafka import KafkaNode
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.reviews import Correction, SignOff
from covertrace.streams.agents import assembly as assemble
from covertrace.streams.agents.builder import Builder
from covertrace.streams.agents.process import AgentThreads
from covertrace.streams.client import Client
from covertrace.streams.kafka.provisioning import create_topics
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from tests.streams.fakes import OverlapRetriever

OTHER_BROKER = os.environ.get("COVERTRACE_TEST_BOOTSTRAP_SERVERS")
QUICK_KAFKA = {
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.backoff.ms": 200,
    "log.flush.interval.messages": 10**9,
}


def eventually(condition, seconds=60):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def events(client, topic):
    """Everything that is on a topic now."""
    with client.tail(topic) as tail:
        return list(tail.drain())


def send_raw(client, topic, *values):
    """Put bytes on one partition, as another producer might."""
    client.deliver([(client.cluster.names[topic], b"raw", value) for value in values])


def new_prefix():
    return f"test-{uuid.uuid4().hex[:8]}."


def fresh_settings(address, **changes):
    """Settings whose topics exist and are empty."""
    given = {"topic_prefix": new_prefix(), "partitions": 3, "metrics_port": 0} | changes
    made = Settings(bootstrap_servers=address, **given)
    with Client(made) as creator:
        create_topics(creator.cluster)
    return made


@pytest.fixture(scope="session")
def broker(request, tmp_path_factory):
    """The address of the broker in memory; with --kafka, of a Kafka node; or COVERTRACE_TEST_BOOTSTRAP_SERVERS."""
    if OTHER_BROKER:
        yield OTHER_BROKER
        return
    folder = tmp_path_factory.mktemp("broker")
    with (
        KafkaNode(folder, properties=QUICK_KAFKA) if request.config.getoption("--kafka") else LocalBroker(folder) as own
    ):
        yield own.address
        own.child.process.kill()


@pytest.fixture
def settings(broker):
    return fresh_settings(broker)


@pytest.fixture
def client(settings):
    with Client(settings) as connected:
        yield connected


@contextmanager
def in_threads(settings, parts):
    """Run an agent in this process. `parts` is given a client and the event that stops it."""
    stop = threading.Event()
    with Client(settings) as own:
        running = AgentThreads(own, parts(own, stop), stop)
        running.start()
        try:
            yield running
        finally:
            assert running.finish()


def scorer_with(retriever):
    return lambda own, stop: assemble.scorer(own, stop, retriever)


def builder_without_faust(own, stop):
    builder = Builder(own, load_vocabulary())
    handlers = {PlanVersion: builder.on_plan, Correction: builder.on_correction, SignOff: builder.on_sign_off}

    def run():
        with own.tail(Topic.plans, Topic.corrections, Topic.sign_offs) as tail:
            while not stop.is_set():
                for event in tail.read(0.05):
                    handlers[type(event)](event)
                for entry in builder.unchecked():
                    builder.renew(entry)

    return assemble.Parts([SimpleNamespace(run=run, joined=True)], {}, builder.measure)


@pytest.fixture
def agents(settings):
    """All three agents, with real rules and a retriever that needs no model. It gives the retriever."""
    retriever = OverlapRetriever()
    with ExitStack() as stack:
        for parts in (scorer_with(retriever), assemble.inference, builder_without_faust):
            stack.enter_context(in_threads(settings, parts))
        yield retriever
