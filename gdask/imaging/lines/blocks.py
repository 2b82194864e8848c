"""Text blocks: groups the places of the writing's map that agree in size and direction."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from gdask.imaging.detector.search import WritingMap
from gdask.imaging.rasters import as_bytes, closed, components, disc, grown, square

# The places vote in a table of the lines' angle and the letters' log height, with bins of these sizes.
ANGLE_BIN, HEIGHT_BIN = 5, 0.04
# How far the votes of one writing scatter.
ANGLE_SPREAD, HEIGHT_SPREAD = 7, 0.1
# Two peaks nearer than this many spreads are one writing. A place further from every peak is in none.
APART, STRAY = 3, 4.5
MOST_BLOCKS = 4
# A further block on a piece has at least so many letters, and this share of the first block's lines.
LEAST_LETTERS, LEAST_SHARE = 40, 0.04
# Writing extends over places this probable, if they adjoin likelier ones.
POSSIBLE, LIKELY = 0.25, 0.7
# In letter heights: gaps this narrow are closed, and ascenders reach this far beyond the map's bands.
GAP, REACH = 1.5, 0.5
# Each of two pages, or of two columns, has at least this share of their block.
PAGE_SHARE = 0.2


@dataclass(frozen=True)
class Block:
    """A region whose writing has one size and direction. Lengths are in the photograph's pixels."""

    region: np.ndarray  # a mask of the map's shape
    to_photograph: np.ndarray  # 3 × 3, from the region
    angle: float  # degrees counter-clockwise
    pitch: float
    letter_height: float
    letters: float  # a rough count
    probability: float  # that it is writing, where the network is surest
    agreement: float  # of its places on the angle, from 0 to 1

    @property
    def length(self) -> float:
        """The total length of its lines, which ranks blocks: area favours a title, and letters a gloss."""
        return self.letters * self.letter_height


def find_blocks(found: WritingMap, piece: np.ndarray) -> list[Block]:
    """The blocks on a piece, given as a mask of the map's shape; longest first."""
    _, labels = cv2.connectedComponents(as_bytes((found.probability > POSSIBLE) & piece))
    written = np.isin(labels, np.unique(labels[(found.probability > LIKELY) & piece]))
    if not written.any():
        return []
    angles, heights = np.angle(found.direction[written], deg=True) / 2, found.log_height[written]
    votes = found.probability[written] ** 2 * np.abs(found.direction[written]) * np.exp(-heights)
    distances = np.array([_distance(angles, heights, *peak) for peak in _peaks(angles, heights, votes)])
    owner = np.full(written.shape, -1)
    owner[written] = np.where(distances.min(axis=0) < STRAY, distances.argmin(axis=0), -1)
    blocks = [block_of(found, owner == index) for index in np.unique(owner[owner >= 0])]
    first, *others = sorted(blocks, key=lambda block: -block.length)
    kept = [first] + [
        each for each in others if each.letters >= LEAST_LETTERS and each.length >= LEAST_SHARE * first.length
    ]
    return kept[:MOST_BLOCKS]


def block_of(found: WritingMap, places: np.ndarray) -> Block:
    """The block that covers some places of the map, measured by their votes."""
    probability = found.probability[places]
    weights = probability**2 + 1e-12
    direction = np.average(found.direction[places], weights=weights)
    height, pitch = (
        np.exp(np.average(each[places], weights=weights)) for each in (found.log_height, found.log_pitch)
    )
    size = height / found.step
    return Block(
        region=grown(closed(places, disc(GAP * size)), disc(2 * REACH * size)),
        to_photograph=found.to_photograph,
        angle=float(np.angle(direction, deg=True) / 2),
        pitch=float(pitch),
        letter_height=float(height),
        letters=float(found.letters[places].sum()),
        probability=float(np.quantile(probability, 0.8)),
        agreement=float(min(abs(direction), 1)),
    )


def pages_of(found: WritingMap, block: Block) -> list[Block]:
    """A block as two, if it lies in two large parts such as the pages of a bifolium; otherwise none."""
    joined = closed(block.region, square(block.pitch / found.step))
    parts = components(joined, PAGE_SHARE * joined.sum(), most=2)
    if len(parts) < 2:
        return []
    first, second = (cv2.distanceTransform(as_bytes(~part), cv2.DIST_L2, 3) for part in parts)
    written = block.region & (found.probability > POSSIBLE)
    return [block_of(found, written & side) for side in (first <= second, first > second)]


def turn_between(one: np.ndarray | float, other: float) -> np.ndarray | float:
    """The angle between two lines in degrees, from 0 to 90."""
    return abs((one - other + 90) % 180 - 90)


def _distance(angles: np.ndarray, heights: np.ndarray, angle: float, height: float) -> np.ndarray:
    return np.hypot(turn_between(angles, angle) / ANGLE_SPREAD, (heights - height) / HEIGHT_SPREAD)


def _peaks(angles: np.ndarray, heights: np.ndarray, votes: np.ndarray) -> list[tuple[float, float]]:
    """The angles and log heights that gather most votes, best first."""
    rows = np.rint(angles / ANGLE_BIN).astype(int) % (180 // ANGLE_BIN)
    columns = np.rint((heights - heights.min()) / HEIGHT_BIN).astype(int)
    table = np.zeros((180 // ANGLE_BIN, columns.max() + 1))
    np.add.at(table, (rows, columns), votes)
    spreads, edges = (ANGLE_SPREAD / ANGLE_BIN, HEIGHT_SPREAD / HEIGHT_BIN), ("wrap", "constant")
    table = ndimage.gaussian_filter(table, spreads, mode=edges)
    is_peak = (table == ndimage.maximum_filter(table, 3, mode=edges)) & (
        table >= table.max() * LEAST_SHARE / 2
    )
    peaks: list[tuple[float, float]] = []
    for row, column in np.argwhere(is_peak)[np.argsort(-table[is_peak], kind="stable")]:
        angle, height = row * ANGLE_BIN, heights.min() + column * HEIGHT_BIN
        if all(_distance(angle, height, *peak) >= APART for peak in peaks):
            peaks.append((angle, height))
    return peaks
