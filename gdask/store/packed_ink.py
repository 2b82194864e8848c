"""Packs ink into two bits a pixel, with the first pixel in a byte's lowest bits."""

import numpy as np

from gdask.imaging.prepared import TONE_STEP

PIXELS_A_BYTE = 4
_SHIFTS = 2 * np.arange(PIXELS_A_BYTE, dtype=np.uint8)
_PIXELS = (np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS & 3) * np.uint8(TONE_STEP)


def pack_ink(ink: np.ndarray) -> np.ndarray:
    """The bytes of one writing's ink, row after row."""
    tones = np.pad(ink.ravel() // TONE_STEP, (0, -ink.size % PIXELS_A_BYTE)).reshape(-1, PIXELS_A_BYTE)
    return tones[:, 0] | tones[:, 1] << 2 | tones[:, 2] << 4 | tones[:, 3] << 6


def unpack_ink(packed: np.ndarray, height: int, width: int) -> np.ndarray:
    """The ink of this shape that `pack_ink` was given."""
    return _PIXELS.take(packed, axis=0).ravel()[: height * width].reshape(height, width)
