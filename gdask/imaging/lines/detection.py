"""Find the angle and pitch of the lines of writing, at any resolution.

Strokes, lines and columns all repeat. Lines differ in that the wave they make keeps its phase for many
periods along its crests, and that there are many of them.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import fft

from gdask.imaging.lines.spectra import LONGEST, SHORTEST, likely_periods, vertex
from gdask.imaging.pyramid import LARGE_LEVEL, Level, level_for
from gdask.imaging.rasters import as_bytes, frame_around, sample, scaling, shift, turn

# The large levels are searched only if the others show no lines this coherent over this many cells.
CONVINCING, FEW_CELLS = 0.5, 100
MOST_GUESSES = 8
COMPRESSION = 0.6
# Pixels to a period when a guess is judged, and when the best is measured.
ROUGH, FINE = 6, 16
# A guess is judged on at most this many periods each way.
MOST_PERIODS = 48
# Lines bend, so the slope is taken from strips at most this many pitches apart.
LONGEST_GAP = 8
SLOPES = np.linspace(-0.16, 0.16, 65)
# A peak of the autocorrelation below this share of the variance is no repeat: there is one line only.
LEAST_REPEAT = 0.08
NEAR_HIGHEST = 0.55
MOST_PITCH_RATIO = 3


@dataclass(frozen=True)
class Lines:
    """The angle and pitch of a set of text lines, and how clearly they show."""

    angle: float  # degrees counter-clockwise, in (-90, 90]
    pitch: float  # in the photograph's pixels
    amplitude: float  # of the wave that they make, as a share of the ground's brightness
    coherence: float  # the share of that wave's power which keeps its phase along the lines
    cells: float  # the area on which this was measured, in square pitches

    @property
    def evidence(self) -> float:
        """A score for choosing among guesses: the amplitude, weighted by area."""
        return self.amplitude * min(self.cells, 400) ** 0.25


def alike_in_pitch(one: float, other: float) -> bool:
    """Whether both could be writing in one photograph, such as a text and its gloss."""
    return 1 / MOST_PITCH_RATIO < one / other < MOST_PITCH_RATIO


def find_lines(levels: list[Level], near: float | None = None) -> Lines | None:
    """The likeliest lines on a piece, however weak; None if nothing on it repeats.

    `near` is a pitch that they are known to be within an octave of.
    """
    searched = [
        level for level in levels if near is None or SHORTEST / 2 < near / level.scale < 1.5 * LONGEST
    ]
    found = _best_guess(levels, [level for level in searched if level.grey.size <= LARGE_LEVEL])
    finer = [level for level in searched if level.grey.size > LARGE_LEVEL]
    if finer and (found is None or found.coherence < CONVINCING or found.cells < FEW_CELLS):
        rivals = [lines for lines in (found, _best_guess(levels, finer)) if lines]
        found = max(rivals, key=lambda lines: lines.evidence, default=None)
    if found is None:
        return None
    angle, pitch = _refine(levels, found.angle, found.pitch)
    if abs(np.log(pitch / found.pitch)) > 0.2 or abs(angle - found.angle) > 4:
        angle, pitch = _refine(levels, angle, pitch)
    return replace(found, angle=90 - (90 - angle) % 180, pitch=pitch)


def _best_guess(levels: list[Level], searched: list[Level]) -> Lines | None:
    waves = [
        (amplitude, angle, period * level.scale)
        for level in searched
        for amplitude, angle, period in likely_periods(level.ink, level.mask)
    ]
    judged = [_judge(levels, angle, pitch) for _, angle, pitch in sorted(waves, reverse=True)[:MOST_GUESSES]]
    return max(judged, key=lambda lines: lines.evidence, default=None)


def _judge(levels: list[Level], angle: float, pitch: float) -> Lines:
    """Measure how much like lines the ink is, at this angle and pitch."""
    ink, weight = _strips(levels, angle, pitch, ROUGH, span=2)
    phase = 2 * np.pi * np.arange(len(ink), dtype=np.float32)[:, None] / ROUGH
    size = (1, 2 * ROUGH)
    wave = cv2.blur(ink * np.cos(phase), size) + 1j * cv2.blur(ink * np.sin(phase), size)
    # Compressed, so that one ruled line or crease cannot outweigh a page of faint writing.
    wave /= np.maximum(np.abs(wave), 1e-3) ** (1 - COMPRESSION)
    # Neighbouring strips share letters. Those two and three apart share only the line.
    kept = sum(np.vdot(wave[:, :-gap], wave[:, gap:]).real for gap in (2, 3))
    pairs = sum(np.vdot(weight[:, :-gap], weight[:, gap:]) for gap in (2, 3))
    power = np.vdot(wave, wave).real / max(np.vdot(weight, weight), 1)
    kept /= pairs + 2 * ROUGH
    return Lines(
        angle=angle,
        pitch=pitch,
        amplitude=float(2 * max(kept, 0) ** (0.5 / COMPRESSION) / 255),
        coherence=float(kept / max(power, 1e-6)),
        cells=float(weight.sum() / ROUGH),
    )


def _strips(
    levels: list[Level], angle: float, pitch: float, period: int, span: int
) -> tuple[np.ndarray, np.ndarray]:
    """Profiles of the levelled ink less its local mean, and of the mask, in strips one pitch wide."""
    level = level_for(levels, pitch / period * 1.1)
    zoom = pitch / period / level.scale
    to_level, (height, width) = frame_around(level.mask, turn(angle) @ scaling(zoom, zoom))
    tall, wide = min(height, MOST_PERIODS * period), min(-(-width // period), MOST_PERIODS)
    to_level = to_level @ shift((width - wide * period) / 2, (height - tall) / 2)
    ink, weight = (
        sample(picture, to_level, (tall, wide * period)).reshape(tall, wide, period)
        @ np.full(period, 1 / period, np.float32)
        for picture in (level.ink, as_bytes(level.mask))
    )
    size = (1, span * period + 1)
    mean = cv2.blur(ink, size) / np.maximum(cv2.blur(weight, size), 1e-3)
    return ink - mean * weight, weight


def _refine(levels: list[Level], angle: float, pitch: float) -> tuple[float, float]:
    """Shear the strips until they agree best, then read the pitch from their autocorrelation."""
    ink, weight = _strips(levels, angle, pitch, FINE, span=3)
    length = fft.next_fast_len(len(ink) + 8 * FINE, real=True)
    spectra = fft.rfft(ink, length, axis=0)
    cycles = fft.rfftfreq(length) * FINE
    gaps = range(1, min(LONGEST_GAP + 1, ink.shape[1]))
    crosses = {gap: (spectra[:, gap:] * spectra[:, :-gap].conj()).sum(axis=1) for gap in gaps}
    slope = _best_slope(crosses, cycles)
    power = (np.abs(spectra) ** 2).sum(axis=1)
    for gap in gaps[:3]:
        power += 2 * (crosses[gap] * np.exp(2j * np.pi * gap * slope * cycles)).real
    overlap = fft.irfft((np.abs(fft.rfft(weight, length, axis=0)) ** 2).sum(axis=1), length)
    period = _period(fft.irfft(power, length), overlap)
    tilt = float(np.arctan(slope))
    return angle - float(np.degrees(tilt)), pitch * period / FINE * float(np.cos(tilt))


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
    return float(SLOPES[best] + vertex(agreement[best - 1 : best + 2]) * (SLOPES[1] - SLOPES[0]))


def _period(likeness: np.ndarray, overlap: np.ndarray) -> float:
    """The first lag at which the autocorrelation comes near its highest peak.

    Thin, widely spaced lines make their strongest wave at a half or a third of their pitch.
    """
    lags = np.arange(round(0.4 * FINE), round(5.4 * FINE))
    heights = likeness[lags]
    peaks = lags[(heights > likeness[lags - 1]) & (heights >= likeness[lags + 1])]
    rises = np.array([likeness[lag] - likeness[lag // 2 : lag].min() for lag in peaks])
    if not len(peaks) or rises.max() < LEAST_REPEAT * likeness[0]:
        return FINE
    lag = peaks[rises >= NEAR_HIGHEST * rises.max()][0]
    # A piece overlaps itself less at longer lags, which would pull the peak towards zero.
    near = np.s_[lag - 1 : lag + 2]
    return float(lag + vertex(likeness[near] / np.maximum(overlap[near], overlap[0] / 2 + 1e-6)))
