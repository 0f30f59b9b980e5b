"""Adding crops."""

from playwright.sync_api import expect

from tests.calls import column
from tests.page.steps import give, new_key, press, sign_in
from tests.pictures import crop, drawn, encoded


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def stored(site, camera):
    return site.http.get("/gallery", params={"camera": camera}).json()["items"]


def test_subfolders_name_the_cameras_and_a_bad_file_stops_no_other(page, site, tmp_path):
    files = {f"dock/{n}.png": crop("white", n) for n in range(34)}
    files |= {f"dock/a.{s}": encoded(drawn(), f) for s, f in (("heic", "HEIF"), ("avif", "AVIF"))}
    folder = write(tmp_path / "crops", files | {"dock/cut.jpg": b"", "Thumbs.db": b"x"})
    sign_in(page, key=new_key(site, "loader", "ingest"))
    expect(page.locator("nav a")).to_have_text(["Add crops"])
    camera = page.get_by_role("combobox", name="Camera", exact=True)
    camera.fill("left over")
    page.get_by_label("Pick a folder").set_input_files(folder)
    page.get_by_label("Subfolders name").select_option("Cameras")
    expect(camera).to_be_disabled()
    expect(page.locator("#add .status")).to_contain_text("37 pictures to add, and 1 other file")
    (folder / "dock/7.png").unlink()
    press(page, "Add")
    expect(page.locator("#add .status")).to_have_text("35 added, 0 already there, 2 refused.")
    refused = sorted(page.locator(".refused li").all_inner_texts())
    assert refused[0].startswith("dock/7.png: this computer can't read the file")
    assert refused[1] == "dock/cut.jpg: the file is empty"
    assert len(stored(site, "dock")) == 35


def test_dropped_files_and_folders_are_added_and_a_duplicate_that_differs_is_named(
    page, site, tmp_path
):
    sign_in(page, "add")
    status = page.locator("#add .status")
    page.get_by_role("combobox", name="Camera", exact=True).fill("dock")
    for label, outcome in (("Ann", "1 added, 0 already there"), ("Bob", "0 added, 1 already")):
        page.get_by_role("textbox", name="Label").fill(label)
        give(page, "drop", one=crop("white", 1))
        press(page, "Add")
        expect(status).to_contain_text(outcome)
    expect(page.locator(".differing li")).to_have_text("one: its label differed")
    assert column(stored(site, "dock"), "label") == ["Ann"]
    press(page, "Replace the stored labels and tracks")
    expect(status).to_contain_text("1 updated")
    assert column(stored(site, "dock"), "label") == ["Bob"]

    folder = write(tmp_path / "people", {"Cy/day/1.png": crop("black"), "Di/1.png": crop("green")})
    drag = {
        "x": 600,
        "y": 200,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    devtools = page.context.new_cdp_session(page)  # a script can't drop a folder
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", drag | {"type": kind})
    expect(status).to_have_text("2 pictures to add.")
    page.get_by_label("Subfolders name").select_option("Labels")
    press(page, "Add")
    expect(status).to_contain_text("2 added")
    assert sorted(column(stored(site, "dock"), "label")) == ["Bob", "Cy", "Di"]
