"""From typed clauses to provisions, with a stand-in for the model."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covertrace.models.clauses.entries import operative_entries
from covertrace.models.clauses.splitting import LONGEST
from covertrace.schemas.base import InputError
from tests.clauses.samples import find, notes, scripted, stances, texts

LABELS = {
    "We do not cover:": "X",
    "Exclusions": "X",
    "Not covered": "X",
    "does not apply": "E ^after_chemotherapy",
    "approval": "A",
    "means": "D",
    "Wigs": "X wig",
    "Massage": "X massage_therapy",
    "ialysis": "G dialysis",
    "Surgery": "G surgery",
    "$": "$",
}


def read(text, **options):
    return scripted(text, LABELS, **options)


def test_a_benefit_is_one_unit_that_starts_with_its_title():
    (benefit,) = read("## Dialysis\nWe cover dialysis:\n- At a center\n- At home").provisions
    assert (benefit.kind, benefit.heading) == ("benefit", ("Dialysis",))
    assert benefit.text == "Dialysis We cover dialysis: • At a center • At home"


def test_a_list_of_exclusions_is_taken_out_of_its_benefit_item_by_item():
    plan = read("# Benefits\n## Dialysis\nWe cover dialysis.\n\nWe do not cover:\n- Wigs\n- Massage")
    assert (texts(plan, "benefit"), texts(plan, "exclusion")) == (["Dialysis We cover dialysis."], ["Wigs", "Massage"])
    assert (find(plan, "Wigs").within, find(plan, "Wigs").lead_in) == ("Dialysis", "We do not cover:")


def test_a_grant_amid_general_exclusions_does_not_make_them_one_benefits():
    plan = read("# Not Covered\nWe do not cover:\n- Wigs\n- Massage\n\nWe cover dialysis.")
    assert (find(plan, "dialysis").kind, find(plan, "Wigs").within) == ("benefit", "")


def test_an_exclusion_keeps_the_exception_in_its_next_sentence():
    wigs = find(read("# Exclusions\n- Wigs. This does not apply after chemotherapy.\n- Massage"), "Wigs")
    assert (wigs.kind, stances(wigs), wigs.within) == ("exclusion", ["excludes", "excepts"], "")


def test_a_list_for_authorization_a_definition_and_a_mention_grant_nothing():
    plan = read("# Care\nThese need approval:\n- Scans, with approval\n# Words\nA scan means a CT.\n# Bills\nSend it.")
    assert [find(plan, words).kind for words in ("Scans", "means", "Send")] == ["prior_auth", "definition", "other"]
    assert not texts(plan, "benefit")


@pytest.mark.parametrize(("label", "scope"), [("X surgery @pharmacy", "pharmacy"), ("X surgery", "plan")])
def test_a_provision_has_the_scope_of_its_clause(label, scope):
    assert [each.scope for each in scripted("- Surgery", {"Surgery": label}).provisions] == [scope]


def test_a_refusal_out_of_network_takes_no_service_out():
    plan = scripted("We cover dialysis. Elsewhere we do not.", {"cover": "G dialysis", "Elsewhere": "X dialysis @out"})
    assert [each.kind for each in plan.provisions] == ["benefit"]


def test_a_long_benefit_is_cut_between_items():
    items = "\n".join(f"- Surgery number {number} of the kinds that we list here" for number in range(90))
    plan = read(f"## Operations\nWe cover:\n{items}")
    assert len(plan.provisions) > 2
    assert all(len(each.text.split()) <= 350 and each.text.endswith("here") for each in plan.provisions)


def test_ids_outlast_changes_elsewhere():
    before, after = read("# Exclusions\n- Wigs\n- Massage"), read("# Exclusions\n- Massage\n- Wigs\n- Massage")
    assert find(before, "Wigs").id == find(after, "Wigs").id
    assert len({each.id for each in after.provisions}) == len(after.provisions)


def test_a_bound_rider_amends():
    plan = read("# Benefits\n- Surgery\n# Dialysis Rider\nThis rider adds dialysis at home.")
    assert (find(plan, "Surgery").amends, find(plan, "This rider").amends) == (False, True)


MARKUP = [
    "\n",
    "\n\n",
    "\n# ",
    "\n## ",
    "\n- ",
    "\n  - ",
    "\n1. ",
    " | ",
    "\n|-|-|\n",
    "**",
    "; ",
    ": ",
    ". ",
    " • ",
    "†",
]


@given(st.lists(st.sampled_from([*MARKUP, *LABELS, " long words" * 60]), max_size=40).map("".join), st.booleans())
def test_any_text_gives_clauses_and_provisions_of_a_size_to_quote(text, is_markdown):
    plan = read(text, suffix=".md" if is_markdown else ".txt")
    assert all(0 < len(each.own_text.split()) <= 350 for each in plan.provisions)
    for entry in operative_entries(plan):
        assert 0 < len(entry.text) == len(entry.text.strip()) == entry.clause.end - entry.clause.start <= LONGEST
        assert entry.text in entry.source[slice(*entry.quotation)]


NETWORKS = """
    # Schedule of Benefits
    | Service | In network | Out of network | Limits |
    |---|---|---|---|
    | Dialysis † | $40 | Not covered | 20 visits a year |
    | Surgery | Not covered | Not covered | |

    † Needs prior approval.
