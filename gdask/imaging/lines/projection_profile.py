"""Wolf et al.'s alignment: the angle at which the ink's projection has the deepest peaks and valleys."""

import cv2
import numpy as np

from gdask.imaging.prepared import STANDARD_PITCH
from gdask.imaging.rasters import as_bytes, frame_around, halve, sample, turn

TURNS = np.arange(-45, 46)
# Profiles are taken at a quarter of the standard size, and their peaks lie at least 0.6 of a pitch apart.
WINDOW = round(0.6 * STANDARD_PITCH / 4)
# At a piece's tip, dividing by its width would make one letter the highest peak.
LEAST_WIDTH = 0.3


def best_angle(ink: np.ndarray, mask: np.ndarray, angle: float) -> float:
    """The best whole degree within 45 of the quarter turn nearest `angle`, at which `ink` was cut out."""
    ink, mask = halve(halve(ink)), halve(halve(as_bytes(mask) * np.uint8(255)))
    angles = 90 * round(angle / 90) + TURNS
    scores = []
    for candidate in angles:
        to_ink, shape = frame_around(mask > 0, turn(candidate - angle))
        profile, widths = (
            cv2.reduce(sample(picture, to_ink, shape), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel()
            for picture in (ink, mask)
        )
        scores.append(peak_score(profile, widths))
    return float(90 - (90 - angles[np.argmax(scores)]) % 180)


def peak_score(profile: np.ndarray, widths: np.ndarray) -> float:
    """The mean over the peaks of (peak − the higher of the valleys beside it) / the mask's width there."""
    from scipy.signal import find_peaks  # Slow to import, and the default method never needs it.

    peaks, _ = find_peaks(profile, distance=WINDOW)
    valleys = np.minimum.reduceat(profile, np.concatenate([[0], peaks]))
    rises = profile[peaks] - np.maximum(valleys[:-1], valleys[1:])
    counted = widths[peaks] > LEAST_WIDTH * widths.max()
    return float(np.mean(rises[counted] / widths[peaks][counted])) if counted.any() else 0.0
