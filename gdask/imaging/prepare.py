"""Turn a photograph into the outlines of its pieces and their ink, level and at the standard pitch."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.backdrop import find_foreground
from gdask.imaging.blocks import find_blocks
from gdask.imaging.clutter import find_pieces
from gdask.imaging.ink import soft_ink
from gdask.imaging.levelling import as_writing, cut_out
from gdask.imaging.lines import find_lines
from gdask.imaging.pieces import Prepared, Writing
from gdask.imaging.rasters import as_bytes, shrunk, square
from gdask.imaging.scene import Scene
from gdask.imaging.settings import PrepareSettings
from gdask.imaging.sheet import pyramid

LEAST_SIDE = 16
LEAST_CONTRAST = 0.075
LEAST_COHERENCE = 0.2


@dataclass(frozen=True)
class Steps:
    """What each step made of a photograph. Masks cover all of it, at a reduced size."""

    foreground: np.ndarray  # everything that is not backdrop
    mask: np.ndarray  # the pieces
    prepared: Prepared

    @property
    def removed(self) -> np.ndarray:
        """Rulers, labels, colour charts, binder strips and crumbs."""
        return self.foreground & ~self.mask


def prepare(
    pixels: np.ndarray, settings: PrepareSettings, aids: Mapping[str, np.ndarray] | None = None
) -> Prepared:
    """Prepare a uint8 photograph, (h, w, 3) RGB or (h, w, 4) RGBA with transparency for its outline."""
    return trace(pixels, settings, aids).prepared


def trace(
    pixels: np.ndarray, settings: PrepareSettings, aids: Mapping[str, np.ndarray] | None = None
) -> Steps:
    """Prepare a photograph, and keep what each step made."""
    scene = Scene.of(pixels)
    nothing = np.zeros(scene.pixels.shape[:2], bool)
    if min(nothing.shape) < LEAST_SIDE:
        return Steps(nothing, nothing, Prepared((), (), "too small to hold writing"))
    foreground = find_foreground(scene)
    pieces = find_pieces(scene, foreground)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    writings = [writing for piece in pieces for writing in _writings(grey, piece)]
    outlines = tuple(_outline(piece, grey.shape) for piece in pieces)
    prepared = Prepared(outlines, tuple(writings), "" if writings else "no lines of writing")
    return Steps(foreground, np.any([nothing, *pieces], axis=0), prepared)


def _writings(grey: np.ndarray, piece: np.ndarray) -> list[Writing]:
    inner = shrunk(piece, square(3))
    if not inner.any():
        return []
    levels = pyramid(grey, inner)
    lines = find_lines(levels)
    if lines is None or lines.coherence < LEAST_COHERENCE:
        return []
    writings = []
    for block in find_blocks(grey, inner, levels, lines):
        cutting = cut_out(levels, block)
        if not cutting.mask.any():
            continue
        ink, contrast = soft_ink(cutting.grey, cutting.mask)
        if contrast >= LEAST_CONTRAST and (writing := as_writing(ink, cutting, block)):
            writings.append(writing)
    return writings


def _outline(piece: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    contours, _ = cv2.findContours(as_bytes(piece), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygon = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 0.7, closed=True)[:, 0]
    scale = shape[1] / piece.shape[1], shape[0] / piece.shape[0]
    return ((polygon + 0.5) * scale - 0.5).astype(np.float32)
