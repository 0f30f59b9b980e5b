"""A narrow screen, worked by touch."""

import pytest
from playwright.sync_api import expect

from tests.calls import add, post
from tests.page.steps import (
    RED_BOX,
    answer,
    button,
    dialog,
    expect_route,
    frame,
    give,
    go_to,
    marked,
    notice,
    press,
    search_for,
    sign_in,
    type_box,
)
from tests.pictures import crop

WIDTH, HEIGHT = 360, 740
FOCUS_IS_UNCOVERED = """() => {
    const focused = document.activeElement, {x, y, width, height} = focused.getBoundingClientRect();
    const uncovered = (at) => focused.contains(document.elementFromPoint(x + width / 2, at));
    return [y + 2, y + height - 2].every(uncovered);
}"""


@pytest.fixture
def screen():
    return {"viewport": {"width": WIDTH, "height": HEIGHT}, "has_touch": True}


def swipe(page, target):
    target.scroll_into_view_if_needed()
    box, devtools = target.bounding_box(), page.context.new_cdp_session(page)
    for kind, share in (("touchStart", 0.8), ("touchMove", 0.5), ("touchMove", 0.2)):
        point = {"x": box["x"] + share * box["width"], "y": box["y"] + share * box["height"]}
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_swipe_costs_no_work_and_nothing_hides_the_focus_or_an_error(page):
    sign_in(page)
    give(page, "drop", picture=frame())
    type_box(page, RED_BOX)
    expect_route(page, "red")
    expect(answer(page)).to_be_in_viewport()
    for place in range(4):
        press(page, "Right:", place)
    assert page.locator(".tally").bounding_box()["height"] < HEIGHT / 10
    button(page, "Right:").nth(7).focus()
    for _ in range(22):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(FOCUS_IS_UNCOVERED)

    press(page, "Box around the person")
    swipe(page, page.locator(".stage"))
    expect(dialog(page).get_by_label("Left")).not_to_have_value(str(RED_BOX[0]))
    page.keyboard.press("Escape")
    swipe(page, page.locator(".asked img"))
    expect(marked(page)).to_have_count(4)

    page.get_by_text("Filters", exact=True).click()
    page.route("**/route", lambda route: route.abort())
    page.get_by_role("checkbox", name="gate").check()
    page.get_by_role("radio", name="Red").evaluate("radio => { scrollTo(0, 0); radio.click(); }")
    expect(notice(page)).to_have_text("The server can't be reached.")
    expect(notice(page)).to_be_in_viewport()
    expect(answer(page)).not_to_be_in_viewport()


def test_no_tab_is_wider_than_the_screen_whatever_its_names(page, site):
    long = "W" * 200
    post(site.http, "/standing-queries", gallery_id="c0", name=long, expires="1h")
    case = post(site.http, "/cases", name=long, notes=long, gallery_id="c0").json()["id"]
    add(site.http, crop("blue", 9), camera_id=long, label=long, track_id=long)

    def check(loaded):
        expect(page.locator(f"main > :not([hidden]) {loaded}").first).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") == WIDTH, loaded

    sign_in(page)
    search_for(page)
    page.get_by_text("Filters", exact=True).click()
    page.get_by_role("checkbox", name=long).check()
    check(".card .label")
    tabs = {"Cases": ".tile", "Watchlist": ".tile", "Gallery": ".card", "Cameras": ".diagram"}
    tabs |= {"Labels": ".pair", "Add crops": ".drop", "Adapt": ".state", "Audit": "td"}
    for tab, loaded in tabs.items():
        go_to(page, tab)
        check(loaded)
    page.goto(f"/#cases?id={case}")
    check(".notes")
