"""Text blocks: finds where a piece is written on, and splits that where the direction changes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gdask.imaging.lines.detection import MOST_PITCH_RATIO, Lines, find_lines
from gdask.imaging.pyramid import Level, level_for, pyramid
from gdask.imaging.rasters import as_bytes, closed, components, grown, opened, sample, scaling, square

# Maps of the writing have this many cells to a pitch.
CELLS = 2
# Where the lines' wave is this share of its usual strength, there is writing, if only faded.
FAINTEST = 0.22
# Writing reaches this many pitches beyond where its wave is clear: short last lines, initials.
REACH = 1.5
# A second block is at least this many square pitches, this coherent and this many degrees away.
LEAST_CELLS, LEAST_COHERENCE, LEAST_TURN = 20, 0.55, 12
# Its ink is at least this share as strong as the first block's, which show-through is not.
LEAST_AMPLITUDE = 0.35
MOST_BLOCKS = 3
# A gloss is seldom larger than its text. What repeats at this many pitches is columns or ornament.
WIDEST_PITCH = 2
# Pages or columns of this many square pitches are levelled apart if they differ by this many degrees.
LEAST_PAGE_CELLS, LEAST_PAGE_TURN = 50, 3
# Ink with under these shares of the usual wave is searched for other lines, and failing them is left out:
# a miniature, a rough stain, or notes in all directions.
OTHER_LINES, PICTURE = 0.4, 0.3
# A patch this much smaller than the largest is a folio number, a stamp or a corner of the binding.
LEAST_ISLAND = 0.06


@dataclass(frozen=True)
class Block:
    """A region of a piece whose lines share one angle and pitch."""

    lines: Lines
    region: np.ndarray  # a mask of the same size as the piece's


def find_blocks(grey: np.ndarray, piece: np.ndarray, levels: list[Level], lines: Lines) -> list[Block]:
    """The block of the piece's main lines, then any that run in other directions."""
    side = lines.pitch / CELLS
    shape = (max(1, round(grey.shape[0] / side)), max(1, round(grey.shape[1] / side)))
    to_photograph = scaling(grey.shape[1] / shape[1], grey.shape[0] / shape[0])

    def on_piece(cells: np.ndarray) -> np.ndarray:
        return (cv2.resize(as_bytes(cells) * np.uint8(255), piece.shape[::-1]) > 127) & piece

    phases, density = _local_wave(levels, lines, to_photograph, shape)
    wave = np.abs(phases)
    usual = _usual(wave)
    lined = wave > usual / 2
    if not lined.any():
        return [Block(lines, piece)]
    usual_density = np.median(density[lined])
    found, waves = [lines], [wave]
    while len(found) < MOST_BLOCKS:
        rest = _unexplained(np.max(waves, axis=0) / usual, density / usual_density, OTHER_LINES)
        if rest.sum() < LEAST_CELLS * CELLS**2 or not on_piece(rest).any():
            break
        other = find_lines(pyramid(grey, on_piece(rest)), near=lines.pitch)
        if other is None or not _is_another_block(other, found):
            break
        found.append(other)
        waves.append(np.abs(_local_wave(levels, other, to_photograph, shape)[0]))
    owner = np.argmax([cv2.blur(wave, (2 * CELLS + 1,) * 2) for wave in waves], axis=0)
    pictures = _unexplained(np.max(waves, axis=0) / usual, density / usual_density, PICTURE)
    blocks = []
    for index, (lines, wave) in enumerate(zip(found, waves, strict=True)):
        own = opened(owner == index, square(CELLS))
        written = _without_islands(own & (wave > FAINTEST * usual))
        reach = grown(written, square(2 * REACH * CELLS)) & own & ~pictures
        inked = reach & (density > usual_density / 2)
        pages = _pages(lines, phases, inked, to_photograph) if index == 0 else [(lines, reach)]
        blocks += [Block(each, on_piece(reach & page)) for each, page in pages]
    return [block for block in blocks if block.region.any()]


