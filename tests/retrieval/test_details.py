"""Authorization and limits go to the service that they are stated for, with the shipped model."""

import pytest

from covertrace.models.retrieval.retriever import Retriever
from tests.retrieval.samples import TEXTS, plan_of

MORE = [
    ("benefit", "Chiropractic care", "We cover chiropractic care. It is limited to 20 visits each year."),
    ("benefit", "Speech therapy", "We cover speech therapy. It is limited to 30 visits each year."),
    ("benefit", "Advanced imaging", "We cover MRI scans. Prior authorization is required."),
    ("benefit", "Dialysis", "We cover dialysis. Prior authorization is not required for dialysis."),
]
PLAN = plan_of([*TEXTS, *MORE])


@pytest.fixture(scope="module")
def rank(vocabulary):
    retriever = Retriever(vocabulary)
    return lambda code: next(retriever.rank(PLAN, [(code, None)]))


def headings(passages):
    by_id = {provision.id: provision.heading[0] for provision in PLAN.provisions}
    return {by_id[passage.provision_id] for passage in passages}


@pytest.mark.parametrize(
    ("code", "wanted"), [("98941", {"Chiropractic care"}), ("92507", {"Speech therapy"}), ("85025", set())]
)
def test_a_limit_that_names_no_service_goes_with_its_own_benefit_alone(rank, code, wanted):
    assert headings(rank(code).limits) == wanted


@pytest.mark.parametrize(
    ("code", "wanted"), [("70551", {"Advanced imaging"}), ("90935", {"Dialysis"}), ("85025", set())]
)
def test_a_requirement_or_a_waiver_is_found_for_its_own_service_alone(rank, code, wanted):
    assert headings(rank(code).authorization) == wanted
