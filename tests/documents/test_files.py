"""Formats, bad files, riders, overrides, versions and the cache."""

import json
import random
from contextlib import suppress
from datetime import date

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from covertrace.models.clauses.reader import read_plan
from covertrace.models.documents.document import read_document
from covertrace.models.documents.versions import version_on
from covertrace.models.home import home
from covertrace.schemas.base import InputError
from tests.documents.samples import SAMPLE, find, texts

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
def test_formats_agree(read, suffix):
    plan = read(FORMATS[suffix], suffix)
    assert (texts(plan, "benefit"), texts(plan, "exclusion")) == ([BENEFIT], ["Wigs", "Massage"])


def test_a_docx_gives_its_headings_lists_and_tables(tmp_path):
    document = docx.Document()
    document.add_heading("Schedule of Benefits")
    rows = [("Service", "You pay"), ("Surgery", "$50"), ("Acupuncture", "Not covered")]
    for row, values in zip(document.add_table(3, 2).rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = values
    document.add_heading("Exclusions")
    document.add_paragraph("Wigs", "List Bullet")
    document.save(tmp_path / "plan.docx")
    plan = read_plan(tmp_path / "plan.docx")
    assert (texts(plan, "benefit"), texts(plan, "exclusion")) == (["Surgery"], ["Acupuncture", "Wigs"])


def test_a_form_feed_starts_a_page_of_text(read):
    assert find(read("EXCLUSIONS\n\n* Wigs\n\f* Massage", ".txt"), "Massage").page == 2


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("absent.pdf", None, "No such file"),
        ("empty.pdf", b"", "is empty"),
        ("cut.pdf", b"%PDF-1.7\n1 0 obj", "damaged or is not a PDF"),
        ("cut.docx", b"PK\x03\x04", "not a DOCX"),
        ("binary.md", b"\xff\xfe\x00", "not UTF-8"),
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


@pytest.mark.parametrize("seed", range(12))
def test_a_corrupted_pdf_is_read_or_refused(seed):
    data, chance = bytearray((SAMPLE / "plan.pdf").read_bytes()), random.Random(seed)
    for _ in range(30):
        data[chance.randrange(len(data))] = chance.randrange(256)
    with suppress(InputError):
        assert read_document("plan.pdf", bytes(data), None, None, "", None).pages <= 11


PIECES = [
    *(
        "\n",
        "\n\n",
        "\n# ",
        "\n## ",
        "\n- ",
        "\n  - ",
        "\n1. ",
        "\n(a) ",
        " | ",
        "\n|-|-|\n",
        "**",
        "; ",
        ": ",
        ". ",
        " • ",
        "(",
        ")",
        "†",
    ),
    *(
        "Exclusions",
        "Covered Services",
        "Not covered",
        "We cover",
        "the following",
        "surgery",
        "except",
        "$5",
        "Service",
        "X",
        "Part 2",
    ),
    *("prior approval is required", ", but ", "9.01 A", "Standard Option", " "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([".md", ".txt"]))
def test_any_text_gives_provisions_of_a_size_to_quote(text, suffix):
    provisions = read_document(f"plan{suffix}", text.encode(), None, None, "", None).provisions
    assert all(0 < len(each.text.split()) <= 350 for each in provisions)


def test_a_plan_with_no_exclusions_says_so(read):
    assert [each.code for each in read("# Benefits\n- Surgery").diagnostics] == ["NO_EXCLUSIONS"]


def test_a_rider_is_a_later_document(read, tmp_path):
    (tmp_path / "rider.md").write_text("# Massage Rider\nWe cover massage therapy.")
    plan = read(FORMATS[".md"], riders=[tmp_path / "rider.md"])
    assert [each.name for each in plan.documents] == ["plan.md", "rider.md"]
    assert (find(plan, "massage therapy", "benefit").document, find(plan, "Wigs").document) == (1, 0)


def test_overrides_correct_a_section(read, tmp_path):
    path = tmp_path / "overrides.toml"
    path.write_text("""
        [[section]]
        heading = "The fine print"
        kind = "exclusion"
        scope = "pharmacy"
        [[section]]
        heading = "Nowhere"
        kind = "other"
    """)
    plan = read("# Benefits\n- Surgery\n# Part 9. The Fine Print\n- Vitamins\n- Shampoo", overrides=path)
    assert (texts(plan, "exclusion"), find(plan, "Shampoo").scope) == (["Vitamins", "Shampoo"], "pharmacy")
    assert [each.code for each in plan.diagnostics] == ["OVERRIDE_UNUSED"]


def test_overrides_correct_pages(tmp_path):
    (tmp_path / "overrides.toml").write_text('[[section]]\npages = "9"\nkind = "other"')
    plan = read_plan(SAMPLE / "plan.pdf", overrides=tmp_path / "overrides.toml")
    assert {each.kind for each in plan.provisions if each.page == 9} == {"other"}


@pytest.mark.parametrize(
    "text", ["[[section]", '[[section]]\nkind = "benefit"', '[[section]]\nheading = "A"\nkind = "perk"']
)
def test_bad_overrides_are_refused(read, tmp_path, text):
    (tmp_path / "overrides.toml").write_text(text)
    with pytest.raises(InputError, match="overrides are not valid"):
        read(FORMATS[".md"], overrides=tmp_path / "overrides.toml")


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
