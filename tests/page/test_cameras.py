"""The links between cameras, and links to footage."""

from playwright.sync_api import expect

from examples.walkers import WALKS
from tests.calls import add
from tests.hash_model import speck
from tests.page.steps import cards, dialog, go_to, press, search_for, sign_in


def test_the_diagram_has_the_ways_that_the_example_people_walk_and_no_others(page):
    sign_in(page, "cameras")
    expect(page.locator(".diagram line")).to_have_count(len(WALKS))
    rows = page.locator("#cameras table").first.locator("tbody tr").all()
    ways = {row.locator("td").first.inner_text(): row.locator("td").nth(1) for row in rows}
    assert {frozenset(way.split(" → ")) for way in ways} == WALKS.keys()
    assert 40 <= int(ways["gate → lobby"].inner_text().removesuffix(" s")) <= 52
    longer = page.locator("#cameras details tr", has_text="gate → stairs")
    expect(longer.locator("td").last).to_have_text("lobby")


def test_a_sighting_links_to_its_footage_and_only_ever_to_a_web_address(page, site):
    urls = f"{site.url}/explore?event_id=1", "javascript:alert(1)", 7
    items = [{"id": f"u{n}", "metadata": {"url": url}} for n, url in enumerate(urls)]
    add(site.http, *map(speck, range(3)), items=items)
    sign_in(page, "gallery?id=u0&id=u1&id=u2")
    expect(cards(page)).to_have_count(3)
    expect(cards(page).locator("a")).to_have_attribute("href", urls[0])

    go_to(page, "Cameras")
    page.get_by_role("button", name="Set playback: office").click()
    page.get_by_label("Playback address").fill("javascript:{time}")
    press(page, "Save")
    expect(dialog(page)).to_contain_text("It must start with http://")
    page.get_by_label("Playback address").fill(site.url + "/play?c={camera}&t={time}")
    press(page, "Save")
    expect(page.locator("#cameras code")).to_contain_text("/play?c={camera}")
    go_to(page, "Search")
    search_for(page)
    link = page.locator(".group.sure").get_by_role("link", name="Footage")
    assert link.get_attribute("href").startswith(f"{site.url}/play?c=office&t=2026-03-14T09:57:3")
