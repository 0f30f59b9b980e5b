"""Searching by picture and by clothing, the verdicts, and their reasons."""

import re

from playwright.sync_api import expect

from examples.draw import OUTFITS, Outfit, pedestrian
from tests.calls import add, column, post
from tests.page.site import add_lookalikes
from tests.page.steps import (
    answer,
    cards,
    dialog,
    expect_route,
    give,
    press,
    search_for,
    sent_by,
    sign_in,
)
from tests.pictures import crop, encoded


def test_the_first_results_take_few_calls_and_only_the_pictures_in_view(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url.removeprefix(site.url)))
    sign_in(page)
    search_for(page)
    expect(cards(page)).to_have_count(30)
    expect(cards(page).first.locator("img")).to_have_js_property("naturalWidth", 64)
    pictures = [url for url in asked if url.endswith("/image")]
    assert 8 <= len(pictures) == len(set(pictures)) < 20
    calls = [url for url in asked if re.fullmatch(r"/\w+", url) and url != "/alerts"]
    assert calls == ["/info", "/route"]
    preloaded = re.findall(r'(web/\S+\.js)"', site.http.get("/").text)
    assert {url[1:] for url in asked if url.endswith(".js")} == set(preloaded)

    press(page, "Show more")
    expect(cards(page)).to_have_count(100)
    page.get_by_text("Where and when it was taken").click()
    page.get_by_label("Taken date").fill("2026-03-14")
    page.get_by_label("Taken time").fill("18:00:05")
    expect(answer(page)).to_contain_text("Say which camera")
    sent = sent_by(page, lambda: page.get_by_label("Taken by camera").select_option("gate"))
    assert (sent["camera_id"], sent["timestamp"]) == (["gate"], ["2026-03-14T09:00:05.000Z"])
    assert "timestamp" not in sent_by(page, lambda: give(page, "paste", next=crop("blue", 7)))


def test_every_verdict_is_shown_and_the_least_can_be_asked_for(page, site):
    add_lookalikes(site.http)
    found = post(site.http, "/route", crop("red", 7), verdict="unlikely", top_k=30).json()
    names = ["sure", "possible", "unlikely"]
    verdicts = sorted(column(found["sightings"], "verdict"), key=names.index)
    assert set(verdicts) == set(names)
    sign_in(page)
    give(page, "drop", picture=crop("red", 7))
    badges = cards(page).locator(".badge")
    expect(badges).to_have_text([verdict.title() for verdict in verdicts])
    expect(page.locator(".stop")).to_have_count(verdicts.count("sure"))
    page.get_by_label("Show possible").check()
    expect(page.locator(".stop.possible")).to_have_count(verdicts.count("possible"))
    for least in ("possible", "sure"):
        page.get_by_role("combobox", name="Show").select_option(least)
        kept = [v.title() for v in verdicts if names.index(v) <= names.index(least)]
        expect(badges).to_have_text(kept)


def test_why_says_how_sure_it_is_and_which_parts_agree(page, site):
    half_alike = Outfit(OUTFITS["blue"].top, (200, 0, 200))
    add(site.http, encoded(pedestrian(half_alike, 0)), camera_id="shop")
    sign_in(page)
    search_for(page, "blue")
    page.locator(".stop").first.click()
    expect(dialog(page).get_by_role("heading")).to_have_text("Very likely the same person")
    expect(page.locator(".parts td:last-child")).to_have_text(["Alike"] * 4)
    page.keyboard.press("Escape")

    press(page, "Why:", -1)
    expect(dialog(page).get_by_role("heading")).to_have_text("Probably someone else")
    expect(page.locator(".scale [aria-current]")).to_have_text("Unlikely")
    page.keyboard.press("Escape")

    page.get_by_role("checkbox", name="shop").check()
    expect(cards(page)).to_have_count(1)
    press(page, "Why:")
    rows = page.locator(".parts tr")
    expect(rows.filter(has_text="Upper body")).to_have_text("Upper bodyAlike")
    expect(rows.filter(has_text="Legs")).to_have_text("LegsDifferent")
    expect(dialog(page)).not_to_contain_text(re.compile("stripe|region"))


def test_colours_find_someone_with_no_picture_and_narrow_a_search_with_one(page, site):
    sign_in(page)
    expect(page.get_by_role("radio")).to_have_count(1 + len(OUTFITS))
    page.get_by_role("radio", name="Red").check()
    expect(answer(page)).to_contain_text("8 sightings with these filters: red top. Colours alone")
    press(page, "Why:")
    expect(dialog(page).get_by_role("heading")).to_have_text("Found by its colours")
    press(dialog(page), "Right:")
    page.keyboard.press("Escape")
    press(page, "Search again")
    expect_route(page, "red")

    give(page, "drop", picture=crop("blue", 7))
    expect(answer(page)).to_contain_text("No sure match with these filters: red top.")
    press(page, "New search")
    expect(page.get_by_text("Who are you looking for?")).to_be_visible()

    info = site.http.get("/info").json() | {"colours": {}}
    page.route("**/info", lambda route: route.fulfill(json=info))
    page.reload()
    expect(page.get_by_text("This model knows no colours")).to_be_visible()
