"""How exclusions are read: what they take out, what they leave, and their exceptions."""

import pytest


@pytest.mark.parametrize(
    ("exclusion", "code"),
    [
        ("Acupuncture.", "97810"),
        ("Radial keratotomy, LASIK and other surgery to correct vision.", "65771"),
        ("Reversal of male and female voluntary sterilization.", "55400"),
        ("Personal items, including but not limited to air purifiers, wigs and exercise equipment.", "A9282"),
        ("Cosmetic surgery, except to restore function after an injury.", "15877"),
        ("Immunizations needed only for travel.", "90691"),
        ("Surgery or devices for sexual dysfunction.", "54405"),
        ("Hearing aids. This exclusion does not apply to cochlear implants.", "V5261"),
        ("Hot tubs, breast pumps (the pump under Preventive Care is covered), and motorized scooters.", "K0800"),
        ("Powered and non-powered exoskeleton devices.", "K1007"),
        ("Services billed under codes 97110-97140.", "97112"),
    ],
)
def test_an_exclusion_takes_out_what_it_names(written, exclusion, code):
    finding = written("### Vaccines\nWe cover immunizations.", [exclusion]).ask(code)
    assert finding.indication == "excluded"
    assert finding.citations[0].kind == "exclusion"
    assert finding.citations[0].text.strip("• ") in exclusion


@pytest.mark.parametrize(
    ("exclusion", "code"),
    [
        ("Surgery performed by a member of your household.", "27447"),
        ("Laboratory tests and x-rays required for employment or insurance.", "80053"),
        ("Infertility services, including laboratory tests and ultrasound.", "80053"),
        ("Self-help training and any related diagnostic testing.", "70551"),
        ("Immunizations needed only for travel.", "90707"),
        ("Experimental or investigational services.", "81415"),
        ("Any service that is not listed as covered.", "27447"),
        ("Hearing aids. This exclusion does not apply to cochlear implants.", "69930"),
        ("Mail a complaint to PO Box 27447, Albany, NY 27447.", "27447"),
    ],
)
def test_an_exclusion_leaves_ordinary_care_that_it_only_mentions(written, exclusion, code):
    assert written("### Vaccines\nWe cover immunizations.", [exclusion]).ask(code).indication == "covered"


@pytest.mark.parametrize("code", ["1036F", "0075T"])
def test_a_numeric_range_holds_no_code_with_a_letter(written, code):
    plan = written(exclusions=["Procedure codes 00100-19999."])
    assert plan.ask("11602").indication == "excluded"
    assert plan.ask(code).indication != "excluded"


def test_an_unknown_purpose_is_a_question_with_both_passages(written):
    plan = written(exclusions=["Cosmetic surgery."])
    finding = plan.ask("15823")
    assert finding.indication == "conditional"
    assert finding.attributes["is_cosmetic"] is None
    assert [citation.kind for citation in finding.citations] == ["exclusion", "benefit"]
    assert "appearance" in finding.questions[0]
    assert plan.ask("15823", diagnoses=("Z41.1",)).indication == "excluded"
    assert plan.ask("15823", diagnoses=("H53.40",)).indication == "covered"


def test_a_diagnosis_settles_an_exception(written):
    plan = written(exclusions=["Routine foot care, unless you have diabetes."])
    assert plan.ask("11055").questions == ("Does the member have diabetes?",)
    settled = plan.ask("11055", diagnoses=("E11.9",))
    assert (settled.indication, settled.attributes["is_diabetes"]) == ("covered", True)
    assert plan.ask("11055", diagnoses=("I10",)).indication == "conditional"


def test_a_diagnosis_only_hints_at_the_purpose_of_an_ordinary_line(written):
    plan = written(exclusions=["Infertility treatment."])
    assert plan.ask("80053").indication == "covered"
    assert plan.ask("80053", diagnoses=("N97.9",)).indication == "conditional"


def test_an_exception_in_words_that_no_attribute_knows_is_put_to_the_reviewer(written):
    finding = written(exclusions=["Vision therapy, except for convergence insufficiency."]).ask("92065")
    assert finding.indication == "conditional"
    assert "convergence insufficiency" in finding.questions[0]


def test_an_exception_can_grant(written):
    plan = written(exclusions=["Weight loss programs. This does not apply to bariatric surgery, which we cover."])
    assert plan.ask("S9449").indication == "excluded"
    finding = plan.ask("43644")
    assert finding.indication == "covered"
    assert "which we cover" in finding.citations[0].text


def test_a_benefit_can_carve_out(written):
    plan = written("### Mobility\nWe cover wheelchairs and walkers, other than motorized scooters.")
    assert [plan.ask(code).indication for code in ("K0001", "K0800")] == ["covered", "excluded"]


def test_an_exclusion_of_some_cases_of_the_very_service_is_put_to_the_reviewer(written):
    finding = written(exclusions=["Hysterectomy when done only to prevent pregnancy."]).ask("58571")
    assert finding.indication == "conditional"
    assert [citation.kind for citation in finding.citations] == ["exclusion", "benefit"]


def test_a_benefit_that_mentions_cosmetic_care_does_not_grant_it(written):
    mention = (
        "### Review of Services\nWe cover services after checking whether they are cosmetic or a convenience item."
    )
    assert written(mention, ["Cosmetic surgery, except as described above."]).ask("15824").indication == "excluded"


def test_cosmetic_care_is_not_covered_by_class_when_no_exclusion_was_found(written):
    assert written().ask("15877").indication == "escalated"


@pytest.mark.parametrize(("kinds", "surgery"), [("Non-surgical", "covered"), ("Surgical or non-surgical", "excluded")])
def test_non_surgical_treatment_leaves_surgery(written, kinds, surgery):
    plan = written(exclusions=[f"{kinds} treatment of temporomandibular joint disorders."])
    assert [plan.ask(code).indication for code in ("21240", "D7880")] == [surgery, "excluded"]
