"""A reviewer's day in Chromium. All but the double click is done by keyboard."""

from datetime import timedelta

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

from covertrace.console.pages.common import plan_path
from covertrace.streams.topics import Topic
from tests.console.browser import CHROMIUM, accessible, chromium, page_in
from tests.console.samples import COSMETIC, PLAN, an_answer, case_id, kept, review, store
from tests.console.serving import serving
from tests.streams.fixtures import events, eventually

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=60_000)

BENEFITS = {
    "Surgery": "We cover surgery in a hospital or a surgical center, with the surgeon's fee and anesthesia.",
    "Office Visits": "We cover office visits to a physician for an illness or an injury.",
    "Ambulance": "We cover an ambulance to the nearest hospital that can treat you.",
}
EXCLUSIONS = "Acupuncture of any kind.", "Hearing aids and their fitting.", "Anything done at the Lakeside Institute."


def write_plan(path, exclusions=EXCLUSIONS):
    style = getSampleStyleSheet()
    story = [Paragraph("Covered Services", style["Heading1"])]
    for name, text in BENEFITS.items():
        story += [Paragraph(name, style["Heading2"]), Paragraph(text, style["BodyText"])]
    story += [PageBreak(), Paragraph("Exclusions", style["Heading1"]), Paragraph("We do not cover:", style["BodyText"])]
    story += [Paragraph(f"{number}. {text}", style["BodyText"]) for number, text in enumerate(exclusions, 1)]
    SimpleDocTemplate(str(path)).build(story)
    return path


@pytest.fixture
def console(client, tmp_path):
    with serving(client, f"sqlite:///{tmp_path}/console.db") as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, console):
    errors = []
    with page_in(browser, console.url) as opened:
        opened.on("pageerror", lambda error: errors.append(error))
        opened.on("request", lambda request: request.url.startswith(console.url) or errors.append(request.url))
        opened.on("filechooser", lambda _: None)  # Playwright takes a moment to begin catching these.
        opened.context.add_cookies([{"name": "covertrace_reviewer", "value": "Sam", "url": console.url}])
        yield opened
    assert errors == []


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def read(page):
    """A case takes no review in its first moment on the screen."""
    page.wait_for_load_state()
    page.evaluate("Promise.all((document.getElementById('buttons')?.getAnimations() ?? []).map((one) => one.finished))")


def go(page, keys):
    read(page)
    with page.expect_navigation():
        press(page, keys)


def choose_file(page, key, path):
    with page.expect_file_chooser() as chooser:
        press(page, f"{key} Space")
    chooser.value.set_files(path)


def upload_plan(page, path):
    go(page, "g p")
    choose_file(page, "n", path)
    press(page, "Tab")
    page.keyboard.type("gold")
    go(page, "Enter")
    expect(page.locator("#state .badge")).to_have_text("Active")
    expect(page.locator("#grid")).to_be_visible(timeout=120_000)
    page.goto(f"{page.url}?find=surgery+knee")  # Checking the whole grid for accessibility takes long.
    page.wait_for_load_state()


