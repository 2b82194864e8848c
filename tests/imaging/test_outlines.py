from functools import cache

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import KDTree
from skimage.measure import find_contours

from gdask.images.decode import decode
from gdask.imaging.outlines import decode_outline, encode_outline, refine_outline

SIDE = 1440
PARCHMENT, INK = (205, 180, 135), (45, 35, 30)
BACKDROPS = {"blue": (38, 84, 168), "black": (20, 20, 22), "white": (243, 244, 246), "cream": (232, 222, 200)}


@cache
def tear(centre=SIDE / 2, side=SIDE):
    """A torn edge as a dense curve, and how much of each pixel lies within it."""

    def radius(angle):
        waves = ((40, 3), (12, 17), (3, 71), (1.5, 190))
        return side / 3 + sum(height * np.sin(count * angle + count) for height, count in waves)

    angles = np.linspace(0, 2 * np.pi, 40_000)
    curve = (centre, side / 2) + radius(angles)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    y, x = np.indices((side, side), np.float32)
    within = radius(np.arctan2(y - side / 2, x - centre)) - np.hypot(x - centre, y - side / 2)
    return curve, cv2.GaussianBlur(np.clip(within + 0.5, 0, 1), (0, 0), 0.6)


def photograph(cover, backdrop, ink=False, shadow=False):
    ground = np.full((*cover.shape, 3), backdrop, np.float32)
    if shadow:
        ground *= 1 - 0.45 * cv2.GaussianBlur(np.roll(cover, (4, 4), (0, 1)), (0, 0), 3)[..., None]
    piece = np.full_like(ground, PARCHMENT)
    if ink:
        piece[np.add(*np.indices(cover.shape)) % 45 < 8] = INK
    noise = np.random.default_rng(0).integers(-3, 4, ground.shape, np.int8)
    return np.clip(ground + cover[..., None] * (piece - ground) + noise, 0, 255).astype(np.uint8)


def coarse(cover):
    scale = max(cover.shape) / 360
    small = cv2.resize(cover, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA) > 0.5
    contours, _ = cv2.findContours(np.uint8(small), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygon = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 0.7, closed=True)[:, 0]
    return np.float32((polygon + 0.5) * scale - 0.5)


def distance(polygon, curve):
    """The mean distance from the curve to the polygon or back, whichever is greater."""
    ends = np.roll(polygon, -1, axis=0)
    dense = np.vstack(
        [np.linspace(a, b, int(8 * np.hypot(*(b - a))) + 1) for a, b in zip(polygon, ends, strict=True)]
    )
    return max(KDTree(dense).query(curve)[0].mean(), KDTree(curve).query(dense)[0].mean())


@pytest.mark.parametrize("trouble", [{}, {"ink": True}, {"shadow": True}], ids=["blank", "ink", "shadow"])
@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_a_tear_is_traced_to_a_fraction_of_a_pixel(backdrop, trouble):
    curve, cover = tear()
    before = coarse(cover)
    after = refine_outline(photograph(cover, BACKDROPS[backdrop], **trouble), before)
    assert distance(before, curve) > 1.5
    assert distance(after, curve) < (0.5 if trouble else 0.2)


@pytest.mark.parametrize("backdrop", ["black", "white"])
def test_a_tear_is_traced_in_grey(backdrop):
    curve, cover = tear()
    grey = cv2.cvtColor(photograph(cover, BACKDROPS[backdrop]), cv2.COLOR_RGB2GRAY)
    assert distance(refine_outline(cv2.merge([grey] * 3), coarse(cover)), curve) < 0.5


def test_transparency_gives_the_edge_whatever_colour_it_hides():
    curve, cover = tear()
    pixels = np.dstack([photograph(np.ones_like(cover), PARCHMENT, ink=True), np.uint8(cover * 255)])
    assert distance(refine_outline(pixels, coarse(cover)), curve) < 0.25


