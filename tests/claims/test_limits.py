import pytest

from covertrace.models.claims.limits import amounts_in, check_limits, limit_amounts
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.requests import Request


@pytest.mark.parametrize(
    ("words", "amounts"),
    [
        ("Up to 20 visits per person, per Calendar Year.", [(20, "visits", "year")]),
        ("No more than twenty-four (24) therapy sessions each plan year", [(24, "visits", "year")]),
        ("A lifetime maximum of $10,000.", [(10_000, "dollars", "lifetime")]),
        ("$1,200/ear every 36 months", [(1200, "dollars", "36 months")]),
        ("From age 45, once every ten years", [(1, "times", "10 years")]),
        ("Frames (1 per benefit year)", [(1, "times", "year")]),
        ("A scan every 2 years, for members 50 and older", [(1, "times", "2 years")]),
        ("$30 copay per visit; 90 days per benefit period", [(90, "days", "benefit period")]),
        ("Two visits a week, and 36 visits in all", [(2, "visits", "week"), (36, "visits", "")]),
        ("You pay 20% for a 30-day supply. See page 12.", []),
        ("$30 per visit; 100 visits per year", [(100, "visits", "year")]),
        ("$40 a visit, up to 60 visits a year", [(60, "visits", "year")]),
        ("We pay up to $50 per day", [(50, "dollars", "day")]),
    ],
)
def test_amounts(words, amounts):
    found = amounts_in(words)
    assert [(limit.number, limit.unit, limit.period) for limit in found] == amounts
    assert all(limit.words in words for limit in found)


def checked(words, **stated):
    quoted = Citation(text=words, page=1, last_page=1, heading=(), kind="benefit", provision_id="p")
    finding = Finding(indication="covered", summary="It is a benefit.", limit_amounts=limit_amounts([quoted]))
    return check_limits(finding, Request(request_id="1", plan_id="gold", code="97110", **stated))


@pytest.mark.parametrize(
    ("words", "used", "units", "status"),
    [
        ("20 visits a year", None, 30, None),
        ("20 visits a year", 19, None, "within"),
        ("20 visits a year", 20, None, "exceeds"),
        ("20 visits a year", 18, 4, "may_exceed"),
        ("20 visits a year", 16, 4, "within"),
        ("Speech: 20 visits a year. Physical: 40 visits a year.", 25, 1, "may_exceed"),
        ("Speech: 20 visits a year. Physical: 40 visits a year.", 40, 1, "exceeds"),
        ("2 visits a day, and 60 visits a year", 10, 1, "within"),
        ("$500 a year", 600, 1, None),
    ],
)
def test_a_line_is_compared_with_its_limit_and_keeps_its_indication(words, used, units, status):
    finding = checked(words, units_used=used, units=units)
    assert (finding.indication, finding.limit_status) == ("covered", status)
    assert ("the limit of “" in finding.summary) == (status in ("exceeds", "may_exceed"))
    assert finding.limit_amounts
