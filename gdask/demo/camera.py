"""Simulates the photograph of a drawn leaf: rotation, scale, backdrop, shadow and sensor noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.demo.leaf import DrawnSide
from gdask.demo.studio import draw_backdrop, draw_chart, draw_label, draw_ruler
from gdask.imaging.rasters import shift

# Lengths in line pitches.
MARGIN = 0.7
CARD_HEIGHT = 0.8
CHART_PATCH = 0.5
SHADOW_OFFSET = 0.06
SHADOW_DEPTH = 0.22  # share of the light that the shadow takes
SENSOR_NOISE = 2  # grey levels either way


@dataclass(frozen=True)
class DrawnPhotograph:
    """A simulated photograph and its ground truth. The arrays have the same height and width."""

    image: np.ndarray  # RGB, uint8
    mask: np.ndarray  # True on the leaf
    ink: np.ndarray  # float32, 1 where the pen went
    angle: float  # degrees counter-clockwise by which the writing is turned
    line_pitch: float  # pixels
    from_side: np.ndarray  # 3 × 3, from the pixels of the side that was drawn


def photograph(
    side: DrawnSide,
    angle: float = 0,
    scale: float = 1,
    backdrop: str = "blue",
    *,
    ruler: bool = False,
    label: str = "",
    chart: bool = False,
    seed: int = 0,
) -> DrawnPhotograph:
    """Photograph a side on one of studio.BACKDROPS, turned by `angle` degrees counter-clockwise.

    If asked for, a label lies above it, a ruler below it and a colour chart to its right.
    """
    rng = np.random.default_rng([seed, 4])
    pitch = side.pitch * scale
    margin, card = max(2, round(MARGIN * pitch)), max(4, round(CARD_HEIGHT * pitch))
    transform, (picture, cover, ink) = _warp(side, angle, scale)
    height, width = cover.shape
    top = margin + (card + margin // 2 if label else 0)

    cards = []
    if label:
        cards.append((draw_label(label, card), margin // 2, margin))
    if ruler:
        length = round(width * rng.uniform(0.6, 0.95))
        cards.append((draw_ruler(length, card), top + height + margin, margin + (width - length) // 2))
    if chart:
        cards.append((draw_chart(max(2, round(CHART_PATCH * pitch))), top, width + 2 * margin))
    shape = (
        max([top + height + margin] + [y + item.shape[0] + margin // 2 for item, y, _ in cards]),
        max([width + 2 * margin] + [x + item.shape[1] + margin // 2 for item, _, x in cards]),
    )
    image = draw_backdrop(backdrop, shape, pitch, rng)
    for item, y, x in cards:
        image[y : y + item.shape[0], x : x + item.shape[1]] = item

    border = ((top, shape[0] - top - height), (margin, shape[1] - margin - width))
    cover, ink = np.pad(cover, border), np.pad(ink, border)
    offset = max(1, round(SHADOW_OFFSET * pitch))
    shadow = cv2.blur(np.roll(cover, (offset, offset), (0, 1)), (2 * offset + 1, 2 * offset + 1))
    image = cv2.multiply(image, cv2.merge([1 - SHADOW_DEPTH * shadow] * 3), dtype=cv2.CV_8U)
    image = cv2.blendLinear(np.pad(picture, (*border, (0, 0))), image, cover, 1 - cover)
    noise = rng.integers(-SENSOR_NOISE, SENSOR_NOISE + 1, shape, np.int8)
    image = cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    return DrawnPhotograph(
        image, cover > 0.5, ink, angle, pitch, shift(margin, top) @ np.vstack([transform, (0, 0, 1)])
    )


def _warp(side: DrawnSide, angle: float, scale: float) -> tuple[np.ndarray, list[np.ndarray]]:
    """The map that turns, scales and crops a side, and its picture, mask (soft) and ink under that map."""
    layers = [side.picture, side.mask.astype(np.float32), side.ink]
    if scale < 1:  # a warp alone would alias
        layers = [cv2.GaussianBlur(layer, (0, 0), 0.45 * np.sqrt(scale**-2 - 1)) for layer in layers]
    transform = cv2.getRotationMatrix2D((0, 0), angle, scale)
    contours, _ = cv2.findContours(side.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = np.concatenate(contours)[:, 0] @ transform[:, :2].T
    slack = np.ceil(scale) + 1
    transform[:, 2] = slack - outline.min(axis=0)
    width, height = np.ceil(np.ptp(outline, axis=0) + 2 * slack + 1).astype(int)
    return transform, [cv2.warpAffine(layer, transform, (int(width), int(height))) for layer in layers]
