"""Invented lists in the layouts that payers use, each in every format.

A code is `needed` (authorization), `waived`, or `out` (not covered); a question mark says that it is so in some cases.
"""

from datetime import date
from functools import partial

import pytest

from benchmarks.payer import is_firm
from covertrace.models.documents.versions import version_on
from covertrace.models.payer.apply.lookup import IndexedDocument, MatchedRow
from covertrace.models.payer.apply.qualifiers import qualified_rows
from covertrace.schemas.requests import Request
from tests.payer.writers import WRITERS, table

NAMES = {"needs_authorization": "needed", "needs_no_authorization": "waived", "not_covered": "out"}
LISTS = {
    "categories": (
        "auth_list",
        [
            "# Prior authorization requirements",
            table("""
Procedures and services | Additional information | CPT or HCPCS codes and how to obtain prior authorization
Joint replacement | Prior authorization required | 23470 23472 24360¶27130 27447
Breast reconstruction | Prior authorization required | 19316 19318¶Prior authorization is not required for these \
diagnosis codes:¶C50.011 C50.012 Z85.3
Equipment | Prior authorization required only for a purchase over $1,000 | E0194 E0265
Sleep studies | Prior authorization is not required in the home | 95807 95810
Transplants | Prior authorization required | For a case manager, call 888-555-0146.¶32851 33945
"""),
        ],
        "23470 27447 33945=needed; 19318 E0194 95810=needed?; C5001=",
    ),
    "matrix": (
        "auth_list",
        [
            "Prior authorization code matrix",
            "Key: Y = authorization required; N = no authorization required; NC = not covered",
            table("""
Code | Short description | Service category | PA required? | Vendor PA required? | Code notes
27447 | Knee replacement | Surgery | Y | |
70553 | Brain MRI | Imaging | N | Y |
97110 | Exercise | Therapy | Y | | PA required after 12 visits a year
99213 | Office visit | Visits | N | N |
S9090 | Traction table | Therapy | NC | |
J0585 | Toxin injection | Drugs | Y | | No PA required with a cancer diagnosis
95810 | Sleep study | Sleep | Y* | |
E0601 | CPAP | Equipment | Conditional | |
"""),
            "* Only for members age 21 and older.",
        ],
        "27447 70553=needed; 97110 J0585 95810 E0601=needed?; 99213=waived; S9090=out",
    ),
    "updates": (
        "auth_list",
        [
            "# Outpatient procedure code list",
            table("""
Service category | Code | Code description | Managed by | Updates
Imaging | 70450 | Head CT | Vendor |
Imaging | 70460 | Head CT with dye | Vendor | Add effective 01/01/2025
Imaging | 70470 | Head CT both ways | Vendor | Retire effective 04/01/2025
Surgery | 22551 | Neck fusion | Plan | Remove effective 7/1/25
Surgery | 22552 | Neck fusion, more | Plan | Add effective 01/01/2031
Surgery | 22554 | Neck fusion, other | Plan | Code deleted 12/31/2024; use 22551
Surgery | 22556 | Chest fusion | Plan | No longer requires prior authorization as of 1/1/2025
"""),
        ],
        "70450 70460=needed; 70470 22551 22552 22554=; 22556=waived",
    ),
    "groups": (
        "exclusion_list",
        [
            "# Procedure code review list",
            table("""
Procedure code | Code description | Code group and description | Effective date | Ending date
0232T | Plasma injection | EIU: The plan does not pay. Not subject to pre-service review. | 12/1/2020 | 12/31/2999
15823 | Eyelid lift | MP Criteria: Reviewed against medical policy criteria. Submit for review. | 1/1/2013 | 12/31/2999
A9282 | Wig | Non Covered: Not a benefit. | 1/1/2013 | 12/31/2999
S2080 | Palate laser | EIU: The plan does not pay. | 1/1/2013 | 6/30/2024
17999 | Skin, unlisted | Unlisted: May be subject to review. | 1/1/2013 | 12/31/2999
"""),
        ],
        "0232T A9282=out; 15823 S2080 17999=",
    ),
    "status": (
        "exclusion_list",
        [
            table("""
HCPCS | Mod | Description | Coverage status | Term date
E0218 | | Cooling pad | Non-covered |
E0601 | | CPAP | Covered |
E0935 | NU | Motion machine | Non-covered |
S9090 | | Traction table | E/I |
15780 | | Skin planing | Cosmetic |
27447 | | Knee replacement | Requires PA |
A4570 | | Splint | NC |
A4580 | | Cast supplies | Not covered | 20240630
97014 | | Stimulation | Covered with criteria |
"""),
        ],
        "E0218 S9090 15780 A4570=out; E0935=out?; E0601 A4580 97014=; 27447=needed",
    ),
    "side by side": (
        "auth_list",
        [
            "# Codes that require precertification",
            table("""
Code | Description | Code | Description
27130 | Hip replacement | 70551 | Brain MRI
27447 | Knee replacement | 70553 | Brain MRI with dye (only when done in a hospital)
"""),
            "# Codes removed from precertification",
            table("""
29881 | 29882 | 29883
64483 | 64484 |
"""),
        ],
        "27130 27447 70551=needed; 70553=needed?; 29881 64484=",
    ),
    "two statuses": (
        "auth_list",
        [
            "# Therapy and imaging",
            table("""
Service | Codes requiring authorization | Codes not requiring authorization
Therapy | 97110, 97112, 97530 | 97161-97163
Imaging | 70551 – 70553 | 70450
"""),
        ],
        "97110 97530 70552=needed; 97162 70450=waived",
    ),
    "prose": (
        "auth_list",
        [
            "# Services that need prior approval",
            "Send forms to 10400 Harbor Road, Suite 21000, Dayton, Ohio 45402. Claims over $25000 are audited.",
            "## Spine surgery",
            "22551, 22552, 22554 and 63030",
            "## Sleep studies",
            "95807, 95808, 95810",
            "Prior approval is required only when the study is done in a facility.",
            "## Radiology",
            "70551, 70552",
            "Exception: when the member is in an emergency room.",
            "## Therapy",
            "- Speech therapy: 92507, 92508 (after the first 10 visits)",
            "- Wheelchairs K0800 through K0899",
            "- Allergy tests 95004 do not require prior approval",
            "## What's new",
            "We removed 29881 and 29882 from this list on March 1, 2025.",
        ],
        "22551 63030 K0823=needed; 95810 70552 92507=needed?; 95004=waived; 10400 21000 45402 25000 29881=",
    ),
    "products": (
        "auth_list",
        [
            table("""
CPT | Service | HMO | PPO | Medicare Advantage
27447 | Knee replacement | Yes | Yes | Yes
70553 | Brain MRI | Yes | No | Yes
97110 | Exercise | No | No | No
"""),
        ],
        "27447=needed; 70553=needed?; 97110=waived",
    ),
    "named tests": (
        "exclusion_list",
        [
            "# Investigational tests",
            table("""
Test | Maker | Codes | Indication
GutScore | Acme Labs | 81479 | All
HeartPanel | Acme Labs | 81413, 81414 | Screening of adults without symptoms
LiverCheck | Bolt Labs | 0002M | All indications
SkinScan | Bolt Labs | 84999; 81599 | All
"""),
            "# Revision history",
            table("""
Date | Change
3/1/2025 | Removed 81225
"""),
        ],
        "81479 81413 84999=out?; 0002M=out; 81225=",
    ),
    "fee schedule": (
        "auth_list",
        [
            table("""
PROC_CD | PROC_DESC | MIN_AGE | MAX_AGE | PA_IND | MAX_FEE | BEGIN_DT | END_DT
27447 | Knee replacement | 0 | 999 | Y | 13250 | 2020-01-01 | 9999-12-31
99213 | Office visit | 0 | 999 | N | 75.10 | 2020-01-01 | 9999-12-31
33945 | Heart transplant | 0 | 999 | Y | 45000 | 01-Jan-2020 | 31-Dec-2024
V5261 | Hearing aids | 0 | 20 | Y | 1200 | 2020-01-01 | 9999-12-31
"""),
        ],
        "27447=needed; 99213=waived; 33945 13250 45000=; V5261=needed?",
    ),
    "banded": (
        "exclusion_list",
        [
            "# Non-covered codes",
            table("""
Code | Description
Experimental services |
0232T | Plasma injection
j3570 | Apricot extract
Covered with prior authorization |
43644 | Gastric bypass
Not covered for Medicaid members |
97810 | Acupuncture
"""),
        ],
        "0232T J3570=out; 43644=needed; 97810=out?",
    ),
    "subcategories": (
        "auth_list",
        [
            "# Preauthorization and notification list",
            table("""
Category | Subcategory/notes | Codes
Cardiac devices | Pacemakers | 33206, 33207, 33208*
 | Loop recorders | 33285, 33286
Imaging | MRI (excludes breast) | 70551, 70552, C8903
Radiation | All states except Montana | 77385, 77386
Wound care | Skin substitutes | Q4100-Q4108, 15271
"""),
            "*New preauthorization requirement",
        ],
        "33206 33208 33285 Q4104 15271=needed; 77385=needed?",
    ),
    "ticks": (
        "auth_list",
        [
            "# Authorization grid",
            table("""
Procedure | Description | Auth required | No auth required | Not covered | Comments
27447 | Knee replacement | X | | |
99213 | Office visit | | X | |
15780 | Skin planing | | | X |
64483 | Spine injection | X | | | Out-of-network providers only
E0601 | CPAP | X | | | Submit a sleep study with the request
"""),
        ],
        "27447 E0601=needed; 99213=waived; 15780=out; 64483=needed?",
    ),
    "requirement column": (
        "auth_list",
        [
            table("""
Service Code | Service Description | Requirement | Place of Service | Effective | Termed
27447 | Knee replacement | Prior Authorization | All | 1/1/2020 |
70553 | Brain MRI | Precertification | Outpatient hospital | 1/1/2020 |
99213 | Office visit | None | All | 1/1/2020 |
29881 | Knee scope | Prior Authorization | All | 1/1/2020 | 12/31/2023
S9090 | Traction | Non-Covered | All | 1/1/2020 |
"""),
        ],
        "27447=needed; 70553=needed?; 99213=waived; 29881=; S9090=out",
    ),
    "two-row header": (
        "auth_list",
        [
            table("""
 | | Prior authorization required |
Code | Description | Commercial | Medicaid
27447 | Knee replacement | Required | Required
97110 | Exercise | Not required | Required
99213 | Office visit | Not required | Not required
S9090 | Traction | Not covered | Not covered
"""),
        ],
        "27447=needed; 97110=needed?; 99213=waived; S9090=out",
    ),
    "bulletin of changes": (
        "auth_list",
        [
            "# Prior authorization changes",
            "Effective January 1, 2025, the following codes will require prior authorization:",
            "- 22551 Neck fusion",
            "- 63030 Back surgery",
            "Effective January 1, 2025, the following codes will be removed from the prior authorization list:",
            "- 29881 Knee scope",
            "Effective January 1, 2031, prior authorization will be required for the codes below:",
            "- 27447 Knee replacement",
            "Questions? Write to Provider Services, 20500 Civic Center Drive, Southfield, MI 48076.",
        ],
        "22551 63030=needed; 29881 27447 20500 48076=",
    ),
    "reasons": (
        "exclusion_list",
        [
            "# Services not covered",
            table("""
CPT/HCPCS | Long description | Denial reason | Policy number | Alternative code
0232T | Plasma injection, any site, when performed | Experimental/Investigational | 20104 |
15775 | Hair transplant | Cosmetic services | 70110 |
A9282 | Wig | Benefit exclusion | |
S8092 | Beam CT | Not medically necessary | 60103 | 75571
E0218 | Cooling pad | Convenience item | |
"""),
        ],
        "0232T 15775 A9282 S8092 E0218=out; 20104 70110 75571=",
    ),
    "topics": (
        "exclusion_list",
        [
            "# Experimental and investigational services",
            "## Bronchial thermoplasty",
            "Bronchial thermoplasty is considered experimental. Codes: 31660, 31661",
            "## Nerve blocks",
            "Occipital nerve block (CPT 64405) is considered investigational for migraine.",
            "## Retinal imaging",
            "Remote imaging (92227) is covered. Home imaging (0604T) is not covered.",
            "## Sources",
            "- 1. Lee A. Airway heat. Chest. 2019;155:10234.",
        ],
        "31660 0604T=out; 64405=out?; 92227 10234=",
    ),
    "ranges": (
        "auth_list",
        [
            table("""
Begin code | End code | Category | Auth
70540 | 70559 | MRI | Yes
K0800 | K0899 | Power chairs | Yes
97161 | | Evaluation | No
0001U | 0050U | Lab | Yes
"""),
        ],
        "70553 K0823 0037U=needed; 97161=waived; 0037T=",
    ),
    "added and removed": (
        "auth_list",
        [
            "# Master precertification list",
            table("""
Code | Code Description | Addition/Removal | Complete | Preferred
22551 | Neck fusion | Added 05/01/2020 | X | X
29881 | Knee scope | Removed 10/27/2023 | |
63030 | Back surgery | Removed 01/01/2019; Added 03/01/2022 | X | X
64483 | Spine injection | Added 03/01/2018; Removed 06/30/2024 | X | X
19318 | Breast reduction | | X | X
"""),
        ],
        "22551 63030 19318=needed; 29881 64483=",
    ),
    "review requirement": (
        "auth_list",
        [
            table("""
Code | Description | Plan Review Requirement | Reviewed For | Records Request
27447 | Knee replacement | Prior Authorization Required | Medical Necessity | Submit history and physical.
0232T | Plasma injection | Possible Denial; Medical Records Optional | Investigative | Documentation optional.
A9282 | Wig | Non-covered Service | Benefit Exception | Submit records only when a contract exception exists.
22551 | Neck fusion | Prior Authorization Required | Medical Necessity | Submit imaging reports if available.
99213 | Office visit | No review needed | |
"""),
        ],
        "27447 22551=needed; 0232T=needed?; A9282=out?; 99213=waived",
    ),
    "modifiers and wildcards": (
        "auth_list",
        [
            "# Equipment and drugs that need authorization",
            table("""
HCPCS | Item
E0601RR | CPAP, rented
E0470-NU | Bilevel device, bought
J9XXX | Chemotherapy drugs
G0480-G0483 | Drug testing
L5000 – L5999 | Leg prostheses
CPT 95810 | Sleep study
K0856 / K0861 | Power chairs
"""),
        ],
        "E0601 E0470=needed?; J9271 G0482 L5301 95810 K0861=needed; K0858 J8999=",
    ),
    "drugs": (
        "auth_list",
        [
            "# Medical drug list",
            table("""
Brand | Generic | Billing code | NDC | PA | Step therapy | Site of care
Alphix | alfamab | J1745 | 57894-0030-01 | PA | ST | Yes
Betrix | betamab | Q5103 | 00069-0809-01 | PA | | No
Gammex | gamacept | J3590 | 12345-6789-01 | PA | | No
Deltor | deltasone | J1100 | 63323-0165-01 | No PA | | No
"""),
        ],
        "J1745 Q5103=needed; J3590=needed?; J1100=waived; 57894 12345=",
    ),
    "history first": (
        "exclusion_list",
        [
            "# Investigational services",
            "## Document revisions",
            table("""
Date | Code | What changed
01/01/2025 | 64582 | Now covered
07/01/2024 | 0232T | Added
01/01/2024 | 31660-31661 | Taken off this list
"""),
            "## Current list",
            table("""
Code(s) | Service
0232T | Plasma injection
0100T-0110T | Sensory testing
S2080, S9090 | Laser palate surgery; traction
"""),
            "Mail appeals to PO Box 14079, Lexington, KY 40512-4079.",
        ],
        "0232T 0106T S9090=out; 64582 31660 14079 40512=",
    ),
    "removed in the history alone": (
        "auth_list",
        [
            "# Services that require prior authorization",
            table("Code | Service\n29870-29889 | Knee scopes\n27447 | Knee replacement\n63030 | Back surgery"),
            "## Revision history",
            table("""
Date | Summary
03/01/2025 | Removed 29881. Added 27447.
03/01/2023 | Removed 27447.
"""),
        ],
        "29880 29882 27447 63030=needed; 29881=",
    ),
    "key of letters": (
        "auth_list",
        [
            "# Code status file",
            "Key: A = Prior authorization required; B = No prior authorization required; C = Not covered",
            table("""
Procedure Code | Short Description | Indicator
27447 | Knee replacement | A
99213 | Office visit | B
15780 | Skin planing | C
"""),
        ],
        "27447=needed; 99213=waived; 15780=out",
    ),
    "covered or not": (
        "exclusion_list",
        [
            "Lakeside Health Plan",
            "Report run 03/04/2025, job 48213",
            table("""
PROC_CD | PROC_DESC | CVG_STATUS | EFF_DT | TERM_DT
0232T | Plasma injection | NON-COVERED | 20200101 | 99991231
64582 | Nerve stimulator | COVERED | 20200101 | 99991231
31660 | Airway heat | NON-COVERED | 20200101 | 20231231
43644 | Gastric bypass | COVERED WITH CRITERIA | 20200101 | 99991231
15780 | Skin planing | NON-BENEFIT | 20200101 | 99991231
"""),
            "Total rows: 5",
        ],
        "0232T 15780=out; 64582 31660 43644 48213=",
    ),
    "outline": (
        "auth_list",
        [
            "# Utilization review",
            "## Services requiring prior approval",
            "- 1. Spine surgery",
            "  - a. Fusion: 22551, 22554, 22612",
            "  - b. Decompression: 63030 and 63047",
            "- 2. Sleep studies (members under age 18 only): 95782, 95783",
            "- 3. Genetic tests, 81161 through 81167",
            "## Services that do not require prior approval",
            "- 1. Screening colonoscopy: G0105, G0121",
            "## Contact",
            "Fax 800-555-0100. 12500 Harbor Way, Tampa, Florida 33607",
        ],
        "22554 63047 81165=needed; 95782=needed?; G0121=waived; 12500 33607=",
    ),
    "by setting": (
        "auth_list",
        [
            "# Authorization by setting",
            table("""
CPT Code | Description | Inpatient | Outpatient | Office
27447 | Knee replacement | Yes | Yes | Yes
64483 | Spine injection | Yes | Yes | No
99213 | Office visit | No | No | No
"""),
        ],
        "27447=needed; 64483=needed?; 99213=waived",
    ),
    "by network": (
        "auth_list",
        [
            table("""
Code | Service | In-network auth required | Out-of-network auth required
27447 | Knee replacement | Y | Y
97110 | Exercise | N | Y
99283 | Emergency visit | N | N
"""),
        ],
        "27447=needed; 97110=needed?; 99283=waived",
    ),
    "description first": (
        "exclusion_list",
        [
            "# Investigational (Experimental) Services and New Technologies",
            "## Description",
            "The plan does not pay for services that lack evidence. Claims go to P.O. Box 30555.",
            "## Table of services",
            table("""
Procedure or device | Code(s) | Comments | Last reviewed
Airway heat treatment | 31660¶31661 | | 03/2024
Balloon in the stomach | 43290 - 43291 | See policy 10432 | 05/2024
Knee cooling | E0218 | Covered after knee surgery | 05/2024
Nerve freezing | 64999* | | 01/2025
Laser for nails | No specific code | | 01/2025
"""),
            "* Unlisted code",
        ],
        "31661 43291=out; E0218 64999=out?; 30555 10432=",
    ),
    "grid of codes": (
        "auth_list",
        [
            "# Outpatient surgery codes subject to prior authorization",
            "## Musculoskeletal",
            table("20930 | 20931 | 22551 | 22552\n22554 | 22612 | 22614 | 22630\n27130 | 27447 | |"),
            "## Cardiology",
            table("33206-33208 | 33249 | 93452 – 93461 | C7516"),
            "## Codes deleted for 2025",
            table("0398T | 93890 | |"),
        ],
        "22614 27447 33207 93458 C7516=needed; 0398T 93890=",
    ),
    "notification": (
        "auth_list",
        [
            table("""
Procedure Code | Procedure Description | Authorization Type | Reviewer
27447 | Knee replacement | Prior Auth | Plan
59400 | Delivery | Notification Only | Plan
99213 | Office visit | No Auth Needed | Plan
70553 | Brain MRI | Auth Required - Vendor | Vendor
15780 | Skin planing | Not a Covered Benefit | Plan
"""),
        ],
        "27447 70553=needed; 59400=needed?; 99213=waived; 15780=out",
    ),
    "diagnosis pairs": (
        "exclusion_list",
        [
            "# Procedure and diagnosis edits",
            table("""
Procedure | Description | Not covered with these diagnoses | Covered only with these diagnoses
90867 | Magnetic stimulation | G43.001-G43.919 |
82306 | Vitamin D | | E55.0, E55.9
S9090 | Traction | |
"""),
        ],
        "90867 82306=out?; S9090=out",
    ),
    "exempt": (
        "auth_list",
        [
            "# Prior authorization for equipment",
            "All codes from E0100 through E8002 require prior authorization.",
            "The following codes are exempt from prior authorization:",
            "- E0114 Crutches",
            "- E0570 Nebulizer",
            "Rentals of K0001-K0004 require prior authorization after 3 months.",
        ],
        "E0601=needed; E0114 E0570=waived; K0002=needed?",
    ),
    "category bands": (
        "auth_list",
        [
            "# 2025 Prior Authorization List",
            table("""
Code | Description | Age limit | Comments
RADIOLOGY | | |
70553 | Brain MRI | |
78815 | PET scan | | New for 2025
THERAPY | | |
92507 | Speech therapy | 21 and over |
97153 | Behavior therapy | Under 21 |
97110 | Exercise | | First 12 visits do not need authorization
"""),
        ],
        "70553 78815=needed; 92507 97153 97110=needed?",
    ),
    "coverage by product": (
        "exclusion_list",
        [
            "# Code coverage",
            table("""
Code | Description | Commercial | Medicare
0232T | Plasma injection | Not covered | Not covered
97810 | Acupuncture | Not covered | Covered
27447 | Knee replacement | Covered | Covered
15823 | Eyelid lift | PA | PA
"""),
        ],
        "0232T=out; 97810=out?; 27447=; 15823=needed",
    ),
    "covered by product": (
        "exclusion_list",
        [
            "# Is the code covered?",
            table("""
Code | Description | Covered: Commercial | Covered: Medicare
0232T | Plasma injection | No | No
97810 | Acupuncture | No | Yes
27447 | Knee replacement | Yes | Yes
"""),
        ],
        "0232T=out; 97810=out?; 27447=",
    ),
    "additions": (
        "auth_list",
        [
            "# Prior authorization changes",
            "Effective January 1, 2025, we are adding these codes to the prior authorization list:",
            "- 27447 Knee replacement",
            "- 27130 Hip replacement",
            "Effective January 1, 2025, we are removing these codes from the prior authorization list:",
            "- 29881 Knee scope",
            "The following no longer need to be authorized:",
            "- 64483 Epidural",
        ],
        "27447 27130=needed; 29881=; 64483=waived",
    ),
    "a part that is not payable": (
        "auth_list",
        [
            "# TAR and Non-Benefit List",
            table("""
Code | Description | Benefit Restrictions
15780 | Skin planing | Non-Benefit
15823 | Eyelid lift | Requires TAR, Primary Surgeon/Provider
15830 | Panniculectomy | Assistant Surgeon services not payable
19318 | Breast reduction | Requires TAR, Primary Surgeon/Provider¶Assistant Surgeon services not payable
"""),
        ],
        "15780=out; 15823 19318=needed",
    ),
    "words for authorization": (
        "auth_list",
        [
            "# Code lookup",
            table("""
Service Code | Service Description | Authorization Rule
27447 | Knee replacement | Pre-authorization is required for all providers
99213 | Office visit | No Pre-authorization is required for all providers
97110 | Exercise | Pre-authorization required for non-participating providers only
70553 | Brain MRI | Authorization is not necessary
95810 | Sleep study | Must be authorized in advance
64483 | Epidural | Auth Req
64484 | Epidural, more | No Auth Req
11042 | Debridement | Precert Not Req'd
"""),
        ],
        "27447 95810 64483=needed; 99213 70553 64484 11042=waived; 97110=needed?",
    ),
    "a column of marks": (
        "auth_list",
        [
            "# Medical drug list",
            table("""
Drug | HCPCS | Prior Authorization | Step Therapy | Site of Care
Remicade (infliximab) | J1745 | X | X | X
Inflectra | Q5103 | X |  | X
Zofran | J2405 |  |  |
Newdrug | J3590, C9399 | X |  |
"""),
        ],
        "J1745 Q5103=needed; J2405=; J3590=needed?",
    ),
    "words for coverage": (
        "exclusion_list",
        [
            "# Code status",
            table("""
Code | Description | Determination
0232T | Plasma injection | Deny
97810 | Acupuncture | Allow
S9090 | Traction table | Not Medically Necessary
A9282 | Wig | Member liability - benefit exclusion
27447 | Knee replacement | Established
0101T | Shock wave | Insufficient evidence
15780 | Skin planing | Always cosmetic
"""),
        ],
        "0232T S9090 A9282 15780=out; 0101T=out?; 97810 27447=",
    ),
    "exceptions in a cell": (
        "auth_list",
        [
            "# Prior authorization guide",
            table("""
Service | Requirement
Imaging | Authorization is required for 70551-70553 and 72148.
Therapy | All therapy requires authorization, except evaluations (97161, 97162, 97163).
Equipment | Required for E0601 and E0470. Not required for A7030.
Genetic tests | 81162, 81163. Excludes 81220 and 81420.
"""),
        ],
        "70552 72148 E0601 81162=needed; 97161 81220=",
    ),
    "ranges cut short": (
        "auth_list",
        [
            "# Codes that need authorization",
            "Spine: 22551/22552, 63045-63048, 0095T–0098T",
            "Wheelchairs: K0800-K0802, K0813-816, E1230-9",
            "Labs: 81400-408",
        ],
        "22552 K0815 E1235 81405=needed",
    ),
    "comments that name a case": (
        "exclusion_list",
        [
            "# Non-covered list",
            table("""
Code | Description | Comments
0232T | Plasma injection | Medicare Advantage members: see the national determination
97810 | Acupuncture | Adults 21 and older
A9282 | Wig | Allowed with a cancer diagnosis
S9090 | Traction table | Added 1/1/2020
E0218 | Cooling pad | Does not apply to Medicaid
J0585 | Toxin | For wrinkles
64555 | Nerve stimulator | Medicaid
"""),
        ],
        "97810 A9282 E0218 J0585 64555=out?; S9090=out",
    ),
    "marks by product": (
        "exclusion_list",
        [
            "# Experimental services",
            table("""
CPT/HCPCS | Narrative | Commercial | Medicare Advantage
0232T | Plasma injection | X | X
97810 | Acupuncture | X |
S9090 | Traction |  | X
"""),
        ],
        "0232T=out; 97810 S9090=out?",
    ),
    "dates of authorization": (
        "auth_list",
        [
            "# Outpatient authorization list",
            table("""
Procedure Code | Long Description | Auth Required (Y/N) | Auth Effective | Auth Term
27447 | Knee replacement | Y | 1/1/2020 |
29881 | Knee scope | Y | 1/1/2020 | 6/30/2024
99213 | Visit | N |  |
"""),
        ],
        "27447=needed; 29881=; 99213=waived",
    ),
    "purchase and rental": (
        "auth_list",
        [
            "# DME list",
            table("""
HCPCS | Item | Purchase PA | Rental PA | Limit
E0601 | CPAP | Yes | No | 1 per 5 years
K0823 | Power chair | Yes | Yes | 1 per 5 years
E0100 | Cane | No | No | 1 per year
"""),
        ],
        "E0601=needed?; K0823=needed; E0100=waived",
    ),
}

