import pytest
from hypothesis import given
from hypothesis import strategies as st

from covertrace.models.attributes.codes import CODE, in_range, parse_code
from covertrace.schemas.base import InputError


@pytest.mark.parametrize("code", ["00170", "1036F", "0075T", "0001U", "0002M", "0011A", "E0601", "D1110"])
def test_a_code_survives_unchanged(code):
    assert parse_code(code) == (code, ())


@pytest.mark.parametrize("text", ["27447-RT", "27447RT", "27447 rt", " 27447:RT ", "27447–RT"])
def test_a_modifier_is_split_off(text):
    assert parse_code(text) == ("27447", ("RT",))


def test_modifiers_keep_their_order():
    assert parse_code("e0601rr-kx, 59") == ("E0601", ("RR", "KX", "59"))


@pytest.mark.parametrize(("value", "cause"), [(170, "not text"), (27447.0, "not text"), ("170", "leading zeros")])
def test_a_number_is_never_padded(value, cause):
    with pytest.raises(InputError, match=cause):
        parse_code(value)


@pytest.mark.parametrize(
    "text", ["", "27447 knee", "123456789", "9921325", "2744X", "27447-", "M17.11", "２７４４７", "2" * 9999]
)
def test_other_text_is_refused_in_one_line(text):
    with pytest.raises(InputError) as raised:
        parse_code(text)
    assert len(str(raised.value)) < 200


@given(st.from_regex(CODE, fullmatch=True), st.lists(st.from_regex("[A-Z0-9]{2}", fullmatch=True), max_size=4))
def test_what_is_written_is_read_back(code, modifiers):
    assert parse_code("-".join([code, *modifiers]).lower()) == (code, tuple(modifiers))


@pytest.mark.parametrize(
    ("code", "first", "last", "expected"),
    [
        ("1036F", "10000", "19999", False),
        ("0075T", "00000", "19999", False),
        ("0075T", "0001U", "0999U", False),
        ("0075T", "0001T", "0099T", True),
        ("97112", "97110", "97140", True),
        ("97140", "97110", "97140", True),
        ("97150", "97110", "97140", False),
        ("B4034", "A4000", "B9999", True),
    ],
)
def test_a_range_holds_only_codes_of_its_shape(code, first, last, expected):
    assert in_range(code, first, last) is expected
