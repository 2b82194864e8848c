"""Maps a photograph's writing, by running the network on its pyramid from coarse to fine."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from gdask.imaging.detector import features as net
from gdask.imaging.detector.network import answers
from gdask.imaging.pyramid import Level, between
from gdask.imaging.rasters import as_bytes, sample, scaling, shift

# Levels of up to so many pixels are read: always; if the coarser one shows any writing that suits them; if
# the coarser ones show little; and where they show writing that is too small for them.
ALWAYS, IF_SUITED, IF_LITTLE, IF_SMALLER = 100_000, 400_000, 1_600_000, 6_000_000
# In letters.
LITTLE, LEAST_SMALLER, LEAST_SUITED = 30, 25, 5
# A letter, with its share of the line's band, covers about this many squares of its height.
LETTER_AREA = 2.5
# The part of a level that is read reaches this many cells beyond the small writing.
CONTEXT = 4
# On a plain page, the writing's mean probability is above this.
SURE = 0.65
# Writing that covers more than this share of a photograph is a tight crop, however few its letters.
FILLS = 0.25


@dataclass(frozen=True)
class WritingMap:
    """What the network says of each place in a photograph. The arrays are float32, and of one shape."""

    probability: np.ndarray  # that a line of writing covers the place
    direction: np.ndarray  # complex: its argument is twice the lines' angle, and its length is 1 if sure
    log_height: np.ndarray  # of the letters, in the photograph's pixels
    log_pitch: np.ndarray
    to_photograph: np.ndarray  # 3 × 3
    may_be_negative: bool  # there are more pale marks on a dark ground than there is writing
    shows_smaller: bool  # the finest level that was read holds writing too small for it

    @property
    def step(self) -> float:
        """The photograph's pixels to one of the map."""
        return float(self.to_photograph[0, 0])

    @property
    def letters(self) -> np.ndarray:
        """About how many letters each place holds; none where writing is unlikely."""
        return self.letters_above(0.5)

    def letters_above(self, least: float) -> np.ndarray:
        """The same, but wherever the probability of writing is above `least`."""
        likely = self.probability * (self.probability > least)
        return likely * np.exp(-2 * self.log_height) * np.float32(self.step**2 / LETTER_AREA)

    @property
    def sureness(self) -> float:
        """The mean probability of what it takes for writing."""
        total = float(np.sum(self.probability))
        return float(np.sum(self.probability**2)) / total if total else 1.0

    @property
    def is_unsure(self) -> bool:
        """Whether most of what it takes for writing is not plainly so."""
        return self.sureness < SURE

    @property
    def is_faint(self) -> bool:
        """Whether it shows little, and that not plainly, as with a ruler's ticks."""
        return self.is_unsure and bool(self.letters.sum() < LITTLE and self.probability.mean() < FILLS)

    def outdoes(self, other: "WritingMap", least: float = LITTLE) -> bool:
        """Whether it shows more than `least` letters, and more than the other does."""
        return bool(self.letters.sum() > max(other.letters.sum(), least))


@dataclass(frozen=True)
class _Reading:
    """The network's answers for a part of one level."""

    channels: np.ndarray
    to_photograph: np.ndarray  # from its cells
    scale: float

    def letters(self, channel: int | slice, height: float) -> float:
        logits = self.channels[channel]
        cells = np.count_nonzero(logits > 0) * self.channels[0].size / logits.size
        return float(cells * (net.CELL / height) ** 2 / LETTER_AREA)


def map_writing(levels: list[Level]) -> WritingMap:
    """Find writing of any size. Fine levels are dear, so they are read only where coarser ones ask for it."""
    readings: list[_Reading] = []
    for level in reversed(levels):
        box = _worth_reading(level, readings)
        if box is None:
            break
        readings.append(_read(level, box))
    else:
        if 4 * levels[0].grey.size <= IF_SMALLER and _shows_smaller(readings[-1]):
            level = levels[0].doubled()
            readings.append(_read(level, _around_smaller(level, readings[-1])))
    return _merged(readings, levels[0])


def second_look(levels: list[Level], found: WritingMap) -> WritingMap:
    """The map, or a better one from between the levels: at one size, a dense hand may look like a weave."""
    if not found.is_unsure:
        return found
    other = map_writing(between(levels))
    return other if other.outdoes(found, 0) and other.sureness > found.sureness else found


