"""The queue of pairs, and labels from a CSV file."""

from playwright.sync_api import expect

from tests.calls import column
from tests.page.steps import dialog, give, press, sign_in


def test_pairs_are_answered_by_keyboard_and_labels_are_imported(page, site):
    def labelled():
        return site.http.get("/gallery?labelled=true").json()["items"]

    sign_in(page, "labels")
    queue, importing = page.locator("#labels .panel").all()
    status, captions = queue.get_by_role("status"), queue.locator("figcaption")
    expect(queue).to_contain_text("0 people are labelled")
    asked = []
    for key, said in (("s", "Skipped"), ("n", "different people"), ("y", "Both are now labelled")):
        asked.append(tuple(captions.locator("strong, time b").all_inner_texts()))
        page.keyboard.press(key)
        expect(status).to_contain_text(said)
    expect(queue).to_contain_text("1 person is labelled")
    assert len({*asked, tuple(captions.locator("strong, time b").all_inner_texts())}) == 4
    assert set(column(labelled(), "camera_id")) == set(asked[2][::2])
    assert len(site.http.get("/audit?action=tell_apart").json()["items"]) == 1

    crop_id, status = labelled()[0]["id"], importing.get_by_role("status")
    give(page, "drop", table=b"id,label\nc0,Ann\nnobody,Bob\n")
    expect(status).to_have_text("No crop has the id 'nobody'.")
    page.get_by_label("whole track").uncheck()
    give(page, "drop", table=f"id,label\n{crop_id},Zoë\n".encode())
    expect(dialog(page)).to_contain_text("1 crop would lose the label")
    press(page, "Replace")
    expect(status).to_have_text("Labelled 1 crop from table.")
    assert site.http.get(f"/gallery/{crop_id}").json()["label"] == "Zoë"
