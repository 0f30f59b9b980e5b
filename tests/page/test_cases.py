"""A case, from the first marks to its report."""

from playwright.sync_api import expect

from tests.calls import post
from tests.page.steps import (
    MARKUP,
    button,
    cards,
    dialog,
    downloaded,
    expect_route,
    go_to,
    marked,
    new_key,
    notice,
    press,
    return_to_window,
    search_for,
    sign_in,
)


def test_a_case_keeps_marks_across_reloads_and_colleagues_and_gives_a_report(page, site):
    sign_in(page, key=new_key(site, "ann", "search"))
    search_for(page)
    press(cards(page).filter(has_text="office").first, "Right:")
    press(cards(page).filter(has_text="yard").first, "Wrong:")
    press(page, "Open a case")
    page.get_by_label("Name, such as").fill(MARKUP)
    page.get_by_label("Notes").fill("A bag was taken.")
    press(page, "Open the case")
    expect(page.locator(".case-line a")).to_have_text(MARKUP)
    (case,) = site.http.get("/cases").json()["items"]
    post(site.http, f"/cases/{case['id']}/marks", gallery_id="c0", mark="right")

    page.reload()
    expect_route(page, "gate lobby stairs office stairs lobby gate")
    expect(marked(page)).to_have_count(2)
    press(cards(page).filter(has_text="18:56:01"), "Right:")
    expect(page.locator(".tally")).to_contain_text("3 right, 1 wrong")

    page.locator(".case-line a").click()
    expect_route(page, "gate lobby office")
    confirmed = page.locator("[data-heading='Confirmed by']")
    expect(confirmed).to_contain_text(["owner", "ann", "ann"])
    report = downloaded(page, "Download the report").decode()
    assert all(words in report for words in ("A bag was taken.", "JST", "by ann", "by owner"))
    expect(button(page, "Delete the case")).to_have_count(0)

    site.http.delete("/gallery?camera=office")
    return_to_window(page)
    expect(page.locator("#cases .warning")).to_contain_text("Deleted by owner")
    press(page.locator("#cases tr", has_text="yard"), "Unmark:")
    expect(page.get_by_role("heading", name="Ruled out")).to_have_count(0)
    press(page, "Close the case")
    expect(page.locator("#cases")).to_contain_text("holds no crops back")
    page.get_by_role("link", name="Search in this case").click()
    expect(page.locator(".case-line")).to_contain_text("is closed")
    press(page, "Wrong:")
    expect(notice(page)).to_contain_text("The case is closed")


def test_a_case_begins_with_no_picture_and_is_edited_and_deleted(page, site):
    sign_in(page, "cases")
    press(page, "New case")
    page.get_by_label("Name, such as").fill("Lost child")
    page.get_by_label("Notes").fill("In red.")
    press(page, "Open the case")
    press(page, "Edit")
    page.get_by_label("Notes").fill("")
    page.get_by_label("Days to hold").fill("0")
    press(page, "Save")
    expect(page.locator("#cases")).to_contain_text("Its hold on retention ended")
    expect(page.locator(".notes")).to_have_count(0)

    page.get_by_role("link", name="Search in this case").click()
    page.get_by_role("radio", name="Red").check()
    press(page, "Right:")
    press(page, "Search again")
    expect_route(page, "red")
    page.get_by_role("radio", name="Any").check()
    search_for(page, "blue")  # a new picture leaves the case, whose crops would find the child
    expect(page.locator(".case-line")).to_be_hidden()

    go_to(page, "Cases")
    expect(page.locator("#cases li")).to_contain_text("1 confirmed sighting")
    page.get_by_role("link", name="Lost child").click()
    press(page, "Delete the case")
    press(dialog(page), "Delete for good")
    expect(page.get_by_text("No cases yet")).to_be_visible()
