"""Tell where on a piece the writing is, and split it where its direction changes."""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.lines import Lines, alike_in_pitch, find_lines
from gdask.imaging.rasters import as_bytes, closed, grown, opened, sample, scaling, square
from gdask.imaging.sheet import Level, level_for, pyramid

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
# Ink with under these shares of the usual wave is searched for other lines, and failing them is left out:
# a miniature, a rough stain, or notes in all directions.
OTHER_LINES, PICTURE = 0.4, 0.3
# A patch this much smaller than the largest is a folio number, a stamp or a corner of the binding.
LEAST_ISLAND = 0.06


@dataclass(frozen=True)
class Block:
    lines: Lines
    region: np.ndarray  # a mask of the same size as the piece's


def find_blocks(grey: np.ndarray, piece: np.ndarray, levels: list[Level], lines: Lines) -> list[Block]:
    """The block of the piece's main lines, then any that run in other directions."""
    side = lines.pitch / CELLS
    shape = (max(1, round(grey.shape[0] / side)), max(1, round(grey.shape[1] / side)))
    to_photograph = scaling(grey.shape[1] / shape[1], grey.shape[0] / shape[0])

    def on_piece(cells: np.ndarray) -> np.ndarray:
        return (cv2.resize(as_bytes(cells) * np.uint8(255), piece.shape[::-1]) > 127) & piece

    wave, density = _local_wave(levels, lines, to_photograph, shape)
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
        waves.append(_local_wave(levels, other, to_photograph, shape)[0])
    owner = np.argmax([cv2.blur(wave, (2 * CELLS + 1,) * 2) for wave in waves], axis=0)
    pictures = _unexplained(np.max(waves, axis=0) / usual, density / usual_density, PICTURE)
    blocks = []
    for index, (lines, wave) in enumerate(zip(found, waves, strict=True)):
        own = opened(owner == index, square(CELLS))
        written = _without_islands(own & (wave > FAINTEST * usual))
        region = on_piece(grown(written, square(2 * REACH * CELLS)) & own & ~pictures)
        if region.any():
            blocks.append(Block(lines, region))
    return blocks


def _unexplained(wave: np.ndarray, density: np.ndarray, share: float) -> np.ndarray:
    """Broad patches with much ink and under `share` of the wave due to it. Both maps are 1 where usual."""
    return opened(closed((density > 0.35) & (wave < share * density), square(CELLS)), square(2 * CELLS))


def _without_islands(written: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(as_bytes(written))
    areas = stats[:, cv2.CC_STAT_AREA]
    return written & (areas >= LEAST_ISLAND * areas[1:].max(initial=0))[labels]


def _is_another_block(lines: Lines, found: list[Lines]) -> bool:
    turn = min(abs((lines.angle - other.angle + 90) % 180 - 90) for other in found)
    return (
        turn >= LEAST_TURN
        and lines.coherence >= LEAST_COHERENCE
        and lines.amplitude >= LEAST_AMPLITUDE * found[0].amplitude
        and lines.cells >= LEAST_CELLS
        and alike_in_pitch(lines.pitch, found[0].pitch)
    )


def _usual(wave: np.ndarray) -> float:
    """The wave's strength in the written part, however small a share of the piece that is."""
    return float((wave**3).sum() / max((wave**2).sum(), 1e-6))


def _local_wave(
    levels: list[Level], lines: Lines, to_photograph: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Maps of the amplitude of the lines' wave, and of the mean ink."""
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
    wave = cv2.magnitude(smooth(ink * carrier.real), smooth(ink * carrier.imag))
    to_level = np.linalg.inv(level.to_photograph) @ to_photograph
    return sample(wave, to_level, shape), sample(smooth(ink), to_level, shape)
