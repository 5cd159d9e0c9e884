"""One of our agents on Quix Streams: AGENT STYLE GROUP FIRST LAST. It prints the CPU seconds for each timed record.

With the style "events" it is written as a stream app usually is: each event is decoded whole, given to the retriever's
or the assessor's function, and its result encoded whole. With "bytes" it calls our whole stage, so only the runtime
differs.
"""

import gc
import os
import sys
import threading
import time
from datetime import UTC, datetime
from functools import cache
from itertools import count
from types import SimpleNamespace

from quixstreams import Application

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.payer.apply.lookup import NO_DOCUMENTS
from covertrace.models.retrieval.retriever import Retriever
from covertrace.schemas import codec
from covertrace.schemas.answers import Versions, answer
from covertrace.schemas.requests import Passages, Ranking, Request
from covertrace.streams.agents.answering import Answering
from covertrace.streams.agents.inference import Inference
from covertrace.streams.agents.process import YOUNG_OBJECTS
from covertrace.streams.agents.ranker import Need, Ranker
from covertrace.streams.agents.rankings import Rankings
from covertrace.streams.agents.scorer import Scorer
from covertrace.streams.client import Client
from covertrace.streams.kafka.config import CONSUMER, LANE_PRODUCER, NO_STARVATION
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from covertrace.streams.validation import checked


def from_stage(stage):
    return lambda value: next(stage([SimpleNamespace(value=lambda: value)]))[-1][2]


def scorer(client, vocabulary):
    retriever = Retriever(vocabulary)
    rankings = Rankings(client, made_by=(retriever.model_version, vocabulary.version))
    rankings.catch_up()
    ranker = Ranker(retriever, client, rankings, vocabulary)
    for entry in client.catalog.plans():
        ranker.prepare(entry)  # As ours has done before it is timed.
    decoded = cache(lambda ranking: codec.read_whole(ranking, Ranking))

    def rank(entry, request):
        kind = retriever.kind(request.code, request.description)
        if not (scored := rankings.get(entry.version, kind)):
            ranker.rank(entry, {kind: (request.code, request.description)}, Need.backlog)
        return decoded((scored or rankings.get(entry.version, kind)).removeprefix(codec.string(entry.version)))

    def events(value):
        request = checked(codec.decode(value, Request))
        entry = client.catalog.choose(request.plan_id, request.service_date)
        ranking = rank(entry, request)
        return codec.encode(Passages(request=request, plan_version=entry.version, ranking=ranking))

    agent = Scorer(client, retriever, ranker, rankings)
    known, ranking = from_stage(agent.known), from_stage(agent.stages[Topic.scorer_backlog])

    def whole_stage(value):
        output = known(value)
        return output if output.startswith(codec.header(Passages)) else ranking(value)

    return Topic.requests, events, whole_stage


def inference(client, vocabulary):
    answering = Answering(client, vocabulary)
    agent = Inference(client, answering, threading.Event())
    agent.load()

    def events(value):
        given = codec.decode(value, Passages)
        rules = client.catalog.active(given.request.plan_id, given.plan_version)
        finding = answering.assessors.load(rules).assessor.assess(given.request, given.ranking, NO_DOCUMENTS)
        versions = Versions(plan=rules.plan_version, rule_set=rules.version, model=given.ranking.model_version)
        return codec.encode(answer(given.request, versions, finding, datetime.now(UTC)))

    return Topic.passages, events, from_stage(agent.loaded)


def main(agent, style, group, first, last):
    gc.set_threshold(YOUNG_OBJECTS)
    client, numbers, marks = Client(Settings()), count(1), []
    client.catalog.catch_up = lambda: None  # Ours does it once for a batch, and here each record is one.
    source, events, whole_stage = {"scorer": scorer, "inference": inference}[agent](client, load_vocabulary())

    def clock(_):
        if next(numbers) in (first, last):
            marks.append(time.process_time())
            if len(marks) == 2:
                print((marks[1] - marks[0]) / (last - first), flush=True)
                os._exit(0)

    app = Application(
        client.settings.bootstrap_servers,
        consumer_group=client.cluster.group(group),
        consumer_extra_config=CONSUMER,
        producer_extra_config=LANE_PRODUCER | NO_STARVATION | {"linger.ms": 40},  # It sends no bursts, so must wait.
        loglevel=None,
    )
    frame = app.dataframe(app.topic(client.cluster.names[source], value_deserializer="bytes"))
    frame = frame.apply(events if style == "events" else whole_stage).update(clock)
    frame.to_topic(app.topic("quix-output", value_serializer="bytes"))
    app.run()


main(*sys.argv[1:4], *map(int, sys.argv[4:]))
