"""Which heading each element stands under, and which list it is in."""

import pytest

from tests.documents.layouts import LAYOUTS, typeset
from tests.documents.looking import element, lead_of, of_file, of_text, values
from tests.documents.samples import FILLER, SAMPLE, at, heading


def shape(layout):
    """Each element of the sample's parts, with its headings and lead. The title is set in too many ways to compare."""

    def path(each):
        titles = [title.lower() for title in each.heading]
        return titles[next((at for at, title in enumerate(titles) if title.startswith("part ")), len(titles)) :]

    return [
        (
            each.form,
            each.text.value,
            path(each),
            None if each.parent is None else layout.elements[each.parent].text.value,
        )
        for each in layout.elements
        if each.form != "heading" and path(each)
    ]


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_way_of_setting_the_sample_reads_as_its_source_does(tmp_path, name):
    source = SAMPLE / "plan.md"
    layout = of_file(typeset(source.read_text(encoding="utf-8"), tmp_path / "plan.pdf", LAYOUTS[name]))
    assert (shape(layout), layout.unread) == (shape(of_file(source)), [])


def test_the_shipped_sample_is_its_source():
    assert shape(of_file(SAMPLE / "plan.pdf")) == shape(of_file(SAMPLE / "plan.md"))


def test_nested_headings_keep_their_levels(pdf):
    layout = of_file(pdf([heading("Exclusions"), heading("Hearing", 12), "Hearing aids (V5261)"]))
    assert element(layout, "V5261").heading == ("Exclusions", "Hearing")


def bookmark(title, level):
    def write(canvas):
        canvas.bookmarkPage(title)
        canvas.addOutlineEntry(title, title, level)

    return write


ALIKE = [
    [heading("Benefits", 12), FILLER, heading("Dialysis", 12), "At a center."],
    [heading("Fine Print", 12), FILLER, heading("Wigs", 14), "Of any kind.", heading("Massage", 12), "Of any sort."],
]
PATHS = [("Benefits", "Dialysis"), ("Fine Print", "Wigs"), ("Fine Print", "Massage")]
LEVELS = {"Benefits": (0, 0), "Dialysis": (0, 1), "Fine Print": (1, 0), "Wigs": (1, 1), "Massage": (1, 1)}


def paths(layout):
    return [element(layout, words).heading for words in ("a center", "any kind", "any sort")]


def test_bookmarks_outrank_type(pdf):
    pages = [
        [*page, *(bookmark(t, level) for t, (at, level) in LEVELS.items() if at == n)] for n, page in enumerate(ALIKE)
    ]
    assert paths(of_file(pdf(*pages))) == PATHS


def test_a_contents_page_outranks_type_and_is_left_out(pdf):
    entries = [(f"{title} {'.' * 60} {page + 2}", 10, 72 + 18 * level) for title, (page, level) in LEVELS.items()]
    layout = of_file(pdf([heading("Table of Contents"), *entries], *ALIKE))
    assert (paths(layout), values(layout)[0]) == (PATHS, "Benefits")


