"""Real traffic through Apache Kafka and the three agents.

The first run in a --home builds and warms its plans, which later runs find there.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path

from confluent_kafka import TopicPartition

from benchmarks.stream import traffic
from benchmarks.stream.rig import ANSWERS, Rig
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.retrieval.retriever import Retriever
from covertrace.schemas.requests import Request
from covertrace.streams.kafka.config import LANE_PRODUCER, NO_STARVATION
from covertrace.streams.kafka.polling import take
from covertrace.streams.topics import Topic

RATE, SECONDS = 1000, 15
SOURCES = {"scorer": Topic.requests, "inference": Topic.passages}


def report(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def each_of(figures, scale=1.0, digits=0):
    return ", ".join(f"{name} {figure * scale:,.{digits}f}" for name, figure in figures.items())


def prepare(rig, documents, copies):
    """Add what is missing: each document first, and then its copies, so that their costs can be told apart."""
    catalog, scorer = rig.client.catalog, rig.workers["scorer"]

    def settle():
        """After a change of model or vocabulary, this waits for the old plans too."""
        plans = {each.plan_id for each in catalog.plans()}
        rig.until(lambda: {line["plan_id"] for line in scorer.lines("warmed")} >= plans, rest=1)
        list(rig.client.ask([Request(request_id=each, plan_id=each, code="99213") for each in plans], 3600))

    settle()
    for name in documents:
        plan = None
        for what, numbers in (("a document", range(1)), ("a near copy", range(1, copies))):
            if missing := [number for number in numbers if not catalog.plans(f"{name}/{number}")]:
                plan = plan or traffic.document(name)
                before = rig.cpu_seconds()
                for number in missing:
                    rig.client.add_plan(traffic.copy_of(plan, number))
                settle()
                report(f"CPU s to add {what} of {name}", each_of(rig.cpu_since(before), 1 / len(missing), 1))
    return [f"{name}/{number}" for name in documents for number in range(copies)]


def throughput(rig, requests, urgent):
    outputs, waits = rig.encoded(requests), []

    def ask_urgently():
        for request in urgent:
            asked = time.perf_counter()
            assert rig.client.ask_urgently([request], 60)
            waits.append(time.perf_counter() - asked)

    def ranked():
        return rig.workers["scorer"].metric("covertrace_rankings_total")

    before, earlier, started = rig.cpu_seconds(), ranked(), time.perf_counter()
    rig.pump(outputs, ask_urgently)
    seconds, used = time.perf_counter() - started, rig.cpu_since(before)
    report(f"Requests a second, of {len(outputs):,} sent at once", f"{len(outputs) / seconds:,.0f}")
    report("CPU µs a request", each_of(used, 1e6 / len(outputs)))
    report("Rankings made meanwhile", f"{ranked() - earlier:,.0f}")
    report(f"The slowest of {len(waits)} urgent requests meanwhile, ms", f"{1000 * max(waits):,.0f}")
    return {name: seconds / len(outputs) for name, seconds in used.items()}


def latency(rig, requests):
    """From when each request was due until a consumer has its answer, so that a late sender hides nothing."""
    outputs, cluster = rig.encoded(requests), rig.client.cluster
    producer, delays = cluster.producer(LANE_PRODUCER, **NO_STARVATION), []

    def send():
        """As a lane does: all that is due, whenever the broker has confirmed the last."""
        sent = 0
        while sent < len(outputs):
            ready = outputs[sent : int((time.perf_counter() - started) * RATE) + 1]
            for topic, key, value in ready:
                producer.produce(topic, value, key)
            sent += len(ready)
            producer.flush()
            time.sleep(0.005)

    with closing(cluster.consumer("reader")) as consumer, ThreadPoolExecutor(1) as sender:
        consumer.assign([TopicPartition(*partition, end) for partition, end in cluster.ends(ANSWERS).items()])
        producer.list_topics(outputs[0][0])
        consumer.poll(1.5)
        started = time.perf_counter()
        due = {key: started + number / RATE for number, (_, key, _) in enumerate(outputs)}
        sender.submit(send)
        while due:
            keys, now = [message.key() for message in take(consumer, 0.1)], time.perf_counter()
            delays += [1000 * (now - due.pop(key)) for key in keys if key in due]
    p99 = statistics.quantiles(delays, n=100)[98]
    report(f"At {RATE:,} a second: median and p99, ms", f"{statistics.median(delays):,.0f}; {p99:,.0f}")


def new_plan(rig):
    """A document that this home has never seen, from its PDF until every kind is answered."""
    name = next((each for each in traffic.LONG_DOCUMENTS if not rig.client.catalog.plans(each)), None)
    if name is None:
        return report("A new plan", "not measured: this home has seen every long document")
    kinds, started = Retriever(load_vocabulary()).kinds(), time.perf_counter()
    plan = traffic.document(name)
    report("Reading its PDF, s", f"{time.perf_counter() - started:.1f}")
    asked = [Request(request_id=code, plan_id=name, code=code, description=text) for code, text in kinds]
    before, started = rig.cpu_seconds(), time.perf_counter()
    rig.client.add_plan(plan)
    assert all(answer.versions.rule_set for answer in rig.client.ask(asked))
    what = f"A new plan of {plan.documents[0].pages} pages answers all {len(kinds):,} kinds, s"
    return report(what, f"{time.perf_counter() - started:.1f} (CPU: {each_of(rig.cpu_since(before), digits=1)})")


def beside_quix(rig, packages, starts, counts, ours):
    """Quix Streams reads the very records that each agent read, and is timed on as many, after as many."""
    for worker in rig.workers.values():
        worker.stop()
    search = [str(packages), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["COVERTRACE_RETRIEVER_DISK_CACHE"] = "0"  # Or it would find there the rankings that ours had to make.
    environment = os.environ | rig.settings.environment() | {"PYTHONPATH": os.pathsep.join(search)}

    def cpu_seconds(agent, style):
        group = f"quix-{uuid.uuid4().hex}"
        with closing(rig.client.cluster.consumer(group)) as consumer:
            places = [TopicPartition(*partition, offset) for partition, offset in starts[SOURCES[agent]].items()]
            consumer.commit(offsets=places, asynchronous=False)
        command = [sys.executable, "-m", "benchmarks.stream.quix", agent, style, group, *map(str, counts)]
        return json.loads(subprocess.check_output(command, env=environment))

    with ThreadPoolExecutor(2) as pair:  # Our agents also ran two at a time.
        runs = {case: pair.submit(cpu_seconds, *case) for case in product(SOURCES, ("events", "bytes"))}
        for (agent, style), run in runs.items():
            figures = f"{run.result() * 1e6:,.0f}, or {run.result() / ours[agent]:.1f} times ours"
            report(f"CPU µs a request of the {agent} on Quix Streams, given {style}", figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True, help="A folder of this benchmark's own.")
    parser.add_argument("--documents", type=int, default=len(traffic.DOCUMENTS))
    parser.add_argument("--copies", type=int, default=30)
    parser.add_argument("--requests", type=int, default=50_000, help="So many go first untimed, then as many timed.")
    parser.add_argument("--only", nargs="*", default=["throughput", "latency", "new-plan"], help="With none, prepare.")
    parser.add_argument("--quix", type=Path, help="A folder from `pip install --target FOLDER quixstreams==3.28.1`.")
    options, tag = parser.parse_args(), uuid.uuid4().hex[:8]
    os.environ["COVERTRACE_HOME"] = str(options.home.absolute())
    with ExitStack() as stack:
        rig = Rig(stack)
        plans = prepare(rig, traffic.DOCUMENTS[: options.documents], options.copies)
        starts = {topic: rig.client.cluster.ends([topic]) for topic in SOURCES.values()}
        if "throughput" in options.only:
            rig.pump(rig.encoded(traffic.lines(plans, options.requests, f"{tag}-first")))
            timed, urgent = traffic.lines(plans, options.requests, tag), list(traffic.lines(plans, 5, f"{tag}-urgent"))
            costs = throughput(rig, timed, urgent)
        if "latency" in options.only:
            latency(rig, traffic.lines(plans, RATE * SECONDS, f"{tag}-steady"))
        if "new-plan" in options.only:
            new_plan(rig)
        memory = {name: process.memory_info().rss for name, process in rig.processes.items()}
        report(f"MB of memory, with {len(plans)} plans", each_of(memory, 1e-6))
        if options.quix and "throughput" in options.only:
            beside_quix(rig, options.quix, starts, (options.requests, 2 * options.requests), costs)
    report("Cores, and their load", f"{os.cpu_count()}; {os.getloadavg()[0]:.1f}")


main()
