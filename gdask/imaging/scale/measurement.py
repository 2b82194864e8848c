"""Measure a photograph's scale from a ruler or graph paper in it. Unknown is better than wrong.

Numerals are not read. The unit follows from which ticks stand out: every fifth and tenth on a metric
ruler, and halves of halves on one in inches.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gdask.imaging.scale.blocks import block_lengths
from gdask.imaging.scale.scanlines import Repeat, repeats
from gdask.imaging.scale.straight_edges import overview, straight_edges
from gdask.imaging.scale.ticks import Graduation, read_graduation

INCH = 25.4
LEAST_SIDE = 32
# Readings within this share of each other are of one scale.
AGREEMENT = 0.03
# How many repeating lines are followed up, in all and for one period.
MOST_TRIES, TRIES_A_PERIOD = 10, 3
# Once a ruler is read, a line that is less prominent than its own by this much is no rival.
RIVAL = 1.0
# In periods. Tenths of an inch are grouped as millimetres are, but their ticks are stubbier than this.
LEAST_MILLIMETRE_TICK, LONGEST_TICK = 1.25, 7
# With no second division to bear it out, fewer long ticks than this may be lines that overrun by chance.
LEAST_LONE_MARKS = 6
# Millimetres too fine for the pixels alias to a coarser period, under this, which can count to eight.
LEAST_INCH_PERIOD = 3
# A letter-sized sheet ruled in tenths of an inch has 110 squares. More than this must be millimetres.
LEAST_MILLIMETRE_SQUARES = 120


@dataclass(frozen=True)
class Scale:
    """How many pixels make a millimetre, and what says so."""

    pixels_per_mm: float
    source: Literal["ruler", "graph paper"]


def measure_scale(pixels: np.ndarray, pieces_mask: np.ndarray) -> Scale | None:
    """The scale that the photograph's rulers agree on, or failing any ruler its graph paper's.

    `pixels` is uint8 RGB or RGBA. `pieces_mask` is boolean and covers the whole photograph at any size.
    It only says where to look last, so it may be wrong, empty or full.
    """
    if min(pixels.shape[:2]) < LEAST_SIDE:
        return None
    small = overview(pixels)
    strips = straight_edges(small, pieces_mask, pixels.shape)
    graduations = _graduations(pixels, [repeat for strip in strips for repeat in repeats(pixels, strip)])
    side = max(pixels.shape[:2])
    ticks = [each.period / unit for each in graduations if not each.is_grid and (unit := _tick_unit(each))]
    # Blocks do not tell their unit, so ticks come first. Alone, they are nearly always centimetres.
    readings = ticks or [length / 10 for strip in strips for length in block_lengths(pixels, small, strip)]
    if readings:
        scale = _agreed(readings)
        return Scale(scale, "ruler") if scale else None
    squares = [each.period / unit for each in graduations if each.is_grid and (unit := _square(each, side))]
    return Scale(scale, "graph paper") if squares and (scale := _agreed(squares)) else None


def _graduations(pixels: np.ndarray, found: list[Repeat]) -> list[Graduation]:
    """Follow up the clearest lines, with few tries at one period, so that a backdrop cannot use up all."""
    graduations: list[Graduation] = []
    tried: list[Repeat] = []
    enough = 0.0
    for repeat in sorted(found, key=lambda repeat: -repeat.prominence):
        if repeat.prominence < enough:
            break
        alike = [other for other in tried if _agree(other.period, repeat.period)]
        is_read = any(_agree(each.period, repeat.period) and _tick_unit(each) for each in graduations)
        if is_read or len(alike) == TRIES_A_PERIOD or any(other.strip is repeat.strip for other in alike):
            continue
        tried.append(repeat)
        if graduation := read_graduation(pixels, repeat):
            graduations.append(graduation)
            if _tick_unit(graduation):
                enough = max(enough, repeat.prominence - RIVAL)
        if len(tried) == MOST_TRIES:
            break
    return graduations


def _tick_unit(ticks: Graduation) -> float | None:
    """The millimetres from one tick of a ruler to the next, if its divisions leave no doubt."""
    divisions = ticks.divisions
    if ticks.length > LONGEST_TICK:
        return None
    if ticks.ticks_an_inch:
        # The longest ticks are known to be so only if their ends are seen.
        return INCH / ticks.ticks_an_inch if not ticks.is_cut and ticks.period >= LEAST_INCH_PERIOD else None
    if len(divisions) == 1 and ticks.count < LEAST_LONE_MARKS * max(divisions):
        return None
    if {2, 10} <= divisions <= {2, 10, 20}:
        return 0.5 if ticks.length >= 2 * LEAST_MILLIMETRE_TICK else None
    # Fives without tens are steps of two millimetres, unless the tens are out of sight.
    if divisions <= {5, 10, 20} and (10 in divisions or (5 in divisions and ticks.is_cut)):
        return 1.0 if ticks.length >= LEAST_MILLIMETRE_TICK else None
    return None


def _square(grid: Graduation, side: int) -> float | None:
    """The millimetres of one square of graph paper, if its heavier lines leave no doubt."""
    if grid.divisions == {5, 10}:
        return 1.0 if side / grid.period >= LEAST_MILLIMETRE_SQUARES else None
    if grid.divisions in ({4}, {8}, {4, 8}) and grid.period >= LEAST_INCH_PERIOD:
        return INCH / max(grid.divisions)
    return None


def _agreed(readings: list[float]) -> float | None:
    """The readings' common value. Of two that differ as inches and centimetres do, the finer is metric."""
    finest = min(readings)
    metric = [each / (INCH / 10) if _agree(each, finest * INCH / 10) else each for each in readings]
    return float(np.median(metric)) if _agree(min(metric), max(metric)) else None


def _agree(one: float, other: float) -> bool:
    return abs(one / other - 1) < AGREEMENT
