import textwrap

import pytest

from covertrace.models.clauses.reader import read_plan
from tests.documents.samples import draw


@pytest.fixture
def pdf(tmp_path):
    return lambda *pages, **settings: draw(tmp_path / "plan.pdf", *pages, **settings)


@pytest.fixture
def read(tmp_path):
    """Reads a plan from its text, in the format that a suffix names."""

    def read(text, suffix=".md", **options):
        path = tmp_path / f"plan{suffix}"
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return read_plan(path, **options)

    return read
