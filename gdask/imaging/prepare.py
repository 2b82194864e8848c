"""Turns a photograph into the outlines of its pieces and their ink, level and at the standard size.

The writing is found first. What it lies on is then manuscript, however like the backdrop that looks.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.caution import caution_for
from gdask.imaging.deskew import Piece
from gdask.imaging.detection import Detection, detect, inverted
from gdask.imaging.detector.search import WritingMap
from gdask.imaging.find_writings import find_writings
from gdask.imaging.prepared import Correction, Prepared
from gdask.imaging.pyramid import pyramid
from gdask.imaging.rasters import as_bytes, as_grey, components, reduce_to, scaling, shift, shrunk, square
from gdask.imaging.segment.backdrop import find_foreground
from gdask.imaging.segment.clutter import find_pieces
from gdask.imaging.segment.colours import by_colour_svm, by_saturation
from gdask.imaging.segment.growth import with_writing
from gdask.imaging.segment.known_ruler import find_rulers
from gdask.imaging.segment.scene import SIDE, Scene
from gdask.imaging.settings import PrepareSettings

UNCORRECTED = Correction()
LEAST_SIDE = 16
SEGMENTATIONS: dict[str, Callable[[Scene, Mapping[str, np.ndarray]], np.ndarray]] = {
    "auto": lambda scene, _: find_foreground(scene),
    "colour-svm": by_colour_svm,
    "saturation": by_saturation,
}


@dataclass(frozen=True)
class Steps:
    """What each step made of a photograph. Masks cover all of it, at a reduced size."""

    foreground: np.ndarray  # everything that is not backdrop
    mask: np.ndarray  # the pieces
    prepared: Prepared
    writing_map: WritingMap | None = None  # none if the photograph is too small to search

    @property
    def removed(self) -> np.ndarray:
        """Rulers, labels, colour charts, binder strips and crumbs."""
        return self.foreground & ~self.mask


def prepare(
    pixels: np.ndarray,
    settings: PrepareSettings,
    aids: Mapping[str, np.ndarray] | None = None,
    correction: Correction = UNCORRECTED,
) -> Prepared:
    """Prepare a uint8 photograph, (h, w, 3) RGB or (h, w, 4) RGBA with transparency for its outline."""
    return trace(pixels, settings, aids, correction).prepared


def trace(
    pixels: np.ndarray,
    settings: PrepareSettings,
    aids: Mapping[str, np.ndarray] | None = None,
    correction: Correction = UNCORRECTED,
    detection: Detection | None = None,
) -> Steps:
    """Prepare a photograph, and keep what each step made. A `detection` spares looking for the writing."""
    grey = as_grey(pixels)
    rows, columns = _searched(grey.shape, correction)
    if min(grey[rows, columns].shape) < LEAST_SIDE:
        nothing = np.zeros(reduce_to(grey, SIDE).shape, bool)
        return Steps(nothing, nothing, Prepared((), (), "too small or too narrow to hold writing"))
    levels = pyramid(grey[rows, columns], shift(columns.start, rows.start))
    detection = detection or detect(levels)
    if detection.is_negative:
        pixels = pixels.copy()
        pixels[..., :3] ^= 255
        grey, levels = ~grey, inverted(levels)
    found = detection.found
    foreground, masks = _segment(Scene.of(pixels, found), grey, settings, aids or {})
    if not masks and correction.insists:
        masks = [np.ones_like(foreground)]
    to_masks = scaling(foreground.shape[1] / grey.shape[1], foreground.shape[0] / grey.shape[0])
    pieces = [Piece(shrunk(mask, square(3)), to_masks) for mask in masks]
    findings = find_writings(levels, found, pieces, settings, correction)
    caution, doubt = caution_for(findings, found, correction)
    prepared = Prepared(
        outlines=tuple(_outline(mask, grey.shape) for mask in masks),
        writings=tuple(finding.writing for finding in findings),
        reason="" if findings else "no lines of writing" if masks else "no manuscript in the photograph",
        caution=caution,
        doubt=doubt,
    )
    mask = np.any([np.zeros_like(foreground), *masks], axis=0)
    return Steps(foreground | mask, mask, prepared, found)


def _searched(shape: tuple[int, ...], correction: Correction) -> tuple[slice, slice]:
    """The rows and columns in which writing counts."""
    x, y, width, height = correction.region or (0, 0, shape[1], shape[0])
    left, top, right, bottom = (max(round(edge), 0) for edge in (x, y, x + width, y + height))
    return slice(top, bottom), slice(left, right)


def _segment(
    scene: Scene, grey: np.ndarray, settings: PrepareSettings, aids: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The mask of all that is not backdrop, and those of the pieces, largest first."""
    if min(scene.opaque.shape) < LEAST_SIDE:  # A long strip has no room for a backdrop.
        return scene.opaque, components(scene.opaque, least_area=1, most=1)
    foreground = SEGMENTATIONS[settings.segmentation](scene, aids) & scene.opaque
    kept = foreground & ~find_rulers(grey, scene, foreground, aids) if settings.ruler else foreground
    return foreground, with_writing(scene, find_pieces(scene, kept))


def _outline(piece: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    contours, _ = cv2.findContours(as_bytes(piece), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygon = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 0.7, closed=True)[:, 0]
    scale = shape[1] / piece.shape[1], shape[0] / piece.shape[0]
    return ((polygon + 0.5) * scale - 0.5).astype(np.float32)
