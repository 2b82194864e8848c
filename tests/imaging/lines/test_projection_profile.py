from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from gdask.demo.camera import photograph
from gdask.imaging.lines.projection_profile import best_angle, peak_score
from gdask.imaging.prepare import prepare
from gdask.imaging.settings import PrepareSettings
from tests.imaging.photographs import correlation, ink_on, side, turn_between


def test_the_score_of_a_worked_example():
    profile = np.interp(np.arange(41), [0, 10, 20, 30, 40], [1, 9, 3, 7, 5])
    widths = np.where(np.arange(41) < 20, 12, 8)
    assert peak_score(profile, widths) == pytest.approx(((9 - 3) / 12 + (7 - 5) / 8) / 2)


@pytest.mark.parametrize("seed", range(3))
def test_the_score_is_the_papers_formula(seed):
    rng = np.random.default_rng(seed)
    peaks = np.cumsum(rng.integers(8, 14, 9))
    bounds = [0, *peaks, peaks[-1] + 8]
    lows, highs = rng.uniform(0, 4, 10), rng.uniform(5, 9, 9)
    places = np.sort([*peaks, *[(a + b) // 2 for a, b in pairwise(bounds)]])
    profile = np.interp(np.arange(bounds[-1]), places, np.insert(lows, np.arange(1, 10), highs))
    widths = rng.uniform(10, 20, len(profile))
    terms = [(highs[n] - max(lows[n], lows[n + 1])) / widths[peak] for n, peak in enumerate(peaks)]
    assert peak_score(profile, widths) == pytest.approx(sum(terms) / len(terms))


def test_a_profile_without_peaks_scores_nothing():
    assert peak_score(np.zeros(30), np.ones(30)) == 0


@pytest.mark.parametrize("angle", [-40, -7, 0, 22])
def test_the_search_finds_a_planted_angle_with_no_hint(angle):
    leaf = side(1)
    ink, mask = (
        ndimage.rotate(layer * np.uint8(255), angle, order=0) for layer in (leaf.ink > 0.5, leaf.mask)
    )
    assert best_angle(ink, mask > 0, 0) == pytest.approx(angle, abs=2)


@pytest.mark.parametrize("angle", [-30.4, 100.4])
def test_the_setting_levels_by_whole_degrees_after_the_nearest_quarter_turn(angle):
    shot = photograph(side(1), angle)
    (writing,) = prepare(shot.image, PrepareSettings(alignment="peak-and-valley")).writings
    assert writing.angle == round(writing.angle)
    assert turn_between(writing.angle, angle) < 2.5
    assert correlation(ink_on(shot.image.shape, writing), shot.ink) > 0.9
