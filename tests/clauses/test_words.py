"""What is decided with no model: listed codes, stances, and how the work grows with a text's length."""

import sys

import pytest

from covertrace.models.clauses import splitting
from covertrace.models.clauses.folder import open_folder
from covertrace.models.clauses.mentions import listed_codes
from covertrace.models.clauses.openers import in_context
from covertrace.models.clauses.traits import stance_of
from covertrace.models.clauses.windows import Tokens, Windows
from covertrace.models.documents.layout import read_layout
from covertrace.models.documents.text import Text
from tests.clauses.samples import scripted


def codes(text):
    return [(each.first, each.last) for each in listed_codes(text)]


def test_codes_and_ranges_are_found():
    assert codes("Hearing aids (V5261), and 97110 through 97140.") == [("V5261", "V5261"), ("97110", "97140")]


@pytest.mark.parametrize(
    "text", ["Washington, DC 20201", "Dover, Delaware 19901", "P.O. Box 27447", "Albany 12207-1234", "up to $15000"]
)
def test_a_zip_code_or_an_amount_is_no_code(text):
    assert codes("Write to us. " * 20 + text) == []


@pytest.mark.parametrize(
    ("chances", "stance"),
    [
        ({"grants": 0.9, "limits": 0.99}, "grants"),
        ({"grants": 0.9, "excludes": 0.6}, "excludes"),
        ({"grants": 0.45, "excludes": 0.35}, "unknown"),
        ({"grants": 0.4}, "unknown"),
        ({"grants": 0.1}, "other"),
    ],
)
def test_a_clause_in_doubt_never_grants(chances, stance):
    assert stance_of(chances) == stance


def test_pieces_that_come_apart_are_read_among_their_headings_and_lead_ins():
    given = [("Surgery", ("Plan", "Benefits"), ""), ("Wigs", ("Plan", "Exclusions"), "None of these:")]
    given += [("Hats", ("Plan", "Exclusions"), "None of these:"), ("Call us", ("Plan",), "")]
    pieces = [splitting.Piece(text=Text(t), form="item", heading=h, lead_in=lead, element=0) for t, h, lead in given]
    shown, places = in_context(pieces)
    assert "/".join(each.text.value for each in shown) == "Surgery/Exclusions/None of these:/Wigs/Hats/Plan/Call us"
    assert [shown[at] for at in places] == pieces


LONG = {
    "a sentence": lambda size: "We cover " + "surgery and tests, " * size,
    "a word": lambda size: "surgery" * size,
    "a paragraph": lambda size: "We cover surgery at home. " * size,
    "a paragraph that leads a list": lambda size: "We cover surgery. " * size + "These too:\n" + "- surgery\n" * size,
}


def calls(work):
    """How many calls some work makes: unlike its time, this is the same on a busy machine."""
    made = 0

    def count(*_):
        nonlocal made
        made += 1

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return made


@pytest.mark.parametrize("shape", LONG)
def test_ten_times_the_text_is_about_ten_times_the_work(shape):
    scripted("surgery", {"surgery": "G surgery"})
    short, long = (calls(lambda n=n: scripted(LONG[shape](n), {"surgery": "G surgery"})) for n in (100, 1000))
    assert long < 15 * short


@pytest.mark.parametrize("shape", LONG)
def test_long_text_loses_no_word_and_fits_the_encoder(shape, vocabulary):
    layout, encoder = read_layout("plan.md", LONG[shape](300).encode()), open_folder().encoder
    pieces = splitting.split(layout.elements)
    ours, whole = ("".join(each.text.value for each in parts).replace(" ", "") for parts in (pieces, layout.elements))
    assert ours == whole
    windows = Windows(pieces, Tokens(encoder, vocabulary))
    assert [number for run in windows.runs() for number in run] == list(range(len(pieces)))
    assert (
        max(windows.window(run).pooling.shape[1] for run in windows.runs()) <= encoder.config["max_position_embeddings"]
    )
