"""Finds the range of deep samples, which files rarely state: 12 bits in 16, floats up to 1, 100 or 255."""

from typing import NamedTuple

import numpy as np

# Scanners write 10, 12 or 14 bits into 16-bit files without scaling them up.
BIT_DEPTHS = (8, 10, 12, 14, 16, 32)
# Where floats put white: 1, 100 per cent, or an integer format's highest value.
FLOAT_WHITES = (1, 100, *(2**bits - 1 for bits in BIT_DEPTHS))
# Calibration and sharpening leave some floats above white and below black.
OVERSHOOT, OUTLYING_PERCENT = 1.25, 0.1
SAMPLED_SIDE = 512


class SampleRange(NamedTuple):
    """The value of black, and how much makes one of 256 levels."""

    black: float
    step: float


def sample_range(samples: np.ndarray) -> SampleRange:
    """The range of an array of shape (height, width, ...)."""
    if samples.dtype == np.uint8:
        return SampleRange(0, 1)
    if samples.dtype.kind == "f":
        return _of_floats(samples)
    is_signed, width = samples.dtype.kind == "i", 8 * samples.itemsize
    if is_signed and samples.min() < -(2 ** (width - 4)):
        return SampleRange(-(2.0 ** (width - 1)), 2.0 ** (width - 8))
    brightest = int(samples.max())
    bits = next((bits for bits in BIT_DEPTHS if brightest < 2**bits), BIT_DEPTHS[-1])
    return SampleRange(0, 2.0 ** (min(bits, width - is_signed) - 8))


def _of_floats(samples: np.ndarray) -> SampleRange:
    every = max(max(samples.shape[:2]) // SAMPLED_SIDE, 1)
    sampled = samples[::every, ::every].astype(np.float64)
    if not len(finite := sampled[np.isfinite(sampled)]):
        return SampleRange(0, 1)
    low, high = np.percentile(finite, (OUTLYING_PERCENT, 100 - OUTLYING_PERCENT))
    # A picture of 0 to 255 that is dark throughout has a glint somewhere, and one in per cent has none.
    whites = [each for each in FLOAT_WHITES if each != 100 or finite.max() <= OVERSHOOT * each]
    white = next((each for each in whites if high <= OVERSHOOT * each), high)
    if 0 < finite.max() < white / 4:  # In some unit of its own.
        white = finite.max()
    if low < -white / 4:  # Centred on zero.
        return SampleRange(-white, 2 * white / 255.5)
    return SampleRange(0, (white + 1) / 256 if white in FLOAT_WHITES[2:] else white / 255.5)
