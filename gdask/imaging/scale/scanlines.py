"""A quick look beside a straight edge: a few lines of pixels, and the periods at which they repeat."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from gdask.imaging.scale.strips import Strip

# How far from the edge the lines lie, in thousandths of the photograph's longer side.
OFFSETS = np.array([-32, -19, -11, -6, -3, -1.2, 1.2, 3, 6, 11, 19, 32])
MOST_SAMPLES = 2048
# Fewer ticks than this cannot show which of them are longer.
LEAST_TICKS = 20
# How far a peak stands above the spectrum around it, as the log of a ratio of powers. Noise reaches 3.
LEAST_PROMINENCE = 3.3
# In grey levels. A line is taken to have this much noise, so that JPEG's blocks make no peak.
NOISE = 2.0


@dataclass(frozen=True)
class Repeat:
    """A line on which something recurs every `period` pixels."""

    strip: Strip
    across: float
    period: float
    prominence: float


def repeats(pixels: np.ndarray, strip: Strip) -> list[Repeat]:
    """The strongest sharp peak in the spectrum of each line beside the edge that has one."""
    # Whole pixels along the nearer axis: interpolation would wipe out ticks that are two pixels apart.
    step = np.ceil(strip.length / MOST_SAMPLES) / np.abs(strip.direction).max()
    along, across = np.arange(0, strip.length, step), OFFSETS * max(pixels.shape[:2]) / 1000
    count = len(along)
    if count < 2 * LEAST_TICKS + 4:
        return []
    grey = strip.sample(pixels, along, across, cv2.INTER_NEAREST)
    size = fft.next_fast_len(count + count // 4, real=True)
    taper = np.minimum(np.hanning(count) * 4, 1).astype(np.float32)
    spectrum = fft.rfft((grey - grey.mean(axis=1, keepdims=True)) * taper, size)
    power = np.log(np.abs(spectrum) ** 2 + np.float32(NOISE**2 * count))
    prominence = power - cv2.blur(power, (25, 1))
    prominence[:, : LEAST_TICKS * size // count] = 0
    # Thin marks have overtones about as strong as their own frequency, which the slope favours.
    slope = np.log1p(np.arange(power.shape[1], dtype=np.float32))
    peaks = np.where(prominence > LEAST_PROMINENCE, power - slope, -np.inf).argmax(axis=1)
    return [
        Repeat(strip, across[row], step * size / peak, float(prominence[row, peak]))
        for row, peak in enumerate(peaks)
        if peak
    ]
