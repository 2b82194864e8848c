"""The reduced copies of a photograph on which it is segmented."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from gdask.imaging.detector.search import WritingMap
from gdask.imaging.rasters import on_white, reduce_to, sample, scaling, square

# Outlines are found at this size: a third of a percent of the photograph is precision enough.
SIDE = 360
# A closing this wide wipes out strokes and a ruler's ticks, and leaves a colour chart's patches.
STROKE_WIDTH = 7
# Lighting and shadows change lightness more than hue, so in a colour difference it counts for half.
LIGHTNESS_WEIGHT = 0.5
# A label or a ruler is paler than this, and a ruler narrower than this.
WHITE, WIDEST_RULER = 80 * LIGHTNESS_WEIGHT, SIDE / 6
# Writing decides what is manuscript only where it is this probable.
SURE_WRITING = 0.75
# A line of graph paper runs on for this long, at this relative contrast at least.
RULE_LENGTH, RULE_CONTRAST = 21, 0.02


@dataclass(frozen=True)
class Scene:
    """A photograph reduced for segmentation, in several filtered versions.

    Colours are float32 CIE Lab with the lightness weighted, so that a difference is a plain distance.
    """

    pixels: np.ndarray  # uint8 RGB
    surface: np.ndarray  # without noise and hairlines, such as those of graph paper
    ground: np.ndarray  # without strokes either
    lettering: np.ndarray  # where the detector found writing
    rules: np.ndarray  # long, thin, upright or level lines
    opaque: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, writing: WritingMap | None = None) -> Self:
        """The scene of uint8 RGB or RGBA pixels, with the writing that was found in them."""
        small = reduce_to(pixels, SIDE)
        opaque = small[..., 3] > 127 if small.shape[2] == 4 else np.ones(small.shape[:2], bool)
        small = on_white(small)
        surface = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(3)), 3)
        ground = cv2.morphologyEx(surface, cv2.MORPH_CLOSE, square(STROKE_WIDTH))
        lettering = np.zeros_like(opaque)
        if writing and not writing.is_faint:
            to_photograph = scaling(pixels.shape[1] / small.shape[1], pixels.shape[0] / small.shape[0])
            to_map = np.linalg.inv(writing.to_photograph) @ to_photograph
            lettering = (sample(writing.probability, to_map, opaque.shape) > SURE_WRITING) & opaque
        return cls(small, _lab(surface), _lab(ground), lettering, _rules(small), opaque)

    def cropped(self, box: tuple[slice, slice]) -> Self:
        """The part of the scene within a box."""
        return type(self)(*(np.ascontiguousarray(layer[box]) for layer in vars(self).values()))


def length(colours: np.ndarray) -> np.ndarray:
    """The Euclidean length of each pixel of a float32 picture of three channels."""
    return np.sqrt(cv2.transform(colours * colours, np.ones((1, 3), np.float32)))


def contrast(colours: np.ndarray) -> np.ndarray:
    """The range of colour among each pixel's neighbours."""
    return length(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, square(3)))


def is_white(colours: np.ndarray, lightness: float) -> np.ndarray:
    """Which colours are nearly without hue, and paler than `lightness`."""
    light, red, yellow = np.moveaxis(colours, -1, 0)
    return (light > lightness) & (abs(red) + abs(yellow) < 10.5)


def typical(colours: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The median colour under a mask, from a few hundred of its pixels."""
    places = np.flatnonzero(mask)
    return np.median(colours.reshape(-1, 3)[places[:: 1 + len(places) // 400]], axis=0)


def _rules(rgb: np.ndarray) -> np.ndarray:
    """The mask of long, thin, dark lines that are level or upright."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(STROKE_WIDTH))
    row = np.ones((1, RULE_LENGTH), np.uint8)
    rules = cv2.max(*(cv2.morphologyEx(ground - grey, cv2.MORPH_OPEN, line) for line in (row, row.T)))
    # The floor keeps the noise of a black backdrop from counting as contrast.
    return rules > RULE_CONTRAST * (np.maximum(ground, 70).astype(np.float32) + 30)


def _lab(rgb: np.ndarray) -> np.ndarray:
    unpack = np.array([[LIGHTNESS_WEIGHT * 100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]], np.float32)
    return cv2.transform(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).astype(np.float32), unpack)
