"""The page in Chromium. Each test has a server and a gallery of its own."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from service import app
from tests.page.model import OutfitEmbedder
from tests.page.site import add_morning, served

PATIENCE_MS = 30_000  # no measure of speed

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser(program):
    chromium = shutil.which("google-chrome") or program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def outfits(bundled):
    return OutfitEmbedder(bundled)


@pytest.fixture(scope="package")
def morning(outfits, tmp_path_factory):
    """A data folder to copy. The whitening is off, as it would change scores during a test."""
    folder = tmp_path_factory.mktemp("morning")
    with served(outfits, folder, whitens=False) as site:
        add_morning(site.http)
    return folder


@pytest.fixture
def finder():
    """The server's detector, which a test file may replace."""


@pytest.fixture
def site(outfits, morning, finder, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "GATHER_SECONDS", 0.02)
    folder = shutil.copytree(morning, tmp_path / "data")
    with served(outfits, folder, whitens=False, finder=finder) as running:
        yield running


@pytest.fixture
def screen():
    """The browser's options, which a test file may replace."""
    return {"viewport": {"width": 1280, "height": 900}}


@pytest.fixture
def page(browser, site, screen):
    """Fails on a script's error, a breach of the policy, or a request to another host.

    Its zone is nine hours ahead of UTC, so a time that is left in UTC shows.
    """
    context = browser.new_context(
        base_url=site.url, locale="en-GB", timezone_id="Asia/Tokyo", **screen
    )
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on(
        "request", lambda r: r.url.startswith("http") and site.url not in r.url and faults.append(r)
    )
    yield page
    context.close()
    assert faults == []
