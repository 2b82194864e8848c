"""What a user does in the browser, and what the browser then draws."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from gdask.imaging.rasters import shift
from gdask.light_table.geometry import as_map


def press(page, *keys):
    """Each key when the page is ready for it."""
    for key in keys:
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        page.keyboard.press(key)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    pytest.fail(f"The keyboard does not reach {target}.")


def title_in(page, pane):
    return page.locator(f"#pane-{pane} h2 bdi")


def pose(page, pane):
    """The angle, scale and shift with which the browser draws a pane's photograph."""
    sheet = page.locator(f"#pane-{pane} .view:not([hidden]) .sheet")
    a, b, _, _, x, y = sheet.evaluate(
        "s => getComputedStyle(s).transform.slice(7, -1).split(',').map(Number)"
    )
    return math.degrees(math.atan2(b, a)), math.hypot(a, b), x, y


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def touch(page, *paths):
    """Fingers that go down one after another, and then move together, each along its list of points."""
    session = page.context.new_cdp_session(page)

    def send(kind, points):
        fingers = [{"x": float(x), "y": float(y), "id": n} for n, (x, y) in enumerate(points)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    starts, *steps = zip(*paths, strict=True)
    for count in range(len(paths)):
        send("touchStart", starts[: count + 1])
    for points in steps:
        send("touchMove", points)
    send("touchEnd", [])


def twist(page, centre, degrees, spread=1):
    """Two fingers about a point, turning clockwise."""
    turns = [(math.radians(degrees * n / 4), 20 * spread ** (n / 4)) for n in range(5)]
    touch(
        page,
        *(
            [(centre[0] + way * r * math.cos(a), centre[1] + way * r * math.sin(a)) for a, r in turns]
            for way in (-1, 1)
        ),
    )


def picture(page, title):
    return page.locator(f'.piece img[alt^="{title},"]:not([hidden])')


def drawn(page, title):
    """The map with which the browser draws a piece's upper side, from its cut-out's box to the window."""
    press(page)
    stage = page.locator("#table").bounding_box()
    style = "image => getComputedStyle(image).transform.slice(7, -1).split(',').map(Number)"
    return shift(stage["x"], stage["y"]) @ as_map(np.reshape(picture(page, title).evaluate(style), (3, 2)).T)


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