def test_a_large_photograph_is_traced_as_finely():
    curve, cover = tear(1600, 3200)
    assert distance(refine_outline(photograph(cover, BACKDROPS["blue"]), coarse(cover)), curve) < 0.3


def test_the_outline_follows_the_border_where_the_piece_runs_off():
    curve, cover = tear(200)
    after = refine_outline(photograph(cover, BACKDROPS["blue"], ink=True), coarse(cover))
    assert after[:, 0].min() == -0.5
    assert distance(after, np.maximum(curve, -0.5)) < 0.3


def test_a_piece_that_fills_the_photograph_has_its_corners():
    cover = np.ones((900, 600), np.float32)
    after = refine_outline(photograph(cover, PARCHMENT, ink=True), coarse(cover))
    assert sorted(after.tolist()) == [[-0.5, -0.5], [-0.5, 899.5], [599.5, -0.5], [599.5, 899.5]]


def test_where_there_is_no_edge_the_outline_stays():
    _, cover = tear()
    before = coarse(cover)
    after = refine_outline(np.full((SIDE, SIDE, 3), 200, np.uint8), before)
    assert max(abs(cv2.pointPolygonTest(before, point, True)) for point in after.tolist()) < 1


@pytest.mark.parametrize("way", [1, -1])
def test_the_outline_keeps_its_direction(way):
    _, cover = tear()
    before = coarse(cover)[::way].copy()
    after = refine_outline(photograph(cover, BACKDROPS["blue"]), before)
    assert after.dtype == np.float32
    assert cv2.contourArea(after, True) / cv2.contourArea(before, True) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("points", [[], [[5, 5]], [[5, 5], [90, 90], [40, 40]], [[5, 5], [7, 5], [7, 7]]])
def test_a_speck_is_left_as_it_is(points):
    polygon = np.float32(points).reshape(-1, 2)
    assert np.array_equal(refine_outline(np.zeros((100, 100, 3), np.uint8), polygon), polygon)


def test_a_scroll_longer_than_opencv_remaps_is_traced():
    pixels = np.zeros((1500, 34_000, 3), np.uint8)
    pixels[400:1100, 500:33_500] = PARCHMENT
    after = refine_outline(pixels, np.float32([[530, 430], [33_470, 430], [33_470, 1070], [530, 1070]]))
    assert cv2.contourArea(after) == pytest.approx(700 * 33_000, rel=0.002)


@given(
    arrays(np.float32, st.tuples(st.integers(0, 30), st.just(2)), elements=st.floats(-0.5, 3900, width=32))
)
def test_an_outline_is_stored_to_a_sixteenth_of_a_pixel(polygon):
    steps = encode_outline(polygon)
    assert steps.dtype == np.int16
    np.testing.assert_allclose(decode_outline(steps), polygon, atol=1 / 16 + 1e-3)


def test_far_places_and_long_sides_are_stored():
    polygon = np.float32([[50_000.25, 9000], [-0.5, 9000], [-0.5, 10.125], [50_000.25, 10.125]])
    stored = decode_outline(encode_outline(polygon))
    assert set(map(tuple, polygon)) <= set(map(tuple, stored))
    assert cv2.contourArea(stored) == pytest.approx(cv2.contourArea(polygon))


def test_the_torn_leaves_outlines_come_closer_to_their_masks(shared):
    folder = shared / "torn-hebrew"
    errors = []
    for image in pd.read_csv(folder / "truth.csv").groupby("backdrop").head(2).image:
        mask = cv2.imread(str(folder / image.replace("images", "masks").replace("jpg", "png")), 0) / 255
        curve = max(find_contours(mask, 0.5), key=len)[:, ::-1]
        before = coarse(mask)
        after = refine_outline(decode((folder / image).read_bytes()).pixels, before)
        errors.append([distance(before, curve), distance(after, curve)])
    before, after = np.mean(errors, axis=0)
    assert after < 0.7 * before
