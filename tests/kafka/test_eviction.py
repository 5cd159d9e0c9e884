"""Workers that share their work, and that die or freeze without leaving their groups."""

import signal
from contextlib import ExitStack

from covertrace.streams.client import Client
from covertrace.streams.topics import Topic
from tests.streams.fakes import OverlapRetriever, make_plan, make_request
from tests.streams.fixtures import events, eventually, fresh_settings, in_threads, scorer_with
from tests.streams.test_scorer import KINDS
from tests.streams.workers import Worker

SHORT_SESSIONS = {"session.timeout.ms": "4000", "heartbeat.interval.ms": "300"}


def pair(stack, agent, settings, folder):
    """Two workers with no instance id, so that only an eviction can free their partitions."""
    return [stack.enter_context(Worker(agent, settings, folder, name, COVERTRACE_INSTANCE_ID="")) for name in "ab"]


def holdings(*workers):
    """How many partitions of the requests each worker was last given."""
    given = [[line for line in worker.lines("assigned") if line["topic"] == Topic.requests] for worker in workers]
    return [len(lines[-1]["partitions"]) if lines else 0 for lines in given]


def test_the_work_of_a_frozen_and_then_of_a_killed_worker_goes_to_the_other(broker, tmp_path):
    with ExitStack() as stack:
        client = stack.enter_context(Client(fresh_settings(broker, partitions=4, kafka=SHORT_SESSIONS)))
        first, second = pair(stack, "scorer", client.settings, tmp_path)
        stack.callback(first.child.process.send_signal, signal.SIGCONT)
        client.add_plan(make_plan())
        sent = set()

        def outlast(name, fault):
            eventually(lambda: holdings(first, second) == [2, 2])
            ids = [f"{name}{number}" for number in range(2000)]
            client.submit(map(make_request, ids[:1000]))
            fault()
            client.submit(map(make_request, ids[1000:]))
            sent.update(ids)
            eventually(lambda: {each.request.request_id for each in events(client, Topic.passages)} == sent)

        outlast("frozen", lambda: first.child.process.send_signal(signal.SIGSTOP))
        assert holdings(second) == [4]
        first.child.process.send_signal(signal.SIGCONT)
        outlast("killed", second.kill)
        assert holdings(first) == [4]
        eventually(lambda: client.cluster.lag(Topic.requests, Topic.requests) == 0)


def test_a_standby_builder_takes_over_from_one_that_is_killed(broker, tmp_path):
    with ExitStack() as stack:
        client = stack.enter_context(Client(fresh_settings(broker, kafka=SHORT_SESSIONS)))
        builders = [worker.ready() for worker in pair(stack, "builder", client.settings, tmp_path)]
        before = client.add_plan(make_plan("before"))
        eventually(lambda: client.catalog.status(before) == "active")
        eventually(lambda: client.cluster.lag("builder", Topic.plans) == 0)
        standby, working = sorted(builders, key=lambda builder: len(builder.lines("built")))

        working.kill()
        after = client.add_plan(make_plan("after"))
        eventually(lambda: standby.child.check() or client.catalog.status(after) == "active")
        assert [line["plan_id"] for line in standby.lines("built")] == ["after"]


def test_the_first_plan_is_built_though_it_comes_during_a_rebalance(broker, tmp_path):
    # Faust's own setting keeps the partitions paused for long enough that the plan arrives meanwhile.
    slow = {"COVERTRACE_INSTANCE_ID": "", "STREAM_RECOVERY_DELAY": "1.5"}
    with ExitStack() as stack:
        client = stack.enter_context(Client(fresh_settings(broker, kafka=SHORT_SESSIONS)))
        first = stack.enter_context(Worker("builder", client.settings, tmp_path, "a", **slow)).ready()
        stack.enter_context(Worker("builder", client.settings, tmp_path, "b", **slow))
        eventually(lambda: "it is rebalancing" in first.log.read_text())
        entry = client.add_plan(make_plan())
        eventually(lambda: client.catalog.status(entry) == "active")


def test_two_scorers_divide_the_warming(broker, caplog):
    caplog.set_level("INFO", "covertrace")
    settings = fresh_settings(broker, partitions=2, kafka={"heartbeat.interval.ms": "200"})
    one, two = OverlapRetriever(kinds=KINDS), OverlapRetriever(kinds=KINDS)

    def shares():
        assigned = [each for each in caplog.records if each.msg == "assigned" and each.topic == Topic.scorer_backlog]
        return [len(each.partitions) for each in assigned[-2:]]

    with Client(settings) as client, in_threads(settings, scorer_with(one)), in_threads(settings, scorer_with(two)):
        eventually(lambda: shares() == [1, 1])
        for number in range(6):
            client.add_plan(make_plan(f"plan{number}", filler=[str(number)]))
        eventually(lambda: caplog.messages.count("warmed") == 6)
    assert one.asked
    assert two.asked
    assert len(one.asked + two.asked) == 6 * len(KINDS)
