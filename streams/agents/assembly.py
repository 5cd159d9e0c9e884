"""Putting each agent together. Each imports only its own models: inference, neither torch nor openai."""

import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.streams import metrics
from covertrace.streams.client import Client
from covertrace.streams.kafka.runtime import Lane
from covertrace.streams.kafka.stages import Stage
from covertrace.streams.topics import Topic


class Loop(Protocol):
    """Something that consumes until it is told to stop."""

    joined: bool

    def run(self) -> None: ...


@dataclass
class Parts:
    """An agent's loops, and the consumer group of each topic that they read."""

    loops: Sequence[Loop]
    groups: Mapping[Topic, str]
    measure: Callable[[], None]
    load: Callable[[], None] = lambda: None


class Staged(Protocol):
    stages: dict[Topic, Stage]

    def load(self) -> None: ...
    def measure(self) -> None: ...


def in_lanes(client: Client, agent: Staged, stop: threading.Event) -> Parts:
    """Each stage of an agent in its own lane, whose consumer group is named after its topic."""
    name = client.settings.instance_id or uuid.uuid4().hex
    lanes = [Lane(client.cluster, topic, stage, stop, name) for topic, stage in agent.stages.items()]
    return Parts(lanes, {topic: topic for topic in agent.stages}, agent.measure, agent.load)


def scorer(client: Client, stop: threading.Event) -> Parts:
    from covertrace.models.retrieval.retriever import Retriever
    from covertrace.streams.agents.scorer import Scorer

    return in_lanes(client, Scorer(client, Retriever(load_vocabulary())), stop)


def inference(client: Client, stop: threading.Event) -> Parts:
    from covertrace.models.rules.assessor import Assessor
    from covertrace.streams.agents.answering import Answering
    from covertrace.streams.agents.inference import Inference

    vocabulary = load_vocabulary()
    answering = Answering(client, vocabulary.version, lambda plan, rules: Assessor(plan, rules, vocabulary))
    return in_lanes(client, Inference(client, answering, stop), stop)


def builder(client: Client, stop: threading.Event) -> Parts:
    from covertrace.streams.agents.builder import Builder
    from covertrace.streams.agents.faust_app import GROUP, BuilderApp

    logic = Builder(client, load_vocabulary())
    app = BuilderApp(client, logic, stop)
    return Parts([app], dict.fromkeys(app.topics, GROUP), logic.measure, logic.load)


Assemble = Callable[[Client, threading.Event], Parts]
ASSEMBLE: dict[metrics.Agent, Assemble] = {"scorer": scorer, "inference": inference, "builder": builder}
