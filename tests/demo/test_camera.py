import numpy as np
import pytest
from scipy import ndimage

from gdask.demo.camera import photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.demo.studio import BACKDROPS


@pytest.fixture(scope="module")
def side():
    return draw_side(invent_scribe(0), seed=0, lines=10)


@pytest.mark.parametrize(("angle", "scale"), [(0, 1), (30, 0.5), (-110, 1.3)])
def test_the_stated_angle_and_pitch_are_the_writings_own(side, angle, scale):
    shot = photograph(side, angle, scale)
    profile = ndimage.rotate(shot.ink, -shot.angle, order=1).sum(axis=1)
    spectrum = np.abs(np.fft.rfft(profile - ndimage.gaussian_filter1d(profile, shot.line_pitch), 8192))
    assert 8192 / spectrum.argmax() == pytest.approx(shot.line_pitch, rel=0.03)
    assert shot.mask.sum() == pytest.approx(side.mask.sum() * scale**2, rel=0.01)


def test_the_mask_is_where_the_parchment_shows(side):
    shot = photograph(side, 20, backdrop="blue")
    warm = shot.image[..., 0] >= shot.image[..., 2]
    assert (warm != shot.mask).mean() < 0.01


@pytest.mark.parametrize("backdrop", BACKDROPS)
@pytest.mark.parametrize("scale", [0.2, 1])
def test_backdrop_and_cards_leave_the_leaf_itself_alone(side, backdrop, scale):
    bare = photograph(side, 10, scale)
    dressed = photograph(side, 10, scale, backdrop, ruler=True, label="ALD 1.1", chart=True)
    inside = [shot.image[ndimage.binary_erosion(shot.mask, iterations=4)] for shot in (bare, dressed)]
    assert np.abs(inside[0].astype(int) - inside[1]).mean() < 2
    assert dressed.image.size > bare.image.size


def test_a_verso_has_the_mirrored_outline_and_other_text(side):
    verso = draw_side(invent_scribe(0), seed=0, lines=10, verso=True)
    assert np.array_equal(verso.mask, side.mask[:, ::-1])
    assert np.corrcoef(verso.ink.ravel(), side.ink.ravel())[0, 1] < 0.4


def test_the_scribe_changes_nothing_but_the_ink(side):
    blank = draw_side(None, seed=0, lines=10)
    assert not blank.ink.any()
    assert np.array_equal(
        blank.picture[side.mask & (side.ink == 0)], side.picture[side.mask & (side.ink == 0)]
    )
