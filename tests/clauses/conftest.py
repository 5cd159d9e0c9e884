import textwrap

import pytest

from covertrace.models.clauses.reader import read_plan


@pytest.fixture
def read(tmp_path):
    """Reads a plan from its text with the shipped model, in the format that a suffix names."""

    def read(text, suffix=".md", **options):
        path = tmp_path / f"plan{suffix}"
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return read_plan(path, **options)

    return read
