"""The sample plan, and versions of it with some words changed."""

from pathlib import Path

from covertrace import sample

TEXT = (Path(sample.__file__).parent / "plan.md").read_text(encoding="utf-8")
RIDER = "# Acupuncture Rider\n\n## Covered Services\n\n### Acupuncture\n\n"
RIDER += "We cover acupuncture, up to 12 visits each plan year.\n"
OLDER_CHILDREN = {"for members under age 19.": "for members under age 26."}
FIVE_CHANGES = OLDER_CHILDREN | {
    "up to 20 visits each plan year": "up to 12 visits each plan year",
    "limited to one operation in a lifetime": "limited to two operations in a lifetime",
    "five days of respite care": "seven days of respite care",
    "The deductible is $1,500": "The deductible is $2,500",
}


def write(path, changes=None, text=TEXT):
    for old, new in (changes or {}).items():
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")
    return path
