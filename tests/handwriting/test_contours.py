import cv2
import numpy as np
import pytest

from gdask.handwriting.contours import HALF_TURN, LETTER, STROKE, describe_contours, window_of
from gdask.handwriting.vlad import fit_dictionary


def word():
    ink = np.zeros((60, 200), np.uint8)
    return cv2.putText(ink, "genizah", (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 255, 2)


@pytest.mark.parametrize("window", [LETTER, STROKE])
def test_points_lie_on_the_edges_of_strokes(window):
    ink = word()
    found = describe_contours(ink, 10_000, window)
    edges = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    x, y = found.points.astype(int).T
    assert len(x) > 200
    assert edges[y, x].all()
    assert np.linalg.norm(found.descriptors, axis=1) == pytest.approx(1, abs=1e-3)


def test_a_half_turn_only_permutes_a_descriptor():
    ink = word()
    upright = describe_contours(ink, 10_000, LETTER).descriptors
    inverted = describe_contours(np.ascontiguousarray(ink[::-1, ::-1]), 10_000, LETTER).descriptors
    assert np.abs(inverted[::-1] - upright[:, HALF_TURN]).max() < 0.02


@pytest.mark.parametrize("value", [0, 50])
def test_ground_without_strokes_has_no_descriptors(value):
    assert len(describe_contours(np.full((30, 31), value, np.uint8), 100, STROKE).descriptors) == 0


def test_a_limit_spreads_the_points_over_the_whole_writing():
    found = describe_contours(np.tile(word(), (5, 1)), 50, STROKE)
    assert np.bincount((found.points[:, 1] // 60).astype(int)).tolist() == [10] * 5


@pytest.mark.parametrize("degrees", [0, 30, 90, 150, 330])
def test_a_straight_edge_fills_the_bin_of_its_direction_in_the_middle_cell(degrees):
    y, x = np.mgrid[-40:40, -40:40] + 0.5
    across = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    found = describe_contours((255 / (1 + np.exp(1.4 - across))).astype(np.uint8), 1000, STROKE)
    nearest = np.linalg.norm(found.points - 40, axis=1).argmin()
    cells = found.descriptors[nearest].reshape(STROKE.cells, STROKE.cells, STROKE.orientations) ** 2
    assert cells[1, 1, degrees // 30] > 0.9 * cells[1, 1].sum()


@pytest.mark.parametrize("window", [LETTER, STROKE])
def test_a_dictionary_tells_the_window_that_it_was_fitted_on(window):
    assert window_of(fit_dictionary(describe_contours(word(), 500, window).descriptors, 16)) == window
