"""An image pyramid: a photograph in grey, at every halving of its resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.rasters import halve, sample, scaling

# Below this size a level cannot hold a letter.
LEAST_SIDE = 8


@dataclass(frozen=True)
class Level:
    """One level of the pyramid."""

    grey: np.ndarray
    to_photograph: np.ndarray  # 3 × 3

    @property
    def scale(self) -> float:
        """The photograph's pixels to one of this level."""
        return float(self.to_photograph[0, 0])

    def doubled(self) -> "Level":
        """This level at twice the size, for writing that was photographed too small to read."""
        grey = cv2.resize(self.grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        return Level(grey, self.to_photograph @ scaling(0.5, 0.5))


def pyramid(grey: np.ndarray, to_photograph: np.ndarray) -> list[Level]:
    """The levels of a grey picture that `to_photograph` places in the photograph, finest first."""
    levels = [Level(grey, to_photograph)]
    while min(levels[-1].grey.shape) >= 2 * LEAST_SIDE:
        levels.append(Level(halve(levels[-1].grey), levels[-1].to_photograph @ scaling(2, 2)))
    return levels


def between(levels: list[Level]) -> list[Level]:
    """The pyramid whose levels lie half an octave below these."""
    grey = cv2.resize(levels[0].grey, None, fx=0.5**0.5, fy=0.5**0.5)
    return pyramid(grey, levels[0].to_photograph @ scaling(2**0.5, 2**0.5))


def resample(levels: list[Level], to_photograph: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The picture of `shape` that a map places in the photograph, from the coarsest level that suffices."""
    scale = 1.1 * np.hypot(*to_photograph[0, :2])
    level = next((level for level in reversed(levels) if level.scale <= scale), levels[0])
    return sample(level.grey, np.linalg.inv(level.to_photograph) @ to_photograph, shape)