def test_from_upload_to_a_corrected_answer_by_keyboard(agents, page, tmp_path):
    page.goto("/")
    accessible(page)
    upload_plan(page, write_plan(tmp_path / "gold.pdf"))
    accessible(page)

    (tmp_path / "day.csv").write_text("code,description\n27447,Knee surgery at Lakeside\n97810,Acupuncture\n")
    go(page, "g b")
    accessible(page)
    choose_file(page, "f", tmp_path / "day.csv")
    go(page, "Tab Tab Enter")
    expect(page.locator("#progress")).to_contain_text("2 of 2 lines answered")
    accessible(page)
    go(page, "r")
    expect(page.locator("[data-row]")).to_have_text(["27447", "97810"])
    accessible(page)

    go(page, "j Enter")
    expect(page.locator(".finding .badge")).to_have_text("Covered")
    expect(page.locator(".sheet .highlight rect").first).to_be_visible()
    assert page.locator(".sheet img").evaluate("picture => picture.naturalWidth") > 1000
    accessible(page)

    press(page, "n")
    page.keyboard.type("a place, not a service")
    press(page, "Escape c")
    expect(page.get_by_label("Search the plan")).to_be_focused()
    page.keyboard.type("lakeside")
    press(page, "ArrowDown")
    expect(page.locator("#page-number")).to_have_value("2")
    expect(page.locator("[value=excluded]")).to_be_checked()
    accessible(page)
    go(page, "e Enter")

    expect(page.locator("h1")).to_contain_text("97810")
    go(page, "b")
    expect(page.locator(".finding .badge")).to_have_text(["Excluded"])
    expect(page.locator(".quote.shown")).to_contain_text("Lakeside Institute")
    expect(page.locator(".reviews .note")).to_have_text("a place, not a service")
    page.wait_for_load_state()
    accessible(page)
    go(page, "t")
    expect(page.locator(".finding .badge")).to_have_text(["Excluded", "Covered"])
    accessible(page)
    go(page, "g r")
    expect(page.locator(".agreement strong")).to_have_text("0%")
    accessible(page)

    upload_plan(page, write_plan(tmp_path / "next.pdf", EXCLUSIONS[1:]))
    go(page, "t")
    press(page, "/")
    page.keyboard.type("v5261\n")
    expect(page.locator(".quote.shown")).to_contain_text("Hearing aids")
    accessible(page)
    press(page, "Escape")
    for key in "vrbe":
        go(page, key)
        accessible(page)
    page.get_by_text("What changed").press("Enter")
    expect(page.locator("#changes")).to_contain_text("Acupuncture", timeout=120_000)
    accessible(page)


def test_two_reviewers_and_the_keys(client, console, page):
    client.add_plan(PLAN)
    store(console.database, an_answer(rule_set=""), an_answer("r2", code="97810", description="Needles", rule_set=""))
    page.emulate_media(color_scheme="dark")
    page.goto("/")
    press(page, "/")
    page.keyboard.type("274")
    expect(page.locator("[data-row]")).to_have_text(["27447"])
    press(page, "Enter")
    expect(page.locator("[data-row]")).to_be_focused()
    go(page, "Enter")

    review(console.database, "ana", "pass_on")
    read(page)
    press(page, "a")
    expect(page.get_by_role("alert")).to_contain_text("ana reviewed this case")
    accessible(page)

    press(page, "?")
    accessible(page)
    page.get_by_label("Use single-key shortcuts").press("Space")
    read(page)
    press(page, "Escape a")
    page.get_by_role("button", name="Pass on").press("Enter")
    expect(page.locator(".done")).to_contain_text("passed on")
    assert [one.action for one in kept(console.database).reviews] == ["pass_on", "pass_on"]


@pytest.fixture
def case(client, console, page):
    """The page has the first of two cases open. No agent runs."""
    client.add_plan(PLAN)
    asks = {"questions": ("Is it cosmetic?",), "question_facts": ("cosmetic",)}
    first = an_answer("r1", "conditional", COSMETIC, rule_set="", age=timedelta(hours=1), found=asks)
    store(console.database, first, an_answer("r2", code="97810", rule_set=""))
    page.goto(f"/cases/{case_id()}")
    read(page)
    return first


def test_a_question_is_answered_and_the_new_answer_appears(case, client, console, page):
    press(page, "q ArrowRight ArrowRight")
    accessible(page)
    go(page, "a")
    expect(page.get_by_role("button", name="Leave conditional")).to_be_disabled()
    (sent,) = eventually(lambda: events(client, Topic.requests))
    assert (sent.request_id, sent.facts) == ("r1", {"cosmetic": False})
    store(console.database, an_answer(rule_set="", facts=sent.facts))
    expect(page.locator(".finding .badge")).to_have_text("Covered")
    go(page, "a")
    assert kept(console.database).case.decision.indication == "covered"


