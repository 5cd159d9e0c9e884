"""Table rows, each in one piece with its cells under their columns' meanings."""

import pytest

from covertrace.models.documents.layout import read_layout
from tests.documents.looking import cells, element, lead_of, of_file, of_text, values
from tests.documents.samples import at, grid, heading
from tests.documents.word_files import run, with_body

NETWORKS = """
    # Schedule of Benefits
    | Service | In network | Out of network | Limits | Prior approval? |
    |---|---|---|---|---|
    | Office visits | Nothing | Not covered | | No |
    | Chiropractic care † | $40 | 50% | 20 visits a year | Yes |

    † Needs a referral.
"""


HEADER = ("*Service", "*You pay")


def test_each_cell_stands_under_its_columns_meaning():
    layout = of_text(NETWORKS)
    row = element(layout, "Chiropractic")
    assert (row.form, row.heading) == ("row", ("Schedule of Benefits",))
    assert [(cell.holds, cell.network, cell.header.value, cell.text.value) for cell in row.cells] == [
        ("cost", "in_network", "In network", "$40"),
        ("cost", "out_of_network", "Out of network", "50%"),
        ("limit", None, "Limits", "20 visits a year"),
        ("authorization", None, "Prior approval?", "Yes"),
    ]
    assert [text.value for text in row.footnotes] == ["† Needs a referral."]
    assert (element(layout, "Needs a referral").form, layout.unread) == ("paragraph", [])


def test_a_mark_that_prose_explains_gets_that_sentence():
    layout = of_text("Services marked with an asterisk need approval.\n## MRI scans*\nWe cover them.")
    assert [text.value for text in element(layout, "We cover").footnotes] == values(layout)[:1]


def test_an_empty_cell_takes_no_neighbours_mark(pdf):
    rows = [("Code", "Covered", "Not covered"), ("15780", "", "X"), ("27447", "X", "")]
    layout = of_file(pdf([grid(rows, edges=(72, 200, 330, 460))]))
    assert [cells(element(layout, code)) for code in ("15780", "27447")] == [[("not_covered", "X")], [("covered", "X")]]


def test_a_description_is_the_body_of_its_name():
    layout = of_text("| Service | What is covered | You pay |\n|-|-|-|\n| Home health | Nursing visits. | $5 |\n\nAll.")
    name, body = element(layout, "Home health"), element(layout, "Nursing")
    assert (name.form, cells(name), body.row, body.heading) == ("heading", [("cost", "$5")], name.row, ("Home health",))
    assert element(layout, "All.").heading == ()


def test_a_cell_with_a_label_for_each_network_is_parted():
    cost = "<p>In-network: $5</p><p>Non-participating: All charges</p>"
    page = f"<table><tr><th>Service<th>You pay<tr><td>Surgery<td>{cost}</table>"
    assert [cell.network for cell in element(of_text(page, ".html"), "Surgery").cells] == [
        "in_network",
        "out_of_network",
    ]


def test_options_come_from_columns_and_confine_what_stands_under_their_names():
    table = "| Benefit | Standard Option | Basic Option |\n|-|-|-|\n| Surgery | 15% | $150 |"
    layout = of_text(f"# Benefits\n{table}\n## Basic Option only\n- Telehealth")
    assert layout.options == tuple(cell.option for cell in element(layout, "Surgery").cells) == ("Standard", "Basic")
    assert (element(layout, "Surgery").options, element(layout, "Telehealth").options) == ((), ("Basic",))


def test_each_option_may_have_its_own_schedule():
    layout = of_text("# Schedule of Benefits: Gold Plan\n- Acupuncture\n# Schedule of Benefits: Silver Plan\n- Surgery")
    assert (layout.options, element(layout, "Acupuncture").options) == (("Gold", "Silver"), ("Gold",))


@pytest.mark.parametrize(("second", "options"), [("Saver HDHP", ("High", "Saver HDHP")), ("High Option", ())])
def test_each_option_may_have_its_own_chapter_under_a_running_header(pdf, second, options):
    services = ["Surgery", "Hospice", "Dialysis", "Acupuncture", "Ambulance", "Imaging"]
    pages = [
        [at(72, 765, header, size=8), heading(service), f"We cover {service.lower()} in chapter {number}."]
        for number, header in enumerate(("High Option", second))
        for service in services
    ]
    layout = of_file(pdf(*pages))
    assert layout.options == options
    assert element(layout, "We cover hospice in chapter 1.").options == options[1:]


