"""A plan from a known template takes over rankings, but only those that it would have been given anyway."""

import pytest
from msgspec.structs import replace

from covertrace.models.clauses.retyping import current
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from tests.retrieval.samples import QUERIES, FixedScorer, plan_of

HEARING_AIDS, DEFINITION = 4, 7


def reworded(provision):
    return replace(provision, text=provision.text.replace("hearing aids", "a wheelchair"))


def doubted(provision):
    return replace(provision, clauses=tuple(replace(each, chances={"excludes": 0.3}) for each in provision.clauses))


def renamed(provision):
    return replace(provision, id="another")


def changed(plan, place, change):
    provisions = tuple(change(each) if at == place else each for at, each in enumerate(plan.provisions))
    return replace(plan, version="changed", provisions=provisions)


@pytest.fixture(scope="module")
def template(vocabulary):
    return current(plan_of(), vocabulary)


def retriever(vocabulary):
    return Retriever(vocabulary, Settings(), FixedScorer())


@pytest.mark.parametrize("change", [reworded, doubted, renamed])
def test_a_change_is_never_hidden_by_the_templates_ranking(vocabulary, template, change):
    knowing, copy = retriever(vocabulary), changed(template, HEARING_AIDS, change)
    before, after = list(knowing.rank(template, QUERIES)), list(knowing.rank(copy, QUERIES))
    assert after == list(retriever(vocabulary).rank(copy, QUERIES))
    assert after != before


def test_a_change_that_no_ranking_reads_costs_none(vocabulary, template):
    knowing, copy = retriever(vocabulary), changed(template, DEFINITION, renamed)
    before, after = list(knowing.rank(template, QUERIES[:-1])), list(knowing.rank(copy, QUERIES[:-1]))
    assert all(first is second for first, second in zip(before, after, strict=True))


def test_an_unlisted_codes_ranking_is_reused_whatever_numbers_its_description_has(vocabulary, template):
    knowing, copy = retriever(vocabulary), changed(template, DEFINITION, renamed)
    (first,) = knowing.rank(template, [("E1399", "Gizmo, ref 1234")])
    second, other = knowing.rank(copy, [("E1399", "GIZMO, REF 2026-01-02"), ("E1399", "Doodad, ref 1234")])
    assert first is second
    assert first is not other
