"""The Chromium on PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def accessible(page):
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


@contextmanager
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser:
        yield browser


def page_in(browser, url, **options):
    """A page with cookies and storage of its own."""
    page = browser.new_page(base_url=url, viewport={"width": 1440, "height": 900}, **options)
    page.set_default_timeout(120_000)  # For a busy machine.
    return page


@contextmanager
def browser_page(url, **options):
    with chromium() as browser:
        yield page_in(browser, url, **options)
