"""The rule sets that inference keeps in memory."""

import random

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.streams.agents import in_memory as module
from covertrace.streams.agents.assessors import Assessors
from covertrace.streams.agents.builder import Builder
from covertrace.streams.client import Client
from tests.streams.fakes import make_plan
from tests.streams.fixtures import fresh_settings


def test_near_copies_share_their_room_and_unlike_plans_push_each_other_out(broker, monkeypatch):
    monkeypatch.setattr(module, "_PLAN_BYTES", 25_000)
    monkeypatch.setattr(module, "_OWN_BYTES", 100)
    with Client(fresh_settings(broker, plans_in_memory=2)) as client:
        builder, assessors = Builder(client, load_vocabulary()), Assessors(client, load_vocabulary())

        def loaded(name, template):
            filler = [random.Random(template).randbytes(10_000).hex(), name]
            rules = builder.on_plan(client.add_plan(make_plan(name, filler=filler)))
            assert assessors.load(rules).assessor
            return rules

        copies = [loaded(f"copy{number}", 0) for number in range(6)]
        assert all(map(assessors.get, copies))
        unlike = [loaded(f"unlike{number}", number) for number in (1, 2, 3)]
        assert [bool(assessors.get(each)) for each in (*copies, *unlike)] == [False] * 7 + [True] * 2
