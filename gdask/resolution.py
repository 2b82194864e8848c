"""Reads a photograph at the resolution that its writing needs, which a first look at a small copy tells."""

from dataclasses import dataclass, replace

import numpy as np

from gdask.images.decode import Photograph, Source
from gdask.images.limits import Size, wanting
from gdask.imaging.detection import Detection, detect
from gdask.imaging.prepare import LEAST_SIDE
from gdask.imaging.pyramid import pyramid
from gdask.imaging.rasters import as_grey

# The most pixels of each size, a halving apart. Any coarser, and a ruler's millimetres would run together.
FIRST_LOOK, COARSE, FINE = 1_500_000, 6_000_000, 24_000_000
# Writing is described as well if it is enlarged from this share of the standard size.
LEAST_ZOOM = 0.8


@dataclass(frozen=True, eq=False)
class Reading:
    """A photograph at the chosen resolution. Its digest is the first look's, whatever is chosen."""

    photograph: Photograph
    detection: Detection | None = None  # where the first look's serves


def first_look(source: Source) -> Photograph:
    """A small copy of a large photograph, or the whole of a small one."""
    with wanting(Size(FIRST_LOOK, spared=COARSE)):
        return source()


def read_for_writing(source: Source, is_corrected: bool = False) -> Reading:
    """The coarse size, or the fine one where the writing is small or a user has had to point it out."""
    small = first_look(source)
    if small.reduction == 1:
        return Reading(small)
    detection = None
    if not is_corrected and min(small.pixels.shape[:2]) >= LEAST_SIDE:
        detection = detect(pyramid(as_grey(small.pixels), np.eye(3)))
    is_enough = (
        detection and not detection.found.shows_smaller and _coarse_zoom(small) * detection.zoom >= LEAST_ZOOM
    )
    with wanting(Size(COARSE if is_enough else FINE)):
        large = source()
    return Reading(
        replace(large, digest=small.digest, dpi=large.dpi or _dpi_of_copies(small, large)),
        detection.enlarged(small.reduction / large.reduction) if detection and is_enough else None,
    )


def _coarse_zoom(small: Photograph) -> int:
    """How much larger the coarse size is. A service of static files may have given it as the first look."""
    return 2 if small.pixels.shape[0] * small.pixels.shape[1] <= FIRST_LOOK else 1


def _dpi_of_copies(small: Photograph, large: Photograph) -> float | None:
    """The original's resolution. Two sizes show whether a service scales the stated one with the image."""
    if not small.copy_dpi or not large.copy_dpi or small.reduction == large.reduction:
        return None
    return large.copy_dpi * (1 if small.copy_dpi == large.copy_dpi else large.reduction)
