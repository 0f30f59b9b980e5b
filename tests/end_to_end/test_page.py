"""The page in Chromium, against a real server. SCREENSHOTS names a folder to keep pictures in."""

import csv
import os
import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from examples.walkers import ROUTES, sightings
from service.store.audit import Action
from tests.calls import add, column, post
from tests.hash_model import speck
from tests.pictures import crop, drawn, encoded
from tests.processes import passerby, server

QUERY = Path(__file__).parents[2] / "examples" / "query.jpg"
RED_ROUTE = "Route: " + " → ".join(ROUTES["red"].split())
MARKUP = '<img src=x onerror="alert(1)">'
GIVE_FILE = """async ([kind, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "picture"));
    dispatchEvent(kind === "paste"
        ? new ClipboardEvent(kind, {clipboardData: data})
        : new DragEvent(kind, {dataTransfer: data}));
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(program):
    chromium = shutil.which("google-chrome") or program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("site")
    with server(home / "data", HOME=str(home)) as running:
        pictures, items = zip(*sightings(), strict=True)
        add(running.http, *pictures, items=list(items))
        yield running


@pytest.fixture
def page(browser, site):
    """Fails on a script's error, a breach of the policy, or a request to another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, locale="en-GB")
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on(
        "request", lambda r: r.url.startswith("http") and site.url not in r.url and faults.append(r)
    )
    page.goto(site.url)
    yield page
    context.close()
    assert faults == []


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def shoot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(1500)
        page.screenshot(path=f"{folder}/{name}.png")


def new_key(site, name, role):
    return post(site.http, "/keys", name=name, role=role).json()["key"]


def test_an_operator_follows_a_person_and_labels_and_exports_them(page, site):
    sign_in(page, new_key(site, "ann", "search"))
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Search", "Gallery"])
    page.get_by_label("Pick a picture").set_input_files(QUERY)
    expect(page.locator("#route")).to_have_text(RED_ROUTE)
    expect(page.locator("#strip li")).to_have_count(20)
    expect(page.locator("#strip img").first).to_have_js_property("naturalWidth", 64)
    shoot(page, "page")

    page.get_by_role("button", name="Why this match").first.click()
    expect(page.locator("#why .pair")).to_have_count(15)
    assert page.locator("#why .region").count() >= 2
    shoot(page, "why")
    page.keyboard.press("Escape")

    for box in page.get_by_role("checkbox", name="Right").all()[:2]:
        box.check()
    with page.expect_response("**/query"):
        page.get_by_role("button", name="Search again").click()
    expect(page.locator("#route")).to_have_text(RED_ROUTE)
    (search,) = site.http.get("/audit?who=ann&action=search&limit=1").json()["items"]
    assert len(search["details"]["gallery_id"]) == 2

    page.locator("#labelling input").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#strip em")).to_have_text([MARKUP] * 2)
    labelled = site.http.get("/gallery", params={"label": MARKUP}).json()["items"]
    assert len(labelled) > len(set(column(labelled, "track_id"))) == 2
    shoot(page, "marked")

    page.get_by_role("checkbox", name="lobby", exact=True).check()
    expect(page.locator("#route")).to_have_text("Route: lobby")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Export CSV").click()
    rows = list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))
    assert column(rows, "camera_id") == ["lobby"] * page.locator("#strip li").count()

    page.locator("#query").get_by_label("From").fill("2030-01-01T00:00")
    expect(page.locator("#search-status")).to_contain_text("No sightings")
    site.http.delete("/keys/ann")
    page.get_by_role("button", name="Search", exact=True).click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_box_is_drawn_on_a_dropped_frame(page, site):
    frame = Image.new("RGB", (640, 360), "grey")
    frame.paste(drawn("red", 7), (100, 50))
    frame.paste(drawn("blue", 7), (400, 150))
    sign_in(page, site.key)
    expect(page.locator("#search")).to_be_visible()
    page.evaluate(GIVE_FILE, ["drop", list(encoded(frame))])
    expect(page.locator("#search-status")).to_contain_text("draw a box")
    shoot(page, "frame")
    shown = page.locator("#frame img").bounding_box()
    page.mouse.move(shown["x"] + 464, shown["y"] + 278)
    page.mouse.down()
    page.mouse.move(shown["x"] + 400, shown["y"] + 150)
    page.mouse.up()
    expect(page.locator("#route")).to_have_text("Route: " + " → ".join(ROUTES["blue"].split()))


