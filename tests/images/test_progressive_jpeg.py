import io

import cv2
import numpy as np
import pytest
from PIL import Image

from gdask.errors import UnreadableImageError
from gdask.images import limits
from gdask.images.decode import decode
from tests.catalogue.files import encoded, picture


def progressive(quality):
    grain = np.random.default_rng(0).normal(0, 4, (400, 400, 1))
    pixels = (cv2.resize(picture(3, 4), (400, 400)) + grain).clip(0, 255).astype(np.uint8)
    return encoded(pixels, "JPEG", quality=quality, progressive=True)


def halved(data):
    with limits.wanting(limits.Size(200 * 200)):
        return decode(data).pixels


def with_all_scans(data, side):
    image = Image.open(io.BytesIO(data))
    image.draft(None, (side, side))
    return np.asarray(image)


def test_a_fine_progressive_jpeg_is_reduced_without_its_last_scan_and_loses_little():
    data = progressive(85)
    error = halved(data) - with_all_scans(data, 200).astype(float)
    assert 0 < error.std() < 2
    assert abs(error.mean()) < 0.1


def test_a_progressive_jpeg_keeps_all_its_scans_if_it_is_coarse_or_at_full_size():
    assert np.array_equal(halved(progressive(60)), with_all_scans(progressive(60), 200))
    assert np.array_equal(decode(progressive(85)).pixels, with_all_scans(progressive(85), 400))


def test_a_progressive_jpeg_keeps_its_own_last_scan_if_another_picture_follows_it():
    data = progressive(85)
    assert np.array_equal(halved(data + progressive(90)), with_all_scans(data, 200))


@pytest.mark.parametrize("kept", [1, 2, 7, 500])
def test_a_progressive_jpeg_that_ends_within_its_last_scan_is_refused(kept):
    data = progressive(85)
    with pytest.raises(UnreadableImageError, match="truncated"):
        halved(data[: data.rindex(b"\xff\xda") + kept])
