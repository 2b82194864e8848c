"""The light table and the measuring tools, in a real browser."""

from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from gdask.imaging.rasters import shift, turn
from gdask.light_table.geometry import MIRROR, moved, size_of
from gdask.web.selection import link
from tests.web.browsing import drag, drawn, middle, picture, pose, press, touch, twist
from tests.web.conftest import TABLET
from tests.web.library import HEBREW, MARKUP
from tests.web.tables import pushed_together


def turned(before, after):
    """Degrees clockwise."""
    change = after @ np.linalg.inv(before)
    return np.degrees(np.arctan2(change[1, 0], change[0, 0]))


def order(page):
    press(page)
    return parse_qs(urlsplit(page.url).query)["shelfmark"]


def test_pieces_are_moved_turned_stacked_and_undone_by_mouse_keys_and_fingers(page):
    page.goto("/compare?a=ENA 1&a_leaf=1&b=L 2&b_leaf=1")
    press(page)
    page.get_by_role("link", name="Light table").click()
    expect(page.locator("#pieces bdi")).to_have_text(["L 2", "ENA 1"])
    start, other = drawn(page, "ENA 1"), drawn(page, "L 2")
    at = middle(picture(page, "ENA 1"))
    drag(page, at, np.add(at, (-30, 20)))
    assert drawn(page, "ENA 1") == pytest.approx(shift(-30, 20) @ start, abs=0.05)
    at, handle = np.add(at, (-30, 20)), middle(page.locator(".handle"))
    drag(page, handle, at + moved(handle - at, turn(-30)))
    assert turned(start, drawn(page, "ENA 1")) == pytest.approx(30, abs=0.5)
    press(page, "u", "]", "]", "]", "Shift+[", "Shift+ArrowRight")
    assert turned(start, drawn(page, "ENA 1")) == pytest.approx(-1.7, abs=0.01)
    assert middle(picture(page, "ENA 1")) == pytest.approx(np.add(at, (10, 0)), abs=0.1)

    before = drawn(page, "ENA 1")
    twist(page, at, 40)
    assert turned(before, drawn(page, "ENA 1")) == pytest.approx(40, abs=0.5)
    before = drawn(page, "ENA 1")
    touch(page, [at, np.add(at, (20, 0)), np.add(at, (40, 10))])
    assert drawn(page, "ENA 1") == pytest.approx(shift(40, 10) @ before, abs=0.1)
    assert drawn(page, "L 2") == pytest.approx(other)
    press(page, "o", "PageUp")
    assert order(page) == ["L 2", "ENA 1"]
    expect(page.locator(".piece").first).to_have_css("opacity", "0.5")
    sent = page.url
    while page.get_by_role("button", name="Undo").is_enabled():
        page.keyboard.press("Control+z")
    assert order(page) == ["ENA 1", "L 2"] and drawn(page, "ENA 1") == pytest.approx(start, abs=0.01)

    # Two fingers on a piece that is not chosen zoom the table, and leave the piece where it lies.
    twist(page, middle(picture(page, "L 2")), 0, spread=2)
    assert size_of(drawn(page, "L 2")) == pytest.approx(2 * size_of(other), rel=0.03)
    assert np.linalg.inv(drawn(page, "L 2")) @ drawn(page, "ENA 1") == pytest.approx(
        np.linalg.inv(other) @ start, abs=0.05
    )
    page.goto(sent)
    assert turned(start, drawn(page, "ENA 1")) == pytest.approx(38.3, abs=0.5)


def test_turned_over_the_backs_lie_where_the_fronts_did(page, site):
    page.goto("/table?shelfmark=ENA 1&shelfmark=Reserved 1")
    piece = site.data("table", shelfmark="ENA 1")["pieces"][0]

    def box(side):
        points = np.concatenate(piece[side]["outlines"]) - piece[side]["box"][:2]
        return moved(points, shift(*-middle(page.locator("#table"))) @ drawn(page, "ENA 1"))

    front = moved(box("front"), MIRROR)
    press(page, "t")
    expect(picture(page, "ENA 1")).to_have_attribute("alt", "ENA 1, verso")
    back = box("back")
    assert [back.min(axis=0), back.max(axis=0)] == pytest.approx(
        np.array([front.min(axis=0), front.max(axis=0)]), abs=4
    )
    # A piece goes where it is pushed on this side too.
    before = drawn(page, "ENA 1")
    press(page, "Shift+N", "Shift+ArrowRight")
    assert drawn(page, "ENA 1") == pytest.approx(shift(10, 0) @ before, abs=0.01)
    press(page, "t")
    expect(page.locator(".note-on-piece:visible")).to_contain_text("does not allow")
    expect(page.locator('img[alt^="Reserved"]')).to_have_count(0)


