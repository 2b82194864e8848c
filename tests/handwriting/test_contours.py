import cv2
import numpy as np
import pytest

from gdask.handwriting.contours import HALF_TURN, describe_contours


def word():
    ink = np.zeros((60, 200), np.uint8)
    return cv2.putText(ink, "genizah", (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 255, 2)


def test_points_lie_on_the_edges_of_strokes():
    ink = word()
    found = describe_contours(ink, 10_000)
    edges = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    x, y = found.points.astype(int).T
    assert len(x) > 200
    assert edges[y, x].all()
    assert np.linalg.norm(found.descriptors, axis=1) == pytest.approx(1, abs=1e-3)


def test_a_half_turn_only_permutes_a_descriptor():
    ink = word()
    upright = describe_contours(ink, 10_000).descriptors
    inverted = describe_contours(np.ascontiguousarray(ink[::-1, ::-1]), 10_000).descriptors
    assert np.abs(inverted[::-1] - upright[:, HALF_TURN]).max() < 0.02


@pytest.mark.parametrize("value", [0, 50])
def test_ground_without_strokes_has_no_descriptors(value):
    assert len(describe_contours(np.full((30, 31), value, np.uint8), 100).descriptors) == 0


def test_a_limit_spreads_the_points_over_the_whole_writing():
    found = describe_contours(np.tile(word(), (5, 1)), 50)
    assert np.bincount((found.points[:, 1] // 60).astype(int)).tolist() == [10] * 5