def test_tags_outrank_type(tmp_path):
    lines = [("H1", "Benefits"), ("H2", "Dialysis"), ("P", "At a center."), ("H1", "Fine Print"), ("H2", "Wigs")]
    lines += [("P", "Of any kind."), ("H2", "Massage"), ("P", "Of any sort.")]
    stream = "".join(
        f"/{tag} <</MCID {at}>> BDC BT /F 10 Tf 72 {700 - 30 * at} Td ({words}) Tj ET EMC\n"
        for at, (tag, words) in enumerate(lines)
    )
    kids = " ".join(f"{6 + at} 0 R" for at in range(len(lines)))
    font = "<</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>"
    objects = [
        "<</Type /Catalog /Pages 2 0 R /StructTreeRoot 5 0 R /MarkInfo <</Marked true>> >>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /StructParents 0 /Resources {font}>>",
        f"<</Length {len(stream)}>> stream\n{stream}endstream",
        f"<</Type /StructTreeRoot /K [{kids}] /ParentTree <</Nums [0 [{kids}]]>> >>",
        *(f"<</Type /StructElem /S /{tag} /P 5 0 R /Pg 3 0 R /K {at}>>" for at, (tag, _) in enumerate(lines)),
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    (tmp_path / "plan.pdf").write_text(f"%PDF-1.7\n{body}trailer <</Root 1 0 R>>\n%%EOF")
    assert paths(of_file(tmp_path / "plan.pdf")) == PATHS


def test_a_stray_large_heading_does_not_take_in_the_next_section(pdf):
    dental = [
        heading("Section 1. Benefits", 12),
        heading("Dental", 18),
        "We cover cleanings.",
        FILLER,
        None,
        "And more.",
    ]
    layout = of_file(pdf([*dental, heading("Section 2. Exclusions", 12), "• Wigs"]))
    assert element(layout, "Wigs").heading == ("Section 2. Exclusions",)


def test_section_six_is_no_part_of_section_five_h():
    layout = of_text("## Section 5(h). Hospice\nWe cover it.\n### Section 6. Exclusions\n- Wigs")
    assert element(layout, "Wigs").heading == ("Section 6. Exclusions",)


def test_decimal_clauses_stay_under_a_heading_of_their_own_size(pdf):
    lines = [at(72, 720, "5. EXCLUSIONS", bold=True), FILLER, None, "5.1 Wigs of any kind.", None, "5.2 Acupuncture."]
    assert element(of_file(pdf(lines)), "Acupuncture").heading == ("5. EXCLUSIONS",)


def test_a_heading_that_is_spaced_out_is_read_as_words(pdf):
    assert element(of_file(pdf([FILLER, heading("N O T   C O V E R E D"), "• Wigs"])), "Wigs").heading == (
        "NOT COVERED",
    )


def test_a_box_does_not_end_the_section_that_it_interrupts(pdf):
    layout = of_file(pdf([heading("Exclusions"), "• Wigs", heading("Did you know?"), "Call us any day.", "• Massage"]))
    assert element(layout, "Massage").heading == ("Exclusions",)


def test_plain_lines_between_lists_are_headings():
    layout = of_text(
        "# Exclusions\nFoot Care\n- Corns\n\nMental Health\n- Coaching\n\nComfort or Convenience\n- Phones"
    )
    assert [element(layout, words).heading[-1] for words in ("Coaching", "Phones")] == values(layout, "heading")[2:]


def test_where_all_headings_are_alike_an_empty_one_encloses_those_after_it():
    layout = of_text("Benefits\n\nDialysis\n\nWe cover it.\n\nExclusions\n\nThese are left out.\n\n- Wigs", ".txt")
    assert [element(layout, words).heading for words in ("We cover", "Wigs")] == [
        ("Benefits", "Dialysis"),
        ("Exclusions",),
    ]


def test_a_label_that_comes_again_and_again_stays_with_its_service():
    layout = of_text(
        "".join(f"## {name}\nYes.\n## Approval\nAsk about {name}.\n" for name in ("Wigs", "Scans", "Aids"))
    )
    assert element(layout, "about Scans").heading == ("Scans", "Approval")


def test_a_run_in_title_heads_its_paragraph_and_those_after():
    layout = of_text(
        "# Benefits\n**Dialysis.** We cover it.\n\n**Note:** Twice a week.\n\n**Hospice Care** For the dying."
    )
    assert [each.heading[1:] for each in layout.elements[1:]] == [("Dialysis",), ("Dialysis",), ("Hospice Care",)]


def test_a_notice_bound_in_front_does_not_enclose_the_plan(pdf):
    pages = [[heading(f"Topic {'ABCDEFGHIJ'[n % 10]}{'xyz'[n // 10]}", 12), f"Rule {n} is here."] for n in range(30)]
    layout = of_file(
        pdf([heading("Have a complaint?", 20), "Write to us."], *([*[None] * 20, *page] for page in pages))
    )
    assert element(layout, "Rule 29").heading == ("Topic Jz",)


def test_lists_nest_under_their_leads():
    layout = of_text("We cover:\n1. Therapy, such as:\n   - Speech\n2. Scans\n\n**Not covered:**\n- Wigs")
    assert [lead_of(layout, words) for words in ("Speech", "Scans", "Wigs")] == [
        "1. Therapy, such as:",
        "We cover:",
        "Not covered:",
    ]


def test_short_paragraphs_after_a_colon_are_a_list():
    layout = of_text(f"We do not pay for these:\n\nWigs of any kind.\n\nMassage.\n\n{FILLER} {FILLER}")
    assert [each.parent for each in layout.elements] == [None, 0, 0, None]


@pytest.mark.parametrize(
    ("section", "amends"),
    [
        ("## Acupuncture Rider\nWe cover needling.", True),
        ("## Amendment No. 2\n### Exclusions\nWe cover needling.", True),
        ("## Amendment\nThe exclusion of needling is deleted.", True),
        ("## Rider\nA paper that may add needling.", False),
        ("### Other\nCall us.\n#### Rider 2: Pain\nWe cover needling.", True),
        ("## Plan Amendment\nNotwithstanding anything in the plan, we pay for needling.", True),
        ("## 2026 Plan Changes\nWe now cover needling.", True),
        ("## Amendments\nWe may change what we pay for needling at any time.", False),
        ("## Definitions\n### Rider\nA rider is a paper that may add needling.", False),
    ],
)
def test_a_bound_rider_amends_and_a_mention_of_one_does_not(section, amends):
    layout = of_text(f"# Plan\n## Benefits\nWe cover surgery.\n{section}\n## Claims\nSend the bill.")
    assert [element(layout, words).amends for words in ("surgery", "needling", "the bill")] == [False, amends, False]


def test_a_last_section_called_rider_is_one():
    assert element(of_text("# Benefits\nWe cover surgery.\n# Rider\nWe cover needling."), "needling").amends


def test_a_date_is_no_title(pdf):
    assert (
        of_file(pdf([heading("January 1 - December 31", 24), heading("Alder Health Plan"), FILLER])).title
        == "Alder Health Plan"
    )


def test_items_that_finish_an_items_sentence_stand_under_it_at_any_indent():
    layout = of_text("- Wigs, unless you:\n- have cancer\n- are a child\n- Massage")
    assert [each.parent for each in layout.elements] == [None, 0, 0, None]


def test_a_chapter_keeps_its_larger_sections(pdf):
    layout = of_file(pdf([heading("Chapter 4 Benefits", 12), FILLER, heading("Section 1 Chart", 16), "We cover wigs."]))
    assert element(layout, "wigs").heading == ("Chapter 4 Benefits", "Section 1 Chart")


def test_a_rider_on_a_page_of_its_own_is_no_part_of_the_last_section(pdf):
    layout = of_file(pdf([heading("Exclusions"), "• Wigs"], [heading("Acupuncture Rider", 12), "We cover needling."]))
    assert (element(layout, "needling").heading, element(layout, "needling").amends) == (("Acupuncture Rider",), True)


def long_section(title, size, last_words):
    """Fourteen pages under one heading."""
    pages = [[heading(f"{name} Care", 12), f"{name} has terms of its own."] for name in "ABCDEFGHIJKL"]
    return [[heading(title, size), FILLER], *pages, [heading(f"Last of the {title.split()[0]}s", 12), last_words]]


@pytest.mark.parametrize("order", ["plan rider", "rider plan", "note plan", "short rider", "short note plan"])
def test_a_long_rider_amends_on_every_page_and_the_plan_after_a_rider_does_not(pdf, order):
    parts = {
        "short": [[heading("Exclusions"), "We exclude wigs."]],
        "note": [[heading("Amendment No. 1", 24), "We cover needling."]],
        "rider": long_section("Drug Rider", 24, "We cover needling."),
        "plan": [[heading("Certificate of Coverage"), FILLER], *long_section("Exclusions", 16, "We exclude meals.")],
    }
    layout = of_file(pdf(*(page for name in order.split() for page in parts[name])))
    assert element(layout, "needling").amends
    assert {each.amends for each in layout.elements if "We exclude" in each.text.value} == {False}


def test_a_level_that_the_format_gives_parts_two_numbered_divisions():
    layout = of_text("## Part 1 Benefits\nScans.\n## Exclusions\nWigs.\n\nMeals.\n\nPhones.\n## Part 2 Claims\nBills.")
    assert element(layout, "Wigs").heading == ("Exclusions",)


def test_the_next_numbered_item_ends_a_heading_inside_the_one_before():
    text = "# Benefits\n1. We pay for transplants.\n## Approval\nCall us first.\n\n2. We pay for hearing aids."
    assert element(of_text(text), "hearing").heading == ("Benefits",)


@pytest.mark.parametrize("size", [16, 24])
def test_a_long_rider_in_front_amends_through_its_own_definitions(pdf, size):
    rider = long_section("Drug Rider", 24, "We cover needling.")
    rider[4] = [heading("Definitions", 12), "A drug is a medicine."]
    plan = [*long_section("Covered Services", size, "We cover scans."), *long_section("Exclusions", size, "No meals.")]
    layout = of_file(pdf(*rider, *plan))
    assert [element(layout, words).amends for words in ("needling", "scans", "meals")] == [True, False, False]
