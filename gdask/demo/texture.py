"""Fractal noise, for the textures of parchment, stains and backdrops."""

import cv2
import numpy as np


def fractal_noise(
    shape: tuple[int, ...], grain: float, rng: np.random.Generator, octaves: int = 1
) -> np.ndarray:
    """Smooth float32 noise with a standard deviation of about 1.

    The first octave's blobs are `grain` pixels wide. Each further octave is half as wide and half as strong.
    """
    field: np.ndarray = np.zeros((2, 2), np.float32)
    for octave in range(octaves):
        cells = [int(length * 2**octave / grain) + 2 for length in shape[:2]]
        field = cv2.resize(field, cells[::-1], interpolation=cv2.INTER_CUBIC)
        field = field + 0.5**octave * rng.standard_normal(cells, np.float32)
    return cv2.resize(field, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)
