import pytest
from hypothesis import given
from hypothesis import strategies as st

from covertrace.models.attributes.words import wordings


def named(vocabulary, text):
    return [mention.attribute.removeprefix("is_") for mention in vocabulary.mentions(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cosmetic surgery", "cosmetic"),
        ("oral surgery", "oral_surgery"),
        ("LASIK surgery", "refractive_surgery"),
        ("reversal of a voluntary sterilization", "sterilization_reversal"),
        ("surgical dressings", "surgical_dressing"),
        ("hearing aid batteries", "hearing_aid_battery"),
        ("HEARING AIDS", "hearing_aid"),
        ("air conditioners", "air_treatment"),
        ("penile prostheses", "penile_implant"),
        ("X-Rays, xrays and x rays", "x_ray x_ray x_ray"),
        ("artiﬁcial limbs", "artificial_limb"),
        ("chiro-practic\ncare", "chiropractic_care"),
        ("physical, occupational, and speech therapy", "physical_therapy occupational_therapy speech_therapy"),
        ("routine eye and hearing exams", "routine_eye_exam routine_hearing_exam"),
        ("heart, lung or kidney transplants", "heart_transplant lung_transplant kidney_transplant"),
        ("screening mammograms and colonoscopies", "screening_mammogram screening_colonoscopy"),
        ("hearing aids and eye exams", "hearing_aid eye_exam"),
        ("PET and TENS", "pet_scan tens_unit"),
        ("physicals", "routine_physical"),
        ("long-term care", "custodial"),
        ("reconstruction of the jaw", "orthognathic_surgery"),
        ("counseling for family planning", "family_planning"),
        ("influenza (flu) vaccines", "flu_vaccine"),
        ("oral (b) surgery", "surgery"),
        ("blood pressure apparatus", "blood_pressure_monitor"),
    ],
)
def test_a_phrase_mentions_just_its_service(vocabulary, text, expected):
    assert named(vocabulary, text) == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "a pet, a cat, a gift, art and tens of others",
        "contact us about your physical address",
        "the Food and Drug Administration",
        "services, drugs, or supplies",
        "non-cosmetic",
        "ask for a fair hearing",
        "a medical unit",
    ],
)
def test_look_alikes_mention_nothing(vocabulary, text):
    assert named(vocabulary, text) == []


def test_a_span_holds_the_words_as_written(vocabulary):
    text = "We pay for artiﬁcial limbs, and speech or physical therapy."
    spans = [text[mention.start : mention.end] for mention in vocabulary.mentions(text)]
    assert spans == ["artiﬁcial limbs", "speech", "physical therapy"]


def test_every_term_mentions_its_attribute(vocabulary):
    missed = [
        wording
        for name, attribute in vocabulary.attributes.items()
        for term in attribute.terms
        for wording in wordings(term)
        if name not in {mention.attribute for mention in vocabulary.mentions(wording.removeprefix("="))}
    ]
    assert missed == []


WORDS = ["physical", "speech", "therapy", "and", "or", ",", "-", "non", "eye", "routine", "exams", "'s", "ﬁ", "½", "."]
WORDS += ["(", ")", "surgery", "of"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)))
def test_spans_are_in_order_and_never_overlap(vocabulary, words):
    text = " ".join(words)
    spans = dict.fromkeys((mention.start, mention.end) for mention in vocabulary.mentions(text))
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)), st.sampled_from((" ", " ", "-", ", ")))
def test_a_texts_outline_misses_no_mention(vocabulary, words, separator):
    text = separator.join(words)
    assert {mention.attribute for mention in vocabulary.mentions(text)} <= vocabulary._matcher.possible(text)
