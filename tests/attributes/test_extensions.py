import json

import pytest
from typer.testing import CliRunner

from covertrace.cli.codes import app
from covertrace.models.attributes.extensions import store_extension
from covertrace.models.attributes.vocabulary import Attribute, load_vocabulary
from covertrace.schemas.base import InputError


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def shown(*arguments):
    return json.loads(run("show", *arguments, "--format", "jsonl").stdout)


def test_a_user_adds_attributes_terms_codes_and_facts(folder):
    before = load_vocabulary().version
    (folder / "ours.attributes").write_text("cold_cap! < convenience : scalp (cooling|chilling) caps\nwig : periwig")
    (folder / "ours.codes").write_text("0662T-0663T: cold_cap\n27447: + experimental?")
    vocabulary = load_vocabulary()
    assert vocabulary.version != before
    assert [found.attribute for found in vocabulary.mentions("periwigs; scalp cooling cap")] == [
        "is_wig",
        "is_cold_cap",
    ]
    assert "is_convenience" in vocabulary.profile("0662T").true
    assert "is_knee_replacement" in vocabulary.profile("27447").true
    assert "is_experimental" in vocabulary.profile("27447").unknown


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.attributes", "\nBad Name", r"a.attributes, line 2: expected"),
        ("a.attributes", "cap < hat", "no attribute 'hat'"),
        ("a.attributes", "surgery < biopsy", "their own ancestors"),
        ("a.attributes", "cap : (cold|cool cap", "bracket"),
        ("a.attributes", "cap : " + "(a|b)" * 40, "wordings"),
        ("a.codes", "27447: knee", "no attribute 'knee'"),
        ("a.codes", "27447", "expected"),
        ("a.codes", "2744: wig", "not a code"),
        ("a.codes", "10000-1036F: wig", "one shape"),
        ("a.facts", "weight 100: child", "starts with"),
    ],
)
def test_a_bad_line_is_named(folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        load_vocabulary()


def test_stored_text_stays_text(folder):
    cap = Attribute(
        name="is_cap", kind="service", label='a "cap"', question="A cap?\nwig < surgery", terms=("cold (cap); #",)
    )
    vocabulary = store_extension("drafts", [cap], {"E1399": ["is_cap", "is_cosmetic?"]})
    assert vocabulary.profile("E1399").true == {"is_cap": 0}
    assert [found.attribute for found in vocabulary.mentions("cold caps")] == ["is_cap"]
    assert "is_surgery" not in vocabulary.ancestors("is_wig")


@pytest.mark.parametrize(("name", "attribute"), [("drafts", "is_nothing"), ("drafts", "wig\n1"), ("../up", "is_wig")])
def test_a_bad_extension_is_not_stored(folder, name, attribute):
    with pytest.raises(InputError):
        store_extension(name, [], {"E1399": [attribute]})
    assert not list(folder.iterdir())


def test_show_explains_a_code(folder):
    row = shown("15823-rt")
    values = {found["name"]: found["value"] for found in row["attributes"]}
    assert (row["code"], row["modifiers"]) == ("15823", ["RT"])
    assert (values["is_surgery"], values["is_cosmetic"]) == (True, None)
    assert row["entries"][0].startswith("surgery.codes, line")
    assert "is_blepharoplasty" in run("show", "15823").stdout


def test_show_names_a_line_that_only_adds(folder):
    (folder / "ours.codes").write_text("27447: + experimental?")
    assert shown("27447")["entries"][1:] == ["ours.codes, line 1"]


@pytest.mark.parametrize(
    "content",
    [
        "code,description\nE1399,Shower chair\n",
        "A notice of copyright\r\n\r\nE1399\tShower chair\r\n",
        "E1399 Shower chair\n",
        "Concept Id\tCPT Code\tLong\tMedium\tShort\n1003143\tE1399\tShower chair\tSHOWER CHAIR\tCHAIR\n",
        f"E1399001003{'Shower':80}{'Chair':28}00\nE1399002004{'chair':80}\n",
    ],
)
def test_an_imported_description_stands_in(folder, tmp_path, content):
    before = load_vocabulary().version
    (tmp_path / "set.txt").write_text(content)
    run("import", tmp_path / "set.txt")
    row = shown("E1399")
    assert (row["description"], row["label"]) == ("Shower chair", "bathroom equipment")
    assert row["vocabulary_version"] != before
    assert shown("E1399", "--description", "walker")["label"] == "walker"


def test_a_code_set_that_the_first_release_imported_opens(folder):
    stored = '{"format":1,"descriptions":{"E0118":"A padded scooter for one knee","E1399":"shower chair"}}'
    (folder / "mine.catalogue").write_text(stored)
    assert (shown("E1399")["label"], shown("E0118")["description"]) == (
        "bathroom equipment",
        "A padded scooter for one knee",
    )


def test_the_cms_workbook_imports_as_published(folder, shared):
    result = run("import", next((shared / "codes").glob("HCPC*.xlsx")))
    descriptions = load_vocabulary().catalogue.descriptions
    assert len(descriptions) + result.stderr.count("description is longer") == 8463
    assert max(map(len, descriptions.values())) > 500


@pytest.mark.parametrize("content", ["", "code\n27447\n", "nothing of the kind\n"])
def test_a_file_with_no_descriptions_is_refused(folder, tmp_path, content):
    (tmp_path / "set.csv").write_text(content)
    with pytest.raises(InputError, match=r"set\.csv"):
        run("import", tmp_path / "set.csv")
    assert not list(folder.iterdir())