# Each of these turns on wording or columns that every format has alike, so one format will do.
ONE_FORMAT = {
    "words above a cell's codes": (
        "html",
        "auth_list",
        [table("Service | CPT codes\nFlaps | When billed with F64.0:¶14000 15734\nHips | CPT codes: 27130")],
        "14000=needed?; 27130=needed",
    ),
    "a workbook's title names its product line": (
        "xlsx",
        "exclusion_list",
        ["Acme Medicaid", "Non-covered codes - Medicaid", table("Code | Description\n11950 | Filler")],
        "11950=out",
    ),
    "sections for product lines, with no title": (
        "html",
        "auth_list",
        ["# Medicare", "27130, 27447", "# Medicaid", "43644"],
        "27130 43644=needed?",
    ),
    "remarks that are not understood": (
        "csv",
        "auth_list",
        [
            table("""
Code | Description | PA required | Notes
E0260 | Bed | Y | Rentals longer than 3 months
62323 | Injection | Yes, after the second one |
92507 | Speech | Y | Members 21 and older
95810 | Sleep study | Y | Auth waived for children
G0277 | Oxygen chamber | Y | Excludes emergencies
J0585 | Toxin † | Y |
64999 | Unlisted nerve procedure | Y | Cryotherapy
81415 | Exome | Y | Clinical notes must be attached
70553 | Brain MRI | Y | eviCore
93306 | Echo | N | PA removed 1/1/2025
59400 | Delivery | No - global |
"""),
            "† Neurologists with a gold card are spared.",
        ],
        "E0260 62323 92507 95810 G0277 J0585 64999=needed?; 81415 70553=needed; 93306 59400=waived",
    ),
    "waivers in sentences": (
        "html",
        "auth_list",
        [
            "# Precertification list",
            "We no longer require precertification for hip impingement surgery (29914, 29915).",
            "Precertification is not required for cancer diagnoses (J9035).",
            "## Sleep surgery",
            "- 21685",
            "- Required for ages 18 and up",
        ],
        "29914=waived; J9035 21685=needed?",
    ),
    "sections that waive": (
        "html",
        "auth_list",
        [
            "# Code list",
            "## Services that may be given without a referral or prior authorization",
            "36415, 71046",
            "## Services we do not review",
            "93000, 93005",
            "## Other services",
            "- Equipment costing $1,500 or more (E0601)",
            "CPT codes 63685 and 63688 were temporarily removed from the list.",
            "You do not need to call for:",
            "- Routine delivery (59400)",
        ],
        "36415 59400=waived; 93000 E0601=needed?; 63685=",
    ),
    "a requirement that goes on": (
        "csv",
        "auth_list",
        [
            table("""
Code | Additional information | Commercial | Medicare
S9123 | Prior authorization required for waiver enrollees | PA | PA
J0881 | | PA | PA for non-dialysis use
27130 | Prior authorization required for all providers | PA | PA
""")
        ],
        "S9123 J0881=needed?; 27130=needed",
    ),
    "not eligible for payment": (
        "csv",
        "exclusion_list",
        [
            "These codes are not eligible for payment.",
            table("Code | Note\n0335T |\n54161 | Not a benefit without pain"),
        ],
        "0335T=out; 54161=out?",
    ),
    "a condition of every section": (
        "html",
        "auth_list",
        [
            "# Site of service list",
            "Prior authorization is required for the codes below only when they are done in a hospital.",
            "## Eye",
            "66982, 66984",
        ],
        "66984=needed?",
    ),
    "an exception in place of a description": (
        "html",
        "auth_list",
        ["CPT: 19318 (except with a cancer diagnosis)", "CPT: 69930 (cochlear implant)"],
        "19318=needed?; 69930=needed",
    ),
    "gaps and changes": (
        "csv",
        "auth_list",
        [
            table(
                "From code | To code | Exclusions | Change\n81200 | 81383 | 81220, 81221 |\n77301 | 77338 | | Remove PA"
            )
        ],
        "81222=needed; 81220=; 77301=waived",
    ),
    "billed groups": (
        "xlsx",
        "auth_list",
        [
            table("""
CPT code | Description | Allowable billed groupings | Try first
70450 | Head CT | 70450, 70460 | 76506
77046 | Breast MRI ¹ | 77046, 77049 |
"""),
            "¹ Authorization applies to members under age 40 only.",
        ],
        "70450 70460=needed; 77049=needed?; 76506=",
    ),
    "a drug's requirements": (
        "csv",
        "auth_list",
        [
            table("""
HCPCS | Drug | Preferred status | Provider requirements | STOP_DT
J0490 | Belimumab | Non-preferred | PA, ST |
J9312 | Rituximab | Preferred | PA (non-oncology) |
Q5115 | Biosimilar | Preferred | None |
J2469 | Palonosetron | Preferred | PA | 20240630
""")
        ],
        "J0490=needed; J9312=needed?; Q5115=waived; J2469=",
    ),
    "codes under each ruling": (
        "csv",
        "auth_list",
        [table("Requires authorization | Does not require authorization\nA0426 (routine) | A0427 (emergency)")],
        "A0426=needed; A0427=waived",
    ),
    "a contractor's article": (
        "html",
        "exclusion_list",
        [
            table("Contractor name | Contract type | Contract number\nSummit | A and B MAC | 12101"),
            "The following services are non-covered unless furnished in an approved study.",
            "### Group 2 Codes:",
            table("Code | Description\n93701 | Impedance test"),
        ],
        "93701=out?; 12101=",
    ),
    "exclusions with a way out": (
        "html",
        "exclusion_list",
        [
            "# Exclusions",
            "- Breast enlargement: 19325 (covered following mastectomy)",
            "- Hearing aids of any kind for adults age 19 and over: V5261",
            "- Embolization for pelvic congestion: 37241",
            "- Needles and knives: 20560*, 22505, 15830*",
            "* May be covered when medical necessity criteria are met.",
        ],
        "19325 V5261 37241 20560 15830=out?; 22505=out",
    ),
}


