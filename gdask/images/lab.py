"""Converts CIE L*a*b* samples, as TIFF stores them, to sRGB."""

import numpy as np
from PIL import Image

from gdask.images.pixels import Box, Raster

# Image editors and ICC profiles measure Lab against D50. The matrix includes Bradford's adaptation to D65.
D50 = np.array([0.96422, 1, 0.82521], np.float32)
XYZ_TO_SRGB = np.array(
    [
        [3.1338561, -1.6168667, -0.4906146],
        [-0.9787684, 1.9161415, 0.0334540],
        [0.0719453, -0.2289914, 1.4052427],
    ],
    np.float32,
)
KNEE = 6 / 29


def raster_of_lab(samples: np.ndarray, is_signed: bool, orientation: int) -> Raster:
    """Wraps 8-bit or 16-bit samples of L*, or of L*, a* and b*.

    a* and b* are signed in TIFF's own CIELab, and raised by half their range in ICCLab.
    """
    unit = 256 ** (samples.itemsize - 1)
    white = 256 * unit - 1 if is_signed else 255 * unit

    def crop(box: Box) -> Image.Image:
        band = samples[box[1] : box[3], box[0] : box[2]].astype(np.float32)
        y = (band[..., 0] * (100 / white) + 16) / 116
        a = b = np.zeros_like(y)
        if band.shape[2] >= 3:
            a, b = ((band[..., axis] / unit + 128 * is_signed) % 256 - 128 for axis in (1, 2))
        roots = np.dstack([y + a / 500, y, y - b / 200])
        xyz = np.where(roots > KNEE, roots * roots * roots, 3 * KNEE**2 * (roots - 4 / 29)) * D50
        linear = (xyz @ XYZ_TO_SRGB.T).clip(0, 1)
        encoded = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
        return Image.fromarray((encoded * 255 + 0.5).astype(np.uint8))

    return Raster(samples.shape[1], samples.shape[0], crop, False, orientation)