def test_a_label_heads_its_rows_and_names_a_row_that_has_no_name(pdf):
    rows = [HEADER, ("*Dialysis",), ("", "No charge"), ("*Hospital - Inpatient",), ("Acute care", "$750")]
    layout = of_file(pdf([heading("Benefits"), grid([*rows, ("*Hospice",), ("", "$10")], top=650)]))
    assert [(each.heading, each.text.value, cells(each)) for each in layout.elements if each.form == "row"] == [
        (("Benefits",), "Dialysis", [("cost", "No charge")]),
        (("Benefits", "Hospital - Inpatient"), "Acute care", [("cost", "$750")]),
        (("Benefits",), "Hospice", [("cost", "$10")]),
    ]


def test_a_row_cut_by_a_page_is_one_row_under_one_header(pdf):
    first = grid([HEADER, ("Surgery", "$5"), ("Therapy given at home by a", "$20 for each")], top=200)
    layout = of_file(pdf([first], [grid([HEADER, ("licensed therapist", "visit"), ("Wigs", "Not covered")])]))
    assert values(layout) == ["Service You pay", "Surgery", "Therapy given at home by a licensed therapist", "Wigs"]
    assert (cells(element(layout, "Therapy")), layout.unread) == ([("cost", "$20 for each visit")], [])


def test_a_long_row_is_its_title_paragraphs_and_items_with_the_cells_on_the_first(pdf):
    first = grid([HEADER, ("*Hospice care\nWe cover:\n• Drugs", "$0")], top=250, height=60)
    rest = grid([HEADER, ("*Hospice care (continued)\n• Respite care", ""), ("*Wigs", "$9")], height=60)
    layout = of_file(pdf([first], [rest]))
    own = [each for each in layout.elements if each.row == element(layout, "Hospice").row]
    assert [(each.form, bool(each.cells)) for each in own] == [
        ("heading", True),
        ("paragraph", False),
        ("item", False),
        ("item", False),
    ]
    assert (lead_of(layout, "Respite"), element(layout, "Wigs").heading) == ("We cover:", ())


def test_names_that_are_level_with_their_own_costs_are_rows_though_no_rule_parts_them(pdf):
    layout = of_file(pdf([grid([HEADER, ("Acupuncture\nChiropractic", "Not covered\n$20")])]))
    assert [cells(element(layout, name)) for name in ("Acup", "Chiro")] == [
        [("cost", "Not covered")],
        [("cost", "$20")],
    ]


def test_a_cell_that_spans_rows_holds_for_each():
    rows = "<tr><td rowspan=2>Tests<td>X-rays<td rowspan=2>$5<tr><td>Scans"
    scans = element(of_text(f"<table><tr><th>Event<th>Services<th>You pay{rows}</table>", ".html"), "Scans")
    assert (scans.heading, cells(scans)) == (("Tests",), [("cost", "$5")])


@pytest.mark.parametrize("value", ["$50 a visit", "Not covered", "30"])
def test_dots_that_lead_to_a_value_make_a_row(pdf, value):
    layout = of_file(pdf([heading("Summary"), *(f"{name} {'.' * 90} {value}" for name in ("Surgery", "Therapy"))]))
    assert [cell.text.value for cell in element(layout, "Therapy").cells] == [value]


def test_a_sideways_table_on_an_upright_page_is_read(pdf):
    def sideways(canvas):
        canvas.translate(300, 0)
        canvas.rotate(90)
        grid([HEADER, ("Wigs", "Not covered")], top=0, edges=(72, 200, 330))(canvas)

    words = [
        heading("Schedule"),
        *[f"Line {number} of the upright text, which fills most of the page." for number in range(6)],
    ]
    assert cells(element(of_file(pdf([*words, sideways])), "Wigs")) == [("cost", "Not covered")]


def test_a_sideways_header_stays_in_its_column(pdf):
    def label(canvas):
        canvas.rotate(90)
        at(625, -320, "Not covered", bold=True)(canvas)

    table = grid([("*Service", ""), ("Acupuncture for any purpose at all", "X")], height=80)
    assert cells(element(of_file(pdf([table, label])), "Acupuncture")) == [("not_covered", "X")]


def test_a_table_of_numbers_is_no_contents_page():
    rows = "".join(f"| Therapy of kind {name} | {20 + at} |\n" for at, name in enumerate("ABCDEF"))
    assert len(values(of_text(f"| Service | Visit limit |\n|-|-|\n{rows}"), "row")) == 6


@pytest.mark.parametrize("row", [("Dental services", "Not covered"), ("*Acupuncture", "*Not covered")])
def test_a_row_that_reads_like_a_header_is_a_row(pdf, row):
    layout = of_file(pdf([grid([HEADER, row, ("Surgery", "$5")])]))
    assert [cells(each) for each in layout.elements[1:]] == [[("cost", "Not covered")], [("cost", "$5")]]


