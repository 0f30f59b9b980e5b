"""Browsing the gallery, and deleting from it."""

from playwright.sync_api import expect

from tests.calls import add, post
from tests.hash_model import speck
from tests.page.steps import button, cards, dialog, expect_route, go_to, press, sign_in
from tests.pictures import crop


def total(site, **filters):
    return site.http.get("/gallery", params=filters | {"count": True}).json()["total"]


def tally(page):
    return page.locator("#gallery .tally .status")


def outcome(page):
    return page.locator("#gallery > .status")


def test_crops_are_in_order_of_time_with_their_total_and_back_keeps_the_place(page, site):
    add(site.http, speck(0, 64), camera_id="old", timestamp="2020-01-01T00:00:00Z")  # added last
    sign_in(page, "gallery")
    expect(tally(page)).to_have_text(f"The newest 60 of {total(site)} crops.")
    press(page, "Show more")
    expect(cards(page)).to_have_count(120)
    times = cards(page).locator("time").evaluate_all("all => all.map(time => time.dateTime)")
    assert times == sorted(times, reverse=True)
    assert times[-1] > "2026"

    find = cards(page).nth(100).locator("button").first
    find.click()
    expect(page.locator("#search .stop").first).to_be_visible()
    page.go_back()
    expect(find).to_be_focused()
    expect(find).to_be_in_viewport()
    expect(cards(page)).to_have_count(120)

    page.goto("/#gallery?id=c0")
    expect(cards(page)).to_have_count(1)
    press(page, "Find:")
    expect_route(page, "red")
    add(site.http, speck(1, 64), camera_id="new")
    go_to(page, "Gallery")
    expect(cards(page).first).to_contain_text("new")


def test_delete_all_asks_in_local_time_and_takes_only_what_it_counted(page, site):
    at_dock = {"camera_id": "dock", "timestamp": "2026-03-14T15:30:00Z"}
    add(site.http, *(crop("green", n) for n in range(3)), **at_dock)
    post(site.http, "/standing-queries", crop("green", 9), name="Gus", expires="1h")
    sign_in(page, "gallery")
    expect(cards(page)).to_have_count(60)
    expect(button(page, "Delete all")).to_be_disabled()
    page.get_by_label("Camera").select_option("dock")
    page.get_by_label("From date").fill("2026-03-15")
    expect(page.locator("#gallery .chip")).to_have_count(2)
    press(page, "Delete all")
    press(page, "Keep")
    assert total(site, camera="dock") == 3

    press(page, "Delete all")
    expect(dialog(page)).to_contain_text("3 crops on dock, from 15 Mar 2026 00:00:00")
    add(site.http, *(crop("black", n) for n in range(5)), **at_dock)
    press(page, "Delete for good")
    expect(outcome(page)).to_contain_text(
        "Deleted 3 crops. The watchlist still holds pictures of “Gus”"
    )
    expect(tally(page)).to_have_text("5 crops.")

    post(site.http, "/label", gallery_id="c0", label="Ann")
    press(page, "Clear all")
    page.get_by_role("textbox", name="Label").fill("Ann")
    expect(tally(page)).to_have_text("1 crop.")
    press(page, "Delete all")
    expect(dialog(page)).to_contain_text("Delete 1 crop?")
    post(site.http, "/label", gallery_id="c1", label="Ann")  # an old crop, which as_of lets by
    press(page, "Delete for good")
    expect(dialog(page)).to_contain_text("Delete 2 crops?")
    assert total(site, label="Ann") == 2


def test_a_deletion_that_is_cut_short_says_what_is_left(page, site):
    def fail_after_one(route):
        site.http.delete("/gallery/c0")
        route.abort()

    sign_in(page, "gallery?id=c0&id=c1&id=c2&id=c3")
    for place in (1, 2, 3):
        cards(page).nth(place).get_by_role("checkbox").check()
    page.route(lambda url: "as_of" in url and "dry_run" not in url, fail_after_one, times=1)
    press(page, "Delete selected")
    press(page, "Delete for good")
    expect(outcome(page)).to_contain_text("cut short. 1 of 3 crops are deleted, and 2 are left.")
    expect(tally(page)).to_have_text("3 crops. 1 has been deleted.")

    cards(page).first.get_by_role("checkbox").check()
    press(page, "Delete selected")
    press(page, "Delete for good")
    expect(outcome(page)).to_have_text("Deleted 1 crop.")
    assert site.http.get("/gallery/c3").status_code == 404
