import cv2
import numpy as np
import pytest

from gdask.demo.camera import photograph
from gdask.demo.studio import BACKDROPS
from gdask.imaging.prepare import prepare, trace
from tests.imaging.photographs import DEFAULT, enlarged, in_grey, iou, lay, side, table


@pytest.mark.parametrize("written", [True, False])
@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_the_leaf_is_told_from_any_backdrop_and_its_clutter(backdrop, written):
    shot = photograph(side(1, written=written), 14, 1, backdrop, ruler=True, label="ENA 12.3", chart=True)
    steps = trace(shot.image, DEFAULT)
    assert iou(steps.mask, shot.mask) > 0.96
    (outline,) = steps.prepared.outlines
    drawn = cv2.fillPoly(np.zeros(shot.mask.shape, np.uint8), [np.rint(outline).astype(np.int32)], 1)
    assert iou(drawn, shot.mask) > 0.96


def test_a_backdrop_may_be_lit_from_one_side():
    shot = photograph(side(2), backdrop="grey")
    light = np.linspace(0.7, 1, shot.image.shape[1])[:, None]
    assert iou(trace((shot.image * light).astype(np.uint8), DEFAULT).mask, shot.mask) > 0.96


def test_the_backdrop_that_shows_through_a_hole_is_not_manuscript():
    shot = photograph(side(), backdrop="blue")
    image = cv2.circle(shot.image.copy(), (260, 220), 30, BACKDROPS["blue"], -1)
    mask = enlarged(trace(image, DEFAULT).mask, image.shape)
    assert not mask[205:235, 245:275].any()
    assert mask[220, 215]


def test_in_a_tight_crop_the_border_is_parchment():
    steps = trace(side(0, lines=12).picture[140:440, 150:550].copy(), DEFAULT)
    assert steps.mask.mean() > 0.95
    assert steps.prepared.writings[0].line_pitch == pytest.approx(48, rel=0.05)


def test_a_backdrop_is_found_inside_a_frame():
    shot = photograph(side(), backdrop="blue")
    framed = np.pad(shot.image, ((40, 40), (40, 40), (0, 0)), constant_values=255)
    assert iou(trace(framed, DEFAULT).mask, np.pad(shot.mask, 40)) > 0.95


def test_transparency_is_the_outline_whatever_colour_it_hides():
    shot = photograph(side(), 10)
    alpha = shot.mask * np.uint8(255)
    one, other = (
        trace(np.dstack([image, alpha]), DEFAULT)
        for image in (shot.image, shot.image * (alpha[..., None] > 0))
    )
    assert iou(one.mask, shot.mask) > 0.98
    assert iou(one.mask, other.mask) > 0.995
    assert one.prepared.writings[0].angle == pytest.approx(other.prepared.writings[0].angle, abs=0.1)


def test_fine_graph_paper_is_not_lettering():
    image = table("white", (640, 720))
    image[::12] = image[:, ::12] = (150, 180, 200)
    mask = lay(image, side(), 120, 120)
    assert iou(trace(image, DEFAULT).mask, mask) > 0.96


def test_in_grey_the_squares_tell_paper_from_parchment_of_the_same_tone():
    image = np.empty((700, 800, 3), np.uint8)
    image[:] = np.median(in_grey(side().picture)[side().mask & (side().ink < 0.01)])
    image[::24] = image[:, ::24] = image[0, 0] - 40
    mask = lay(image, side(), 150, 160)
    assert iou(trace(in_grey(image), DEFAULT).mask, mask) > 0.8


@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_a_bare_backdrop_has_no_writing(backdrop):
    prepared = prepare(table(backdrop, (500, 700)), DEFAULT)
    assert prepared.writings == ()
    assert prepared.reason in ("no lines of writing", "no manuscript in the photograph")
