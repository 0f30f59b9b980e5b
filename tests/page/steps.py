"""What an operator does on the page, and what the tests read from it."""

from email.parser import BytesParser

from PIL import Image
from playwright.sync_api import expect

from examples.walkers import ROUTES
from tests.calls import post
from tests.page.site import KEY
from tests.pictures import crop, drawn, encoded

MARKUP = '<img src=x onerror="alert(1)">'
RED_BOX, BLUE_BOX = (40, 50, 104, 178), (200, 150, 264, 278)
GIVE_FILES = """([kind, files]) => {
    const data = new DataTransfer();
    for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
    dispatchEvent(kind === "paste"
        ? new ClipboardEvent(kind, {clipboardData: data})
        : new DragEvent(kind, {dataTransfer: data}));
}"""


def new_key(site, name, role):
    return post(site.http, "/keys", name=name, role=role).json()["key"]


def sign_in(page, tab="search", key=KEY):
    page.goto(f"/#{tab}")
    page.locator("#sign-in input").fill(key)
    page.keyboard.press("Enter")
    page.locator("main > section h1").wait_for()


def go_to(page, tab):
    link = page.locator("nav a", has_text=tab)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def button(within, name):
    return within.get_by_role("button", name=name, exact=not name.endswith(":"))


def press(within, name, place=0):
    """A name that ends in a colon is that of a button on each card."""
    button(within, name).nth(place).click()


def dialog(page):
    return page.locator("dialog").last


def notice(page):
    return page.locator(".notice").last


def give(page, kind, **files):
    page.evaluate(GIVE_FILES, [kind, [[name, list(data)] for name, data in files.items()]])


def frame(size=(480, 320), format="PNG"):
    image = Image.new("RGB", size, "grey")
    image.paste(drawn("red", 7), RED_BOX[:2])
    image.paste(drawn("blue", 7), BLUE_BOX[:2])
    return encoded(image, format)


def type_box(page, box):
    for edge, pixels in zip(("Left", "Top", "Right", "Bottom"), box, strict=True):
        dialog(page).get_by_label(edge).fill(str(pixels))
    page.keyboard.press("Enter")


def expect_route(page, cameras):
    """`cameras` is a person's name in the example, or the cameras' names."""
    route = page.locator("main > :not([hidden]) .route")
    expect(route).to_have_text(" → ".join(ROUTES.get(cameras, cameras).split()))


def search_for(page, name="red"):
    give(page, "drop", picture=crop(name, 7))
    expect_route(page, name)


def answer(page):
    return page.locator(".answer > .status")


def cards(page):
    return page.locator("main > :not([hidden]) .card")


def marked(page, mark="right"):
    return page.locator(f".card .{mark}[aria-pressed=true]")


def sent_by(page, action):
    """The text fields of the search that the action makes, once it is answered."""
    sent = []

    def note(route):
        head = f"Content-Type: {route.request.headers['content-type']}\r\n\r\n".encode()
        sent.extend(BytesParser().parsebytes(head + route.request.post_data_buffer).get_payload())
        route.continue_()

    page.route("**/route", note, times=1)
    with page.expect_response("**/route"):
        action()
    fields = {}
    for part in sent:
        fields.setdefault(part.get_param("name", header="content-disposition"), []).append(
            part.get_payload()
        )
    return fields


def return_to_window(page):
    page.evaluate("() => dispatchEvent(new Event('focus'))")


def downloaded(page, name):
    with page.expect_download() as saved:
        press(page, name)
    return saved.value.path().read_bytes()
