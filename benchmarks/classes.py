"""How the code table's classes compare with the CMS categories, and how fast the vocabulary is.

python benchmarks/classes.py RBCS.csv [--text PLAN.txt] [--disagreements]
"""

import argparse
import csv
import time
from collections import defaultdict
from pathlib import Path

from covertrace.models.attributes.vocabulary import Vocabulary, load_vocabulary

# A code agrees when it has any attribute listed for its CMS subcategory or, failing a listing, its category.
AGREES = {
    "Anesthesia": "anesthesia",
    "DME": "durable_medical_equipment medical_supplies prosthetics orthotics",
    "Drugs Administered Through DME": "drugs",
    "E&M": "physician_services emergency_care preventive_care home_health_care hospital_care",
    "Behavioral Health Services": "behavioral_health preventive_care",
    "Hospice": "hospice",
    "Imaging": "imaging",
    "CT Scan": "ct_scan",
    "Magnetic Resonance": "mri",
    "Nuclear": "nuclear_medicine contrast_agent",
    "Ultrasound": "ultrasound",
    "Ambulance": "ambulance",
    "Enteral and Parenteral": "nutrition_products nutritional_supplement",
    "Vision, Hearing, and Speech Services": "vision_care hearing_care speech_therapy prosthetics",
    "Procedure": "surgery",
    "Test": "diagnostic_testing",
    "Anatomic Pathology": "laboratory",
    "General Laboratory": "laboratory",
    "Molecular Testing": "laboratory",
    "Treatment": "treatment_therapies drugs immunization rehabilitation",
    "Dialysis": "dialysis",
    "Physical, Occupational, and Speech Therapy": "rehabilitation",
    "Radiation Oncology": "radiation_therapy",
    "Spinal Manipulation": "spinal_manipulation",
}


def latest_rows(path: Path) -> list[dict[str, str]]:
    """Each code's most recent classification."""
    with path.open(encoding="utf-8", newline="") as stream:
        rows = sorted(csv.DictReader(stream), key=lambda row: row["rbcs_date_effective"])
    return list({row["hcpcs_code"]: row for row in rows}.values())


def has_class(vocabulary: Vocabulary, code: str) -> bool:
    return any(vocabulary.attributes[name].kind == "class" for name in vocabulary.profile(code).true)


def agrees(vocabulary: Vocabulary, row: dict[str, str]) -> bool:
    expected = AGREES.get(row["rbcs_subcategory"]) or AGREES[row["rbcs_category"]]
    return any(f"is_{name}" in vocabulary.profile(row["hcpcs_code"]).true for name in expected.split())


def print_agreement(vocabulary: Vocabulary, rows: list[dict[str, str]]) -> None:
    groups = defaultdict(list)
    for row in rows:
        groups[row["rbcs_category"]].append(row)
    print("| CMS category | Codes | With a class | Agree |\n|---|--:|--:|--:|")
    for category, members in [*sorted(groups.items()), ("All", rows)]:
        classed = sum(has_class(vocabulary, row["hcpcs_code"]) for row in members)
        share = sum(agrees(vocabulary, row) for row in members) / len(members)
        print(f"| {category} | {len(members):,} | {classed:,} | {share:.1%} |")


def print_disagreements(vocabulary: Vocabulary, rows: list[dict[str, str]]) -> None:
    groups = defaultdict(list)
    for row in rows:
        if not agrees(vocabulary, row):
            groups[row["rbcs_subcategory"], vocabulary.profile(row["hcpcs_code"]).label].append(row["hcpcs_code"])
    print("\n| CMS | Ours | Codes |\n|---|---|---|")
    for (theirs, ours), codes in sorted(groups.items()):
        print(f"| {theirs} | {ours} | {' '.join(sorted(codes))} |")


def print_timings(vocabulary: Vocabulary, codes: list[str], text: str) -> None:
    fresh = Vocabulary(vocabulary.sources)
    steps = {
        "Load the vocabulary": lambda: Vocabulary(vocabulary.sources),
        "Index its terms, on first use": lambda: fresh.mentions(""),
        f"Profile {len(codes):,} codes": lambda: [fresh.profile(code) for code in codes],
        f"Find the mentions in {len(text.split()):,} words": lambda: fresh.mentions(text),
    }
    print("\n| Step | CPU ms |\n|---|--:|")
    for name, step in steps.items():
        start = time.process_time()
        step()
        print(f"| {name} | {(time.process_time() - start) * 1000:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rbcs", type=Path, help="the Restructured BETOS Classification, as CSV")
    parser.add_argument("--text", type=Path, help="a plan as plain text, to time the vocabulary on")
    parser.add_argument("--disagreements", action="store_true", help="list the codes that do not agree")
    arguments = parser.parse_args()
    vocabulary, rows = load_vocabulary(), latest_rows(arguments.rbcs)
    print_agreement(vocabulary, rows)
    if arguments.disagreements:
        print_disagreements(vocabulary, rows)
    if arguments.text:
        print_timings(vocabulary, [row["hcpcs_code"] for row in rows], arguments.text.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
