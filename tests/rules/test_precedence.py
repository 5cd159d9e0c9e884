"""Which rule decides when several fire."""

from covertrace.schemas.requests import Passage, Ranking


def test_an_unnamed_service_falls_back_to_its_class(written):
    finding = written().ask("27130")
    assert (finding.indication, finding.rule) == ("covered", "surgery")
    assert finding.attributes == {"is_hip_replacement": True, "is_surgery": True}
    assert finding.summary == "The plan has a benefit for surgery, which takes in hip replacement."


def test_a_service_that_plans_seldom_cover_has_no_class_to_fall_back_to(written):
    plan = written("### Physician Services\nWe cover physician services.")
    for code in ("97810", "S0800", "A9282", "0101T"):
        assert (plan.ask(code).indication, plan.ask(code).reason) == ("escalated", "plan_silent")


def test_a_specific_benefit_beats_a_general_exclusion_and_says_so(written):
    plan = written("### Insemination\nWe cover artificial insemination.", ["Infertility treatment."])
    finding = plan.ask("58322")
    assert (finding.indication, finding.overrode) == ("covered", ("infertility_exclusion",))
    assert plan.ask("58970").indication == "excluded"


def test_except_as_provided_yields_only_to_a_benefit_that_names_the_service(written):
    exclusion = ["Acupuncture, except as described under Covered Services."]
    assert written("### Acupuncture\nWe cover acupuncture.", exclusion).ask("97810").indication == "covered"
    assert written("", exclusion).ask("97810").indication == "excluded"


def test_a_flat_contradiction_escalates_with_both_passages(written):
    finding = written("### Acupuncture\nWe cover acupuncture.", ["Acupuncture."]).ask("97810")
    assert (finding.indication, finding.reason) == ("escalated", "rules_conflict")
    assert [citation.kind for citation in finding.citations] == ["exclusion", "benefit"]


def test_an_exclusion_inside_one_benefit_beats_the_class_but_not_a_benefit_of_its_own(written):
    local = "### Home Health Care\nWe cover home health care. This benefit does not include CPAP machines or dialysis."
    plan = written(local + "\n\n### Kidney Care\nWe cover dialysis.")
    assert [plan.ask(code).indication for code in ("E0601", "90935")] == ["excluded", "covered"]


def test_a_scoped_exclusion_stays_in_its_scope(written):
    more = "### Under the prescription drug benefit only\n- Durable medical equipment.\n- CPAP machines."
    assert written(more=more).ask("E0601").indication == "covered"


def test_what_only_hospice_grants_is_conditional_on_hospice(written):
    finding = written("### Hospice Care\nWe cover hospice care, including homemaker services.").ask("S5130")
    assert (finding.indication, finding.questions) == ("conditional", ("Is it given as part of hospice?",))


def test_a_class_is_cited_where_it_is_granted_and_not_where_it_is_mentioned(written):
    plan = written("### Chiropractic Care\nWe cover chiropractic care, including laboratory tests and x-rays.")
    assert plan.ask("80053").citations[0].heading[-1] == "Tests"


def test_age_settles_a_benefit_for_children(written):
    plan = written("### Hearing Aids\nWe cover hearing aids for members under age 19.")
    assert plan.ask("V5261").questions == ("Is the member under 19?",)
    assert [plan.ask("V5261", age=age).indication for age in (0, 18, 19)] == ["covered", "covered", "excluded"]


def test_benefits_for_children_and_for_adults_leave_no_question(written):
    items = "- Hearing aids for members under age 22\n- Hearing aids for members age 22 and over"
    assert written(f"### Hearing Aids\nWe cover:\n\n{items}").ask("V5261").indication == "covered"


def test_the_age_for_a_screening_is_assumed_until_the_request_contradicts_it(written):
    plan = written("### Preventive Care\nWe cover screening mammograms for members age 40 and older.")
    assert [plan.ask("77067", age=age).indication for age in (None, 52, 30)] == ["covered", "covered", "conditional"]


def test_what_other_plans_leave_out_and_this_one_covers_is_covered(written):
    plan = written("### Eyes\nMost plans do not cover routine eye exams. This plan does, every two years.")
    assert plan.ask("S0620").indication == "covered"


def test_a_rider_takes_precedence_either_way(written, tmp_path):
    rider = tmp_path / "rider.md"
    rider.write_text(
        "# Rider\n\n## Covered Services\n\n### Acupuncture\nWe cover acupuncture.\n\n"
        "## Exclusions\n\nWe do not cover the following:\n\n- Chiropractic care.\n- Wigs.\n"
    )
    plan = written("### Chiropractic Care\nWe cover chiropractic care.", ["Acupuncture."], riders=[rider])
    findings = [plan.ask("97810"), plan.ask("98941")]
    assert [(found.indication, found.citations[0].document) for found in findings] == [("covered", 1), ("excluded", 1)]


def test_silence_shows_the_nearest_passages(written):
    plan = written()
    near = Passage(provision_id=plan.provision("durable medical").id, logit=0.0, probability=0.2)
    finding = plan.ask("A9282", Ranking(model_version="", nearest=(near,)))
    assert (finding.reason, finding.citations[0].provision_id) == ("plan_silent", near.provision_id)


def test_a_code_that_says_nothing_escalates(written):
    plan = written()
    assert plan.ask("E1399").reason == "unknown_code"
    assert plan.ask("E1399", description="walker with wheels").indication == "covered"
    assert plan.ask("27447", description="hearing aid").reason == "description_mismatch"


def test_cover_by_class_escalates_when_the_retriever_is_sure_of_an_exclusion(written):
    plan = written(exclusions=["Operations that put a new ball and socket where the leg meets the pelvis."])

    def ask(code, probability):
        passage = Passage(provision_id=plan.provision("socket").id, logit=3.0, probability=probability)
        return plan.ask(code, Ranking(model_version="", kept=(passage,), nearest=(passage,)))

    doubted = ask("27130", 0.9)
    assert doubted.reason == "retriever_disagrees"
    assert [citation.kind for citation in doubted.citations] == ["benefit", "exclusion"]
    assert ask("27130", 0.3).indication == "covered"


def test_a_title_that_narrows_a_class_is_not_that_class(written):
    plan = written(
        "### Obesity (bariatric) surgery and services\nCovered services include an evaluation and care after it."
    )
    assert plan.ask("29827").rule == "surgery"


def test_the_certificate_is_cited_before_a_schedule_that_restates_it(written):
    schedule = (
        "## Schedule of Benefits\n\n| Service | You pay |\n|---|---|\n| Surgery | $250 copay |\n| Urgent care | $40 |"
    )
    assert "performed by a physician" in written(more=schedule).ask("29827").citations[0].text


def test_an_age_stated_later_in_a_screening_benefit_still_binds(written):
    plan = written(
        "### Lung Cancer Screening\nWe cover a yearly scan of the chest at no cost. Members ages 50 to 77 qualify."
    )
    assert [plan.ask("71271", age=age).indication for age in (60, 82)] == ["covered", "conditional"]


def test_a_denial_that_turns_to_a_grant_keeps_both(written):
    plan = written("### Dental Surgery\nDentures are not covered, but removal of impacted teeth is covered.")
    assert [plan.ask(code).indication for code in ("D5110", "D7240")] == ["excluded", "covered"]


def test_a_mandated_benefit_among_the_notices_counts(written):
    notice = "## Notices\n\n### Hearing Aids for Members\nBenefits are provided for one hearing aid for each ear."
    assert written(more=notice).ask("V5261").indication == "covered"
