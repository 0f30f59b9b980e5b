"""What is shown always matches the controls."""

from playwright.sync_api import expect

from tests.page.steps import answer, cards, expect_route, give, press, search_for, sign_in
from tests.pictures import crop


def test_a_filter_that_changes_during_a_search_or_after_an_error_is_applied(page):
    sign_in(page)
    page.route("**/route", lambda _: None, times=1)  # it is never answered
    with page.expect_request("**/route"):
        give(page, "drop", picture=crop("red", 7))
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/route")):
        page.get_by_role("checkbox", name="lobby").check()  # so no late answer can be shown
    expect_route(page, "lobby")

    page.route("**/route", lambda route: route.abort(), times=1)
    page.get_by_role("checkbox", name="yard").check()
    expect(answer(page)).to_have_text("The server can't be reached.")
    expect(cards(page)).to_have_count(0)
    page.get_by_role("checkbox", name="lobby").uncheck()
    expect_route(page, "yard")

    give(page, "drop", picture=crop("white", 7))  # who never went to the yard
    expect(answer(page)).to_contain_text("No sure match with these filters: on yard.")
    press(page, "Remove the filter:")
    expect_route(page, "white")


def test_dates_and_times_apply_as_they_are_typed_and_no_half_is_ignored(page):
    sign_in(page)
    search_for(page)
    page.get_by_label("From date").fill("2026-03-15")
    expect(answer(page)).to_have_text("No sightings with these filters: from 15 Mar 2026 00:00:00.")
    page.get_by_label("From date").fill("2026-03-14")
    page.get_by_label("To date").fill("2026-03-14")
    expect(answer(page)).to_contain_text("to 14 Mar 2026 23:59:59")
    expect_route(page, "red")

    page.get_by_label("From time").focus()
    page.keyboard.type("07")
    expect(answer(page)).to_have_text("“From” needs a whole time, or none.")
    expect(cards(page)).to_have_count(0)
    page.get_by_label("From time").fill("19:00")
    page.get_by_label("From time").blur()
    page.get_by_label("From time").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.type("24")  # the minutes, which pass through 02
    expect(answer(page)).to_contain_text("from 14 Mar 2026 19:24:00")
    expect_route(page, "lobby yard gate")
    assert min(cards(page).locator("time b").all_inner_texts()) >= "19:24"

    page.get_by_label("From date").fill("")
    expect(answer(page)).to_have_text("“From” has a time, so it needs a date too.")
    page.get_by_label("From date").fill("2026-03-16")
    expect(answer(page)).to_have_text("“From” is later than “To”.")