def test_a_scale_is_set_from_two_points_and_then_measures_on_the_table_and_in_the_comparison(page, site):
    scales = site.app.state.workbench.run_index.images.groupby("shelfmark")["pixels_per_mm"].max()
    first, second, *_ = scales.index[scales.isna() & scales.index.str.match("L |T-S|ENA")]
    (piece,) = site.data("table", shelfmark=first)["pieces"]
    image = piece["front"]["side"]["image"]
    site.put("/api/correction", json={"image": image, "name": "B", "angle": 12})
    page.goto(link("/table", shelfmark=first))
    press(page, "n")
    expect(page.locator("#table .scale-bar")).to_have_text("Scale unknown")
    page.get_by_role("button", name="Set its scale…").click()
    at, shown = middle(page.locator("#photograph .stage")), page.locator("#photograph img").last
    pixels = 200 * piece["front"]["size"][0] / shown.bounding_box()["width"]
    page.mouse.click(*(at - (100, 0)))
    page.mouse.click(*(np.add(at, (100, 0))))
    page.get_by_label("millimetres").fill("none")
    page.locator("#scaler").fill("A")
    page.keyboard.press("Enter")
    expect(page.locator("#scaling .fault")).to_contain_text("cannot be right")
    page.get_by_label("millimetres").fill("40,0")
    page.keyboard.press("Enter")
    expect(page.locator("#table .scale-bar")).to_contain_text("cm")
    corrected = site.data("correction", image=image)["correction"]["values"]
    assert corrected == {"angle": 12, "pixels_per_mm": pytest.approx(pixels / 40, rel=0.01)}

    per_cm = 10 * corrected["pixels_per_mm"] * size_of(drawn(page, first))
    centimetres = float(page.locator("#table .scale-bar").inner_text().removesuffix(" cm"))
    assert page.locator("#table .blocks").bounding_box()["width"] == pytest.approx(
        centimetres * per_cm, abs=1
    )
    press(page, "m", "Enter", "d", "d", "d", "Enter")
    expect(page.locator("#table .length")).to_have_text(f"{round(180 / per_cm, 1):g} cm")

    page.goto(link("/compare", a=first, b=second))
    press(page, "m")
    drag(page, (300, 400), (300 + 300 * pose(page, "a")[1], 400))
    expect(page.locator("#pane-a .length")).to_have_text(f"{round(30 / corrected['pixels_per_mm'], 1):g} cm")
    expect(page.locator("#pane-b .scale-bar")).to_have_text("Scale unknown")
    page.locator("#scale-b").click()
    drag(page, (900, 400), (900 + 300 * pose(page, "b")[1], 400))
    page.get_by_label("millimetres").fill("50")
    page.keyboard.press("Enter")
    expect(page.locator("#pane-b .scale-bar")).to_contain_text("cm")
    assert site.data("table", shelfmark=second)["pieces"][0]["pixels_per_mm"] == pytest.approx(6, rel=0.01)


def test_a_piece_that_is_added_over_a_slow_link_breaks_no_script(page, site):
    page.clock.install(time=0)
    page.goto(link("/table", **pushed_together(site, HEBREW, "L 2")))
    press(page)
    page.clock.pause_at(3600)
    page.keyboard.press("n")  # Drawing sets a timer.

    def slowly(route):
        page.clock.run_for(1000)
        route.continue_()

    page.route("**/api/table/places*", slowly)
    page.get_by_label("Another shelfmark").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#pieces bdi")).to_have_count(3)


def test_on_a_tablet_a_piece_is_added_and_a_fit_is_recorded_reopened_and_exported(page, site):
    page.set_viewport_size(TABLET)
    page.goto(link("/table", **pushed_together(site, HEBREW, "L 2")))
    press(page)
    for typed, answer in (("L 99", 'no shelfmark "L 99"'), (MARKUP, "set beside the rest")):
        page.get_by_label("Another shelfmark").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#message")).to_contain_text(answer)
        press(page)
    expect(page.locator("#pieces bdi")).to_have_text([MARKUP, "L 2", HEBREW])
    page.get_by_role("button", name="They fit…").click()
    page.locator("#saver").fill("Reader 1")
    page.keyboard.press("Enter")
    expect(page.locator("#caption")).to_contain_text("a physical join, confirmed by Reader 1")
    press(page)
    (saved,) = site.data("arrangements")
    assert page.url.endswith(saved["url"]) and page.evaluate("document.documentElement.scrollWidth") <= 768
    found = Axe().run(page, options={"resultTypes": ["violations"]})
    assert not found.violations_count, found.generate_report()

    page.goto("/verdicts")
    page.get_by_role("link", name="They fit · Reader 1").click()
    expect(page.locator("#pieces bdi")).to_have_text([MARKUP, "L 2", HEBREW])
    page.get_by_role("button", name="Export…").click()
    expect(page.locator("#export-size")).to_contain_text("pixels")
    page.locator("#percent").fill("50")
    with page.expect_download() as download:
        page.get_by_role("button", name="PNG").click()
    description = Image.open(download.value.path()).info["Description"]
    assert "confirmed by Reader 1" in description and "at 50%" in description
    press(page, "Escape", "n", "Delete")
    expect(page.locator("#caption")).to_contain_text("laid together by hand, unconfirmed")
    expect(page.locator("#made")).to_have_count(0)
