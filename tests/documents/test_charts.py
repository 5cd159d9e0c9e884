"""Tables, in which the column gives the answer."""

import pytest

from covertrace.schemas.base import InputError
from tests.documents.samples import find, notes, texts

NETWORKS = """
    # Schedule of Benefits
    | Service | In network | Out of network | Limits |
    |---|---|---|---|
    | Yearly deductible | $500 | $1,000 | |
    | Office visits | Nothing | Not covered | |
    | Chiropractic care † | $40 | 50% | 20 visits a year |
    | Acupuncture | Not covered | Not covered | |

    † Needs prior authorization.
"""
OPTIONS = """
    # Benefits
    | Benefit | Standard Option | Basic Option |
    |---|---|---|
    | Surgery | 15% | $150 |
    | Hearing aids | 20% | All charges |

    ## Basic Option only
    - Telehealth visits
"""


def test_only_the_network_cost_decides(read):
    plan = read(NETWORKS)
    assert texts(plan, "benefit") == ["Office visits", "Chiropractic care †"]
    assert texts(plan, "exclusion") == ["Acupuncture"]
    assert find(plan, "Office").text == "Office visits Nothing"
    assert notes(find(plan, "Office"), "cost") == ["Nothing"]


def test_a_row_keeps_its_condition_and_footnote(read):
    row = find(read(NETWORKS), "Chiropractic")
    assert notes(row, "condition") == ["20 visits a year"]
    assert notes(row, "footnote") == ["† Needs prior authorization."]


def test_a_mark_explained_in_prose_is_resolved(read):
    plan = read("# Benefits\nServices marked with an asterisk need prior approval.\n## MRI scans*\nWe cover MRI scans.")
    assert notes(find(plan, "We cover"), "footnote") == ["Services marked with an asterisk need prior approval."]


def test_an_empty_cell_takes_no_neighbours_mark(read):
    plan = read("| Code | Covered | Not covered |\n|---|---|---|\n| 15780 | | X |\n| 27447 | X | |\n| 97810 | X | X |")
    assert (texts(plan, "exclusion"), texts(plan, "benefit")) == (["15780"], ["27447"])
    assert notes(find(plan, "15780"), "column") == ["Not covered"]
    assert find(plan, "97810").kind == "other"


def test_a_column_of_special_cases_gives_a_conditioned_exclusion(read):
    plan = read(
        "| Service | Never covered | Covered only when |\n|-|-|-|\n| Wigs | | After chemotherapy |\n| Meals | X | |"
    )
    assert texts(plan, "exclusion") == ["Wigs", "Meals"]
    assert notes(find(plan, "Wigs"), "condition") == ["After chemotherapy"]


def test_a_description_is_the_body_of_its_name(read):
    plan = read("""
        # Your benefits
        | Service | What is covered | Prior approval? |
        |---|---|---|
        | Home health | Nursing visits. We do not cover meals. | Yes |
        | Dialysis | At a center or at home. | No |
    """)
    assert texts(plan, "benefit") == ["Home health Nursing visits.", "Dialysis At a center or at home."]
    assert find(plan, "meals").within == "Home health"
    assert [notes(find(plan, name), "column") for name in ("Nursing", "Dialysis")] == [
        ["Prior approval?"],
        ["Prior approval?", "No"],
    ]


def test_options_that_differ_each_get_a_provision(read):
    plan = read(OPTIONS)
    assert plan.options == ("Standard", "Basic")
    assert find(plan, "Surgery").options == ()
    assert find(plan, "Hearing", "benefit").options == ("Standard",)
    assert find(plan, "Hearing", "exclusion").options == find(plan, "Telehealth").options == ("Basic",)


def test_a_named_option_is_read_alone(read):
    basic, standard = read(OPTIONS, option="basic option"), read(OPTIONS, option="Standard")
    assert (basic.option, texts(basic, "exclusion")) == ("Basic", ["Hearing aids"])
    assert notes(find(basic, "Surgery"), "cost") == ["$150"]
    assert texts(standard, "benefit") == ["Surgery", "Hearing aids"]


def test_each_option_may_have_its_own_schedule(read):
    text = "# Schedule of Benefits: Gold Plan\n- Acupuncture\n# Schedule of Benefits: Silver Plan\n- Surgery"
    assert find(read(text), "Acupuncture").options == ("Gold",)
    assert texts(read(text, option="silver"), "benefit") == ["Surgery"]


def test_an_unknown_option_is_refused_with_the_known_ones(read):
    with pytest.raises(InputError, match="no option 'Gold': its options are Standard, Basic"):
        read(OPTIONS, option="Gold")
