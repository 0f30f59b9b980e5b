"""Makes the README's picture again, from the example's drawn people and the bundled model.

python -m tests.page.screenshot docs/page.png
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from examples.walkers import WALKS
from tests.calls import post
from tests.page.site import add_morning
from tests.page.steps import cards, give, new_key, press, sign_in
from tests.processes import server

QUERY = Path(__file__).parents[2] / "examples" / "query.jpg"
PLAYBACK = "https://nvr.example/play?camera={camera}&start={unix-10}"
SCREEN = {"viewport": {"width": 1440, "height": 1036}, "color_scheme": "dark", "locale": "en-GB"}


def screenshot(site, page):
    add_morning(site.http)
    for camera in frozenset.union(*WALKS):
        post(site.http, "/cameras", name=camera, playback=PLAYBACK)
    sign_in(page, key=new_key(site, "ann", "search"))
    give(page, "drop", picture=QUERY.read_bytes())
    for place in range(3):
        press(page, "Right:", place)
    press(page, "Open a case")
    page.get_by_label("Name, such as").fill("Incident 2291")
    press(page, "Open the case")
    expect(page.locator(".case-line")).to_be_visible()
    expect(cards(page).first.locator("img")).to_have_js_property("naturalWidth", 64)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)  # for the other pictures
    return Image.open(io.BytesIO(page.screenshot()))


if __name__ == "__main__":
    chromium = shutil.which("google-chrome") or shutil.which("chromium")
    with (
        tempfile.TemporaryDirectory() as home,
        server(Path(home) / "data", HOME=home) as site,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(base_url=site.url, timezone_id="Europe/London", **SCREEN)
        screenshot(site, page).save(sys.argv[1], optimize=True)
