"""Marks, labels and the export."""

import csv
import io

from playwright.sync_api import expect

from service.api.spreadsheet import to_csv
from service.domain.matches import Match
from tests.calls import add, column, post
from tests.page.steps import (
    MARKUP,
    answer,
    cards,
    dialog,
    downloaded,
    expect_route,
    marked,
    notice,
    press,
    return_to_window,
    search_for,
    sent_by,
    sign_in,
)
from tests.pictures import crop


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_marks_join_the_query_only_when_asked_and_outlast_each_search(page):
    sign_in(page)
    search_for(page)
    for place in range(6):
        press(page, "Right:", place)
    press(cards(page).filter(has_text="office").first, "Wrong:")
    expect_route(page, "gate lobby stairs lobby yard gate")
    right = marked(page).count()
    assert "gallery_id" not in sent_by(page, page.get_by_label("Re-rank").check)
    assert len(sent_by(page, lambda: press(page, "Search again"))["gallery_id"]) == right
    expect(marked(page)).to_have_count(right)
    expect(marked(page, "wrong")).to_have_count(1)

    search_for(page, "blue")
    expect(marked(page)).to_have_count(0)
    press(page, "Undo")
    expect(marked(page)).to_have_count(right)


def test_a_deleted_crop_leaves_the_screen_and_blocks_no_search(page, site):
    def delete_tracks_on(camera):
        site.http.delete("/gallery", params={"camera": camera}).raise_for_status()

    sign_in(page)
    search_for(page)
    for camera in ("office", "yard"):
        press(cards(page).filter(has_text=camera).first, "Right:")
    press(page, "Search again")
    expect(marked(page)).to_have_count(2)
    delete_tracks_on("office")
    press(page, "Search")
    expect(notice(page)).to_contain_text("1 crop was deleted")
    expect_route(page, "gate lobby stairs lobby yard gate")
    expect(marked(page)).to_have_count(1)

    delete_tracks_on("stairs")
    return_to_window(page)
    expect_route(page, "gate lobby yard gate")
    expect(cards(page).filter(has_text="stairs")).to_have_count(0)
    expect(answer(page)).to_contain_text("5 sure sightings on 3 cameras")


def test_a_label_replaces_another_only_with_consent_and_can_be_removed(page, site):
    def labels():
        return column(site.http.get("/gallery?labelled=true").json()["items"], "label")

    def save(label):
        dialog(page).get_by_role("textbox").fill(label)
        page.keyboard.press("Enter")

    sign_in(page)
    search_for(page)
    press(cards(page).filter(has_text="office").first, "Right:")
    post(site.http, "/label", gallery_id="c9", label="Ann")  # in that track, by a colleague
    press(page, "Label")
    save(MARKUP)
    expect(dialog(page)).to_contain_text("1 crop would lose the label 'Ann'")
    press(page, "Keep")
    expect(dialog(page)).to_contain_text("No label was changed.")
    assert labels() == ["Ann"]
    save(MARKUP)
    press(page, "Replace")
    expect(cards(page).locator(".label")).to_have_text([MARKUP])
    assert labels() == [MARKUP] * 3

    press(page, "Label")
    page.get_by_label("instead").check()
    press(page, "Save")
    expect(notice(page)).to_have_text("Took the label off 3 crops.")
    expect(cards(page).locator(".label")).to_have_count(0)
    assert labels() == []


def test_the_export_is_the_screen_with_its_marks_and_is_safe_and_audited(page, site):
    hostile = {"camera_id": "=cmd|x", "label": 'a;"+1",\uff20b', "metadata": {"note": "x,-1"}}
    add(site.http, crop("red", 8), items=[hostile | {"id": "@id", "track_id": "-1"}])
    sign_in(page)
    sent = post(site.http, "/route", crop("red", 7), verdict="unlikely", top_k=30).json()
    page.get_by_label("Pick a picture").set_input_files(
        {"name": "red.png", "mimeType": "image/png", "buffer": crop("red", 7)}
    )
    press(page, "Right:", 1)
    press(page, "Wrong:", 2)
    add(site.http, crop("red", 7), id="late")  # it would lead a new search
    data = downloaded(page, "Export CSV")
    rows = rows_of(data)
    assert data.startswith(b"\xef\xbb\xbf")
    assert column(rows, "mark") == ["", "right", "wrong", *[""] * 27]
    on_screen = cards(page).locator("time b").all_inner_texts()
    assert [row["local_time"].split()[-2] for row in rows] == on_screen

    own = {row["id"]: row for row in rows}
    servers = rows_of(to_csv([Match(**match) for match in sent["sightings"]]))
    assert own.keys() == set(column(servers, "id")) > {"'@id"}
    for row in servers:
        texts = row.keys() - {"score", "metadata"}
        assert {name: own[row["id"]][name] for name in texts} == {name: row[name] for name in texts}
    assert own["'@id"]["metadata"] == '{"note":"x,\'-1"}'
    (entry,) = site.http.get("/audit?action=export").json()["items"]
    assert entry["details"]["ids"] == [row["id"].lstrip("'") for row in rows]
