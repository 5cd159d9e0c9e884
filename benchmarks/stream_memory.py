"""The agents' memory over a million requests or a thousand plans, and how two workers share one busy plan.

python -m benchmarks.stream_memory requests|plans|workers
"""

import psutil
from msgspec.structs import replace

from benchmarks.stream_rig import ANSWERS, parser, print_table, rig
from covertrace.streams.topics import Topic


def megabytes(workers):
    return [f"{psutil.Process(worker.child.process.pid).memory_info().rss / 2**20:.0f}" for worker in workers]


def pump(bench, requests):
    before = bench.count(ANSWERS)
    bench.await_count(ANSWERS, before + bench.client.submit(requests))


def requests(bench, workers):
    rows = []
    for step in range(1, 11):
        pump(bench, bench.requests(100_000, f"step{step}"))
        if step in (1, 2, 5, 10):
            rows.append([f"{step * 100_000:,}", *megabytes(workers)])
    print_table(["Requests", *(f"{worker.agent} MiB" for worker in workers)], rows)


def plans(bench, workers):
    """One document under many ids and versions, so that each is built, fetched, scored and compiled afresh."""
    rows, added = [], 0
    for total in (50, 100, 250, 500, 1000):
        names, added = [f"plan{number}" for number in range(added, total)], total
        for first in range(0, len(names), 25):  # The local broker sends a reader of one plan all the later ones too.
            for name in names[first : first + 25]:
                bench.client.add_plan(replace(bench.plan, plan_id=name, version=name))
            pump(bench, (replace(bench.services[0], plan_id=name) for name in names[first : first + 25]))
        rows.append([f"{total:,}", *megabytes(workers)])
        if total >= bench.options.most_plans:
            break
    print_table(["Plans", *(f"{worker.agent} MiB" for worker in workers)], rows)


def workers(bench, first):
    both = [*first[1:], *bench.start("scorer", "inference", name="two")]
    pump(bench, bench.requests(2000, "rebalanced"))
    topics = {"scorer": Topic.requests, "inference": Topic.passages}

    def handled():
        return [each.metric("covertrace_records_total", topic=topics[each.agent]) for each in both]

    before = handled()
    pump(bench, bench.requests(50_000))
    shares = [f"{(now - then) / 50_000:.0%}" for then, now in zip(before, handled(), strict=True)]
    print_table(["Agent", "First worker", "Second worker"], [["scorer", *shares[::2]], ["inference", *shares[1::2]]])


def main():
    cases, arguments = {case.__name__: case for case in (requests, plans, workers)}, parser(__doc__)
    arguments.add_argument("case", choices=cases)
    arguments.add_argument("--most-plans", type=int, default=1000)
    options = arguments.parse_args()
    with rig(options) as bench:
        started = bench.start("builder", "scorer", "inference")
        list(bench.client.ask(bench.services))
        cases[options.case](bench, started)


if __name__ == "__main__":
    main()
