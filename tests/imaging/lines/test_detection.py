import cv2
import numpy as np
import pytest

from gdask.demo.camera import photograph
from gdask.imaging.prepare import prepare
from tests.imaging.photographs import DEFAULT, ink_on, lay, put, side, table, turn_between


@pytest.mark.parametrize(("seed", "angle"), list(enumerate([0, 7, -23, 45, 68, 90, -88, 133, 180, -160])))
def test_lines_are_found_at_any_angle(seed, angle):
    (writing,) = prepare(photograph(side(seed), angle).image, DEFAULT).writings
    assert -90 < writing.angle <= 90
    assert turn_between(writing.angle, angle) < 2
    assert writing.line_pitch == pytest.approx(48, rel=0.05)
    assert 6 < writing.lines < 9  # of 8, but the tear takes most of the first and the last


@pytest.mark.parametrize("pitch", [10, 14, 23, 75, 160, 400])
def test_lines_are_found_at_any_pitch(pitch):
    zoom = pitch / 48
    image = photograph(side(1, lines=6), 10).image
    image = cv2.resize(
        image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    (writing,) = prepare(image, DEFAULT).writings
    assert writing.line_pitch == pytest.approx(pitch, rel=0.05)
    assert turn_between(writing.angle, 10) < 2


@pytest.mark.parametrize("zoom", [0.7, 0.8, 0.9, 1, 1.1, 1.2])
def test_a_tight_crop_of_a_dense_hand_is_mostly_read_at_every_size(zoom):
    pen = cv2.resize(
        side(0, lines=12).ink[100:450, 100:550], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
    )
    image = cv2.merge([(200 - 140 * pen).astype(np.uint8)] * 3)
    assert ink_on(image.shape, *prepare(image, DEFAULT).writings)[pen > 0.9].mean() > 2 / 3


def page(*columns):
    """A tight crop of parchment with columns of writing, each (top, left, ink)."""
    cover = np.zeros((900, 1300), np.float32)
    for top, left, ink in columns:
        put(cover, ink, top, left)
    return ((1 - 0.75 * cover[..., None]) * (220, 196, 150)).astype(np.uint8)


def column(angle=0, width=420):
    ink = side(2, lines=20, aspect=1).ink
    return cv2.warpAffine(ink, cv2.getRotationMatrix2D((480, 480), angle, 1), (960, 960))[
        130:830, 270 : 270 + width
    ]


def test_narrow_columns_are_not_taken_for_lines():
    (writing,) = prepare(
        page(*[(100, left, column(width=150)) for left in range(80, 1150, 240)]), DEFAULT
    ).writings
    assert turn_between(writing.angle, 0) < 2
    assert writing.line_pitch == pytest.approx(48, rel=0.05)


@pytest.mark.parametrize("angles", [(3, -4), (12, -12), (0, 90), (0, 45)])
def test_each_page_of_a_bifolium_is_levelled_by_itself(angles):
    image = page((100, 100, column(angles[0])), (100, 760, column(angles[1])))
    writings = prepare(image, DEFAULT).writings
    inks = [ink_on(image.shape, writing) for writing in writings]
    on_left = [ink[:, :640].sum() / ink.sum() for ink in inks]
    assert sorted(on_left) == pytest.approx([0, 1], abs=0.05)
    for writing, share in zip(writings, on_left, strict=True):
        assert turn_between(writing.angle, angles[int(share < 0.5)]) < 2


def test_each_piece_has_its_own_angle_and_the_largest_comes_first():
    image = table("blue", (760, 1300))
    lay(image, side(1, lines=6), 150, 40, angle=-50)
    lay(image, side(0, lines=10), 40, 560, angle=15)
    prepared = prepare(image, DEFAULT)
    assert [outline[:, 0].mean() > 550 for outline in prepared.outlines] == [True, False]
    assert [writing.angle for writing in prepared.writings] == pytest.approx([15, -50], abs=2)


def test_a_miniature_and_a_distant_stamp_are_left_out():
    image = page((100, 80, column()))
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(300, 260)), (0, 0), 2.5)
    image[300:600, 600:860][texture > 0.05] = (90, 50, 40)
    cv2.circle(image, (1200, 800), 25, (60, 40, 30), 4)
    ink = ink_on(image.shape, *prepare(image, DEFAULT).writings)
    assert ink[100:800, 80:480].mean() > 0.8 * column()[:, :400].mean()
    assert ink[300:600, 600:860].mean() < 0.25 * np.mean(texture > 0.05)
    assert not ink[:, 1100:].any()
