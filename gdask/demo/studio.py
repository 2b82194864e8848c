"""Draws what surrounds a leaf in a library's photograph: backdrop, ruler, label and colour chart.

Lengths are in pixels, and pictures are uint8 RGB.
"""

import cv2
import numpy as np

from gdask.demo.texture import fractal_noise

BACKDROPS = {
    "blue": (38, 84, 168),
    "black": (22, 22, 25),
    "white": (243, 244, 246),
    "graph": (234, 238, 238),
    "grey": (126, 130, 134),
}
GRID_COLOUR = (172, 198, 214)
CARD, PRINT = (250, 250, 247), (28, 28, 30)
CHART = (
    ((0, 160, 215), (40, 150, 70), (245, 220, 30), (210, 40, 45), (200, 50, 140), (45, 55, 150)),
    ((248, 248, 248), (200, 200, 200), (160, 160, 160), (118, 118, 118), (80, 80, 80), (40, 40, 40)),
)


def draw_backdrop(name: str, shape: tuple[int, int], pitch: float, rng: np.random.Generator) -> np.ndarray:
    """Draw one of BACKDROPS, a little unevenly lit."""
    light = 1 + 0.012 * fractal_noise(shape, max(shape) / 2, rng, octaves=3)
    sheet = cv2.merge([cv2.convertScaleAbs(light, alpha=level) for level in BACKDROPS[name]])
    if name == "graph":
        step = max(4, round(pitch * rng.uniform(0.4, 0.7)))
        sheet[rng.integers(step) :: step] = sheet[:, rng.integers(step) :: step] = GRID_COLOUR
    return sheet


def draw_ruler(length: int, height: int) -> np.ndarray:
    """Draw a level ruler, with a number at every tenth tick."""
    ruler = np.full((height, length, 3), CARD, np.uint8)
    for tick, x in enumerate(np.arange(height / 4, length - height / 4, height / 6)):
        reach = 0.5 if tick % 10 == 0 else 0.36 if tick % 5 == 0 else 0.22
        cv2.line(ruler, (round(x), 0), (round(x), round(reach * height)), PRINT, max(1, height // 36))
        if tick % 10 == 0:
            _put_text(ruler, str(tick // 10), (x - height / 10, 0.87 * height), height / 95)
    return _framed(ruler)


def draw_label(text: str, height: int) -> np.ndarray:
    """Draw a printed card, as wide as its text needs."""
    size = height / 60
    (width, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    label = np.full((height, width + height // 2, 3), CARD, np.uint8)
    _put_text(label, text, (height / 4, 0.68 * height), size)
    return _framed(label)


def draw_chart(patch: int) -> np.ndarray:
    """Draw an upright colour chart of 6 × 2 square patches, each `patch` wide."""
    chart = np.array(CHART, np.uint8).transpose(1, 0, 2).repeat(patch, axis=0).repeat(patch, axis=1)
    chart[::patch] = chart[:, ::patch] = PRINT
    rim = max(1, patch // 8)
    return cv2.copyMakeBorder(chart, rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=PRINT)


def _put_text(card: np.ndarray, text: str, corner: tuple[float, float], size: float) -> None:
    origin = (round(corner[0]), round(corner[1]))
    cv2.putText(card, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, PRINT, max(1, round(size)), cv2.LINE_AA)


def _framed(card: np.ndarray) -> np.ndarray:
    card[[0, -1]] = card[:, [0, -1]] = 150
    return card
