import io

import numpy as np
import pytest
from PIL import Image

from gdask.cli.inspect_figure import draw_steps
from gdask.demo.camera import photograph
from gdask.imaging.prepare import trace
from tests.imaging.photographs import DEFAULT, side


@pytest.fixture(scope="module")
def shot():
    return photograph(side(), 200, ruler=True)


def test_the_steps_are_drawn_in_order_with_what_was_removed_tinted(shot):
    steps = trace(shot.image, DEFAULT)
    figure = draw_steps(shot.image, steps)
    photographed, foreground, outlines, ink = figure.axes
    assert np.array_equal(photographed.images[0].get_array(), shot.image)
    red, _, blue = np.moveaxis(np.asarray(foreground.images[0].get_array(), int), 2, 0)
    ruler = (shot.image.min(axis=2) > 240) & ~shot.mask
    assert np.mean((red - blue)[ruler] > 100) > 0.95
    assert np.array_equal(outlines.patches[0].get_xy()[:-1], steps.prepared.outlines[0])
    assert np.array_equal(ink.images[0].get_array(), steps.prepared.writings[0].ink)
    assert "may be upside down" in figure.subfigs[1].get_suptitle()
    file = io.BytesIO()
    figure.savefig(file, format="png")
    assert np.asarray(Image.open(file).convert("L")).std() > 20


def test_writing_judged_upside_down_is_shown_upright_with_its_whole_angle(shot):
    steps = trace(shot.image, DEFAULT)
    ink = draw_steps(shot.image, steps, [True]).axes[-1]
    assert np.array_equal(ink.images[0].get_array(), np.rot90(steps.prepared.writings[0].ink, 2))
    assert float(ink.get_title().split("turned ")[1].split("°")[0]) == pytest.approx(-160, abs=2)


@pytest.mark.parametrize(
    ("pixels", "reason"),
    [(np.zeros((1, 1, 3), np.uint8), "too small"), (np.zeros((80, 60, 4), np.uint8), "no manuscript")],
)
def test_a_photograph_without_writing_says_why(pixels, reason):
    assert reason in draw_steps(pixels, trace(pixels, DEFAULT)).subfigs[1].get_suptitle()
