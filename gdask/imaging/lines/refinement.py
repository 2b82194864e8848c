"""Refines the network's angle and pitch of a block, from the profiles of its ink in narrow strips."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import fft

from gdask.imaging.deskew import Piece, cut_out
from gdask.imaging.lines.blocks import Block
from gdask.imaging.pyramid import Level
from gdask.imaging.rasters import as_bytes, closed, square

# Lines are measured at this many pixels to the pitch, on at most so many pitches each way.
PERIOD, MOST_PERIODS = 16, 48
# Lines bend, so the slope is taken from strips at most this many pitches apart.
LONGEST_GAP = 8
SLOPES = np.linspace(-0.16, 0.16, 65)
# A peak of the autocorrelation that rises by less than this share of the variance is no repeat.
LEAST_REPEAT = 0.08
# How far the network's log pitch may be out. It keeps a peak at twice the pitch from winning.
PITCH_SPREAD = 0.4


@dataclass(frozen=True)
class Refined:
    """A block at its measured angle and pitch, and how well the ink bore the network out."""

    block: Block
    repeat: float  # how clearly the lines repeat: 0 for a single line, above 1 for a regular page
    turned: float  # degrees by which the angle moved
    stretched: float  # the size of the change in log pitch


def refine(levels: list[Level], block: Block, piece: Piece) -> Refined:
    """Shear the strips until they agree best, then read the pitch from their autocorrelation."""
    ink, weight = _strips(levels, block, piece)
    length = fft.next_fast_len(len(ink) + 8 * PERIOD, real=True)
    spectra = fft.rfft(ink, length, axis=0)
    cycles = fft.rfftfreq(length) * PERIOD
    gaps = range(1, min(LONGEST_GAP + 1, ink.shape[1]))
    crosses = {gap: (spectra[:, gap:] * spectra[:, :-gap].conj()).sum(axis=1) for gap in gaps}
    slope = _best_slope(crosses, cycles)
    power = (np.abs(spectra) ** 2).sum(axis=1)
    for gap in gaps[:3]:
        power += 2 * (crosses[gap] * np.exp(2j * np.pi * gap * slope * cycles)).real
    overlap = fft.irfft((np.abs(fft.rfft(weight, length, axis=0)) ** 2).sum(axis=1), length)
    period, repeat = _period(fft.irfft(power, length), overlap)
    tilt = float(np.degrees(np.arctan(slope)))
    stretch = period / PERIOD / float(np.hypot(1, slope))
    measured = replace(block, angle=block.angle - tilt, pitch=block.pitch * stretch)
    return Refined(measured, repeat, abs(tilt), abs(float(np.log(stretch))))


def _strips(levels: list[Level], block: Block, piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    """Profiles of the levelled ink less its local mean, and of the block, in strips one pitch wide."""
    cutting = cut_out(levels, block, piece, block.pitch / PERIOD, MOST_PERIODS * PERIOD)
    grey = cutting.grey * as_bytes(cutting.mask)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(PERIOD / 3))
    strokes = cv2.divide(ground - grey, cv2.max(ground, 32), scale=255) * as_bytes(cutting.written)
    ink, weight = (
        np.add.reduceat(each, np.arange(0, grey.shape[1], PERIOD), axis=1, dtype=np.float32) / PERIOD
        for each in (strokes, closed(cutting.written, square(2 * PERIOD)))
    )
    size = (1, 3 * PERIOD + 1)
    mean = cv2.blur(ink, size) / np.maximum(cv2.blur(weight, size), 1e-3)
    return ink - mean * weight, weight


def _best_slope(crosses: dict[int, np.ndarray], cycles: np.ndarray) -> float:
    """The shear at which strips agree best, from the cross-spectra of strips so many apart."""
    band = (cycles > 0.4) & (cycles < 4)
    one_strip = np.exp(2j * np.pi * np.outer(SLOPES, cycles[band])).astype(np.complex64)
    agreement, delay = np.zeros(len(SLOPES)), one_strip
    for cross in crosses.values():
        agreement += (delay @ cross[band]).real
        delay = delay * one_strip
    if not agreement.any():
        return 0.0
    best = int(np.clip(np.argmax(agreement), 1, len(SLOPES) - 2))
    return float(SLOPES[best] + _vertex(agreement[best - 1 : best + 2]) * (SLOPES[1] - SLOPES[0]))


def _period(likeness: np.ndarray, overlap: np.ndarray) -> tuple[float, float]:
    """The lag of the autocorrelation's best peak near the expected period, and how far that peak rises."""
    lags = np.arange(round(0.4 * PERIOD), round(2.6 * PERIOD))
    peaks = lags[(likeness[lags] > likeness[lags - 1]) & (likeness[lags] >= likeness[lags + 1])]
    rises = np.array([likeness[lag] - likeness[lag // 2 : lag].min() for lag in peaks]) / max(
        likeness[0], 1e-6
    )
    merits = rises * np.exp(-0.5 * (np.log(peaks / PERIOD) / PITCH_SPREAD) ** 2)
    if merits.max(initial=0) < LEAST_REPEAT:
        return PERIOD, 0.0
    lag = peaks[merits.argmax()]
    # A piece overlaps itself less at longer lags, which would pull the peak towards zero.
    near = np.s_[lag - 1 : lag + 2]
    period = lag + _vertex(likeness[near] / np.maximum(overlap[near], overlap[0] / 2 + 1e-6))
    return float(period), float(rises[merits.argmax()])


def _vertex(three: np.ndarray) -> float:
    """How far from the middle of three values the parabola through them peaks."""
    curvature = float(three[0] - 2 * three[1] + three[2])
    return float(np.clip((three[0] - three[2]) / (2 * curvature), -0.5, 0.5)) if curvature < 0 else 0.0
