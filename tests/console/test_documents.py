"""A payer's lists and policies in the console."""

from covertrace.cli.demo import SAMPLE
from covertrace.console.pages.common import plan_path
from tests.console.samples import PLAN
from tests.console.serving import serving, text_of
from tests.payer.test_lists import as_ruled_pdf
from tests.streams.fixtures import eventually

POLICY = (SAMPLE / "bariatric-policy.md").read_text().replace("43644", "27447")


def test_a_document_is_uploaded_shown_cited_and_withdrawn(client, agents, tmp_path):
    entry = client.add_plan(PLAN)
    eventually(lambda: client.catalog.status(entry) == "active")
    as_ruled_pdf(tmp_path / "list.pdf")
    with serving(client, f"sqlite:///{tmp_path}/console.db") as console:

        def upload(name, content, role):
            return console.http.post(
                "/documents", data={"role": role, "plans": ["gold"]}, files={"file": (name, content)}
            )

        refused = upload("names.csv", b"Service\nKnee\n", "auth_list")
        assert (refused.status_code, "names.csv: it lists no procedure codes" in refused.text) == (422, True)

        listed = console.page(
            upload("list.pdf", (tmp_path / "list.pdf").read_bytes(), "exclusion_list").headers["location"]
        )
        assert [text_of(each)[:5] for each in listed.select("blockquote")] == ["0232T", "97110"]
        assert console.http.get(listed.select_one(".sheet img")["src"]).headers["content-type"] == "image/png"

        policy = upload("knees & <b>.md", POLICY.encode(), "policy").headers["location"]
        assert len(console.page(policy).select(".criteria li")) == 7
        assert "knees & <b>" in text_of(console.page("/documents", plan="gold").select_one("table"))

        path = plan_path("gold", entry.version)
        tried = console.page(path, tab="try", code="27447", age="40")
        assert "Open" in text_of(tried.select_one(".criteria"))
        link = next(each["href"] for each in tried.select("a.page") if "knees" in each.text)
        assert text_of(console.page(link).select_one("#document mark")) == "27447 Gastric bypass"
        links = eventually(lambda: console.page(path).select("a.listed"))
        assert {text_of(link) for link in links} == {"list", "knees & <b>"}
        assert "knees & <b>" in text_of(console.page(f"{path}/rows/joint_replacement").select_one(".subject"))

        console.http.post(policy, data={"effective_from": "", "effective_to": ""})
        assert not console.page(path, tab="try", code="27447").select(".criteria")