"""
OPTIONS = """
    # Benefits
    | Benefit | Standard Option | Basic Option |
    |---|---|---|
    | Surgery | $15 | $150 |
    | Dialysis | $20 | Not covered |

    ## Basic Option only
    - Surgery abroad
"""


def test_only_the_cost_in_network_refuses_a_row():
    plan = read(NETWORKS)
    assert (texts(plan, "benefit"), texts(plan, "exclusion")) == (["Dialysis †"], ["Surgery"])


def test_a_row_keeps_its_cells_and_footnote():
    row = find(read(NETWORKS), "Dialysis")
    assert row.text.startswith("Dialysis † $40")
    assert (notes(row, "condition"), notes(row, "footnote")) == (["20 visits a year"], ["† Needs prior approval."])
    assert "needs_authorization" in stances(row)


def test_a_mark_means_what_its_column_says_whatever_the_model_reads():
    table = "| Code | Covered | Not covered |\n|---|---|---|\n| 15780 | | X |\n| 27447 | X | |\n| 97810 | X | X |"
    plan = scripted(table, {"15780": "G", "27447": "X"})
    assert (texts(plan, "exclusion"), texts(plan, "benefit")) == (["15780"], ["27447"])
    assert find(plan, "97810").kind == "other"


def test_an_unticked_box_grants_nothing():
    plan = read("# Benefits chosen\n- ☒ Dialysis\n- ☐ Surgery")
    assert (find(plan, "Dialysis").kind, find(plan, "Surgery").kind) == ("benefit", "exclusion")


def test_a_named_option_is_read_alone():
    basic, standard = read(OPTIONS, option="basic option"), read(OPTIONS, option="Standard")
    assert (texts(basic, "exclusion"), texts(standard, "benefit")) == (["Dialysis"], ["Surgery", "Dialysis"])
    assert [notes(each, "cost") for each in basic.provisions if "$150" in each.text] == [["$150"]]
    assert find(read(OPTIONS), "abroad").options == ("Basic",)


def section(**fields):
    return "[[section]]\n" + "".join(f'{name} = "{value}"\n' for name, value in fields.items())


def test_an_override_outranks_the_model_and_an_inner_one_an_outer():
    overrides = section(heading="The fine print", kind="exclusion", scope="pharmacy")
    overrides += section(heading="Extras", kind="benefit") + section(heading="Nowhere", kind="other")
    plan = read("# Part 9. The Fine Print\n- Surgery\n- Shampoo\n## Extras\n- Vitamins", overrides=overrides)
    assert [find(plan, words).kind for words in ("Surgery", "Shampoo", "Vitamins")] == ["exclusion"] * 2 + ["benefit"]
    assert {find(plan, words).scope for words in ("Shampoo", "Vitamins")} == {"pharmacy"}
    assert [each.code for each in plan.diagnostics] == ["OVERRIDE_UNUSED"]


def test_a_section_marked_as_benefits_keeps_its_own_exclusions():
    plan = read("# Extras\nVitamins.\n\nWigs are left out.", overrides=section(heading="Extras", kind="benefit"))
    assert (find(plan, "Vitamins").kind, find(plan, "Wigs").kind) == ("benefit", "exclusion")


def test_overrides_correct_pages():
    plan = read("* Surgery\n\f* Wigs", suffix=".txt", overrides=section(pages="2", kind="other"))
    assert [(each.kind, bool(each.clauses)) for each in plan.provisions] == [("benefit", True), ("other", False)]


@pytest.mark.parametrize("text", ["[[section]", section(kind="benefit"), section(heading="A", kind="perk")])
def test_bad_overrides_are_refused(text):
    with pytest.raises(InputError, match="overrides are not valid"):
        read("- Surgery", overrides=text)


def test_each_subsection_stands_alone_with_what_it_states():
    subsections = [
        {"text": "Surgery", "heading": "Benefits"},
        {"text": "Dialysis", "heading": "Benefits", "page": 7},
        {"text": "Surgery of the gums", "kind": "exclusion", "scope": "dental", "lead_in": "None of these:"},
    ]
    plan = read(json.dumps(subsections), suffix=".json")
    assert (texts(plan, "benefit"), find(plan, "Dialysis").page) == (["Surgery", "Dialysis"], 7)
    gums = find(plan, "gums")
    assert (gums.kind, gums.scope, gums.lead_in) == ("exclusion", "dental", "None of these:")


@pytest.mark.parametrize(
    ("item", "kinds"),
    [
        ("☒ Dialysis", ["benefit"]),
        ("☐ Dialysis", ["exclusion"]),
        ("✗ Dialysis", ["exclusion"]),
        ("☒ Wigs", ["exclusion"]),
        ("✗ Wigs", ["exclusion"]),
        ("☐ Wigs", []),
        ("☐ Scans need approval", []),
    ],
)
def test_a_mark_decides_whether_an_item_is_on_its_list(item, kinds):
    plan = read(f"# Options\n- {item}")
    assert [each.kind for each in plan.provisions if each.kind != "other"] == kinds