def test_rows_after_a_list_of_exclusions_do_not_stand_under_it(pdf):
    lead = ("*The following are not covered under this benefit:\n• Wigs",)
    aside = [
        at(72, 420, "Dental exclusions:", bold=True, size=16),
        *(at(72, 400 - 14 * n, f"• Kind {n}") for n in range(3)),
    ]
    first = grid([HEADER, ("Braces", "$5"), lead, ("Dialysis", "$9")], top=650)
    layout = of_file(pdf([heading("Benefits"), first, *aside, grid([HEADER, ("Hospice", "$0")], top=300)]))
    assert [element(layout, name).heading for name in ("Dialysis", "Hospice")] == [("Benefits",), ("Benefits",)]


def test_cells_that_lack_the_rules_between_them_still_keep_to_their_rows(pdf):
    def table(canvas):
        canvas.grid([72, 300], [700, 680, 660, 640])
        canvas.grid([72, 300, 540], [700, 640])
        for row, (name, cost) in enumerate((("Wigs", "Not covered"), ("Scans", "$5"), ("Aids", "$9"))):
            at(76, 686 - 20 * row, name)(canvas)
            at(304, 686 - 20 * row, cost)(canvas)

    assert cells(element(of_file(pdf([table])), "Scans")) == [("cost", "$5")]


def test_a_cost_with_no_name_belongs_to_the_label_above_it(pdf):
    cost = "Deductible, then no charge"
    rows = [HEADER, ("Scans", "$5"), ("*Dialysis",), ("", cost), ("*Hospice",), ("", cost), ("*Wigs",), ("Hair", "$9")]
    layout = of_file(pdf([grid(rows, height=20)]))
    assert [cells(element(layout, name)) for name in ("Dialysis", "Hospice")] == [[("cost", cost)]] * 2
    assert element(layout, "Hair").heading == ("Wigs",)


def test_a_label_over_another_does_not_enclose_the_rest_of_the_table(pdf):
    groups = [
        row for name in ("Emergency Room", "Hospice", "Therapy") for row in ((f"*{name}",), (f"{name} fee", "$5"))
    ]
    layout = of_file(pdf([grid([HEADER, ("Scans", "$5"), ("*Emergency Services",), *groups], height=20)]))
    assert element(layout, "Therapy fee").heading == ("Therapy",)


def test_without_walls_a_cell_across_both_networks_does_not_fuse_the_others(pdf):
    rows = [
        [(72, "Service"), (330, "Network"), (440, "Out-of-Network")],
        [(72, "Acupuncture"), (320, "20% Coinsurance"), (445, "Not covered")],
        [(72, "Dialysis"), (350, "No charge in any setting or place")],
        [(72, "Scans"), (320, "10% Coinsurance"), (440, "40% Coinsurance")],
    ]
    words = [at(x, 680 - 30 * index, cell, bold=not index) for index, row in enumerate(rows) for x, cell in row]
    layout = of_file(pdf([*words, lambda canvas: canvas.lines([(66, y, 540, y) for y in range(580, 701, 30)])]))
    assert [(cell.network, cell.text.value) for cell in element(layout, "Acupuncture").cells] == [
        ("in_network", "20% Coinsurance"),
        ("out_of_network", "Not covered"),
    ]


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("Service    Covered\nWigs       No", ".txt"),
        ("Service\tCovered\nWigs\t\tNo", ".txt"),
        ("| Service | Covered |\n|---|---|\n| Wigs | No |", ".txt"),
        ("<pre>Service    Covered\nWigs       No</pre>", ".html"),
        ("<table><tr><td>Menu<td><table><tr><th>Service<th>Covered<tr><td>Wigs<td>No</table></table>", ".html"),
        (
            "<div role=table><div role=row><b role=columnheader>Service</b><b role=columnheader>Covered</b></div>"
            "<div role=row><i role=cell>Wigs</i><i role=cell>No</i></div></div>",
            ".html",
        ),
    ],
)
def test_a_table_is_read_however_it_was_made(text, suffix):
    assert cells(element(of_text(text, suffix), "Wigs")) == [("covered", "No")]


def test_tabs_make_a_row_in_word_but_not_after_a_number():
    lines = [("1.", "Covered services"), ("Service", "You pay"), ("Wigs", "Not covered")]
    layout = read_layout("plan.docx", with_body(*(f"{run(a)}<w:r><w:tab/></w:r>{run(b)}" for a, b in lines)))
    assert (values(layout)[0], cells(element(layout, "Wigs"))) == ("1. Covered services", [("cost", "Not covered")])
