from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

from gdask.demo.camera import photograph
from gdask.imaging.ink import soft_ink, thresholded_ink
from gdask.imaging.prepare import prepare
from gdask.imaging.settings import PrepareSettings
from tests.imaging.photographs import DEFAULT, correlation, in_grey, ink_on, side


def ink_of(image, settings=DEFAULT):
    return ink_on(image.shape, *prepare(image, settings).writings)


def shaded(leaf, shade):
    return replace(leaf, picture=(leaf.picture * shade[..., None]).astype(np.uint8))


@pytest.mark.parametrize("backdrop", ["blue", "black", "graph"])
def test_the_ink_is_where_the_pen_went_and_nowhere_else(backdrop):
    shot = photograph(side(4), 25, 1, backdrop, ruler=True, label="ENA 1")
    ink = ink_of(shot.image)
    assert correlation(ink, shot.ink) > 0.9
    assert ink[ndimage.distance_transform_edt(shot.ink < 0.2) > 3].sum() < 0.01 * ink.sum()


VARIANTS = {
    "half": lambda shot: cv2.resize(shot.image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "double": lambda shot: cv2.resize(shot.image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    "grey": lambda shot: in_grey(shot.image),
    "negative film": lambda shot: 255 - in_grey(shot.image),
    "another backdrop": lambda _: photograph(side(5), 8, 1, "white").image,
    "faded": lambda shot: (150 + 0.3 * shot.image).astype(np.uint8),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_another_photograph_of_a_leaf_gives_nearly_the_same_ink(variant):
    shot = photograph(side(5), 8, 1, "black")
    other = cv2.resize(ink_of(VARIANTS[variant](shot)), shot.mask.shape[::-1])
    assert correlation(ink_of(shot.image), other) > 0.93


def bitonal(pen):
    return cv2.merge([(pen < 0.5) * np.uint8(255)] * 3)


def test_a_bitonal_copy_keeps_its_letters():
    pen = side(0, lines=12).ink
    assert correlation(ink_of(bitonal(pen)), pen) > 0.9


def test_the_white_of_a_tight_bitonal_crop_is_not_taken_for_a_backdrop():
    pen = side(0, lines=12).ink[140:440, 150:550]
    assert correlation(ink_of(bitonal(pen)), pen) > 0.7


def test_a_stain_leaves_the_ink_as_it_was():
    stain = cv2.circle(np.ones(side().mask.shape, np.float32), (230, 190), 110, 0.55, -1)
    stained = photograph(shaded(side(), cv2.GaussianBlur(stain, (0, 0), 5)))
    assert correlation(ink_of(stained.image), ink_of(photograph(side()).image)) > 0.97


def test_show_through_stays_faint_beside_the_ink():
    behind = cv2.GaussianBlur(side(1).ink[:, ::-1], (0, 0), 2.5)
    shot = photograph(shaded(side(), 1 - 0.2 * behind))
    ink = ink_of(shot.image)
    assert np.mean(ink[ndimage.distance_transform_edt(shot.ink < 0.2) > 3] > 0.4) < 0.002


def level_page(strength):
    pen = cv2.resize(side(0, lines=12).ink[96:480, 96:576], (400, 320), interpolation=cv2.INTER_AREA)
    return (200 * (1 - strength * pen)).astype(np.uint8), pen


def test_a_faded_passage_is_strengthened():
    grey, pen = level_page(np.where(np.arange(400) < 200, 0.8, 0.3))
    ink, _ = soft_ink(grey, *np.ones((2, *grey.shape), bool))
    assert np.median(ink[:, 260:][pen[:, 260:] > 0.9]) > 127


def test_a_crease_is_erased_and_the_letters_are_not():
    grey, pen = level_page(0.8)
    grey = cv2.line(np.pad(grey, ((0, 0), (0, 80)), constant_values=200), (420, 10), (460, 310), 60, 3)
    ink, _ = soft_ink(grey, *np.ones((2, *grey.shape), bool))
    assert not ink[:, 410:].any()
    assert correlation(ink[:, :400], pen) > 0.95


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("flaw", ["none", "show-through", "rough", "creased"])
def test_a_blank_side_has_an_outline_and_no_writing(flaw, seed):
    leaf = side(seed, written=False)
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=leaf.mask.shape), (0, 0), 1.5)
    creases = np.ones(leaf.mask.shape, np.float32)
    for y in (90, 170, 280):
        cv2.line(creases, (0, y), (460, y + 20), 0.6, 2)
    shades = {
        "none": np.ones(leaf.mask.shape),
        "show-through": 1 - 0.1 * cv2.GaussianBlur(side(seed).ink[:, ::-1], (0, 0), 2.5),
        "rough": 0.8 + 0.03 * grain / grain.std(),
        "creased": creases,
    }
    prepared = prepare(photograph(shaded(leaf, shades[flaw])).image, DEFAULT)
    assert (len(prepared.outlines), prepared.writings, prepared.reason) == (1, (), "no lines of writing")


def test_the_papers_binarization_is_an_automatic_threshold_and_a_local_one():
    leaf = side(2)
    grey = (in_grey(leaf.picture)[..., 0] * np.linspace(0.45, 1, leaf.mask.shape[1])).astype(np.uint8)
    total, area = (
        ndimage.uniform_filter(1.0 * each, 50, mode="mirror") for each in (grey * leaf.mask, leaf.mask)
    )
    automatic = leaf.mask & (grey <= threshold_otsu(grey[leaf.mask]))
    local = leaf.mask & (grey * area < 0.9 * total)
    assert min((automatic & ~local).sum(), (local & ~automatic).sum()) > 100
    assert np.sum((thresholded_ink(grey, leaf.mask) > 0) != (automatic & local)) <= 2


def test_binarized_ink_has_two_tones_and_a_clear_border():
    shot = photograph(side(4), 25, backdrop="black")
    (writing,) = prepare(shot.image, PrepareSettings(binarization="wolf2009")).writings
    assert set(np.unique(writing.ink)) == {0, 255}
    ink = ink_on(shot.image.shape, writing)
    assert correlation(ink, shot.ink) > 0.85
    assert ink[~shot.mask].sum() < 0.001 * ink.sum()