def _pages(
    lines: Lines, phases: np.ndarray, inked: np.ndarray, to_photograph: np.ndarray
) -> list[tuple[Lines, np.ndarray]]:
    """The lines and share of the map of each page of a bifolium, if they lie a few degrees apart."""
    pages = components(opened(inked, square(CELLS)), LEAST_PAGE_CELLS * CELLS**2, most=2)
    found = [_drifted(lines, phases * page, np.diag(to_photograph)[:2]) for page in pages]
    if len(found) < 2 or _turn_between(*found) < LEAST_PAGE_TURN:
        return [(lines, np.ones_like(inked))]
    first, second = (cv2.distanceTransform(as_bytes(~page), cv2.DIST_L2, 3) for page in pages)
    return [(found[0], first <= second), (found[1], first > second)]


def _drifted(lines: Lines, phases: np.ndarray, cell: np.ndarray) -> Lines:
    """Where the true lines differ a little from `lines`, the wave's phase drifts by the difference."""
    drift = np.angle([np.vdot(phases[:, :-1], phases[:, 1:]), np.vdot(phases[:-1], phases[1:])]) / cell
    angle = np.radians(lines.angle)
    across, down = np.array([np.sin(angle), np.cos(angle)]) / lines.pitch - drift / (2 * np.pi)
    turned = 90 - (90 - np.degrees(np.arctan2(across, down))) % 180
    return replace(lines, angle=float(turned), pitch=float(1 / np.hypot(across, down)))


def _turn_between(one: Lines, other: Lines) -> float:
    return abs((one.angle - other.angle + 90) % 180 - 90)


def _unexplained(wave: np.ndarray, density: np.ndarray, share: float) -> np.ndarray:
    """Broad patches with much ink and under `share` of the wave due to it. Both maps are 1 where usual."""
    return opened(closed((density > 0.35) & (wave < share * density), square(CELLS)), square(2 * CELLS))


def _without_islands(written: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(as_bytes(written))
    areas = stats[:, cv2.CC_STAT_AREA]
    return written & (areas >= LEAST_ISLAND * areas[1:].max(initial=0))[labels]


def _is_another_block(lines: Lines, found: list[Lines]) -> bool:
    return (
        min(_turn_between(lines, other) for other in found) >= LEAST_TURN
        and lines.coherence >= LEAST_COHERENCE
        and lines.amplitude >= LEAST_AMPLITUDE * found[0].amplitude
        and lines.cells >= LEAST_CELLS
        and 1 / MOST_PITCH_RATIO < lines.pitch / found[0].pitch < WIDEST_PITCH
    )


def _usual(wave: np.ndarray) -> float:
    """The wave's strength in the written part, however small a share of the piece that is."""
    return float((wave**3).sum() / max((wave**2).sum(), 1e-6))


def _local_wave(
    levels: list[Level], lines: Lines, to_photograph: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Maps of the complex amplitude of the lines' wave, and of the mean ink."""
    level = level_for(levels, lines.pitch / 4)
    period = lines.pitch / level.scale
    height, width = level.ink.shape
    across, down = np.sin(np.radians(lines.angle)), np.cos(np.radians(lines.angle))
    carrier = np.outer(
        np.exp(2j * np.pi * down / period * np.arange(height)).astype(np.complex64),
        np.exp(2j * np.pi * across / period * np.arange(width)).astype(np.complex64),
    )
    size = (int(2 * period) | 1,) * 2

    def smooth(values: np.ndarray) -> np.ndarray:
        once = cv2.blur(values, size, borderType=cv2.BORDER_CONSTANT)
        return cv2.blur(once, size, borderType=cv2.BORDER_CONSTANT)

    ink = level.ink.astype(np.float32)
    to_level = np.linalg.inv(level.to_photograph) @ to_photograph
    real, imaginary, mean = (
        sample(smooth(ink * part), to_level, shape) for part in (carrier.real, carrier.imag, 1)
    )
    return real + 1j * imaginary, mean
