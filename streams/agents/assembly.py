"""Putting each agent together. Each imports only its own models: inference, neither torch nor openai."""

import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.streams import metrics
from covertrace.streams.agents.ranker import Ranker, Ranks
from covertrace.streams.agents.rankings import Rankings
from covertrace.streams.agents.scorer import Scorer
from covertrace.streams.agents.warming import Warming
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
    close: Callable[[], None] = lambda: None


def in_lanes(client: Client, stages: Mapping[Topic, Stage], stop: threading.Event) -> dict[Topic, Lane]:
    """Each stage of an agent in its own lane, whose consumer group is named after its topic."""
    name = client.settings.instance_id or uuid.uuid4().hex
    return {topic: Lane(client.cluster, topic, stage, stop, name) for topic, stage in stages.items()}


def scorer(client: Client, stop: threading.Event, retriever: Ranks | None = None) -> Parts:
    from covertrace.models.retrieval.retriever import Retriever
    from covertrace.models.retrieval.settings import Settings

    vocabulary = load_vocabulary()
    retriever = retriever or Retriever(vocabulary, Settings(memory_cache=1))  # Rankings is our cache.
    rankings = Rankings(client, made_by=(retriever.model_version, vocabulary.version))
    rankings.catch_up()
    ranker = Ranker(retriever, client, rankings, vocabulary)
    agent = Scorer(client, retriever, ranker, rankings)
    lanes = in_lanes(client, agent.stages, stop)
    warming = Warming(client, retriever, ranker, rankings, lambda: lanes[Topic.scorer_backlog].owned, stop)
    return Parts(
        [*lanes.values(), warming], {topic: topic for topic in lanes}, agent.measure, agent.load, rankings.close
    )


def inference(client: Client, stop: threading.Event) -> Parts:
    from covertrace.streams.agents.answering import Answering
    from covertrace.streams.agents.inference import Inference

    agent = Inference(client, Answering(client, load_vocabulary()), stop)
    lanes = in_lanes(client, agent.stages, stop)
    return Parts([*lanes.values()], {topic: topic for topic in lanes}, agent.measure, agent.load)


def builder(client: Client, stop: threading.Event) -> Parts:
    from covertrace.streams.agents.builder import Builder
    from covertrace.streams.agents.faust_app import GROUP, BuilderApp

    logic = Builder(client, load_vocabulary())
    app = BuilderApp(client, logic, stop)
    return Parts([app], dict.fromkeys(app.topics, GROUP), logic.measure, logic.load)


Assemble = Callable[[Client, threading.Event], Parts]
ASSEMBLE: dict[metrics.Agent, Assemble] = {"scorer": scorer, "inference": inference, "builder": builder}
