import cv2
import numpy as np
import pytest

from gdask.demo.studio import BACKDROPS, draw_chart, draw_label, draw_ruler
from gdask.imaging.prepare import prepare, trace
from tests.imaging.photographs import DEFAULT, enlarged, iou, lay, put, side, table


def binder_strip(height, width):
    strip = np.random.default_rng(0).integers(0, 24, (height, width, 3), np.uint8)
    for y in (height // 5, height // 2, 4 * height // 5):
        cv2.circle(strip, (width // 2, y), 12, BACKDROPS["white"], -1)
    return cv2.putText(strip, "ENA", (10, 50), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (230, 230, 230), 2)


@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_a_ruler_a_label_and_a_chart_under_the_leafs_edges_are_removed(backdrop):
    image = table(backdrop, (600, 700))
    put(image, draw_ruler(420, 60), 455, 140)
    put(image, draw_label("T-S 12.3", 60), 65, 250)
    put(image, draw_chart(36), 180, 60)
    mask = lay(image, side(3), 100, 120)
    # With all three kept it would be about 0.7. Grey patches half under the leaf may stay.
    assert iou(trace(image, DEFAULT).mask, mask) > 0.93


def test_a_binder_strip_that_touches_the_leaf_is_removed():
    image = table("white", (600, 720))
    put(image, binder_strip(600, 110), 0, 520)
    mask = lay(image, side(3), 100, 100)
    assert mask[:, 525].any()
    assert iou(trace(image, DEFAULT).mask, mask) > 0.95


def test_a_binder_strip_broader_than_the_fragment_is_removed():
    image = table("white", (900, 800))
    put(image, binder_strip(800, 200), 50, 560)
    mask = lay(image, side(), 300, 150, scale=0.45)
    assert iou(trace(image, DEFAULT).mask, mask) > 0.92


@pytest.mark.parametrize("backdrop", ["blue", "black", "white"])
def test_a_scrap_is_found_beside_a_far_larger_ruler(backdrop):
    image = table(backdrop, (1400, 2000))
    put(image, draw_ruler(1500, 130), 1200, 200)
    put(image, draw_label("T-S AS 12.3", 130), 40, 100)
    mask = lay(image, side(), 600, 900, scale=0.4)
    steps = trace(image, DEFAULT)
    assert iou(steps.mask, mask) > 0.85
    assert [each.line_pitch for each in steps.prepared.writings] == pytest.approx([48 * 0.4], rel=0.05)


def test_a_ruler_alone_is_no_manuscript():
    image = table("blue", (600, 900))
    put(image, draw_ruler(700, 70), 450, 100)
    prepared = prepare(image, DEFAULT)
    assert (prepared.outlines, prepared.writings, prepared.reason) == (
        (),
        (),
        "no manuscript in the photograph",
    )


def test_a_neatly_cut_piece_of_another_colour_is_kept():
    image = table("blue", (560, 1100))
    mask = lay(image, side(), 80, 60)
    put(image, (side(1, lines=12).picture[160:400, 200:500] * 0.7).astype(np.uint8), 150, 700)
    mask[150:390, 700:1000] = True
    steps = trace(image, DEFAULT)
    assert iou(steps.mask, mask) > 0.95
    assert len(steps.prepared.writings) == 2


def test_a_white_label_on_the_leaf_is_removed_and_a_pale_patch_is_not():
    image = table("blue", (620, 720))
    image[40:580, 40:680] = (200, 192, 182)
    glow = np.zeros(image.shape[:2], np.float32)
    glow[120:260, 150:550] = 45
    image += cv2.blur(glow, (61, 61)).astype(np.uint8)[..., None]
    put(image, draw_label("ENA 7", 70), 400, 250)
    mask = enlarged(trace(image, DEFAULT).mask, image.shape)
    assert mask[120:260, 150:550].all()
    assert not mask[410:460, 260:380].any()