def test_a_narrow_screen_and_a_keyboard_are_enough(page, site):
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.get_by_label("API key")).to_be_focused()
    sign_in(page, "wrong")
    expect(page.locator("#sign-in .status")).to_have_text("That key is not valid.")
    sign_in(page, site.key)
    expect(page.locator("#search")).to_be_visible()
    page.evaluate(GIVE_FILE, ["paste", list(b"no picture")])
    expect(page.locator("#search-status.error")).to_contain_text("not a whole JPEG")
    page.evaluate(GIVE_FILE, ["paste", list(QUERY.read_bytes())])
    expect(page.locator("#route")).to_have_text(RED_ROUTE)
    page.locator("#with-unsure").focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#why .pair")).to_have_count(15)
    page.keyboard.press("Escape")
    shoot(page, "narrow")
    for section in ("Gallery", "Add crops", "Adapt", "Audit", "Search"):
        page.get_by_role("link", name=section).press("Enter")
        expect(page.get_by_role("link", name=section)).to_have_attribute("aria-current", "page")
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_a_folder_is_added_browsed_and_deleted(page, site, tmp_path):
    for name, data in {
        **{f"dock/{n}.png": crop("white", n) for n in range(34)},
        "dock/cut.jpg": b"",
        "Thumbs.db": b"x",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    sign_in(page, new_key(site, "loader", "ingest"))
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Add crops"])
    page.get_by_label("Pick a folder").set_input_files(tmp_path)
    page.get_by_label("Subfolders name").select_option("cameras")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#add .status")).to_have_text("34 added, 0 already there, 1 refused.")
    expect(page.locator(".refused")).to_have_text("dock/cut.jpg: the file is empty")
    shoot(page, "add")

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, site.key)
    page.get_by_role("link", name="Gallery").click()
    gallery, status = page.locator("#gallery"), page.locator("#gallery .status")
    gallery.get_by_role("button", name="Show more").click()
    expect(status).to_have_text(re.compile(r"^1\d\d crops"))
    expect(page.locator("#delete-all")).to_be_disabled()
    gallery.get_by_label("Camera", exact=True).fill("dock")
    page.keyboard.press("Enter")
    expect(page.locator("#delete-all")).to_be_enabled()
    gallery.get_by_label("Track", exact=True).fill("7")
    expect(page.locator("#delete-all")).to_be_disabled()  # it would take more than the form says
    gallery.get_by_label("Track", exact=True).fill("")
    page.keyboard.press("Enter")
    expect(status).to_have_text("34 crops.")
    gallery.get_by_role("checkbox").first.check()
    shoot(page, "gallery")
    for button, answer, outcome in (
        ("#delete-all", "Keep", "Nothing was deleted."),
        ("#delete-selected", "Delete for good", "Deleted 1 crop. 33 crops."),
        ("#delete-all", "Delete for good", "Deleted 33 crops. No crop passes these filters."),
    ):
        page.locator(button).click()
        page.get_by_role("button", name=answer).click()
        expect(status).to_have_text(outcome)
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("#audit tr", has_text="delete").first).to_contain_text("count: 33")
    expect(page.locator("#audit tbody")).to_contain_text(re.compile(r"\d+ crops since"))
    assert set(page.locator("#audit option").all_inner_texts()) == {"any", *get_args(Action)}
    shoot(page, "audit")


def test_a_crop_links_only_to_a_web_address(page, site):
    urls = f"{site.url}/explore?event_id=1", "javascript:alert(1)", 7
    add(
        site.http,
        *map(speck, range(3)),
        label="linked",
        items=[{"metadata": {"url": u}} for u in urls],
    )
    sign_in(page, site.key)
    page.get_by_role("link", name="Gallery").click()
    page.locator("#gallery").get_by_label("Label", exact=True).fill("linked")
    page.keyboard.press("Enter")
    expect(page.locator("#gallery .status")).to_have_text("3 crops.")
    expect(page.locator("#gallery a")).to_have_attribute("href", urls[0])
    site.http.delete("/gallery?label=linked")


def test_the_adapt_button_says_what_is_missing_and_shows_a_result(page, site):
    sign_in(page, site.key)
    page.get_by_role("link", name="Adapt").click()
    expect(page.locator("#metric")).to_have_text("No learned metric is live.")
    page.get_by_role("button", name="Learn").click()
    expect(page.locator("#adapt .status")).to_contain_text(re.compile(r"label \d+ more"))

    items = [{"label": n // 2, "camera_id": f"test{n % 2}"} for n in range(120)]
    add(site.http, *(speck(n, 16) for n in range(120)), items=items)
    page.get_by_role("button", name="Learn").click()
    expect(page.locator("#adapt .status")).to_contain_text("Nothing changed")
    expect(page.locator("#adapt tbody th")).to_have_text(["Before", "After"])
    shoot(page, "adapt")
    said = passerby("adapt", PASSERBY_URL=site.url, PASSERBY_API_KEY=site.key).stdout
    assert re.search(r"Before .*\nAfter .*\nNothing changed", said)
    site.http.delete("/gallery?camera=test0&camera=test1")


def test_the_api_docs_run_under_the_policy(page, site):
    page.goto(f"{site.url}/docs")
    page.get_by_text("/query", exact=True).click()
    expect(page.get_by_text("The most matches to return.")).to_be_visible()
