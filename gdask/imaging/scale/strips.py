"""Straight strips of a photograph, sampled without converting or turning the whole of it."""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.rasters import as_grey


@dataclass(frozen=True)
class Strip:
    """A line segment as a frame of reference: places are `along` it from its start and `across` it."""

    start: np.ndarray  # x, y in the photograph's pixels
    direction: np.ndarray  # of length one
    length: float

    @property
    def normal(self) -> np.ndarray:
        return np.array([-self.direction[1], self.direction[0]])

    def point(self, along: float, across: float) -> np.ndarray:
        return self.start + along * self.direction + across * self.normal

    def sample(
        self, pixels: np.ndarray, along: np.ndarray, across: np.ndarray, method: int = cv2.INTER_LINEAR
    ) -> np.ndarray:
        """Float32 grey, a row for each of `across`. Beyond the photograph its border is repeated."""
        normal = self.normal
        ends = (
            self.start + along[[0, 0, -1, -1], None] * self.direction + across[[0, -1, 0, -1], None] * normal
        )
        # OpenCV remaps nothing longer than 32,767 pixels, which a scroll can be.
        low = np.minimum(np.maximum(ends.min(axis=0) - 2, 0), np.array(pixels.shape[1::-1]) - 1).astype(int)
        high = np.maximum(ends.max(axis=0) + 3, low + 1).astype(int)
        x, y = (
            (self.start[i] - low[i] + along * self.direction[i]).astype(np.float32)
            + (across * normal[i]).astype(np.float32)[:, None]
            for i in (0, 1)
        )
        part = pixels[low[1] : high[1], low[0] : high[0]]
        found = cv2.remap(part, x, y, method, borderMode=cv2.BORDER_REPLICATE)
        return (found if found.ndim == 2 else as_grey(found)).astype(np.float32)

    def scaled(self, factor: float) -> "Strip":
        """The same segment in a copy of the photograph that is `factor` times as large."""
        return Strip((self.start + 0.5) * factor - 0.5, self.direction, self.length * factor)

    def is_inside(self, shape: tuple[int, ...], along: float, across: float) -> bool:
        x, y = self.point(along, across)
        return bool(0 <= x <= shape[1] - 1 and 0 <= y <= shape[0] - 1)


def longest_run(flags: np.ndarray) -> slice:
    """The longest stretch of true values; empty if there is none."""
    steps = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    if not len(steps):
        return slice(0, 0)
    best = 2 * np.argmax(steps[1::2] - steps[::2])
    return slice(int(steps[best]), int(steps[best + 1]))
