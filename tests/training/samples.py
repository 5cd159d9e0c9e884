"""A small invented plan, with a key that labels its clauses and some codes."""

import json

LINES = {
    "benefits": ("# Covered Services", ""),
    "surgery": ("- We cover surgery in a hospital.", "G surgery"),
    "tests": ("- We cover laboratory tests.", "G laboratory"),
    "chair": ("- We cover durable medical equipment, such as a wheelchair.", "G durable_medical_equipment wheelchair"),
    "homebound": ("- A wheelchair is only for a member who cannot walk.", "C wheelchair"),
    "cap": ("- A wheelchair is limited to one in five years.", "L wheelchair"),
    "approval": ("- Surgery needs prior authorization.", "A surgery"),
    "exclusions": ("# Exclusions", "X"),
    "aids": ("- We do not cover hearing aids or other such equipment.", "X hearing_aid"),
    "facelift": ("- We do not cover cosmetic surgery.", "X cosmetic"),
    "travel": ("- We do not cover laboratory tests for travel.", "X ~laboratory"),
    "spare": ("- We do not cover a spare wheelchair.", "X ~wheelchair"),
}
ROWS = {
    "27447": {"status": "covered", "provisions": ["surgery"], "authorization": ["approval"]},
    "47562": {"status": "covered", "provisions": ["surgery"]},
    "85025": {"status": "covered", "provisions": ["tests"]},
    "K0001": {"status": "covered", "provisions": ["chair"], "limits": ["cap"], "criteria": ["homebound"]},
    "V5261": {"status": "excluded", "provisions": ["aids"]},
    "15828": {"status": "excluded", "also": "conditional", "provisions": ["facelift"]},
    "1036F": {"status": "not_addressed"},
}


def write_plan(folder, name):
    (folder / f"{name}.md").write_text("\n".join(line for line, _ in LINES.values()))
    key = {
        "plan": name,
        "labels": ROWS,
        "clauses": {at: label for at, (_, label) in LINES.items()},
        "provisions": {at: {"text": line[2:]} for at, (line, _) in LINES.items()},
    }
    (folder / f"{name}.json").write_text(json.dumps(key))
