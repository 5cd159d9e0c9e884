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
    "lead in the heading": (
        [
            "# Breast Reduction",
            "## When breast reduction is covered",
            "All of the following must be met:",
            "- 1. The member is 18 or older.",
            "- 2. At least two of these symptoms have lasted 6 months:",
            "  - a. Neck pain",
            "  - b. Shoulder grooving",
            "  - c. Rash",
            "## When breast reduction is not covered",
            "It is not covered when done to improve appearance.",
            "## Billing and coding",
            "Applicable service codes: 19318",
        ],
        {"19318": "all(1 one(3))"},
    ),
    "inclusions": (
        [
            "# Insulin Pumps",
            "## Medical Policy Statement",
            "The safety of insulin pumps has been established. They are a useful option when the criteria are met.",
            "## Inclusions",
            "The member must meet all of the following:",
            "- Type 1 diabetes",
            "- Three or more injections a day",
            "## Exclusions",
            "- Implanted pumps",
            "## CPT/HCPCS Level II Codes",
            "Established codes:",
            table("E0784 | A4230 | A4231"),
            "Other codes (investigational, not medically necessary, etc.):",
            table("E0782 | E0783 | E0786"),
        ],
        {"E0784": "all(2)", "E0783": "out"},
    ),
    "two sentences": (
        [
            "# Hip Replacement",
            "## Coverage Rationale",
            "Total hip replacement is proven and medically necessary. The member must have ALL of the following:",
            "- Arthritis on X-ray",
            "- Pain that limits daily life",
            "- One or more of the following:",
            "  - Failed therapy",
            "  - Failed injections",
            "Hip resurfacing is unproven and not medically necessary.",
            "## Applicable Codes",
            table("CPT Code | Description\n27130 | Total hip replacement"),
            table("Diagnosis Code | Description\nM16.11 | Arthritis, right hip\nM16.12 | Arthritis, left hip"),
        ],
        {"27130": "all(2 one(2)) +M1611"},
    ),
    "initial and continued": (
        [
            "# CPAP",
            "## Criteria",
            "### Initial authorization",
            "CPAP is considered medically necessary when either of the following is met:",
            "- AHI of 15 or more; or",
            "- AHI of 5 to 14 with sleepiness",
            "### Oral appliances",
            "An oral appliance is considered medically necessary when both of the following are met:",
            "- The member has sleep apnea; and",
            "- CPAP has failed",
            "## Codes",
            "### Medically necessary",
            table("HCPCS | Description\nE0601 | CPAP device\nE0486 | Oral appliance, custom"),
            "### Not medically necessary",
            table("HCPCS | Description\nE0485 | Oral appliance, ready-made"),
            "## Revision History",
            "January 2025: E0470 moved to another policy.",
        ],
        {"E0601": "one(2)", "E0486": "all(2)", "E0485": "out", "E0470": ""},
    ),
    "codes first": (
        [
            "# Panniculectomy",
            "## Codes requiring review",
            table("Code | Description\n15830 | Panniculectomy"),
            "## Criteria",
            "Panniculectomy meets coverage criteria if:",
            "- a. The panniculus hangs below the pubis, AND",
            "- b. Weight has been stable for 6 months, AND",
            "- c. There is a rash that has not healed, OR",
            "- d. Walking is impaired.",
            "Abdominoplasty (15847) is cosmetic.",
        ],
        {"15830": "all(2 one(2))", "15847": "out?"},
    ),
    "outline numbers": (
        [
            "# Spinal Fusion",
            "## Guideline",
            "Lumbar fusion requires prior authorization and is medically appropriate if all criteria below are met:",
            "- 1. The member does not smoke; and",
            "- 2. Imaging shows either:",
            "  - 1. Slippage of 4 mm; or",
            "  - 2. A fracture; and",
            "- 3. Six months of care have failed.",
            "## Coding",
            table("Code type | Code | Description\nCPT | 22612 | Lumbar fusion\nICD-10 | M43.16 | Slipped vertebra"),
        ],
        {"22612": "all(1 one(2) 1) +M4316"},
    ),
    "coverage is provided": (
        [
            "# Cochlear Implants",
            "## Policy",
            "Coverage is provided for cochlear implantation when the member meets all of these requirements:",
            "- Severe hearing loss in both ears",
            "- Little benefit from hearing aids",
            "- No middle ear infection",
            "## Procedure codes",
            table("Code | Description\n69930 | Cochlear implantation\nL8614 | Cochlear device"),
        ],
        {"69930": "all(3)", "L8614": "all(3)"},
    ),
    "no lead-in": (
        [
            "# Knee Arthroscopy",
            "## Medical necessity criteria",
            "- 1. Locking or catching of the knee; AND",
            "- 2. One of the following:",
            "  - a. A torn meniscus on MRI",
            "  - b. A loose body on X-ray",
            "## Codes",
            table("CPT | Description\n29881 | Knee scope"),
        ],
        {"29881": "all(1 one(2))"},
    ),
    "alternatives": (
        [
            "# Eyelid Surgery",
            "## Position",
            "Upper eyelid surgery is considered reconstructive when criterion A or B is met:",
            "- A. The field of vision is cut by 30 percent",
            "- B. The lid causes trouble with a prosthesis",
            "## Coding",
            "The following codes may be medically necessary when criteria are met:",
            table("15822 | Upper lid\n15823 | Upper lid with excess skin"),
            "The following codes are considered cosmetic:",
            table("15820 | Lower lid"),
        ],
        {"15823": "one(2)", "15820": "out"},
    ),
    "group paragraphs": (
        [
            "# Vitamin D Testing",
            "## Coverage Indications, Limitations, and/or Medical Necessity",
            "Measurement of vitamin D is indicated for patients with:",
            "- chronic kidney disease",
            "- osteoporosis; or",
            "- rickets",
            "## CPT/HCPCS Codes",
            "Group 1 Codes:",
            table("Code | Description\n82306 | Vitamin D level"),
            "## ICD-10-CM Codes that Support Medical Necessity",
            table("Code | Description\nE55.0 | Rickets\nM81.0 | Osteoporosis"),
        ],
        {"82306": "one(3) +E550"},
    ),
    "medically necessary label": (
        [
            "# Sacral Nerve Stimulation",
            "## Clinical Indications",
            "Medically Necessary:",
            "A trial of sacral nerve stimulation is considered medically necessary when criteria A and B are met:",
            "- A. The individual has one of these conditions:",
            "  - 1. Urge incontinence; or",
            "  - 2. Urinary retention; and",
            "- B. Two drugs have failed.",
            "Not Medically Necessary:",
            "It is considered not medically necessary for all other indications.",
            "## Coding",
            "When services may be Medically Necessary when criteria are met:",
            table("CPT |\n64561 | Placing a sacral lead\nHCPCS |\nL8680 | Electrode"),
        ],
        {"64561": "all(one(2) 1)", "L8680": "all(one(2) 1)"},
    ),
    "must be documented": (
        [
            "# Power Wheelchairs",
            "## Coverage Guidelines",
            "To qualify for a power wheelchair, the record must show each of the following:",
            "- 1. The member cannot walk safely in the home.",
            "- 2. The member cannot push a manual chair.",
            "## Limitations",
            "The plan does not cover any of the following:",
            "- A second chair",
            "- A chair for sports",
            "## Billing Codes",
            table("HCPCS | Description\nK0823 | Power chair"),
        ],
        {"K0823": "all(2)"},
    ),
    "two services": (
        [
            "# Varicose Veins",
            "## Policy Statement",
            "Endovenous ablation may be considered medically necessary when all of the following are met:",
            "- Reflux on ultrasound",
            "- Pain despite stockings",
            "Sclerotherapy may be considered medically necessary for any of the following:",
            "- Bleeding veins",
            "- Ulcers",
            "- Veins left after surgery",
            "## Codes",
            table("""
Type | Code | Description
CPT | 36475 | Endovenous ablation by heat
CPT | 36471 | Sclerotherapy of several veins
ICD-10-CM | I83.001-I83.899 | Varicose veins
"""),
        ],
        {"36475": "all(2) +I83001", "36471": "one(3) +I83001"},
    ),
    "and on its own line": (
        [
            "# Septoplasty",
            "## Indications for Coverage",
            "Septoplasty is covered for members who have:",
            "- A deviated septum that blocks the airway",
            "AND",
            "- Four weeks of failed medical care",
            "## Coding",
            "Covered codes",
            table("Code | Description\n30520 | Septoplasty"),
            "Non-covered codes",
            table("Code | Description\n30469 | Nasal valve remodeling"),
        ],
        {"30520": "all(2)", "30469": "out"},
    ),
    "a column of code systems": (
        [
            "# Cochlear Implant",
            "## Policy",
            (
                "Cochlear implantation may be considered MEDICALLY NECESSARY in individuals who meet the following "
                "criteria:"
            ),
            "- Age 9 months or older, AND",
            "- Severe hearing loss, AND",
            "- Limited benefit from hearing aids.",
            "Upgrades of a working system are considered INVESTIGATIONAL.",
            "## Codes",
            table("""
Codes | Number | Description
CPT | 69930 | Cochlear implantation
| 92601 | Programming
HCPCS | L8614 | Cochlear device
ICD-10-CM | H90.3 | Hearing loss
Type of Service | Surgery |
"""),
        ],
        {"69930": "all(3) +H903", "L8614": "all(3) +H903"},
    ),
    "established codes": (
        [
            "# Balloon Sinus Dilation",
            "## Medical Policy Statement",
            "The safety and effectiveness of balloon dilation have been established.",
            "## Inclusionary and Exclusionary Guidelines",
            "Inclusions (must meet all):",
            "- Sinusitis for 12 weeks",
            "- Failed medical care",
            "- Findings on CT",
            "Exclusions:",
            "- Nasal polyps",
            "- Cystic fibrosis",
            "## CPT/HCPCS Level II Codes",
            "Established codes:",
            "31295 31296 31297",
            "Other codes (investigational, not medically necessary, etc.):",
            "69705 69706",
        ],
        {"31295": "all(3)", "69705": "out"},
    ),
    "absence of all": (
        [
            "# Clinical Policy: Sacroiliac Fusion",
            "## Coverage Policy",
            "Sacroiliac fusion may be considered medically necessary when ALL of the following are met:",
            "- 1. Pain for 6 months",
            "- 2. At least THREE positive tests:",
            "  - a. Thigh thrust",
            "  - b. Compression",
            "  - c. Distraction",
            "  - d. Gaenslen",
            "- 3. Absence of ALL of the following:",
            "  - a. Infection",
            "  - b. Tumor",
            "## Coding & Billing Information",
            "CPT (Current Procedural Terminology)",
            table("""
Code | Description
27279 | Sacroiliac fusion
"""),
        ],
        {"27279": "all(1 one(4) none(2))"},
    ),
    "a formula of letters": (
        [
            "# Clinical UM Guideline: Blepharoplasty",
            "## Clinical Indications",
            "Medically Necessary:",
            (
                "Upper eyelid surgery is considered medically necessary when the following criteria are met (A and "
                "either B or C):"
            ),
            "- A. The lid blocks vision;",
            "- B. Photographs show it;",
            "- C. A field test shows it.",
            "Cosmetic and Not Medically Necessary:",
            "Lower eyelid surgery is considered cosmetic and not medically necessary.",
            "## Coding",
            "When services may be Medically Necessary when criteria are met:",
            table("""
CPT |
15823 | Upper eyelid surgery
|
ICD-10 Diagnosis |
| All diagnoses
"""),
            "When services are Cosmetic and Not Medically Necessary:",
            "For the procedure codes listed above when criteria are not met.",
            "When services are also Not Medically Necessary:",
            table("""
CPT |
15820 | Lower eyelid surgery
"""),
        ],
        {"15823": "all(1 one(2))", "15820": "out"},
    ),
    "conditions to choose from": (
        [
            "# Hyperbaric Oxygen",
            "## Policy",
            "Acme considers hyperbaric oxygen medically necessary for the following conditions:",
            "- Air embolism",
            "- Carbon monoxide poisoning",
            "- Gas gangrene",
            "## Codes",
            table("""
Code | Description
99183 | Hyperbaric oxygen
"""),
        ],
        {"99183": "one(3)"},
    ),
    "or before each item": (
        [
            "# Knee Braces",
            "## Policy",
            "A knee brace is covered if the member:",
            "- has had recent knee surgery",
            "- OR has an unstable knee",
            "- OR has arthritis",
            "## Codes",
            table("""
Code | Description
L1832 | Knee brace
"""),
        ],
        {"L1832": "one(3)"},
    ),
    "two lists for one sentence": (
        [
            "# Tonsillectomy",
            "## Criteria",
            "Tonsillectomy is medically necessary when the criteria below are met.",
            "Member must meet ONE of the following:",
            "- Seven infections in a year",
            "- Sleep apnea",
            "AND",
            "Member must meet ALL of the following:",
            "- Seen by a specialist",
            "- No bleeding disorder",
            "## Codes",
            table("""
Code | Description
42826 | Tonsillectomy
"""),
        ],
        {"42826": "all(one(2) all(2))"},
    ),
    "not covered unless": (
        [
            "# Power Wheelchairs",
            "## Policy",
            "A power wheelchair is not covered unless all of the following are met:",
            "- The member cannot walk",
            "- The member cannot use a manual chair",
            "## Codes",
            table("""
Code | Description
K0823 | Power wheelchair
"""),
        ],
        {"K0823": "all(2)"},
    ),
    "services ruled out by name": (
        [
            "# Wound Care",
            "## Policy",
            "Negative pressure therapy is medically necessary when both of the following are met:",
            "- The wound is chronic",
            "- Dressings have failed",
            "Ultrasound wound therapy is considered investigational.",
            "Electrical stimulation is not medically necessary for any indication.",
            "## Coding",
            table("""
Code | Description
97605 | Negative pressure therapy
97610 | Ultrasound wound therapy
G0281 | Electrical stimulation
"""),
        ],
        {"97605": "all(2)", "97610": "all(2) out?", "G0281": "all(2) out?"},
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
    parts, expected = POLICIES[layout]
    indexed = IndexedDocument("policy", read(f"policy.{suffix}", partial(WRITERS[suffix], parts), "policy"))
    assert {code: said(indexed, code) for code in expected} == expected
