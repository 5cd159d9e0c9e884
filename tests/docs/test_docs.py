"""The manual's tables are the code's, and its links and commands lead somewhere."""

import re

import pytest

from tests.docs import generate

ROOT = generate.DOCS.parent
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples/README.md", *sorted(generate.DOCS.glob("*.md"))]
PAGES = {path: path.read_text(encoding="utf-8") for path in FILES}
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", FILES, ids=lambda path: str(path.relative_to(ROOT)))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", CODE_BLOCK.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_its_tables_are_current(page):
    assert generate.current(PAGES[page]) == PAGES[page], "run python -m tests.docs.generate"


def test_every_table_is_shown_once_and_every_row_has_a_meaning():
    tables = [found for text in PAGES.values() for found in generate.TABLE.finditer(text)]
    assert sorted(found["name"] for found in tables) == sorted(generate.TABLES)
    assert [row for found in tables for row in found["rows"].splitlines() if row.endswith("|  |")] == []


@each_page
def test_its_links_lead_somewhere(page):
    links = re.findall(r"(?<!!)\[[^\]]*\]\((?!https?:)([^)]+)\)", CODE_BLOCK.sub("", PAGES[page]))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in generate.DOCS.glob("*.md") if f"(docs/{page.name})" not in PAGES[FILES[0]]] == []


def test_the_commands_that_the_pages_run_exist():
    known = tuple(f"{name.strip('`')} " for name, _ in generate.commands())
    blocks = "\n".join(block for text in PAGES.values() for block in CODE_BLOCK.findall(text))
    lines = re.findall(r"^covertrace (.+)", blocks, re.MULTILINE)
    assert lines
    assert [line for line in lines if not f"{line} ".startswith(known)] == []


def test_the_pages_that_the_source_names_exist():
    folders = ("app", "benchmarks", "infra", "models", "schemas", "streams")
    files = [path for name in folders for path in (ROOT / name).rglob("*") if path.suffix in (".py", ".yaml", ".yml")]
    named = {name for path in files for name in re.findall(r"docs/[\w-]+\.md", path.read_text(encoding="utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