def test_a_double_click_reviews_one_case_and_a_review_can_be_undone(case, console, page):
    # The test holds the next page in its first moment, however slow the machine is.
    page.add_init_script(
        "const held = new CSSStyleSheet(); held.replaceSync('#buttons { animation-play-state: paused !important }');"
        "document.adoptedStyleSheets = [held]"
    )
    box = page.get_by_role("button", name="Leave conditional").bounding_box()
    spot = box["x"] + 20, box["y"] + 10
    with page.expect_navigation():
        page.mouse.dblclick(*spot)
    page.mouse.click(*spot)
    press(page, "a")
    with page.expect_navigation():
        press(page, "x")
    expect(page.locator(".reviews .withdrawn")).to_contain_text("Sam agreed")
    assert [one.action for one in kept(console.database).reviews] == ["agree", "withdraw"]
    assert (kept(console.database).case.row.status, kept(console.database, "r2").reviews) == ("open", [])


def test_typing_straight_after_c_searches_however_slow_the_link(case, console, page):
    page.route("**/*correct=1*", lambda route: None)  # It is never answered.
    page.keyboard.type("cacupuncture pass")
    expect(page.get_by_label("Search the plan")).to_have_value("acupuncture pass")
    assert kept(console.database).reviews == []


def test_nothing_entered_is_lost(case, console, page):
    press(page, "n")
    page.keyboard.type("My note")
    press(page, "Escape c")
    page.keyboard.type("exclusions")
    expect(page.locator("#found input")).to_have_count(2)
    press(page, "ArrowDown")
    expect(page.locator("#choices [value=cosmetic]")).to_be_checked()
    press(page, "j /")
    page.get_by_label("Search the plan").fill("hospital")
    expect(page.locator("#found input")).to_have_count(1)
    expect(page.locator("#choices [value=needles]")).to_be_checked()
    go(page, "Escape t")
    go(page, "u")
    expect(page.get_by_label("Note")).to_have_value("My note")
    expect(page.locator("#choices [value=needles]")).to_be_checked()

    read(page)
    page.context.set_offline(True)
    page.locator("#save").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    page.context.set_offline(False)
    go(page, "Enter")
    (saved,) = kept(console.database).reviews
    assert (saved.note, saved.indication, saved.citation.provision_id) == ("My note", "excluded", "needles")
    assert not saved.widened
    go(page, "b")
    expect(page.get_by_label("Note")).to_have_value("")


def test_a_name_is_asked_for_a_citation_is_copied_and_a_tablet_shows_the_plan(case, page):
    page.context.clear_cookies()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 820, "height": 1180})
    page.reload()
    page.keyboard.type("Kim")
    go(page, "Enter")
    expect(page.locator(".who")).to_contain_text("Kim")
    press(page, "y")
    expect(page.locator(".copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("page 2: “Cosmetic procedures.”")
    press(page, "c")
    for part in ("#save", ".highlight"):
        expect(page.locator(part)).to_be_in_viewport()


def test_a_long_plan_id_hides_no_column_and_a_reload_keeps_the_chosen_provision(client, page):
    client.add_plan(replace(PLAN, plan_id="x" * 200))
    page.goto("/plans")
    expect(page.get_by_role("columnheader", name="Added")).to_be_in_viewport(ratio=1)
    page.goto(f"{plan_path('x' * 200, 'v1')}?tab=provisions")
    page.locator("#rows .line").last.click()
    page.wait_for_url("**provision=needles*")
    page.reload()
    expect(page.locator("#rows .shown")).to_contain_text("Acupuncture")


def test_rows_are_confirmed_and_corrected_by_keyboard(agents, page, tmp_path):
    page.goto("/")
    upload_plan(page, write_plan(tmp_path / "gold.pdf"))
    go(page, "s")
    accessible(page)
    go(page, "a")
    expect(page.locator(".bar .count").first).to_contain_text("1 of")
    go(page, "c")
    page.keyboard.type("lakeside")
    press(page, "ArrowDown")
    expect(page.locator(".moves")).to_contain_text("→ Excluded")
    expect(page.locator("#page-number")).to_have_value("2")
    accessible(page)
    go(page, "s")
    expect(page.locator(".quote.shown")).to_contain_text("Lakeside Institute")
    go(page, "a")
    go(page, "x")
    expect(page.locator(".bar .count").first).to_contain_text("1 of")
    expect(page.locator(".reviews")).to_contain_text("The whole service: excluded")
