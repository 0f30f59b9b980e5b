"""Signing in and out, and working with no mouse."""

import re

from playwright.sync_api import expect

from tests.page.steps import button, dialog, new_key, press, search_for, sign_in


def test_each_role_gets_its_tabs_and_a_revoked_key_is_told_why(page, site):
    page.goto("/")
    key, status = page.get_by_label("API key"), page.locator("#sign-in .status")
    expect(key).to_be_focused()
    for given, said in (("wrong", "not valid"), (new_key(site, "m", "monitor"), "monitor key")):
        key.fill(given)
        page.keyboard.press("Enter")
        expect(status).to_contain_text(said)
    key.fill(new_key(site, "ann", "search"))
    page.keyboard.press("Enter")
    tabs = ["Search", "Cases", "Watchlist", "Gallery", "Cameras", "Labels"]
    expect(page.locator("nav a")).to_contain_text(tabs)
    expect(page.locator("nav a")).to_have_count(len(tabs))
    site.http.delete("/keys/ann")
    page.evaluate("() => location.hash = '#cases'")
    expect(status).to_contain_text("your key was revoked")

    key.fill(new_key(site, "bob", "search"))
    page.keyboard.press("Enter")
    press(page, "Switch between light and dark")
    press(page, "Sign out")
    expect(key).to_be_focused()
    expect(status).to_be_empty()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert page.evaluate("() => sessionStorage.getItem('key')") is None


def test_the_first_result_is_a_few_keys_away_and_the_focus_is_never_lost(page):
    def tabs_to(target):
        for presses in range(1, 8):
            page.keyboard.press("Tab")
            if target.evaluate("target => target === document.activeElement"):
                return presses
        return None

    sign_in(page)
    search_for(page)
    first = button(page, "Why:").first
    assert tabs_to(first) == 3
    page.locator("#skip").press("Enter")
    assert tabs_to(page.locator(".stop").first) == 2

    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    crop_of_that_track = re.compile("lobby, 14 Mar 2026 18:56:0[123]")
    expect(dialog(page)).to_contain_text(crop_of_that_track)
    button(dialog(page), "Right:").press("Space")
    page.keyboard.press("Escape")
    expect(page.locator(".stop.confirmed")).to_be_focused()  # though the timeline was drawn again
