import pytest

from covertrace.console.arbitration import standing, stated
from covertrace.schemas.base import InputError
from tests.console.samples import COSMETIC, NEEDLES, SURGERY, a_review, an_answer

SHOWN = an_answer()
VIEWS = {"agrees": "agree", "passes": "pass_on", "cosmetic": COSMETIC, "needles": NEEDLES}


def heard(story, quorum):
    reviews = [a_review(SHOWN, name, VIEWS[view]) for name, view in map(str.split, filter(None, story.split(",")))]
    result = standing(reviews, stated(SHOWN), quorum)
    return result.decision.citation.provision_id if result.decision else result.status


@pytest.mark.parametrize(
    ("story", "quorum", "outcome"),
    [
        ("", 2, "open"),
        ("ana agrees", 2, "surgery"),
        ("ana passes", 2, "second"),
        ("ana passes, bo agrees", 2, "surgery"),
        ("ana agrees, bo passes", 2, "surgery"),
        ("ana cosmetic", 1, "cosmetic"),
        ("ana cosmetic", 2, "second"),
        ("ana cosmetic, ana cosmetic", 2, "second"),
        ("ana cosmetic, bo cosmetic", 2, "cosmetic"),
        ("ana cosmetic, ana agrees", 2, "surgery"),
        ("ana cosmetic, bo agrees", 1, "disputed"),
        ("ana cosmetic, bo needles", 2, "disputed"),
        ("ana cosmetic, bo agrees, ana cosmetic", 2, "disputed"),
        ("ana cosmetic, bo agrees, cy passes", 2, "disputed"),
        ("ana cosmetic, bo agrees, bo cosmetic", 2, "cosmetic"),
        ("ana cosmetic, bo agrees, cy agrees", 2, "surgery"),
        ("ana cosmetic, bo agrees, cy cosmetic", 2, "cosmetic"),
        ("ana cosmetic, bo agrees, cy cosmetic, bo agrees", 2, "cosmetic"),
        ("ana cosmetic, bo agrees, cy needles", 2, "needles"),
        ("ana cosmetic, bo agrees, cy needles, cy needles", 2, "needles"),
    ],
)
def test_outcome(story, quorum, outcome):
    assert heard(story, quorum) == outcome


def test_a_correction_must_change_something():
    with pytest.raises(InputError, match="already says"):
        a_review(SHOWN, "ana", SURGERY)


def test_a_long_note_is_refused():
    with pytest.raises(InputError, match="4,000"):
        a_review(SHOWN, "ana", note="x" * 4001)
