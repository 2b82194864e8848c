import numpy as np
import pytest

from gdask.imaging.rasters import shift, turn
from gdask.light_table.contacts import contact
from gdask.light_table.geometry import MIRROR, along, moved, zoom
from gdask.light_table.registration import register

SQUARE = np.array([(0, 0), (100, 0), (100, 100), (0, 100)], float)


def ragged(seed):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    radii = np.random.default_rng(seed).uniform(150, 260, len(angles))
    return np.column_stack([1.4 * radii * np.cos(angles), radii * np.sin(angles)])


@pytest.mark.parametrize("angle", [3, 91, 180, 247])
def test_a_back_is_laid_on_its_front_however_it_was_photographed(angle):
    front, planted = along([ragged(angle)], 400), shift(900, 300) @ turn(angle) @ zoom(2.3) @ MIRROR
    back = moved(front, planted) + np.random.default_rng(0).normal(0, 1, front.shape)
    found = register([back], [front], MIRROR)
    assert np.abs(moved(moved(front, planted), found.transform) - front).max() < 3
    assert register([ragged(1)], [front], MIRROR).error > 5 * found.error


@pytest.mark.parametrize("angle", [0, 180])
def test_a_rectangle_is_laid_the_way_that_its_writing_suggests(angle):
    page, expected = SQUARE * (1, 1.5), turn(angle) @ MIRROR
    assert register([page], [page], expected).transform[:2, :2] == pytest.approx(expected[:2, :2], abs=0.01)


@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        ((100, 0), "touching"),
        ((105, 40), "touching"),
        ((96, 0), "touching"),
        ((70, 0), "overlapping"),
        ((114, 0), "apart"),
        ((101, 101), "apart"),
    ],
)
def test_pieces_touch_along_a_seam_and_not_at_a_corner(offset, expected):
    assert contact([SQUARE], [SQUARE + offset]) == expected
