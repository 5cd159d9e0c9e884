"""How running text is cut into provisions, whatever its format."""

import pytest

from tests.documents.samples import find, notes, texts


def test_a_benefit_is_one_unit_that_starts_with_its_title(read):
    plan = read("""
        # Covered Services
        ## Dialysis
        We cover dialysis:
        - At a center
        - At home
    """)
    (benefit,) = plan.provisions
    assert benefit.text == "Dialysis We cover dialysis: • At a center • At home"
    assert (benefit.kind, benefit.heading) == ("benefit", ("Covered Services", "Dialysis"))


def test_each_entry_of_a_plain_list_of_services_is_a_benefit(read):
    plan = read("# Covered services\nWe cover these:\n- Audiology\n- Dialysis\n- Transplants")
    assert texts(plan, "benefit") == ["Audiology", "Dialysis", "Transplants"]


@pytest.mark.parametrize(
    "lead_in",
    [
        "Not covered:",
        "The following are not covered under this benefit:",
        "Covered services do not include:",
        "We will not pay for:",
        "No benefits are payable for the following.",
        "Items that are not covered include:",
        "**Exclusions:**",
        "### What is not covered",
    ],
)
def test_a_list_of_exclusions_is_taken_out_of_its_benefit(read, lead_in):
    plan = read(f"# Benefits\n## Home Health Care\nWe cover nursing visits.\n\n{lead_in}\n- Meals\n- Housekeeping")
    assert texts(plan, "benefit") == ["Home Health Care We cover nursing visits."]
    assert texts(plan, "exclusion") == ["Meals", "Housekeeping"]
    assert find(plan, "Meals").within == "Home Health Care"


@pytest.mark.parametrize(
    "sentence",
    [
        "Many plans do not cover eye exams.",
        "Original Medicare doesn't cover eye exams.",
        "Eye exams from an out-of-network provider are not covered.",
        "We cover one exam a year (even if the glasses are not covered).",
        "If you do not get a referral, the exam is not covered.",
    ],
)
def test_a_denial_that_takes_no_service_out_stays_in_the_benefit(read, sentence):
    plan = read(f"# Benefits\n## Eye Exams\nWe cover eye exams. {sentence}")
    assert [each.kind for each in plan.provisions] == ["benefit"]


def test_a_sentence_that_turns_is_read_as_both(read):
    plan = read("""
        # Benefits
        ## Foot Care
        We cover foot surgery, but shoe inserts are not covered.
        ## Dental Services
        We do not cover most dental care, but we do cover the following:
        - Anesthesia for a young child
        - Extractions before a transplant
    """)
    assert "shoe inserts are not covered." in texts(plan, "exclusion")
    assert find(plan, "foot surgery").kind == find(plan, "Extractions").kind == "benefit"


def test_a_benefit_that_is_only_denied_grants_nothing(read):
    plan = read(
        "# Benefits\n## Acupuncture\n**Not covered:** Acupuncture and acupressure.\n## X-rays\nWe cover x-rays."
    )
    assert texts(plan, "benefit") == ["X-rays We cover x-rays."]
    assert find(plan, "acupressure").kind == "exclusion"


def test_an_exclusion_keeps_its_exception_and_details(read):
    plan = read("""
        # Exclusions
        We do not cover:
        1. Cosmetic surgery, such as:
           - Face lifts
           - Liposuction
        2. Wigs.

        This exclusion does not apply after chemotherapy.
    """)
    assert texts(plan, "exclusion")[0] == "1. Cosmetic surgery, such as: • Face lifts • Liposuction"
    wigs = find(plan, "Wigs")
    assert (wigs.lead_in, wigs.within) == ("We do not cover:", "")
    assert notes(wigs, "condition") == ["This exclusion does not apply after chemotherapy."]


def test_a_semicolon_list_gives_items_that_all_keep_the_exception(read):
    sentence = "No benefits are provided for: massage; hypnosis; or acupuncture; except when given for cancer pain."
    plan = read(f"# Exclusions\n{sentence}")
    assert texts(plan, "exclusion") == ["massage", "hypnosis", "acupuncture"]
    hypnosis = find(plan, "hypnosis", "exclusion")
    assert notes(hypnosis, "condition") == ["except when given for cancer pain."]
    assert notes(hypnosis, "sentence") == [sentence]


@pytest.mark.parametrize(
    "item",
    [
        "Dental care, except for: an accident; a tumor; or a cleft palate.",
        "Surgical treatment of flat feet; weak feet; corns.",
    ],
)
def test_a_list_of_exceptions_or_objects_is_not_split(read, item):
    assert texts(read(f"# Exclusions\n- {item}"), "exclusion") == [item]


def test_a_bare_heading_and_bullets_on_one_line_are_exclusions(read):
    plan = read("# Exclusions\n## Equipment\nHot tubs • Ramps • Air filters\n## Custodial care")
    assert texts(plan, "exclusion") == ["Hot tubs", "Ramps", "Air filters", "Custodial care"]


