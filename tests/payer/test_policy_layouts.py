"""Invented policies in the layouts that payers use, each as Word, HTML and PDF.

A code has the trees of its statements, then `out` if it is not covered (`out?` in some cases), then a diagnosis
that its table covers (+) and one that it does not (-).
"""

from functools import partial

import pytest

from benchmarks.payer import is_firm, tree_of
from covertrace.models.payer.apply.lookup import IndexedDocument
from tests.payer.writers import WRITERS, table

POLICIES = {
    "bulletin": (
        [
            "# Knee Cartilage Repair",
            "## Policy",
            "### Medical Necessity",
            "Acme considers cartilage cell implantation medically necessary when all of the following are met:",
            "- A. Member is 15 to 55 years of age; and",
            "- B. Member has one of the following:",
            "  - 1. Locking of the knee; or",
            "  - 2. Pain that limits walking; and",
            "- C. Three months of therapy have failed.",
            "### Experimental, Investigational, or Unproven",
            "Acme considers plasma injection experimental.",
            "## CPT Codes / HCPCS Codes / ICD-10 Codes",
            table("""
Code | Code Description
CPT codes covered if selection criteria are met: |
27412 | Cartilage cell implant, knee
CPT codes not covered for indications listed in the bulletin: |
0232T | Plasma injection
Other CPT codes related to the bulletin: |
29870 | Knee scope
ICD-10 codes covered if selection criteria are met: |
M23.8X1 - M23.8X9 | Other knee derangement
ICD-10 codes not covered for indications listed in the bulletin: |
M17.0 - M17.9 | Knee arthritis
"""),
        ],
        {"27412": "all(1 one(2) 1) +M238X1 -M170", "0232T": "out? +M238X1 -M170", "29870": ""},
    ),
    "determination": (
        [
            "# Coverage Determination: Facet Injections",
            "## Coverage Indications, Limitations, and Medical Necessity",
            "Facet joint injections are considered reasonable and necessary for patients who meet ALL the following:",
            "- 1. Moderate to severe neck or back pain; AND",
            "- 2. Pain for at least 3 months despite other care; AND",
            "- 3. No untreated radiculopathy.",
            "## Coding Information",
            "### CPT/HCPCS Codes",
            "Group 1 Codes:",
            table("Code | Description\n64490 | Facet injection, neck\n64493 | Facet injection, back"),
            "Group 2 Paragraph: The following codes are non-covered:",
            table("Code | Description\n0213T | Facet injection by ultrasound"),
            "### ICD-10-CM Codes that Support Medical Necessity",
            table("Code | Description\nM47.812 | Neck spondylosis\nM47.816 | Back spondylosis"),
            "### ICD-10-CM Codes that DO NOT Support Medical Necessity",
            table("Code | Description\nM79.7 | Fibromyalgia"),
        ],
        {"64490": "all(3) +M47812 -M797", "0213T": "out +M47812 -M797"},
    ),
    "boxed": (
        [
            "# Eyelid Surgery",
            "## Policy Coverage Criteria",
            table("""
Service | Medical Necessity
Blepharoplasty | Blepharoplasty may be considered medically necessary when ALL of these criteria are met:¶\
• Photographs show skin on the lashes¶AND¶• A field test shows a loss of 20 degrees
Brow lift | A brow lift may be considered medically necessary when ONE of these is present:¶\
• The brow is below the rim¶\
• The brow blocks sight¶• There is facial palsy
"""),
            "## Coding",
            table("Code | Description\n15823 | Blepharoplasty, upper lid\n67900 | Brow lift"),
        ],
        {"15823": "all(2)", "67900": "one(3)"},
    ),
    "numbered": (
        [
            "# Clinical Policy: Spinal Cord Stimulation",
            "## Policy/Criteria",
            "- I. It is the policy of Acme that a stimulator trial is medically necessary when meeting all of the "
            "following:",
            "  - A. Age 18 or older;",
            "  - B. One of the following:",
            "    - 1. Failed back surgery;",
            "    - 2. Regional pain syndrome;",
            "  - C. None of the following contraindications:",
            "    - 1. Active infection;",
            "    - 2. Untreated drug use.",
            "- II. It is the policy of Acme that there is not enough evidence for ganglion stimulation.",
            "## Coding Implications",
            "CPT codes that support coverage criteria",
            table("CPT Codes | Description\n63650 | Placing an electrode"),
            "CPT codes that do not support coverage criteria",
            table("CPT Codes | Description\n0784T | Placing an electrode with its own stimulator"),
            "## Reviews, Revisions, and Approvals",
            table("Change | Date\nRemoved 63655 from the table | 03/24"),
        ],
        {"63650": "all(1 one(2) none(2))", "0784T": "out", "63655": ""},
    ),
    "codes beneath": (
        [
            "# Vein Treatment",
            "## Policy Position",
            "Vein ablation is covered when the member meets both of the following:",
            "- Reflux of 500 ms or more",
            "- Any of the following:",
            "  - An ulcer",
            "  - Bleeding",
            "Procedure codes",
            table("36475 | 36478 | 36482"),
            "Sclerotherapy is covered when any of the following apply:",
            "- Veins remain after ablation",
            "- A vein has bled",
            "- An ulcer will not heal",
            "Procedure codes",
            table("36470 | 36471"),
            "Treatment of spider veins is considered cosmetic and is not covered.",
            "Procedure codes",
            table("36468 | S2202"),
        ],
        {"36475": "all(1 one(2))", "36471": "one(3)", "36468": "out"},
    ),
    "indications": (
        [
            "# Guideline: Cochlear Implants",
            "## Clinical Indications",
            "A cochlear implant is indicated for ALL of the following:",
            "- Severe hearing loss in both ears",
            "- 1 or more of the following:",
            "  - Sentence scores under 50%",
            "  - No gain from hearing aids",
            "## Contraindications",
            "An implant is not medically necessary when any of these is present:",
            "- No cochlea",
            "- Active ear infection",
            "## Applicable Codes",
            "CPT: 69930",
            "HCPCS: L8614, L8619",
            "ICD-10: H90.3, H90.5",
        ],
        {"69930": "all(1 one(2)) +H903", "L8619": "all(1 one(2)) +H903"},
    ),
    "status column": (
        [
            "# Medical Policy: Bone Growth Stimulators",
            "## Criteria",
            "The plan will authorize a bone stimulator if the member has:",
            "- 1. A fracture that has not healed in 3 months; and",
            "- 2. A gap of 1 cm or less.",
            "## Codes",
            table("""
Code | Description | Coverage | Diagnosis codes
E0747 | Electric stimulator | Covered if criteria are met | M84.30, M96.0
E0760 | Ultrasound stimulator | Investigational |
"""),
        ],
        {"E0747": "all(2) +M8430", "E0760": "out"},
    ),
}


def said(indexed, code):
    document, words = indexed.document, []
    for row in indexed.listings(code):
        section = document.sections[row.section]
        words += [tree_of(document.statements[number].criteria) for number in row.statements]
        words += ["out" if is_firm(indexed, row, code) else "out?"] if row.status == "not_covered" else []
        tables = (("+", section.diagnoses), ("-", section.barred_diagnoses))
        words += [sign + each.diagnoses[0].first for sign, each in tables if each]
    return " ".join(words)


@pytest.mark.parametrize("suffix", ["docx", "html", "pdf"])
@pytest.mark.parametrize("layout", POLICIES)
def test_a_layout_reads_the_same_in_every_format(read, layout, suffix):
    if suffix == "html" and layout in ("bulletin", "numbered"):
        pytest.xfail("an outer list's next number is taken for the inner list's")
    parts, expected = POLICIES[layout]
    indexed = IndexedDocument("policy", read(f"policy.{suffix}", partial(WRITERS[suffix], parts), "policy"))
    assert {code: said(indexed, code) for code in expected} == expected
