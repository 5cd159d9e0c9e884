"""Formats, bad files, riders, versions and the cache, with the shipped model."""

import json
from datetime import date

import pytest
from msgspec.structs import replace

from covertrace.models.clauses.reader import read_plan
from covertrace.models.documents.versions import version_on
from covertrace.models.home import home
from covertrace.schemas.base import InputError
from tests.clauses.samples import find, scripted, texts
from tests.documents.samples import SAMPLE

BENEFIT = "Dialysis We cover dialysis at a center or at home."
FORMATS = {
    ".md": "# Covered Services\n## Dialysis\nWe cover dialysis at a center or at home.\n# Exclusions\n- Wigs\n- "
    "Massage",
    ".html": """
        <nav>Home | Benefits</nav><script>track()</script>
        <h1>Covered Services</h1><p><b>Dialysis</b></p><div>We cover <i>dialysis</i> at a center or at&nbsp;home.</div>
        <h1>Exclusions</h1><ul><li><p>Wigs</p></li><li>Massage</li></ul>
    """,
    ".txt": "COVERED SERVICES\n\nDialysis\nWe cover dialysis at a center\nor at home.\n\nEXCLUSIONS\n\n* Wigs\n* "
    "Massage\n",
    ".json": json.dumps(
        [
            {"text": BENEFIT, "heading": "Covered Services"},
            {"text": "Wigs", "kind": "exclusion"},
            {"text": "Massage", "heading": ["Exclusions"]},
        ]
    ),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_formats_agree(suffix):
    plan = scripted(
        FORMATS[suffix], {"We cover": "G dialysis", "Wigs": "X wig", "Massage": "X massage_therapy"}, suffix
    )
    assert (texts(plan, "benefit")[-1], texts(plan, "exclusion")) == (BENEFIT, ["Wigs", "Massage"])


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("absent.pdf", None, "No such file"),
        ("empty.pdf", b"", "is empty"),
        ("cut.pdf", b"%PDF-1.7\n1 0 obj", "damaged or is not a PDF"),
        ("cut.docx", b"PK\x03\x04", "not a DOCX"),
        ("object.json", b'{"text": 1}', "not a list of subsections"),
        ("page.json", b'[{"text": "Wigs", "page": 0}]', "not a list of subsections"),
        ("picture.png", b"\x89PNG", "must be a .pdf"),
        ("recipe.md", b"# Soup\nBoil the water, then add the leeks.", "no benefits or exclusions"),
        ("deep.html", b"<div>" * 200 + b"Wigs", "nested more than"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, data, cause):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause) as refusal:
        read_plan(tmp_path / name)
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_file_that_is_too_large_is_refused_unread(tmp_path):
    with (tmp_path / "plan.md").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(InputError, match="larger than"):
        read_plan(tmp_path / "plan.md")


def test_a_plan_with_no_exclusions_says_so(read):
    assert [each.code for each in read("# Benefits\nWe cover surgery.").diagnostics] == ["NO_EXCLUSIONS"]


def test_a_rider_is_a_later_document(read, tmp_path):
    (tmp_path / "rider.md").write_text("# Massage Rider\nWe cover massage therapy.")
    plan = read(FORMATS[".md"], riders=[tmp_path / "rider.md"])
    assert [each.name for each in plan.documents] == ["plan.md", "rider.md"]
    assert (find(plan, "massage therapy").document, find(plan, "Wigs").document) == (1, 0)


def test_a_rider_or_a_marked_file_need_name_no_service(read, tmp_path):
    (tmp_path / "rider.md").write_text("# Exclusions\nWe do not cover anything experimental.")
    assert find(read(FORMATS[".md"], riders=[tmp_path / "rider.md"]), "experimental").kind == "exclusion"
    (tmp_path / "marks.toml").write_text('[[section]]\nheading = "Extras"\nkind = "benefit"')
    assert find(read("# Extras\n- Zymurgy", overrides=tmp_path / "marks.toml"), "Zymurgy").kind == "benefit"


def test_a_whole_plan_with_few_of_a_kind_is_doubted(read):
    items = "".join(f"- Acupuncture of kind {number}\n" for number in range(60))
    plan = read(f"# Benefits\nWe cover dialysis.\n# Exclusions\nWe do not cover the following:\n{items}")
    assert [each.code for each in plan.diagnostics] == ["FEW_BENEFITS"]


def test_chosen_pages_need_not_hold_both_kinds(read):
    assert read("We do not cover acupuncture.", ".txt", pages="1").diagnostics == ()


def test_an_unknown_option_is_refused_with_the_known_ones(read):
    with pytest.raises(InputError, match="no option 'Gold': its options are Standard, Basic"):
        read("# Benefits\n| Benefit | Standard Option | Basic Option |\n|-|-|-|\n| Surgery | $5 | $9 |", option="Gold")


def test_the_service_date_picks_the_version(read):
    old = read(FORMATS[".md"], effective_from=date(2020, 1, 1), effective_to=date(2020, 12, 31))
    new = replace(old, effective_from=date(2021, 1, 1), effective_to=date(2021, 12, 31))
    days = [date(2019, 12, 31), date(2020, 12, 31), date(2021, 1, 1), None]
    assert [version_on([new, old], day) for day in days] == [None, old, new, None]
    with pytest.raises(InputError, match="before it starts"):
        read(FORMATS[".md"], effective_from=date(2021, 1, 1), effective_to=date(2020, 1, 1))


def test_a_second_reading_comes_from_the_cache_unless_that_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    pages = []

    def read():
        return read_plan(SAMPLE / "plan.pdf", on_page=lambda done, total: pages.append(done))

    first = read()
    assert (read(), len(pages)) == (first, 11)
    next(home("documents").iterdir()).write_bytes(b"\x00")
    assert (read(), len(pages)) == (first, 22)
