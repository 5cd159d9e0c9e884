"""Each request-path agent on repeated codes, beside the same stage on bare confluent-kafka, Quix Streams and Faust.

    python -m benchmarks.stream_agents --quix-python PATH

PATH is the Python of an environment with quixstreams, which pins an older confluent-kafka than ours.
"""

import json
import signal
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from benchmarks.stream_rig import ANSWERS, cpu_seconds, parser, print_table, rig
from covertrace.local import processes
from covertrace.schemas import codec
from covertrace.schemas.answers import Escalation, Rationale
from covertrace.schemas.avro_types import schema_of
from covertrace.schemas.requests import Passages, Request
from covertrace.streams.kafka.config import CONSUMER, PRODUCER
from covertrace.streams.topics import Topic

ROUTES = {"scorer": (Topic.requests, (Topic.passages,)), "inference": (Topic.passages, ANSWERS)}
CONTENDERS = {  # The library, the style of stream_peer, and how many records take it a second or more.
    "covertrace": ("ours", "", 120_000),
    "bare confluent-kafka, no decoding": ("bare", "copied", 120_000),
    "bare confluent-kafka": ("bare", "whole", 30_000),
    "Quix Streams": ("quix", "whole", 30_000),
    "Quix Streams, joining bytes as we do": ("quix", "joined", 60_000),
    "Faust": ("faust", "whole", 12_000),
}


def real_events(options):
    """The passages and the answer of each code, from the real agents."""
    with rig(options) as bench:
        bench.start("builder", "scorer", "inference")
        answers = list(bench.client.ask(bench.services))
        with bench.client.tail(Topic.passages) as tail:
            passages = list(tail.drain())
    return {
        agent: {(event.request.code, event.request.description): event for event in events}
        for agent, events in (("scorer", passages), ("inference", answers))
    }


def start_peer(bench, python, peer, style, agent, events):
    known = []
    for (code, description), event in events.items():
        topic, _, value = bench.client.wire.output(event)
        ending = value.partition(codec.body(event.request))[2]
        known.append([code, description, topic, type(event).__name__, value.hex(), ending.hex()])
    job = {
        "agent": agent,
        "broker": bench.broker.address,
        "source": bench.client.cluster.names[ROUTES[agent][0]],
        "consumer": CONSUMER,
        "producer": PRODUCER,
        "style": style,
        "schemas": {event.__name__: schema_of(event) for event in (Request, Passages, Rationale, Escalation)},
        "known": known,
    }
    (bench.folder / "job.json").write_text(json.dumps(job))
    command = [python, str(Path(__file__).with_name("stream_peer.py")), peer, str(bench.folder / "job.json")]
    child = processes.Child(peer, command, log=bench.folder / "peer.log")
    bench.children.append(child)
    bench.stack.callback(processes.stop, [child], 0)
    return child


def measure(options, agent, contender, events):
    """Messages a second and CPU seconds a message, on a backlog that was put there while the warm worker was frozen."""
    sinks, (library, style, count) = ROUTES[agent][1], CONTENDERS[contender]
    with rig(options, paced=not options.direct) as bench:

        def send(requests):
            if agent == "inference":
                requests = (replace(events["scorer"][each.code, each.description], request=each) for each in requests)
            bench.client.deliver([bench.client.wire.output(request) for request in requests])

        if library == "ours":
            child = bench.start(*(["builder"] if agent == "inference" else []), agent)[-1].child
        else:
            python = options.quix_python if library == "quix" else sys.executable
            child = start_peer(bench, python, library, style, agent, events[agent])
        send([*bench.services, *bench.requests(2000, "warm")])
        bench.await_count(sinks, before := len(bench.services) + 2000)

        child.process.send_signal(signal.SIGSTOP)
        send(bench.requests(count))
        used, started = cpu_seconds(child.process.pid), time.perf_counter()
        child.process.send_signal(signal.SIGCONT)
        bench.await_count(sinks, before + count)
        return count / (time.perf_counter() - started), (cpu_seconds(child.process.pid) - used) / count


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--quix-python", help="Without it, Quix Streams is left out.")
    arguments.add_argument("--direct", action="store_true", help="Skip the relay that `up` puts before the broker.")
    options = arguments.parse_args()
    events, rows = real_events(options), []
    for agent in ROUTES:
        contenders = [name for name, (library, _, _) in CONTENDERS.items() if library != "quix" or options.quix_python]
        results = {name: measure(options, agent, name, events) for name in contenders}
        for name, (rate, cpu) in results.items():
            rows.append([agent, name, f"{rate:,.0f}", f"{cpu * 1e6:.0f}", f"{results['covertrace'][0] / rate:.2f}"])
    print_table(["Stage", "On", "Messages/s", "CPU µs a message", "Our rate over theirs"], rows)


if __name__ == "__main__":
    main()
