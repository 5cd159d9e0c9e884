"""A case beside the other lines of its claim."""

from covertrace.console.store.claims import with_its_claim
from tests.console.samples import COSMETIC, SURGERY, an_answer, kept, review, store


def line(claim, number, code, *what, **fields):
    return an_answer(f"{claim}-{number}", *what, code=code, claim=claim, claim_line=f"{claim}/{number}", **fields)


def in_claim(database, request_id):
    case = kept(database, request_id).case
    with database.read() as connection:
        return with_its_claim(connection, case)


def test_anesthesia_follows_its_own_claims_operation_as_reviewers_left_it(database):
    store(database, line("C1", 1, "19325", "excluded", COSMETIC), line("C1", 2, "00402"), line("C10", 1, "00402"))
    store(database, line("C10", 2, "19325", "excluded", COSMETIC, sender="another clinic"))
    assert in_claim(database, "C1-2").indication == "excluded"
    assert (in_claim(database, "C1-1"), in_claim(database, "C10-1")) == (None, None)

    for reviewer in ("ana", "ben"):
        review(database, reviewer, SURGERY, "C1-1", widened=False)
    assert in_claim(database, "C1-2") is None
