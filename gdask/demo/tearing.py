"""Breaks a sheet's mask into pieces that fit, and wears their edges. Lengths are in line pitches."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gdask.demo.texture import fractal_noise
from gdask.imaging.rasters import as_bytes, components

# A break is drawn with so many points to a pitch.
DENSITY = 16
# No piece is smaller than this share of the one that is broken.
LEAST_SHARE = 0.15


def _rough(along: np.ndarray, slope: float, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Noise whose spectrum falls with this slope, and which strays by about `spread` within a pitch."""
    waves = np.fft.rfftfreq(2 * len(along), 1 / DENSITY)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=2 * len(along))) / (waves + 0.04) ** slope)[: len(along)]
    return (noise - noise[len(along) // 2]) * spread / np.std(noise[DENSITY:] - noise[:-DENSITY])


def _tear(along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    across = _rough(along, rng.uniform(1.2, 2), rng.uniform(0.12, 0.55), rng)
    return along + _rough(along, 1.6, rng.uniform(0, 0.2), rng) + 1j * across


def _zigzag(along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Brittle paper cracks in straight runs."""
    runs = np.cumsum(rng.random(len(along)) < rng.uniform(0.2, 1) / DENSITY)
    heights = np.cumsum(rng.normal(0, rng.uniform(0.2, 0.7), runs[-1] + 1)[runs]) / DENSITY
    return along + 1j * (heights - heights[len(along) // 2] + _rough(along, 1, 0.03, rng))


def _steps(along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Papyrus parts along its fibres."""
    rises = (rng.random(len(along)) < rng.uniform(0.3, 1.2) / DENSITY) * rng.normal(0, 0.5, len(along))
    heights = np.cumsum(rises)
    return along + 1j * (heights - heights[len(along) // 2] + _rough(along, 1, 0.04, rng))


def _fold(along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return along + 1j * _rough(along, rng.uniform(0.8, 1.6), rng.uniform(0.02, 0.14), rng)


def _cut(along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By a knife, or by scissors that wander."""
    return along + 1j * _rough(along, 2.5, rng.choice([0, 0.01, 0.05]), rng)


# Each kind's course, and how likely it is to run along the lines or straight across them.
BREAKS: dict[str, tuple[Callable[[np.ndarray, np.random.Generator], np.ndarray], float]] = {
    "tear": (_tear, 0.3),
    "zigzag": (_zigzag, 0.3),
    "steps": (_steps, 1),
    "fold": (_fold, 0.9),
    "cut": (_cut, 0.6),
}


def one_side_of(
    shape: tuple[int, ...],
    through: complex,
    direction: complex,
    kind: str,
    pitch: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The mask of all that lies to the right of a break through a pixel, looking in its direction."""
    reach = np.hypot(shape[0], shape[1]) / pitch + 2
    course = BREAKS[kind][0](np.arange(-reach, reach, 1 / DENSITY), rng)
    polygon = np.append(course, [reach + 3j * reach, -reach + 3j * reach]) * direction * pitch + through
    points = (np.column_stack([polygon.real, polygon.imag]) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [points], (1,), shift=4) > 0


def break_up(
    mask: np.ndarray, kinds: Sequence[str], pitch: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """The masks of the pieces that are left when the largest is broken by each of these BREAKS in turn."""
    pieces = [mask]
    for kind in kinds:
        whole = pieces.pop(int(np.argmax([np.count_nonzero(each) for each in pieces])))
        rows, columns = np.nonzero(whole)
        parts: list[np.ndarray] = []
        while len(parts) < 2:
            pixel, square = rng.integers(len(rows)), rng.random() < BREAKS[kind][1]
            angle = np.pi / 2 * rng.integers(2) + rng.normal(0, 0.04) if square else rng.uniform(0, np.pi)
            side = one_side_of(
                mask.shape, complex(columns[pixel], rows[pixel]), np.exp(1j * angle), kind, pitch, rng
            )
            parts = [
                part
                for half in (side, ~side)
                for part in components(whole & half, LEAST_SHARE * len(rows), 1)
            ]
        pieces += parts
    return pieces


def worn(mask: np.ndarray, depth: float, pitch: float, rng: np.random.Generator) -> np.ndarray:
    """What is left of a piece whose edge has unevenly lost about `depth`, and perhaps a few bites."""
    inside = cv2.distanceTransform(np.pad(as_bytes(mask), 1), cv2.DIST_L2, 5)[1:-1, 1:-1] / np.float32(pitch)
    unevenness = fractal_noise(mask.shape, pitch * rng.uniform(0.5, 2.5), rng, octaves=3)
    kept = as_bytes(inside > depth * np.maximum(1 + rng.uniform(0.3, 0.8) * unevenness, 0))
    rim = np.argwhere(mask & (inside < 1.5 / pitch))
    for row, column in rng.choice(rim, rng.poisson(rng.choice([0.3, 1, 3]))).tolist():
        axes = (pitch * rng.uniform(0.15, 0.9, 2)).astype(int).tolist()
        cv2.ellipse(kept, (column, row), axes, rng.uniform(0, 180), 0, 360, (0,), -1)
    return next(iter(components(kept > 0, 1, 1)), mask)
