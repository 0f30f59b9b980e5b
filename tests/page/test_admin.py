"""Adapt, Audit and the API's own page."""

import re
import threading
from typing import get_args

from playwright.sync_api import expect

from index.adaptation.metric_learning import MIN_PEOPLE
from service.domain.audit import Action
from service.search import adaptation
from tests.calls import add, post
from tests.hash_model import speck
from tests.page.steps import MARKUP, button, cards, press, sign_in


def test_adapt_shows_the_rates_and_the_true_state_after_a_reload(page, site, monkeypatch):
    sign_in(page, "adapt")
    status, learn = page.locator("#adapt .status"), button(page, "Learn from the labels")
    learn.click()
    expect(status).to_contain_text(re.compile(r"label \d+ more", re.IGNORECASE))

    crops = range(2 * MIN_PEOPLE)
    items = [{"label": n // 2, "camera_id": f"test{n % 2}"} for n in crops]
    add(site.http, *(speck(n, 16) for n in crops), items=items)
    with page.expect_response(lambda reply: reply.request.method == "POST") as learned:
        learn.click()
    report = learned.value.json()
    expect(status).to_contain_text("Nothing changed")
    for words, verdict, rate in (
        ("false sure", "sure", "false"),
        ("as possible", "possible", "found"),
    ):
        rates = [report[when]["verdicts"][verdict][rate] for when in ("before", "after")]
        shown = page.locator("#adapt tr", has_text=words).locator("td").all_inner_texts()[1:]
        assert all(abs(float(s[:-1]) - r) < 0.06 for s, r in zip(shown, rates, strict=True))

    started, may_end, adapt = threading.Event(), threading.Event(), adaptation.adapt

    def slowly(*arguments):
        started.set()
        may_end.wait(60)
        return adapt(*arguments)

    monkeypatch.setattr(adaptation, "adapt", slowly)
    try:
        learn.click()
        assert started.wait(30)
        page.reload()
        expect(status).to_have_text("Learning…")
        expect(learn).to_be_disabled()
    finally:
        may_end.set()
    expect(status).to_have_text("Learning has ended, and no new metric went live.")
    expect(learn).to_be_enabled()


def test_audit_speaks_in_words_and_local_time_and_opens_its_crops(page, site):
    post(site.http, "/label", gallery_id=["c0", "c3"], label=MARKUP)
    for crop_id in ("c0", "c1", "c2"):
        site.http.get(f"/gallery/{crop_id}/image")
    sign_in(page, "audit")
    rows = page.locator("#audit tbody tr")
    expect(rows.filter(has_text="Viewed")).to_contain_text(
        "3 crops from gate, 14 Mar 2026 18:55:17"
    )
    offered = page.locator("#audit option").evaluate_all("all => all.map(each => each.value)")
    assert set(offered) == {"", *get_args(Action)}
    page.get_by_label("Action").select_option("Labelled")
    expect(rows).to_have_count(1)
    summary = "2 crops from gate, lobby, 14 Mar 2026 18:55:17 to 18:56:01"
    expect(rows.locator(".summary")).to_have_text(summary)
    expect(rows).to_contain_text(f"label: {MARKUP}")
    rows.get_by_role("link", name="Open the crops").click()
    expect(cards(page).locator("strong")).to_have_text(["lobby", "gate"])
    page.go_back()
    rows.get_by_text("Details").click()
    rows.get_by_role("link", name="c3").click()
    expect(cards(page).locator("strong")).to_have_text(["lobby"])
    press(page, "Remove the filter:")
    expect(cards(page)).to_have_count(60)


def test_the_api_docs_run_under_the_policy(page):
    page.goto("/docs")
    page.get_by_text("/query", exact=True).click()
    expect(page.get_by_text("The most matches to return.")).to_be_visible()
