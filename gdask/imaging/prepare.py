"""Turn a photograph into the outlines of its pieces and their ink, level and at the standard pitch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.ink import is_negative
from gdask.imaging.lines.detection import alike_in_pitch
from gdask.imaging.prepared import Prepared
from gdask.imaging.rasters import as_bytes, as_grey
from gdask.imaging.segment.backdrop import find_foreground
from gdask.imaging.segment.clutter import find_pieces
from gdask.imaging.segment.colours import by_colour_svm, by_saturation
from gdask.imaging.segment.known_ruler import find_rulers
from gdask.imaging.segment.scene import Scene
from gdask.imaging.settings import PrepareSettings
from gdask.imaging.writings import find_writings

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
    scene, grey = Scene.of(pixels), as_grey(pixels)
    steps = _steps(scene, grey, settings, aids or {})
    if not scene.is_colourless or _has_dark_writing(grey, steps):
        return steps
    positive = pixels.copy()
    positive[..., :3] ^= 255
    grey = as_grey(positive)
    inverted = _steps(Scene.of(positive), grey, settings, aids or {})
    return inverted if _has_dark_writing(grey, inverted) else steps


def _has_dark_writing(grey: np.ndarray, steps: Steps) -> bool:
    return any(not is_negative(grey, writing) for writing in steps.prepared.writings[:1])


def _steps(
    scene: Scene, grey: np.ndarray, settings: PrepareSettings, aids: Mapping[str, np.ndarray]
) -> Steps:
    nothing = np.zeros(scene.pixels.shape[:2], bool)
    if min(nothing.shape) < LEAST_SIDE:
        return Steps(nothing, nothing, Prepared((), (), "too small or too narrow to hold writing"))
    foreground = SEGMENTATIONS[settings.segmentation](scene, aids) & scene.opaque
    rulers = find_rulers(grey, scene, foreground, aids) if settings.ruler else nothing
    pieces = find_pieces(scene, foreground & ~rulers)
    found = [writing for piece in pieces for writing in find_writings(grey, piece, settings)]
    # What is left of a ruler can pass for a piece, and its ticks for tiny lines.
    writings = tuple(writing for writing in found if alike_in_pitch(writing.line_pitch, found[0].line_pitch))
    outlines = tuple(_outline(piece, grey.shape) for piece in pieces)
    reason = "" if writings else "no lines of writing" if pieces else "no manuscript in the photograph"
    return Steps(foreground, np.any([nothing, *pieces], axis=0), Prepared(outlines, writings, reason))


def _outline(piece: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    contours, _ = cv2.findContours(as_bytes(piece), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygon = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 0.7, closed=True)[:, 0]
    scale = shape[1] / piece.shape[1], shape[0] / piece.shape[0]
    return ((polygon + 0.5) * scale - 0.5).astype(np.float32)
