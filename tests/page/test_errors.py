"""The page tells errors apart by their type, whatever their words."""

import pytest
from playwright.sync_api import expect

from service.api.problems import STATUSES, URN
from tests.page.steps import dialog, give, press, sign_in


def refuse(page, path, kind, detail):
    problem = {"type": URN + kind, "status": STATUSES[kind], "detail": detail}
    page.route(f"**{path}", lambda route: route.fulfill(status=problem["status"], json=problem))


@pytest.mark.parametrize(
    ("kind", "detail", "shown"),
    [
        ("unknown-crop", "other words", "That crop has been deleted."),
        ("not-found", "no crop has a case", "No crop has a case."),
    ],
)
def test_only_an_unknown_crop_is_called_deleted(page, kind, detail, shown):
    refuse(page, "/route", kind, detail)
    sign_in(page, "gallery")
    page.get_by_role("button", name="Find").first.click()
    expect(page.locator("#search .answer > .status")).to_have_text(shown)


def test_only_a_label_in_use_asks_whether_to_replace_it(page):
    sign_in(page, "labels")
    refuse(page, "/labels", "conflict", "some clash")
    give(page, "drop", table=b"id,label\nc0,Ann\n")
    expect(page.locator("#labels .status.error")).to_have_text("Some clash.")
    refuse(page, "/labels", "label-in-use", "other words")
    give(page, "drop", table=b"id,label\nc0,Ann\n")
    expect(dialog(page)).to_contain_text("Replace the label?")
    press(page, "Keep")
    expect(page.locator("#labels .status.error")).to_have_text("No label was changed.")
