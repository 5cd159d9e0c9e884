import pytest

from covertrace.console.arbitration import hearing_of, line_of, stated
from covertrace.schemas.base import InputError
from tests.console.samples import COSMETIC, NEEDLES, SURGERY, a_review, an_answer

SHOWN = an_answer()
CORRECTED = an_answer("r1", "excluded", COSMETIC, "s2")
VIEWS = {"agrees": "agree", "passes": "pass_on", "surgery": SURGERY, "cosmetic": COSMETIC, "needles": NEEDLES}


def hearing(story, quorum):
    """In a story, "answer corrected" brings the answer that the correction causes. "narrowly" is for one request."""
    shown, reviews = SHOWN, []
    for name, view, *narrowly in map(str.split, filter(None, story.split(","))):
        if name == "answer":
            shown = CORRECTED
        elif view == "withdraws":
            reviews.append(a_review(shown, name, [one for one in reviews if one.reviewer == name][-1]))
        else:
            reviews.append(a_review(shown, name, VIEWS[view], widened=not narrowly))
    return hearing_of(reviews, line_of(shown.request), stated(shown), quorum)


def heard(story, quorum):
    result = hearing(story, quorum)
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
        ("ana cosmetic, bo agrees, cy cosmetic, cy agrees", 2, "surgery"),
        ("ana cosmetic, bo agrees, cy cosmetic, ana needles", 2, "cosmetic"),
        ("ana agrees, bo cosmetic, cy cosmetic, answer corrected, ana surgery", 1, "cosmetic"),
        ("ana cosmetic, answer corrected, bo surgery", 1, "disputed"),
        ("ana cosmetic, answer corrected, bo surgery, cy agrees", 1, "cosmetic"),
        ("ana cosmetic, answer corrected, bo surgery, cy surgery", 1, "surgery"),
        ("ana cosmetic, answer corrected, bo passes", 1, "cosmetic"),
        ("ana agrees, answer corrected", 1, "open"),
        ("Alice cosmetic, alice cosmetic", 2, "second"),
        ("ana agrees, ana withdraws", 1, "open"),
        ("ana cosmetic, bo agrees, ana withdraws", 2, "surgery"),
        ("ana cosmetic, bo agrees, cy agrees, cy withdraws", 2, "disputed"),
    ],
)
def test_outcome(story, quorum, outcome):
    assert heard(story, quorum) == outcome


@pytest.mark.parametrize(
    ("story", "quorum", "by"),
    [
        ("ana cosmetic narrowly", 1, None),
        ("ana cosmetic", 1, "ana"),
        ("ana cosmetic, bo cosmetic narrowly", 2, None),
        ("ana cosmetic narrowly, bo cosmetic", 2, None),
        ("ana cosmetic, bo agrees, cy cosmetic narrowly", 2, None),
        ("ana cosmetic, bo agrees, cy cosmetic", 2, "cy"),
        ("ana cosmetic, answer corrected, bo surgery", 1, "ana"),
        ("ana cosmetic, answer corrected, bo surgery, cy agrees", 1, "ana"),
        ("ana cosmetic, answer corrected, bo surgery, cy surgery narrowly", 1, None),
    ],
)
def test_a_code_is_corrected_only_if_enough_reviewers_ask_for_that(story, quorum, by):
    correction = hearing(story, quorum).correction
    assert (correction and correction.reviewer) == by


def test_a_correction_must_change_something():
    with pytest.raises(InputError, match="already says"):
        a_review(SHOWN, "ana", SURGERY)


def test_a_long_note_is_refused():
    with pytest.raises(InputError, match="4,000"):
        a_review(SHOWN, "ana", note="x" * 4001)
