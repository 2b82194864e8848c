import cv2
import numpy as np
import pytest
from scipy import ndimage

from gdask.handwriting.wolf2009.descriptors import (
    DESCRIPTORS,
    aligned_patches,
    gradient_patches,
    sift,
    stretched_patches,
)
from gdask.handwriting.wolf2009.keypoints import Keypoints, dog_keypoints


def blots(shape=(160, 200)):
    return (ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2.5) > 0.03) * np.uint8(255)


def box(left, top, width, height, angle=0):
    centre = [[left + (width - 1) / 2, top + (height - 1) / 2]]
    return Keypoints(np.array(centre), np.array([[width, height]], float), np.array([angle], float))


def cosines(first, second):
    return np.sum(first * second, axis=1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def test_sift_at_blobs_is_what_opencv_gives_when_it_does_both():
    ink = blots()
    found, expected = cv2.SIFT.create(contrastThreshold=0.015).detectAndCompute(ink, None)
    within_pyramid = np.array([each.size > 3.6 for each in found])
    agreement = cosines(sift(ink, dog_keypoints(ink), 1), expected)[within_pyramid]
    assert len(agreement) > 100
    assert np.quantile(agreement, 0.05) > 0.98


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_letter_twice_the_size_has_the_same_descriptor(name):
    ink, describe = blots(), DESCRIPTORS[name]
    small = describe(ink, box(80, 60, 24, 24), 2)
    assert cosines(small, describe(ink.repeat(2, 0).repeat(2, 1), box(160, 120, 48, 48), 2)) > 0.93
    assert cosines(small, describe(ink, box(40, 90, 24, 24), 2)) < 0.8


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_keypoints_direction_undoes_a_turn(name):
    ink, describe = blots((161, 161)), DESCRIPTORS[name]
    turned = describe(np.ascontiguousarray(np.rot90(ink, -1)), box(70, 70, 21, 21, angle=90), 2)
    assert cosines(describe(ink, box(70, 70, 21, 21), 2), turned) > 0.98


def test_a_patch_is_the_box_stretched_to_a_square():
    ink = blots()
    expected = ink[60:76, 80:88].repeat(2, 0).repeat(4, 1)
    assert expected.std() > 0
    assert np.array_equal(stretched_patches(ink, box(80, 60, 8, 16), 2)[0], expected.ravel())


def test_an_aligned_patch_keeps_its_proportions_and_is_padded_or_cropped():
    ink = blots()
    narrow = np.pad(ink[60:76, 80:92].repeat(2, 0).repeat(2, 1), [(0, 0), (20, 20)])
    wide = ink[60:76, 84:116].repeat(2, 0).repeat(2, 1)
    assert np.array_equal(aligned_patches(ink, box(80, 60, 12, 16), 2)[0], narrow.ravel())
    assert np.array_equal(aligned_patches(ink, box(80, 60, 40, 16), 2)[0], wide.ravel())


def test_pca_sift_starts_from_the_gradients_of_a_patch():
    ink = blots()
    down, across = np.gradient(ndimage.gaussian_filter(ink.astype(float), 3.2)[50:91, 70:111])
    expected = np.concatenate([across[1:-1, 1:-1].ravel(), down[1:-1, 1:-1].ravel()])
    found = gradient_patches(ink, box(70, 50, 41, 41), 1)[0]
    assert found == pytest.approx(512 * expected / np.linalg.norm(expected), abs=0.05)


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_sliver_and_no_keypoints_give_rows_of_one_width(name):
    sliver = np.full((7, 120), 255, np.uint8)
    one, none = (DESCRIPTORS[name](sliver, box(0, 0, 120, 7).subsample(most), 6) for most in (1, 0))
    assert np.isfinite(one).all()
    assert (len(one), none.shape) == (1, (0, one.shape[1]))
