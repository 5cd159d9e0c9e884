import itertools

import pytest

BASE = """
### Surgery
We cover surgery performed by a physician, and anesthesia.

### Tests
We cover laboratory tests and diagnostic imaging.

### Durable Medical Equipment
We cover durable medical equipment for use at home.
"""


@pytest.fixture(scope="session")
def plan_file(tmp_path_factory):
    """Writes a small plan for the shipped models to read."""
    folder, numbers = tmp_path_factory.mktemp("plans"), itertools.count()

    def write(benefits="", exclusions=(), more=""):
        items = "\n".join(f"- {item}" for item in ("Services given by a member of your family.", *exclusions))
        path = folder / f"plan{next(numbers)}.md"
        path.write_text(
            f"# A Plan\n\n## Covered Services\n{BASE}\n{benefits}\n\n"
            f"## Exclusions\n\nWe do not cover the following:\n\n{items}\n\n{more}\n",
            encoding="utf-8",
        )
        return path

    return write
