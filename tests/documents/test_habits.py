"""Habits of typesetting that hide a plan's structure."""

import pytest

from covertrace.models.clauses.reader import read_plan
from covertrace.schemas.base import InputError
from tests.documents.samples import FILLER, at, find, heading, texts

BENEFIT = [heading("Covered Services"), heading("Dialysis", 12), "We cover dialysis."]
SPANISH = [heading("Cuidado dental"), *["La limpieza de los dientes que usted pide para la familia no se paga."] * 3]


def test_a_heading_that_is_spaced_out_is_read_as_words(pdf):
    plan = read_plan(pdf([*BENEFIT, heading("N O T   C O V E R E D"), "• Wigs"]))
    assert find(plan, "Wigs").heading == ("NOT COVERED",)


def test_decimal_clauses_stay_under_a_heading_of_their_own_size(pdf):
    lines = [at(72, 720, "5. EXCLUSIONS", bold=True), FILLER, None, "5.1 Wigs of any kind.", None, "5.2 Acupuncture."]
    assert texts(read_plan(pdf(lines)), "exclusion") == ["5.1 Wigs of any kind.", "5.2 Acupuncture."]


def test_a_box_does_not_end_the_list_that_it_interrupts(pdf):
    box = [heading("Did you know?"), "You can call us on any day."]
    plan = read_plan(pdf([heading("Exclusions"), "• Wigs", *box, "• Massage"]))
    assert texts(plan, "exclusion") == ["Wigs", "Massage"]


def test_bold_labels_after_a_refusal_are_all_excluded(pdf):
    labels = [at(72, 600, "Wigs", bold=True), at(72, 585, "Hairpieces of any sort.")]
    labels += [at(72, 560, "Massage", bold=True), at(72, 545, "Rubbing of any sort.")]
    plan = read_plan(pdf([*BENEFIT, "The following are not covered:", *labels, at(72, 520, FILLER)]))
    assert {"Wigs", "Massage"} <= set(texts(plan, "exclusion"))


def test_lists_side_by_side_are_read_under_their_own_labels(pdf):
    def benefit(top, name, covered, excluded):
        labels = [at(72, top - 20, "Covered", bold=True), at(320, top - 20, "Not covered", bold=True)]
        items = [at(80, top - 35, f"• {covered}"), at(340, top - 35, f"• {excluded}")]
        return [at(72, top, name, bold=True, size=13), *labels, *items]

    page = benefit(640, "Therapy", "Speech therapy", "Massage") + benefit(570, "Supplies", "Braces", "Wigs")
    plan = read_plan(pdf([heading("Your Benefits"), *page]))
    assert [(each.own_text, each.within) for each in plan.provisions if each.kind == "exclusion"] == [
        ("• Massage", "Therapy"),
        ("• Wigs", "Supplies"),
    ]
    assert find(plan, "Braces").kind == "benefit"


@pytest.mark.parametrize("columns", [2, 3])
def test_columns_of_prose_that_open_with_headings_are_no_table(pdf, columns):
    line = "we cover dialysis in a center or in the home of a member"[: 54 if columns == 2 else 35]
    titles, page = ["Covered Services", "Exclusions", "Claims"][:columns], []
    for index, title in enumerate(titles):
        left = 40 + index * 540 / columns
        page += [at(left, 700, title, bold=True, size=14), *(at(left, 680 - 12 * row, line) for row in range(8))]
    assert [each.heading for each in read_plan(pdf(page)).provisions] == [(title,) for title in titles]


def test_form_numbers_and_hidden_words_are_left_out(pdf):
    plan = read_plan(pdf([*BENEFIT, ("Bookmark 12", 3, 72), None, ("AB-COV12 01-26 V2", 7, 72)]))
    assert texts(plan, "benefit") == ["Dialysis We cover dialysis."]


def test_a_spanish_half_is_left_out_and_reported(pdf):
    plan = read_plan(pdf(BENEFIT, *([*[None] * 12, *SPANISH] for _ in range(3))))
    assert texts(plan, "benefit") == ["Dialysis We cover dialysis."]
    assert [each.page for each in plan.diagnostics if each.code == "SPANISH_PAGE"] == [2, 3, 4]


def test_a_spanish_plan_is_refused(pdf):
    with pytest.raises(InputError, match="in Spanish"):
        read_plan(pdf(SPANISH))
