"""The whole pipeline, broker included: its throughput, and its latency at 1,000 requests a second.

python -m benchmarks.stream_pipeline
"""

import statistics
import threading
import time
from itertools import islice

from msgspec.structs import replace

from benchmarks.stream_rig import ANSWERS, cpu_seconds, parser, print_table, rig
from covertrace.schemas import codec
from covertrace.streams.kafka.polling import take
from covertrace.streams.topics import Topic

LATEST = {"auto.offset.reset": "latest"}
RATE, SECONDS, FLOOD, BURST = 1000, 15, 100_000, 2000


def mean_size(bench, topic):
    with bench.client.tail(topic) as tail:
        return statistics.fmean([len(codec.encode(event)) for event in islice(tail.drain(), 500)] or [0])


def throughput(bench, workers):
    outputs = [bench.client.wire.output(request) for request in bench.requests(FLOOD, "flood")]
    pids = {worker.agent: worker.child.process.pid for worker in workers} | {"broker": bench.broker.child.process.pid}
    used, before = {name: cpu_seconds(pid) for name, pid in pids.items()}, bench.count(ANSWERS)
    started = time.perf_counter()
    bench.client.deliver(outputs)
    bench.await_count(ANSWERS, before + FLOOD)
    rate = FLOOD / (time.perf_counter() - started)
    costs = ", ".join(f"{name} {(cpu_seconds(pid) - used[name]) / FLOOD * 1e6:.0f}" for name, pid in pids.items())
    size = ", ".join(f"{topic} {mean_size(bench, topic):.0f}" for topic in (Topic.requests, Topic.passages, *ANSWERS))
    print_table(["Requests/s", "CPU µs a request", "Bytes a record"], [[f"{rate:,.0f}", costs, size]])


def latency(bench, tag, disturb):
    """From when each request was due until a consumer has its answer, so that a late sender hides nothing."""
    outputs = [bench.client.wire.output(request) for request in bench.requests(RATE * SECONDS, tag)]
    producer, consumer = bench.client.cluster.producer(), bench.client.cluster.consumer(tag, **LATEST)
    consumer.subscribe([bench.client.cluster.names[topic] for topic in ANSWERS])
    while not consumer.assignment():
        consumer.poll(0.1)
    consumer.poll(1)
    disturbance, started = threading.Timer(2, disturb), time.perf_counter()
    due = {key: started + number / RATE for number, (_, key, _) in enumerate(outputs)}
    disturbance.start()
    sent, delays = 0, []
    while due:
        while sent < len(outputs) and sent <= (time.perf_counter() - started) * RATE:
            topic, key, value = outputs[sent]
            producer.produce(topic, value, key)
            sent += 1
        producer.poll(0)
        keys, now = [message.key() for message in take(consumer, 0.002)], time.perf_counter()
        delays += [1000 * (now - due.pop(key)) for key in keys if key in due]
    disturbance.join()
    producer.flush()
    consumer.close()
    return [f"{each:.0f}" for each in (statistics.median(delays), statistics.quantiles(delays, n=100)[98], max(delays))]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--direct", action="store_true", help="Skip the relay that `up` puts before the broker.")
    options = arguments.parse_args()
    with rig(options, paced=not options.direct) as bench:
        workers = bench.start("builder", "scorer", "inference")
        list(bench.client.ask([*bench.services, *bench.requests(2000, "warm")]))
        never_seen = f"{time.time():.0f}"

        def new_plan():
            bench.client.add_plan(replace(bench.plan, plan_id="silver", version=never_seen))
            bench.client.submit(replace(each, plan_id="silver") for each in bench.services)

        novel = [  # Encoded now, since this process also times the repeats.
            bench.client.wire.output(replace(each, description=f"{each.description} {never_seen}{number}"))
            for number, each in enumerate(bench.requests(BURST, "novel"))
        ]

        def new_codes():
            bench.client.deliver(novel)

        throughput(bench, workers[1:])
        cases = {
            "Nothing": lambda: None,
            "A new plan and its first requests": new_plan,
            f"{BURST:,} new codes": new_codes,
        }
        rows = [
            [name, *latency(bench, f"case{number}", disturb)] for number, (name, disturb) in enumerate(cases.items())
        ]
        print_table([f"Beside {RATE:,} repeats a second", "Median ms", "p99 ms", "Worst ms"], rows)


if __name__ == "__main__":
    main()
