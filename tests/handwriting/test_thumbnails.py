from itertools import combinations

import cv2
import numpy as np
import pytest

from gdask.handwriting.thumbnails import SAME_WRITING, likeness, thumbnails
from gdask.imaging.prepared import Writing


def page(seed, lines=8, letters=24):
    """One hand and one ruling, with other words for each seed."""
    rng, ink = np.random.default_rng(seed), np.zeros((40 * lines, 17 * letters), np.uint8)
    for line in range(lines):
        text = "".join(rng.choice(list("abcdefghiklmnoprstu    "), 2 * letters))
        cv2.putText(ink, text, (0, 40 * line + 28), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)
    return ink


def small(ink):
    return thumbnails([Writing(np.ascontiguousarray(ink), np.eye(3)[:2], 0, 40, 8)])


@pytest.mark.parametrize("cut", range(0, 14, 3))
@pytest.mark.parametrize("scale", [0.96, 1, 1.03])
def test_the_same_writing_is_known_however_it_is_cropped_and_scaled(cut, scale):
    again = cv2.resize(page(0), None, fx=scale, fy=scale)[cut:, 2 * cut :]
    assert likeness(small(page(0)), small(again)) > SAME_WRITING


@pytest.mark.parametrize("size", [(8, 24), (3, 8), (1, 4)])
def test_other_words_in_the_same_hand_are_not_the_same_writing(size):
    pages = [small(page(seed, *size)) for seed in range(12)] + [small(page(12))]
    assert max(likeness(*pair) for pair in combinations(pages, 2)) < SAME_WRITING
