"""Lift the ink from its ground, softly: a binary picture loses the shape of the strokes' edges."""

import cv2
import numpy as np

from gdask.imaging.pieces import STANDARD_PITCH
from gdask.imaging.rasters import as_bytes, masked_mean, square

STROKE_WIDTH = 0.35 * STANDARD_PITCH


def soft_ink(grey: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, float]:
    """Ink from 0 to 255, and how much darker than its ground full ink is, as a share of the ground."""
    grey = grey * as_bytes(mask)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(STROKE_WIDTH)).astype(np.float32)
    ground = masked_mean(ground, mask.astype(np.float32), 9)
    dark = (1 - grey / np.maximum(ground, 16)) * mask
    low, high = np.percentile(dark[mask][::7], [50, 98])
    ink = np.clip((dark - low) / max(high - low, 0.01), 0, 1) * mask
    return (ink * 255).astype(np.uint8), float(high - low)
