"""Watching for a person, and the inbox."""

from playwright.sync_api import expect

from tests.calls import add, post
from tests.page.steps import (
    MARKUP,
    dialog,
    expect_route,
    go_to,
    new_key,
    notice,
    press,
    search_for,
    sign_in,
)
from tests.pictures import crop
from tests.receivers import listening
from tests.services import eventually

POLL_MS = 4000


def test_an_alert_reaches_any_tab_with_both_pictures_and_is_acknowledged(page, site):
    page.clock.install()
    sign_in(page, key=new_key(site, "ann", "search"))
    search_for(page)
    press(page, "Alert me:")
    rate = site.http.get("/standing-queries").json()["false_alerts"]["possible"]
    possible = page.locator(".option", has_text="Possible")
    expect(possible).to_contain_text("false alerts for every 10,000")
    assert abs(float(possible.inner_text().split("About ")[1].split()[0]) - rate) <= 1
    possible.click()
    page.get_by_label("Name for the alerts").fill(MARKUP)
    page.get_by_label("Quiet after").select_option("10 minutes")
    press(page, "Start watching")
    expect(notice(page)).to_contain_text("is on the watchlist")
    (query,) = site.http.get("/standing-queries").json()["items"]
    asked = [query[name] for name in ("verdict", "cooldown_seconds", "webhook", "old_footage")]
    assert asked == ["possible", 600, None, False]

    add(site.http, crop("red", 9), camera_id="gate")
    eventually(lambda: site.http.get("/alerts").json()["waiting"])
    page.clock.fast_forward(POLL_MS)
    expect(notice(page)).to_contain_text(f"Alert: {MARKUP} at gate")
    expect(page).to_have_title("(1) Passerby")
    press(page, "See it")
    for picture in range(2):
        expect(page.locator(".alert img").nth(picture)).to_have_js_property("naturalWidth", 64)
    press(page, "Acknowledge:")
    expect(page.get_by_text("No alerts are waiting")).to_be_visible()
    expect(page.locator(".waiting")).to_be_hidden()
    page.get_by_label("Show acknowledged").check()
    expect(page.locator(".alert")).to_contain_text("Acknowledged by ann")
    press(page, "Follow:")
    expect_route(page, "red")

    go_to(page, "Watchlist")
    press(page, "Stop watching:")
    press(dialog(page), "Stop watching")
    expect(page.get_by_text("Nobody is watched")).to_be_visible()
    page.route("**/alerts", lambda route: route.abort())
    page.clock.fast_forward(POLL_MS)
    expect(page.get_by_text("no alerts are arriving")).to_be_visible()


def test_an_admin_chooses_a_webhook_and_sends_it_a_test_event(page, site):
    statuses = [500, 204]
    with listening(lambda *_: (statuses.pop(), {}, b"")) as url:
        post(site.http, "/webhooks", name="pager", url=url)
        sign_in(page)
        search_for(page)
        press(page, "Alert me")
        page.get_by_label("Name for the alerts").fill("Red top")
        page.get_by_text("More options").click()
        dialog(page).get_by_role("checkbox", name="gate").check()
        page.get_by_label("this webhook").select_option("pager")
        press(page, "Start watching")
        go_to(page, "Watchlist")
        expect(page.locator("#watchlist .tile")).to_contain_text("Only on gate. To pager: 0 sent")
        for outcome in ("reached pager", "did not reach pager"):
            press(page, "Send a test event:")
            expect(notice(page)).to_contain_text(outcome)
