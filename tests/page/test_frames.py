"""Picking the person in a whole frame, by hand or from the detector's boxes."""

import pytest
from playwright.sync_api import expect

from service.inference.finding import PersonFinder
from tests.detectors import detector
from tests.page.steps import (
    BLUE_BOX,
    RED_BOX,
    answer,
    button,
    dialog,
    expect_route,
    frame,
    give,
    marked,
    press,
    sign_in,
    type_box,
)
from tests.pictures import drawn, encoded


def test_a_box_is_dragged_or_typed_and_a_second_person_inherits_no_marks(page):
    sign_in(page)
    give(page, "drop", picture=frame())
    press(page, "Search with this box")
    expect(dialog(page)).to_contain_text("needs all four edges")
    stage = page.locator(".stage").bounding_box()
    left, top, right, bottom = (edge * stage["width"] / 480 for edge in RED_BOX)
    page.mouse.move(stage["x"] + right, stage["y"] + bottom)
    page.mouse.down()
    page.mouse.move(stage["x"] + left, stage["y"] + top)
    page.mouse.up()
    press(page, "Search with this box")
    expect_route(page, "red")
    press(page, "Right:")
    press(page, "Search again")

    press(page, "Box around the person")
    type_box(page, BLUE_BOX)
    expect_route(page, "blue")
    expect(page.locator(".tally")).to_contain_text("Mark each")
    expect(marked(page)).to_have_count(0)


def test_formats_that_the_browser_may_not_show_are_searched_all_the_same(page):
    sign_in(page)
    for name, format in (("red", "HEIF"), ("blue", "AVIF")):
        give(page, "drop", picture=encoded(drawn(name, 7), format, quality=95))
        expect_route(page, name)
    give(page, "drop", picture=frame(format="TIFF"))
    expect(page.locator(".asked")).to_have_text("No preview")
    press(page, "Box around the person")
    type_box(page, RED_BOX)
    expect_route(page, "red")
    give(page, "paste", picture=b"no picture")
    expect(answer(page)).to_contain_text("The file is not a whole JPEG")


class TestWithADetector:
    @pytest.fixture
    def finder(self, tmp_path):
        """It boxes what is red and what is green."""
        return PersonFinder(detector(tmp_path / "detector.onnx"), "cpu")

    def test_the_people_in_a_portrait_frame_are_offered(self, page):
        sign_in(page)
        give(page, "drop", picture=frame((320, 640)))
        expect(dialog(page)).to_contain_text("Found 1 person.")
        found, stage = (
            button(page, "Person 1").bounding_box(),
            page.locator(".stage").bounding_box(),
        )
        middle = (found["x"] + found["width"] / 2 - stage["x"]) * 320 / stage["width"]
        assert RED_BOX[0] < middle < RED_BOX[2]
        page.keyboard.press("Escape")

        # The tiny detector boxes only the top, so whole people's boxes are put in its answer.
        people = [{"box": box, "score": 0.9} for box in (BLUE_BOX, RED_BOX)]
        reply = {"width": 320, "height": 640, "people": people}
        page.route("**/detect", lambda route: route.fulfill(json=reply))
        for format, person, name in (("PNG", "Person 2", "blue"), ("TIFF", "Person 1", "red")):
            give(page, "drop", picture=frame((320, 640), format))
            press(page, person)
            expect_route(page, name)
