"""The sample plan, and versions of it with some words changed."""

from pathlib import Path
from unittest.mock import patch

import pytest

from covertrace import sample
from covertrace.models.attributes.vocabulary import load_vocabulary
from tests.streams.fakes import OverlapRetriever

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


class LabelRetriever(OverlapRetriever):
    """A bare code is ranked by the vocabulary's name for it."""

    def rank(self, plan, queries):
        vocabulary = load_vocabulary()
        return super().rank(plan, [(code, given or vocabulary.profile(code).label) for code, given in queries])


@pytest.fixture(scope="module", autouse=True)
def common_codes_only():
    """A whole grid takes seconds to rank."""
    with patch("covertrace.models.rules.inspect.grid.kind_codes", return_value=["V5266", "97811", "27130", "S8930"]):
        yield
