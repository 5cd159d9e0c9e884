"""The real plans beside this repository."""

import json
import subprocess
import sys

import pypdfium2
import pytest

from covertrace.models.builders import build_rules
from covertrace.models.clauses.reader import read_plan
from covertrace.models.rules.explain.citations import Citer
from tests.documents.looking import letters, letters_by_page


@pytest.fixture(scope="module")
def keyed(shared):
    """Each plan that has a key, with the letters of its pages and the numbers of those that are scans."""
    found = []
    for key in sorted((shared / "eval" / "keys").glob("*.json")):
        path = shared / "plans" / f"{key.stem}.pdf"
        plan = read_plan(path)
        scanned = {each.page for each in plan.diagnostics if each.code == "OCR_PAGE"}
        found.append((plan, letters_by_page(pypdfium2.PdfDocument(path)), scanned))
    return found


def test_every_line_of_every_quotation_is_on_the_page_it_names(keyed):
    for plan, pages, scanned in keyed:
        for provision in (each for each in plan.provisions if each.clauses):  # The rest may be a form's fields.
            on_pages = [box.page for box in provision.boxes]
            assert (provision.page, provision.last_page) == (on_pages[0], max(on_pages))
            assert len(provision.text.split()) <= 350
            for quoted in (provision, *provision.notes):
                lines = [(box.page, quoted.text[box.start : box.end]) for box in quoted.boxes]
                assert letters("".join(line for _, line in lines)) == letters(quoted.text)
                words = [(page, word) for page, line in lines for word in line.split() if page not in scanned]
                assert not [(plan.plan_id, page, word) for page, word in words if letters(word) not in pages[page - 1]]


def test_every_rule_quotes_words_that_are_on_its_pages(keyed, vocabulary):
    for plan, pages, scanned in keyed:
        for citation in map(Citer(plan, vocabulary).rule, build_rules(plan, vocabulary).rules):
            assert 0 < len(citation.text.split()) <= 350
            if scanned.isdisjoint(range(citation.page, citation.last_page + 1)):
                named = "".join(pages[citation.page - 1 : citation.last_page])
                assert not [(plan.plan_id, word) for word in citation.text.split() if letters(word) not in named]


def test_most_keyed_provisions_are_found(shared, monkeypatch):
    monkeypatch.setenv("COVERTRACE", f"{sys.executable} -m covertrace")
    command = [sys.executable, shared / "eval" / "score.py", "--provisions"]
    found = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1])
    floors = {"benefits": 0.86, "exclusions": 0.91, "kept": 0.998}
    assert not {name: found[name] for name, floor in floors.items() if found[name] < floor}


def test_no_plan_loses_its_general_exclusions(shared, keyed):
    """The pages of a key's exclusions must give some that hold for the whole plan."""
    for plan, _, _ in keyed:
        key = json.loads((shared / "eval" / "keys" / f"{plan.plan_id}.json").read_text())
        pages = {each["pages"][0] for each in key["provisions"].values() if each["kind"] == "exclusion"}
        found = [each for each in plan.provisions if each.kind == "exclusion" and each.page in pages]
        assert sum(each.scope == "plan" and not each.within for each in found) >= 5, plan.plan_id
