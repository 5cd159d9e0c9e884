"""A list's conditions that are printed far from their codes. A question mark says that a row holds in some cases."""

from functools import partial

import pytest

from covertrace.models.payer.apply.lookup import IndexedDocument
from tests.documents.samples import draw, grid
from tests.payer.test_list_layouts import check_statuses, said
from tests.payer.writers import WRITERS, table

THREE_CODES = table("""
Code | Description
0232T | Plasma injection
97810 | Acupuncture
S9090 | Traction table
""")

LISTS = {
    "note naming a code": (
        "exclusion_list",
        [
            "# Services that are not covered",
            THREE_CODES,
            "## Claims",
            "Send claims within 90 days.",
            "## Notes",
            "Code 0232T is covered when it is used for a diabetic wound.",
            "This exclusion does not apply to S9090 for members under age 21.",
        ],
        "0232T S9090=out?; 97810=out",
    ),
    "note naming a service": (
        "exclusion_list",
        [
            "# Services that are not covered",
            THREE_CODES,
            "## Exceptions",
            "Acupuncture is covered for chronic low back pain.",
            "Benefits vary, and the member's contract governs if it differs from this list.",
        ],
        "97810=out?; 0232T S9090=out",
    ),
    "numbered notes": (
        "exclusion_list",
        [
            "# Non-covered codes",
            table("""
Code | Description | Notes
0232T | Plasma injection | See note 1
97810 | Acupuncture | 2
A9282 | Wig (see Note 3) |
E0218 | Cooling pad | 2, 3
S9090 | Traction table |
"""),
            "## Notes",
            "Note 1: Covered for a diabetic wound.",
            "Note 2: Applies to adults only.",
            "Note 3: Payable after chemotherapy.",
        ],
        "0232T 97810 A9282 E0218=out?; S9090=out",
    ),
    "preamble": (
        "exclusion_list",
        [
            "# Excluded services",
            "The exclusions in this list do not apply to members under age 21.",
            "## How to appeal",
            "Write to us.",
            "## Codes",
            THREE_CODES,
        ],
        "0232T 97810=out?",
    ),
    "note under its table": (
        "exclusion_list",
        [
            "# Excluded services",
            "## Pain care",
            THREE_CODES,
            "The services above may be covered when other treatment has failed.",
            "## Supplies",
            table("""
Code | Description
A9282 | Wig
"""),
            "## Equipment",
            "These are a benefit only for members in hospice care.",
            table("""
Code | Description
E0218 | Cooling pad
"""),
        ],
        "0232T 97810 E0218=out?; A9282=out",
    ),
    "table of exceptions": (
        "exclusion_list",
        [
            "# Investigational services",
            THREE_CODES,
            "## Exceptions",
            table("""
Code | Covered indication
0232T | Diabetic wound
"""),
        ],
        "0232T=out?; 97810=out",
    ),
    "boilerplate": (
        "exclusion_list",
        [
            "# Investigational services",
            (
                "Services are covered only when they are medically necessary. Unless a state mandate applies, the "
                "member's benefit plan governs. This list applies to commercial and Medicare Advantage plans."
            ),
            "Listing of a code does not imply that it is covered or non-covered.",
            THREE_CODES,
            "If you have questions, call us.",
            "CPT only copyright 2025 American Medical Association.",
        ],
        "0232T 97810=out",
    ),
    "lettered notes": (
        "exclusion_list",
        [
            "# Non-covered codes",
            table("""
Code | Description
0232T (a) | Plasma injection
97810 | Acupuncture [b]
A9282† | Wig
S9090 | Traction table
"""),
            "## Footnotes",
            "(a) Except for a diabetic wound.",
            "[b] Covered for back pain.",
            "† Wigs are a supply. We pay for one after chemotherapy.",
        ],
        "0232T 97810 A9282=out?",
    ),
    "notes on authorization": (
        "auth_list",
        [
            "# Prior authorization list",
            "Prior authorization is not required for emergency care.",
            table("""
Code | Description | Notes
70553 | Brain MRI |
95810 | Sleep study | Note 1
97110 | Exercise |
"""),
            "## Notes",
            "1. Required only for members age 18 and older.",
            "2. 97110 does not require authorization for the first 12 visits.",
        ],
        "70553=needed; 95810 97110=needed?",
    ),
    "other words for covered": (
        "exclusion_list",
        [
            "# Noncovered Services",
            table("""
Code | Description
0232T | Plasma injection
97810 | Acupuncture
A9282 | Wig
"""),
            "## Additional information",
            "We will consider coverage of 97810 for chronic low back pain.",
            "A9282 may be reimbursed following chemotherapy.",
        ],
        "97810 A9282=out?; 0232T=out",
    ),
    "a later list of covered uses": (
        "exclusion_list",
        [
            "# Noncovered Services",
            table("""
Code | Description
0232T | Plasma injection
97810 | Acupuncture
A9282 | Wig
"""),
            "## Limited coverage",
            "The following codes are covered only for members with cancer:",
            "- A9282 Wig",
        ],
        "A9282=out?; 97810=out",
    ),
    "a column of exceptions": (
        "exclusion_list",
        [
            "# Status list",
            table("""
Code | Description | Covered (Y/N) | Exceptions
0232T | Plasma injection | N | Diabetic wounds
97810 | Acupuncture | N | None
27447 | Knee | Y |
"""),
        ],
        "0232T=out?; 97810=out; 27447=",
    ),
    "headings that name a case": (
        "exclusion_list",
        [
            "# Non-covered services",
            "## All members",
            table("""
Code | Description
0232T | Plasma injection
"""),
            "## Members age 21 and older",
            table("""
Code | Description
V5261 | Hearing aid
"""),
            "## When billed with a diagnosis of obesity",
            table("""
Code | Description
97802 | Nutrition therapy
"""),
        ],
        "0232T=out; V5261 97802=out?",
    ),
    "a lead-in over subsections": (
        "auth_list",
        [
            "# Site of service list",
            "These codes require prior authorization only when performed in an outpatient hospital.",
            "## Eye",
            table("""
Code | Description
66984 | Cataract surgery
"""),
            "## Gut",
            table("""
Code | Description
45378 | Colonoscopy
"""),
        ],
        "66984 45378=needed?",
    ),
}


@pytest.mark.parametrize("suffix", ["xlsx", "html", "pdf"])
@pytest.mark.parametrize("layout", LISTS)
def test_a_condition_reaches_its_own_rows_and_no_others(read, layout, suffix):
    role, parts, wanted = LISTS[layout]
    check_statuses(read(f"list.{suffix}", partial(WRITERS[suffix], parts), role), wanted)


def test_a_condition_on_one_code_of_a_range_leaves_the_others_firm(read):
    text = "# Not covered\n\n- 97810-97814\n\n# Notes\n\n97811 is covered for back pain."
    check_statuses(read("list.md", text, "exclusion_list"), "97811=out?; 97810 97814=out")


def test_a_crossed_row_is_not_firm(read):
    rows = grid([("*Code", "*Description"), ("97810", "Acupuncture"), ("A9282", "Wig")])
    page = [rows, lambda canvas: canvas.line(74, 646, 104, 656)]
    document = read("list.pdf", lambda path: draw(path, page), "exclusion_list")
    indexed = IndexedDocument("list", document)
    assert (said(indexed, "97810"), said(indexed, "A9282")) == ("out?", "out")
    assert [each.code for each in document.diagnostics] == ["UNCLEAR_MARK"]