@pytest.mark.parametrize(
    ("setting", "scope"),
    [
        ("## Prescription drug exclusions", "pharmacy"),
        ("## Pediatric dental exclusions", "child_dental"),
        ("These exclusions apply only to the hospice benefit.", "hospice"),
        ("The following are not covered under the vision benefit:", "vision"),
        ("## Dental care", "plan"),
        ("## Exclusions of Acme Life Insurance Company", "plan"),
    ],
)
def test_scope_is_set_by_a_heading_or_a_sentence(read, setting, scope):
    plan = read(f"# Exclusions\n{setting}\n- Surgery\n- Laboratory tests")
    assert find(plan, "Laboratory").scope == scope


def test_a_booklet_for_another_plan_is_set_apart(read):
    plan = read("# Benefits\n- Surgery\n# Dental Plan Certificate\n## Exclusions\n- Hospital stays\n- Anesthesia")
    assert (find(plan, "Surgery").scope, find(plan, "Anesthesia").scope) == ("plan", "other_plan")


def test_a_precertification_list_grants_nothing(read):
    plan = read("""
        # Getting Care
        You must get prior approval for the following:
        - MRI scans
        - Bariatric surgery

        You do not need prior approval for the following:
        - Emergency care
        - Mammograms
    """)
    assert texts(plan, "prior_auth") == ["MRI scans", "Bariatric surgery"]
    assert find(plan, "MRI").lead_in == "You must get prior approval for the following:"
    assert not texts(plan, "benefit")


@pytest.mark.parametrize(
    "title",
    ["Claims and Appeals", "Coordination of Benefits", "Eligibility", "When Coverage Ends", "General Provisions"],
)
def test_the_plans_workings_are_not_benefits(read, title):
    plan = read(
        f"# Benefits\n- Surgery\n# {title}\nA hospital stay is covered until you leave. Drugs are not covered after "
        "that."
    )
    assert find(plan, "hospital stay").kind == "other"


def test_a_definition_is_neither_benefit_nor_exclusion(read):
    plan = read(
        "# Benefits\n- Surgery\n# Definitions\n**Covered Services.** Hospital care that we cover.\n## Cosmetic\nNot "
        "covered: looks."
    )
    assert [each.kind for each in plan.provisions] == ["benefit", "definition", "definition"]


def test_with_no_known_section_the_wording_decides(read):
    plan = read("We cover dialysis at home. We do not cover acupuncture.\n\nCall us with any questions.")
    assert [each.kind for each in plan.provisions] == ["benefit", "exclusion", "other"]


def test_a_benefit_under_the_last_ones_exclusions_is_still_a_benefit(read):
    plan = read(
        "# Benefits\n## Surgery\nWe cover surgery.\n### Exclusions\n- Tattoos\n#### Dialysis\nWe cover dialysis."
    )
    assert find(plan, "We cover dialysis").kind == "benefit"


def test_a_long_benefit_is_cut_between_items(read):
    items = "\n".join(f"- Therapy number {number} of the kinds that we list here" for number in range(90))
    plan = read(f"# Benefits\n## Therapy\nWe cover:\n{items}")
    assert len(plan.provisions) > 2
    assert all(len(each.text.split()) <= 350 and each.text.endswith("here") for each in plan.provisions)


def test_ids_outlast_changes_elsewhere(read):
    before = read("# Exclusions\n- Wigs\n- Massage")
    after = read("# Exclusions\n- Hypnosis\n- Wigs\n- Massage\n- Massage")
    assert find(before, "Wigs").id == find(after, "Wigs").id
    assert len({each.id for each in after.provisions}) == 4
    assert before.version != after.version


def test_a_limit_among_exclusions_excludes_nothing(read):
    plan = read("# Limitations and Exclusions\n- Massage is limited to 20 visits.\n- Wigs, but not limited to toupees")
    assert texts(plan, "exclusion") == ["Wigs, but not limited to toupees"]


def test_general_exclusions_escape_a_dental_heading(read):
    items = "\n".join(f"- Cosmetic operation {number}" for number in range(20))
    plan = read(f"# Dental Services\nWe cover cleanings.\n## Exclusions\n{items}")
    assert {(each.scope, each.within) for each in plan.provisions if each.kind == "exclusion"} == {("plan", "")}


def test_a_benefit_that_needs_approval_is_still_a_benefit(read):
    plan = read("""
        # Benefits
        ## Transplants (prior approval required)
        These transplants require prior approval:
        - Kidney transplant
        - Heart transplant
    """)
    assert [each.kind for each in plan.provisions] == ["benefit"]


def test_a_title_that_runs_into_a_denial_grants_nothing(read):
    plan = read("# Benefits\n**Acupuncture.** We do not cover acupuncture.\n\n**Zymurgy.** We cover zymurgy.")
    assert texts(plan, "benefit") == ["Zymurgy. We cover zymurgy."]
    assert texts(plan, "exclusion") == ["We do not cover acupuncture."]


def test_a_lettered_section_does_not_stand_in_the_numbered_one_before_it(read):
    plan = read("# Section 4. Your Costs\nYou owe a share.\n## Section 5(a). Medical Benefits\n- Surgery")
    assert find(plan, "Surgery").heading == ("Section 5(a). Medical Benefits",)
