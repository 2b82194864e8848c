import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdask.demo.camera import photograph
from gdask.images.decode import decode
from gdask.imaging.prepare import prepare
from gdask.imaging.preview import SIDE, preview
from gdask.imaging.settings import PrepareSettings
from tests.imaging.photographs import DEFAULT, lay, side, table

PAPER = PrepareSettings(segmentation="saturation", binarization="wolf2009", alignment="peak-and-valley")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("settings", [DEFAULT, PAPER])
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 4000, 3), (16, 16, 3), (300, 200, 3), (300, 200, 4)])
@pytest.mark.parametrize("tone", [0, 255])
def test_a_picture_of_one_tone_has_no_writing_and_says_why(tone, shape, settings):
    prepared = prepare(np.full(shape, tone, np.uint8), settings)
    assert prepared.writings == ()
    assert prepared.reason


@given(
    st.integers(0, 400),
    st.integers(0, 450),
    st.integers(1, 400),
    st.integers(1, 450),
    st.sampled_from([DEFAULT, PAPER]),
)
def test_any_crop_gives_writing_or_a_reason_and_outlines_within_it(top, left, height, width, settings):
    image = photograph(side(), 20, ruler=True, chart=True).image[top : top + height, left : left + width]
    prepared = prepare(image, settings)
    assert bool(prepared.writings) != bool(prepared.reason)
    for outline in prepared.outlines:
        assert np.all((outline >= -0.5) & (outline <= image.shape[1::-1]))


def test_noise_is_not_writing():
    assert prepare(np.random.default_rng(0).integers(0, 256, (400, 500, 3), np.uint8), DEFAULT).writings == ()


def test_the_photograph_is_only_read_and_the_result_repeats():
    image = photograph(side(), 20).image
    image.flags.writeable = False
    (one,), (other,) = (prepare(image, DEFAULT).writings for _ in range(2))
    assert np.array_equal(one.ink, other.ink)
    assert np.array_equal(one.to_photograph, other.to_photograph)


def test_a_preview_shows_the_box_around_the_pieces():
    image = table("blue", (1200, 1800))
    rows, columns = np.nonzero(lay(image, side(), 200, 500, scale=2.2))
    jpeg, (left, top, right, bottom) = preview(image, prepare(image, DEFAULT))
    margins = np.array([columns.min() - left, rows.min() - top, right - columns.max(), bottom - rows.max()])
    assert np.all((margins > 0) & (margins < 50))
    shown = decode(jpeg).pixels
    assert max(shown.shape) == SIDE
    expected = cv2.resize(image[top:bottom, left:right], shown.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert np.abs(shown - expected.astype(int)).mean() < 4


def test_every_real_photograph_has_one_piece_with_nearly_level_writing(shared):
    for path in sorted((shared / "genizah" / "images").iterdir()):
        prepared = prepare(decode(path.read_bytes()).pixels, DEFAULT)
        assert len(prepared.outlines) == 1, path.name
        assert abs(prepared.writings[0].angle) < 10, path.name
        assert prepared.writings[0].lines > 8, path.name
