"""Prior authorization and limits."""

import pytest

LIST = """
## Prior Authorization

Prior authorization is required for:

- MRI scans
- Inpatient hospital stays
- Certain drugs
- Surgery on the jaw
- Acupuncture
"""


@pytest.mark.parametrize(
    ("code", "needed"), [("70551", True), ("33533", True), ("71046", None), ("29827", None), ("J1745", None)]
)
def test_a_list_asks_for_what_it_names_and_no_more(written, code, needed):
    finding = written("### Drugs\nWe cover drugs given by a physician.", more=LIST).ask(code)
    assert (finding.indication, finding.prior_auth) == ("covered", needed)
    assert bool(finding.prior_auth_citation) == bool(needed)


def test_a_list_grants_nothing(written):
    assert written(more=LIST).ask("97810").indication == "escalated"


@pytest.mark.parametrize(
    ("sentence", "needed"),
    [
        ("Prior authorization is required.", True),
        ("Precertiﬁcation is required.", True),
        ("You do not need prior authorization.", False),
        ("You may request prior approval to learn what we will pay.", None),
    ],
)
def test_a_benefit_speaks_for_itself(written, sentence, needed):
    plan = written(f"### Chiropractic Care\nWe cover chiropractic care. {sentence}")
    assert plan.ask("98941").prior_auth is needed
    assert plan.ask("27447").prior_auth is None


def test_limits_come_with_their_own_words(written):
    plan = written("### Chiropractic Care\nWe cover chiropractic care. Benefits are limited to 20 visits a year.")
    assert [limit.text for limit in plan.ask("98941").limits] == ["Benefits are limited to 20 visits a year."]


def test_a_chart_column_answers_for_its_row(written):
    chart = "| Service | Prior authorization required? |\n|---|---|\n| Chiropractic care | Yes |\n| Urgent care | No |"
    plan = written(f"### Other Benefits\n\n{chart}")
    assert [plan.ask(code).prior_auth for code in ("98941", "S9083")] == [True, False]


def test_a_limit_stays_with_the_service_that_it_follows(written):
    items = "- Knee replacement\n- Bariatric surgery. The member must be age 18 or older.\n- Hernia repair"
    plan = written(f"### Surgical Procedures\nWe cover surgery, such as:\n\n{items}")
    assert [len(plan.ask(code).limits) for code in ("27447", "43644")] == [0, 1]


def test_childbirth_is_not_an_admission_to_authorize(written):
    plan = written("### Maternity Care\nWe cover maternity care.", more=LIST)
    assert [plan.ask(code, place_of_service="21").prior_auth for code in ("27447", "59400")] == [True, None]
