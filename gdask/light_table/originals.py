"""Reads a photograph from its source again, and makes sure that it is the one which the run saw."""

import io
from math import isclose

import numpy as np
from PIL import Image

from gdask.catalogue.photographs import read_photograph
from gdask.errors import UnreadableImageError
from gdask.images.limits import FULL_SIZE, reduction_for, wanting
from gdask.imaging.rasters import on_white
from gdask.io.access import Access
from gdask.store.prepared import Preview

# Reduced to a square of this side, a photograph and its preview differ by at most this many grey levels.
THUMBNAIL_SIDE, MOST_DIFFERENCE = 24, 6
CHANGED = "the photograph has changed since the run"


def shown_zoom(picture: Preview) -> float:
    """How many times larger than the run's copy a photograph is shown, since readers zoom in."""
    width, height = picture.size
    if (reduction := reduction_for(width, height)) > 1:
        return 1 / reduction
    # Any other reduction is a service's own limit.
    was_halved = any(isclose(picture.reduction, 2**halvings, rel_tol=0.01) for halvings in range(1, 5))
    return 2 if was_halved and reduction_for(2 * width, 2 * height) == 1 else 1


def read_original(url: str, access: Access, picture: Preview, full_size: bool = False) -> np.ndarray:
    """The RGB pixels of a whole photograph. Raises UnreadableImageError, also if it is not its preview's."""
    with wanting(FULL_SIZE if full_size else None):
        photograph = read_photograph(url, access)
    pixels, larger = on_white(photograph.pixels), picture.reduction / photograph.reduction
    rounding = 0 if larger == 1 else max(1, 1 / larger)
    if np.abs(np.divide(pixels.shape[1::-1], larger) - picture.size).max() > rounding:
        raise UnreadableImageError(CHANGED)
    # Not by its digest, which another version of a decoder would change.
    left, top, right, bottom = (round(each * larger) for each in picture.box)
    now, then = (
        np.asarray(image.convert("L").resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BOX), float)
        for image in (
            Image.fromarray(pixels[top:bottom, left:right]),
            Image.open(io.BytesIO(picture.preview)),
        )
    )
    if np.abs(now - then).mean() > MOST_DIFFERENCE:
        raise UnreadableImageError(CHANGED)
    return pixels
