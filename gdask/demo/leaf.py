"""Draws the sides of torn, stained leaves.

Only the writing depends on the scribe, so nothing else gives a join away.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.demo.scribe import Scribe, render_writing
from gdask.demo.texture import fractal_noise

PITCH = 48  # pixels from line to line, unless the caller wants finer detail
PARCHMENTS = ((228, 208, 168), (214, 184, 136), (232, 220, 192), (200, 168, 122), (218, 198, 164))
INKS = ((48, 34, 26), (84, 52, 28), (34, 32, 34), (100, 64, 38))
STAIN_ABSORPTION = (0.72, 1.0, 1.35)  # dirt takes more blue than red, so it looks brown
OUTLINE_POINTS = 512


@dataclass(frozen=True)
class DrawnSide:
    """One side of a leaf, upright. The arrays have the same height and width."""

    picture: np.ndarray  # RGB, uint8
    mask: np.ndarray  # True on the parchment
    ink: np.ndarray  # float32, 1 where the pen went
    pitch: float  # pixels


def draw_side(
    scribe: Scribe | None,
    seed: int,
    lines: float = 8,
    *,
    aspect: float = 1.2,
    verso: bool = False,
    pitch: float = PITCH,
) -> DrawnSide:
    """Draw one side of a leaf, about `lines` high and `aspect` times as wide. It is blank without a scribe.

    The seed identifies the leaf: its verso has the mirrored outline and stains, and other text.
    """
    leaf_rng, side_rng = np.random.default_rng([seed, 2]), np.random.default_rng([seed, 3, verso])
    shape = (round(lines * pitch), round(lines * aspect * pitch))
    mask = torn_mask(shape, pitch, leaf_rng)
    dirt = _dirt(mask, pitch, leaf_rng)
    if verso:
        mask, dirt = mask[:, ::-1].copy(), dirt[:, ::-1].copy()
    dirt += 0.014 * fractal_noise(shape, pitch / 5, side_rng, octaves=2)
    parchment = PARCHMENTS[leaf_rng.integers(len(PARCHMENTS))] + leaf_rng.normal(0, 3, 3)
    ink_colour = INKS[leaf_rng.integers(len(INKS))]

    ink = render_writing(scribe, shape, pitch, side_rng) * mask if scribe else np.zeros(shape, np.float32)
    fading = 0.1 * fractal_noise(shape, 3 * pitch, side_rng, octaves=2) + 0.07 * fractal_noise(
        shape, pitch / 6, side_rng
    )
    cover = ink * (leaf_rng.uniform(0.8, 0.98) + fading).clip(0.3, 1)
    channels = [
        np.exp(-absorption * dirt) * (float(ground) + cover * float(pigment - ground))
        for ground, pigment, absorption in zip(parchment, ink_colour, STAIN_ABSORPTION, strict=True)
    ]
    return DrawnSide(cv2.convertScaleAbs(cv2.merge(channels)), mask, ink, pitch)


def torn_mask(shape: tuple[int, int], pitch: float, rng: np.random.Generator) -> np.ndarray:
    """The mask of a leaf: a ragged outline with a corner or two torn off and a few holes."""
    turn = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    squareness = rng.uniform(3, 9)
    radius = (np.abs(np.cos(turn)) ** squareness + np.abs(np.sin(turn)) ** squareness) ** (-1 / squareness)
    for direction in rng.uniform(0, 2 * np.pi, rng.integers(1, 4)):
        radius = np.minimum(radius, rng.uniform(0.7, 1) / np.maximum(np.cos(turn - direction), 1e-3))
    outline = _ragged(radius, 0.05, rng)
    outline = (outline - outline.min(axis=0)) / np.ptp(outline, axis=0) * (shape[1] - 5, shape[0] - 5) + 2
    mask = np.zeros(shape, np.uint8)
    cv2.fillPoly(mask, [outline.astype(np.int32)], 1)
    for _ in range(rng.integers(0, 4)):
        hole = _ragged(np.full(OUTLINE_POINTS, rng.uniform(0.12, 0.45) * pitch), 0.2, rng)
        cv2.fillPoly(mask, [(hole + rng.uniform(0.2, 0.8, 2) * shape[::-1]).astype(np.int32)], 0)
    # A hole at the edge can cut off a crumb; a leaf is one piece.
    _, pieces = cv2.connectedComponents(mask, connectivity=4)
    return pieces == np.bincount(pieces[mask > 0]).argmax()


def _ragged(radius: np.ndarray, roughness: float, rng: np.random.Generator) -> np.ndarray:
    """The (x, y) points of a closed curve, its radius disturbed at every scale as a tear's is."""
    waves = np.arange(len(radius) // 2 + 1)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=len(radius))) * (waves > 1) / (waves + 2.0) ** 1.25)
    turn = np.linspace(0, 2 * np.pi, len(radius), endpoint=False)
    return (radius * np.exp(roughness * noise / noise.std()) * [np.cos(turn), np.sin(turn)]).T


def _dirt(mask: np.ndarray, pitch: float, rng: np.random.Generator) -> np.ndarray:
    """Optical density of what both sides share: mottling, damp stains with tide lines, worn edges."""
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3) / np.float32(pitch)
    damp = fractal_noise(mask.shape, 4 * pitch, rng, octaves=5) - rng.uniform(0.5, 1.5)
    stain = (8 * damp).clip(0, 1) * (0.6 + 0.4 * np.exp(-5 * np.abs(damp)))
    return (
        0.025 * fractal_noise(mask.shape, 2 * pitch, rng, octaves=3)
        + rng.uniform(0.1, 0.28) * stain
        + rng.uniform(0.1, 0.3) * np.exp(-depth / 0.35)
    )