def _worth_reading(level: Level, coarser: list[_Reading]) -> tuple[int, int, int, int] | None:
    """The left, top, right and bottom of the part of a level to read, if any."""
    found = sum(each.letters(net.WRITING, net.USUAL) for each in coarser)
    most = IF_LITTLE if found < LITTLE else IF_SUITED if _suits_finer(coarser[-1]) else ALWAYS
    if not coarser or level.grey.size <= most:
        return 0, 0, level.grey.shape[1], level.grey.shape[0]
    if not _shows_smaller(coarser[-1]):
        return None
    left, top, right, bottom = box = _around_smaller(level, coarser[-1])
    return box if (right - left) * (bottom - top) <= IF_SMALLER else None


def _suits_finer(reading: _Reading) -> bool:
    """Whether it shows writing that the network could also read at twice the size."""
    is_small = reading.channels[net.HEIGHT] < np.log(net.LARGEST / 2 / net.USUAL)
    small = _Reading(reading.channels[net.WRITING] * is_small, reading.to_photograph, reading.scale)
    return small.letters(net.WRITING, net.USUAL) + reading.letters(net.SMALLER, net.SMALLEST) >= LEAST_SUITED


def _shows_smaller(reading: _Reading) -> bool:
    return reading.letters(net.SMALLER, net.SMALLEST) >= LEAST_SMALLER


def _around_smaller(level: Level, reading: _Reading) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(as_bytes(reading.channels[net.SMALLER] > 0))
    corners = np.array([[x - CONTEXT, y - CONTEXT, 1], [x + width + CONTEXT, y + height + CONTEXT, 1]])
    corners = (corners @ (np.linalg.inv(level.to_photograph) @ reading.to_photograph).T)[:, :2]
    left, top, right, bottom = corners.clip(0, level.grey.shape[::-1]).astype(int).ravel().tolist()
    return left, top, right, bottom


def _read(level: Level, box: tuple[int, int, int, int]) -> _Reading:
    left, top, right, bottom = box
    to_photograph = level.to_photograph @ shift(left, top) @ scaling(net.CELL, net.CELL)
    return _Reading(answers(level.grey[top:bottom, left:right]), to_photograph, level.scale)


def _merged(readings: list[_Reading], whole: Level) -> WritingMap:
    """One map, as fine as the finest reading that holds writing. Each place is told by the surest level."""
    pale, dark = (sum(each.letters(kind, net.USUAL) for each in readings) for kind in (net.PALE, net.WRITING))
    may_be_negative, shows_smaller = pale > max(dark, LITTLE), _shows_smaller(readings[-1])
    readings = [each for each in readings if each.channels[net.WRITING].max() > 0] or readings
    ratio = readings[-1].scale * net.CELL / 2 / whole.scale
    to_photograph = whole.to_photograph @ scaling(ratio, ratio)
    shape = tuple(int(np.ceil(side / ratio)) for side in whole.grey.shape)
    probability, surest = np.zeros(shape, np.float32), np.full(shape, -1, np.float32)
    measures = np.zeros((*shape, 4), np.float32)
    for reading in readings:
        quarters, (cosine, sine), height, spacing = (
            reading.channels[each] for each in (net.WRITING, net.DIRECTION, net.HEIGHT, net.SPACING)
        )
        to_cells = np.linalg.inv(reading.to_photograph) @ to_photograph
        rows, columns = height.shape
        fine = (
            expit(quarters).reshape(2, 2, rows, columns).transpose(2, 0, 3, 1).reshape(2 * rows, 2 * columns)
        )
        here = _spread(fine, scaling(2, 2) @ to_cells, shape) * (
            sample(np.ones_like(height), to_cells, shape) > 0.2
        )
        log_height = height + np.float32(np.log(net.USUAL * reading.scale))
        own = _spread(cv2.merge([cosine, sine, log_height, log_height + spacing]), to_cells, shape)
        # The network measures best at the middle of its range.
        sureness = here * np.exp(-(_spread(height, to_cells, shape) ** 2))
        np.copyto(measures, own, where=(sureness > surest)[..., None])
        surest, probability = np.maximum(surest, sureness), np.maximum(probability, here)
    cosine, sine, log_height, log_pitch = cv2.split(measures)
    direction = cosine + 1j * sine
    return WritingMap(
        probability, direction, log_height, log_pitch, to_photograph, may_be_negative, shows_smaller
    )


def _spread(cells: np.ndarray, to_cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(cells, to_cells[:2], shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
