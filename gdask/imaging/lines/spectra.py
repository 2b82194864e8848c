"""Guess the direction and period of lines from the spectra of small windows.

One spectrum of a whole page locks onto its columns and edges. The median over many windows does not.
"""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from gdask.imaging.rasters import as_bytes, square

WINDOW, PADDED = 64, 96
MOST_WINDOWS = 14
# Each level is searched over a little more than an octave, so that no period falls between two.
SHORTEST, LONGEST = 5.3, 12.5
PEAKS = 2


def likely_periods(ink: np.ndarray, mask: np.ndarray) -> list[tuple[float, float, float]]:
    """The strongest waves in the ink, each as (amplitude, angle of its crests, period in pixels)."""
    windows = [_spectrum_input(ink[box], mask[box]) for box in _inked_windows(ink)]
    amplitudes = np.sort(np.abs(fft.rfft2(np.stack(windows))), axis=0)[len(windows) // 2]
    # The other half of the spectrum mirrors this one; one column of it makes peaks on the axis whole.
    mirrored = np.roll(amplitudes[::-1, 1:2], 1, axis=0)
    spectrum = np.fft.fftshift(np.hstack([mirrored, amplitudes]), axes=0)
    peaks = (spectrum == cv2.dilate(spectrum, square(3))) & _searched_band() & (spectrum > 0)
    rows, columns = np.nonzero(peaks)
    found = []
    for i in np.argsort(-spectrum[rows, columns], kind="stable")[:PEAKS]:
        row, column = rows[i], columns[i]
        down = row - PADDED // 2 + vertex(spectrum[row - 1 : row + 2, column])
        across = column - 1 + vertex(spectrum[row, column - 1 : column + 2])
        angle = float(np.degrees(np.arctan2(across, down)))
        found.append((float(spectrum[row, column]), angle, PADDED / float(np.hypot(across, down))))
    return found


def vertex(three: np.ndarray) -> float:
    """How far from the middle of three values the parabola through them peaks."""
    curvature = float(three[0] - 2 * three[1] + three[2])
    return float(np.clip((three[0] - three[2]) / (2 * curvature), -0.5, 0.5)) if curvature < 0 else 0.0


def _inked_windows(ink: np.ndarray) -> list[tuple[slice, slice]]:
    """Windows spread over the ink, among those that hold at least half as much as the fullest."""
    height, width = ink.shape
    tall, wide = min(WINDOW, height), min(WINDOW, width)
    tops = np.linspace(0, height - tall, 1 + round((height - tall) / (WINDOW / 2))).astype(int)[:, None]
    lefts = np.linspace(0, width - wide, 1 + round((width - wide) / (WINDOW / 2))).astype(int)
    total = cv2.integral(ink, sdepth=cv2.CV_64F if ink.size > 8e6 else cv2.CV_32S)
    bands = total[tops + tall, lefts + wide] - total[tops, lefts + wide]
    held = bands - total[tops + tall, lefts] + total[tops, lefts]
    rows, columns = np.nonzero(held >= np.percentile(held, 95) / 2)
    chosen = np.unique(np.linspace(0, len(rows) - 1, MOST_WINDOWS).astype(int))
    return [
        np.s_[y : y + tall, x : x + wide]
        for y, x in zip(tops[rows[chosen], 0], lefts[columns[chosen]], strict=True)
    ]


def _spectrum_input(ink: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The window without its mean, tapered and scaled so that its transform gives amplitudes."""
    weights = _taper(*ink.shape) * as_bytes(mask)
    total = max(float(weights.sum()), 1.0)
    padded = np.zeros((PADDED, PADDED), np.float32)
    padded[: ink.shape[0], : ink.shape[1]] = (ink - np.vdot(ink, weights) / total) * weights / total
    return padded


def _taper(height: int, width: int) -> np.ndarray:
    return _ramp(height)[:, None] * _ramp(width)


@cache
def _ramp(length: int) -> np.ndarray:
    return np.sqrt(np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length))


@cache
def _searched_band() -> np.ndarray:
    down, across = np.mgrid[-PADDED // 2 : PADDED // 2, -1 : PADDED // 2 + 1]
    radius = np.hypot(down, across)
    half_plane = (across > 0) | ((across == 0) & (down > 0))
    return half_plane & (radius >= PADDED / LONGEST) & (radius <= PADDED / SHORTEST)
