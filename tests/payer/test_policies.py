import pytest

from benchmarks import payer as benchmark
from covertrace.models.payer.apply.lookup import IndexedDocument

POLICY = """# Sleep surgery

## Palate surgery

Palate surgery is considered medically necessary when all of the following are met:

1. The member is 18 years of age or older; and
2. At least two of the following:
   - Hypertension
   - Daytime sleepiness
   - A failed trial of CPAP
3. Narrowing is seen behind the palate.

Note: A dentist's opinion is welcome.

## Nerve stimulation

Nerve stimulation is medically necessary for the following:

- An index of 15 or more; or
- Down syndrome

Tongue suspension (41512) is considered investigational.

## Codes

Listing a code does not mean that it is a covered or non-covered service.

Codes covered if criteria are met:

| Code | Description | Comment |
|---|---|---|
| 42145 | Surgery of the palate | |
| 64582 | Implant for nerve stimulation | Not covered if used to report a trial |

Diagnoses covered if criteria are met:

| ICD-10 | Description |
|---|---|
| G47.30 - G47.39 | Sleep apnea |

Diagnoses not covered:

| ICD-10 | Description |
|---|---|
| R06.83 | Snoring |

Other codes related to this policy:

| Code | Description |
|---|---|
| 95810 | Sleep study |

## Background

In one study, surgery (42140) was considered medically necessary when snoring was loud.
"""


def test_criteria_are_a_tree_of_quotations(read):
    palate, nerve = read("policy.md", POLICY, "policy").statements
    assert [(each.depth, each.joins, each.at_least) for each in palate.criteria] == [
        (0, "all_of", 1),
        (1, None, 1),
        (1, "one_of", 2),
        *[(2, None, 1)] * 3,
        (1, None, 1),
    ]
    assert palate.criteria[1].min_age == 18
    assert [each.joins for each in nerve.criteria] == ["one_of", None, None]
    assert all(each.excerpt.text.lstrip("•123. ") in POLICY for each in (*palate.criteria, *nerve.criteria))


def test_each_code_gets_its_own_statements_and_diagnoses(read):
    document = read("policy.md", POLICY, "policy")
    indexed = IndexedDocument("policy", document)
    codes = ("42145", "64582", "41512", "95810", "42140")
    assert {code: [(each.status, each.statements) for each in indexed.listings(code)] for code in codes} == {
        "42145": [("has_criteria", (0,))],
        "64582": [("has_criteria", (1,)), ("not_covered", ())],
        "41512": [("not_covered", ())],
        "95810": [],
        "42140": [],
    }
    section = document.sections[indexed.listings("42145")[0].section]
    assert (section.diagnoses.diagnoses[0].last, section.barred_diagnoses.diagnoses[0].first) == ("G4739", "R0683")


def test_a_policy_with_no_criteria_that_can_be_read_says_so(read):
    document = read("policy.csv", "Code,Name\n42145,Palate\n", "policy")
    assert [each.code for each in document.diagnostics] == ["NO_CRITERIA"]


real = pytest.mark.skipif(not benchmark.POLICIES.is_dir(), reason="needs ../shared")


@real
@pytest.mark.parametrize("labels", sorted(benchmark.LABELS.glob("*.tsv")), ids=lambda path: path.stem)
def test_real_lists_agree_with_a_blind_sample(labels):
    _, faults = benchmark.score_list(labels)
    assert (faults["listed"], faults["no"]) == ([], [])


@real
@pytest.mark.parametrize("labels", sorted(benchmark.LABELS.glob("*.toml")), ids=lambda path: path.stem)
def test_real_policies_agree_with_a_blind_reading(labels):
    count, wrong = benchmark.score_policy(labels)
    assert len(wrong) <= 0.1 * count
