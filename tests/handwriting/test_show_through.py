from dataclasses import replace

import cv2
import numpy as np
import pytest

from gdask.demo.camera import photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.handwriting.show_through import show_through_side
from gdask.imaging.prepare import prepare
from gdask.imaging.settings import PrepareSettings


def sides(seed, written_verso):
    """Both sides' writing, where the recto's shows through strongly."""
    scribe = invent_scribe(seed)
    recto, verso = draw_side(scribe, seed), draw_side(scribe if written_verso else None, seed, verso=True)
    seen = 1 - 0.4 * cv2.GaussianBlur(recto.ink[:, ::-1], (0, 0), 1)
    verso = replace(verso, picture=(verso.picture * seen[..., None]).astype(np.uint8))
    shots = photograph(recto, 4), photograph(verso, -7 + 180 * (seed % 2), 0.85)
    return [prepare(shot.image, PrepareSettings()).writings for shot in shots]


@pytest.mark.parametrize("seed", range(2))
def test_a_blank_verso_that_shows_the_recto_is_left_out(seed):
    recto, verso = sides(seed, written_verso=False)
    assert verso
    assert show_through_side([recto, verso]) == 1
    assert show_through_side([verso, [], recto]) == 0


@pytest.mark.parametrize("seed", range(2))
def test_a_written_verso_stays_though_the_recto_shows_through(seed):
    assert show_through_side(sides(seed, written_verso=True)) is None
