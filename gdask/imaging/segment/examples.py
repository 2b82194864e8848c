"""Fits the colour SVM and the ruler's features to the settings' example pictures, once for a run."""

from collections.abc import Sequence

import numpy as np

from gdask.errors import InputError
from gdask.imaging.rasters import as_grey, on_white
from gdask.imaging.segment.colours import learn_colours
from gdask.imaging.segment.known_ruler import LEAST_INLIERS, learn_ruler
from gdask.imaging.settings import PrepareSettings

# The examples together must show at least this share of manuscript, and as much of anything else.
LEAST_SHARE = 0.01


def learn_aids(
    settings: PrepareSettings, examples: Sequence[tuple[np.ndarray, np.ndarray]], ruler: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Small arrays for `prepare`, from decoded (photograph, mask) pairs and the ruler's picture."""
    aids = {}
    if settings.segmentation == "colour-svm":
        pairs = [_example(*pair, *names) for pair, names in zip(examples, settings.examples, strict=True)]
        if not LEAST_SHARE < np.mean([mask.mean() for _, mask in pairs]) < 1 - LEAST_SHARE:
            names = ", ".join(mask for _, mask in settings.examples)
            raise InputError(f"{names}: a mask must be white on the manuscript and black elsewhere.")
        aids["manuscript_colours"] = learn_colours(pairs)
    if ruler is not None:
        aids |= learn_ruler(as_grey(ruler))
        if len(aids["ruler_points"]) < LEAST_INLIERS:
            raise InputError(
                f"{settings.ruler}: too little detail to find this ruler by. Use a sharper picture."
            )
    return aids


def _example(
    pixels: np.ndarray, mask: np.ndarray, name: str, mask_name: str
) -> tuple[np.ndarray, np.ndarray]:
    if mask.shape[:2] != pixels.shape[:2]:
        raise InputError(f"{mask_name}: a mask must have the same size as its photograph, {name}.")
    # What is transparent is not white, and a mask of zeros and ones is as good as one of 0 and 255.
    tones = np.atleast_3d(mask).min(axis=2)
    return on_white(pixels), tones > tones.max() / 2
