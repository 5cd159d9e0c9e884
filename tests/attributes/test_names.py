"""Whether a plan's name for a service reaches the codes that it means, and no others."""

import pytest

NAMES = [
    ("97010", "cold packs"),
    ("97012", "motorized traction"),
    ("97026", "infrared light therapy"),
    ("97537", "driver training"),
    ("97750", "work capacity assessments"),
    ("92508", "group speech therapy"),
    ("98943", "adjustments to the extremities"),
    ("98960", "self-help courses"),
    ("H2032", "therapy using music"),
    ("G0176", "art, dance or drama therapies"),
    ("S8940", "equine (horse) therapy"),
    ("28285", "claw toes"),
    ("28296", "excision of bunions"),
    ("S2117", "fallen arches"),
    ("L3040", "store-bought insoles"),
    ("L3908", "off-the-shelf splints"),
    ("L0120", "neck collars"),
    ("A4456", "adhesive removers"),
    ("A6449", "elastic wraps"),
    ("E0163", "toileting aids"),
    ("E0446", "oxygen given topically"),
    ("E0575", "ultrasonic nebulizers"),
    ("E0617", "automated external defibrillators"),
    ("V5266", "batteries"),
    ("V2788", "IOLs to correct astigmatism"),
    ("92083", "perimetry"),
    ("86001", "food intolerance panels"),
    ("75571", "heart calcium screening"),
    ("22526", "heat treatment within a disc"),
    ("27466", "anything meant to increase height"),
    ("55980", "an operation to alter gender"),
    ("55250", "elective sterilization"),
    ("58300", "contraceptive drugs, devices or visits"),
    ("89356", "oocyte thawing"),
    ("D8080", "crowns and braces"),
    ("99000", "conveyance of lab specimens"),
    ("S9982", "duplicating patient records"),
    ("A0998", "a call at which you are not transported"),
]

NEIGHBOURS = [
    ("95886", "surface EMG"),
    ("99291", "tele-ICU"),
    ("D1110", "accepted medical, dental or psychiatric practice"),
    ("92071", "contact lenses"),
    ("97110", "whirlpool therapy"),
    ("28296", "heel spurs"),
    ("E0163", "bedpans"),
    ("E0202", "ultraviolet cabinets"),
    ("E0618", "pulse oximeters"),
    ("B4150", "elemental formulas"),
    ("58974", "egg retrieval"),
    ("63685", "vagus nerve stimulation"),
    ("27570", "spinal manipulation under anesthesia"),
    ("50590", "shock wave lithotripsy (ESWL) for orthopedic conditions"),
    ("V5261", "osseointegrated (bone-anchored) hearing devices"),
    ("80053", "sleep studies performed in a lab"),
]


@pytest.mark.parametrize(("code", "text"), NAMES)
def test_a_name_reaches_its_code_by_more_than_a_broad_kind(vocabulary, code, text):
    profile = vocabulary.profile(code)
    named = [vocabulary.attributes[found.attribute] for found in vocabulary.mentions(text)]
    assert [each for each in named if not each.basic and each.name in {**profile.true, **profile.unknown}]


@pytest.mark.parametrize(("code", "text"), NEIGHBOURS)
def test_a_name_does_not_reach_a_neighbouring_code(vocabulary, code, text):
    assert {found.attribute for found in vocabulary.mentions(text)}.isdisjoint(vocabulary.profile(code).true)


@pytest.mark.parametrize(
    ("text", "fact"),
    [("fertility preservation", "is_iatrogenic_infertility"), ("members of the aging waiver", "is_on_waiver")],
)
def test_a_name_carries_its_circumstance(vocabulary, text, fact):
    assert fact in {found.attribute for found in vocabulary.mentions(text)}