def said(indexed, code):
    rows = (each for each in indexed.listings(code) if version_on([each], date(2026, 1, 1)))
    return " ".join(sorted({NAMES[row.status] + ("" if is_firm(indexed, row, code) else "?") for row in rows}))


def check_statuses(document, wanted):
    indexed = IndexedDocument("list", document)
    groups = (group.split("=") for group in wanted.split("; "))
    expected = {code: status for codes, status in groups for code in codes.split()}
    assert {code: said(indexed, code) for code in expected} == expected


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("layout", LISTS)
def test_a_layout_reads_the_same_in_every_format(read, layout, suffix):
    role, parts, wanted = LISTS[layout]
    check_statuses(read(f"list.{suffix}", partial(WRITERS[suffix], parts), role), wanted)


@pytest.mark.parametrize("layout", ONE_FORMAT)
def test_a_layout_is_read(read, layout):
    suffix, role, parts, wanted = ONE_FORMAT[layout]
    check_statuses(read(f"list.{suffix}", partial(WRITERS[suffix], parts), role), wanted)


def test_a_remark_that_is_not_understood_is_asked_about_without_guessing_its_sense(read):
    indexed = IndexedDocument("list", read("list.csv", "Code,Notes\n95810,Spared in childhood", "auth_list"))
    request = Request(request_id="r", plan_id="p", code="95810", age=9)
    [row] = qualified_rows([MatchedRow(indexed, *indexed.listings("95810"))], request, is_unlisted=False)
    assert [*row.question.values()] == ["Does the row still apply, given its remark: “Spared in childhood”?"]
