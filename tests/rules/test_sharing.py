"""Plans from one template, and codes of one kind, share findings, but only those that they would each have made."""

from itertools import product

import pytest
from msgspec.structs import replace

from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.decide.sharing import Findings
from covertrace.schemas.requests import Request
from tests.rules.typed import TypedPlan

TEMPLATE = """
## Benefits
### Surgery
We cover surgery. {G surgery}

You pay $100. {$}
### Hearing
We cover hearing aids for members under age 19. {GC hearing_aid ?child}
### Wigs
We cover wigs. {G wig}

## Exclusions
- Cosmetic surgery. {X cosmetic}
- Care from a provider outside the network. {X @out}
"""
CHANGES = [
    ("$100", "$250"),
    ("age 19", "age 26"),
    ("We cover wigs.", "We cover one wig."),
    ("Cosmetic surgery.", "Any cosmetic care."),
    ("a provider outside", "anyone outside"),
    ("- Cosmetic", "- Code 27447. {X}\n- Cosmetic"),
    ("- Cosmetic", "- Code 27446. {X}\n- Cosmetic"),
]
LINES = [
    Request(request_id="r", plan_id="p", code=code, age=age, network=network, facts=facts)
    for code, age, network, facts in product(
        ("27447", "27446", "V5261", "Q0000", "Q0001"), (None, 20), (None, "out_of_network"), ({}, {"cosmetic": True})
    )
]


def findings_of(typed, findings=None):
    """With no `findings`, each line has an assessor to itself."""
    rule_set, surgery, hearing = typed.rule_set, *(typed.ranking("covered", each) for each in ("surgery", "hearing"))
    return [
        Assessor(typed.plan, rule_set, typed.vocabulary, findings=findings).assess(
            line, hearing if line.code == "V5261" else surgery
        )
        for line in LINES
    ]


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_change_is_never_hidden_by_another_plans_finding(old, new):
    shared, changed = Findings(1000), TypedPlan(TEMPLATE.replace(old, new))
    before, after = findings_of(TypedPlan(TEMPLATE), shared), findings_of(changed, shared)
    assert after == findings_of(changed)
    if "wig" in old:
        assert all(first is second for first, second in zip(before, after, strict=True))
    else:
        assert after != before


def test_the_same_words_on_another_page_are_cited_there():
    shared, moved = Findings(1000), TypedPlan(TEMPLATE)
    moved.plan = replace(moved.plan, provisions=tuple(replace(each, page=9) for each in moved.plan.provisions))
    findings_of(TypedPlan(TEMPLATE), shared)
    assert {each.page for finding in findings_of(moved, shared) for each in finding.citations} == {9}
