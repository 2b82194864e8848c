"""Follow a row of evenly spaced marks, a ruler's ticks or a grid's lines, and describe it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from gdask.imaging.scale.divisions import ENDS, are_longer, best_combs, heavier_lines, nested, ticks_an_inch
from gdask.imaging.scale.scanlines import LEAST_TICKS, Repeat
from gdask.imaging.scale.strips import Strip, longest_run

# The strip that is read reaches this many periods to either side, with this many rows to a period.
REACH, ROWS = 14, 3
# More ticks than this add no certainty, and a long ruler is seldom quite parallel to the edge found.
MOST_TICKS = 200
# The marks' phase is averaged over this many periods, and may stray by this share of one.
WINDOW, MOST_STRAY = 8, 0.2
# Ticks are measured up to this many periods, with rows fine enough to see the gap before a numeral.
LONGEST, FINE_ROWS = 8, 10
# A tick is there if it has this share of the ticks' usual contrast.
PRESENT = 0.4


@dataclass(frozen=True)
class Graduation:
    """Evenly spaced ticks, or the lines of a grid."""

    period: float  # in pixels
    count: int
    divisions: frozenset[int]  # every so many ticks, one is longer, heavier or numbered
    is_grid: bool  # lines of the same period cross them
    length: float = np.inf  # of the shortest ticks, in periods
    ticks_an_inch: int = 0  # if their lengths go by halves
    is_cut: bool = False  # the longer ticks run off the photograph


def read_graduation(pixels: np.ndarray, repeat: Repeat) -> Graduation | None:
    """The graduation that makes a line repeat, if its marks are as regular as printed ones."""
    if (places := _tick_places(pixels, repeat)) is None:
        return None
    count = len(places) - 1
    period = float(places[-1] - places[0]) / count
    across = repeat.across + np.arange(-REACH * ROWS, REACH * ROWS + 1) * period / ROWS
    # An even number of samples a period, so that both the ticks and the spaces between them are hit.
    each = 2 * int(np.clip(np.ceil(period / 2), 2, 6))
    along = np.interp(np.arange(count * each) / each, np.arange(len(places)), places)
    grey = repeat.strip.sample(pixels, along, across)
    darkness = cv2.blur(grey, (3 * each + 1, 1)) - cv2.blur(grey, (each // 4 | 1, 1))
    dark, light = darkness[:, ::each].copy(), -darkness[:, each // 2 :: each]
    if (band := _band(cv2.blur(dark + light, (1, ROWS)))) is None:
        return None
    if band.stop - band.start > REACH * ROWS / 2 and _is_crossed(grey):
        return Graduation(period, count, heavier_lines(np.median(dark, axis=0)), is_grid=True)

    # The places are those of the dark marks. On a dark ruler those are the spaces.
    (combs, _), marks = max(
        ((best_combs(cv2.blur(marks, (1, ROWS))), marks) for marks in (dark, light)),
        key=lambda found: found[0][1].max(),
    )
    # The long ticks stand out on one side of the band.
    sides = (np.arange(band.stop, len(across)), np.arange(band.start - 1, -1, -1))
    rows = max(sides, key=lambda rows: np.count_nonzero(combs[rows[: 2 * ROWS]]))
    divisions, depth = nested(combs[rows], ROWS)
    if not divisions:
        return None

    outwards = period if rows[0] >= band.stop else -period
    root = float(across[band].mean())
    spaces = places + (period / 2 if marks is dark else 0)
    length, lengths = _lengths(pixels, repeat.strip, spaces, root, outwards)
    inch = ticks_an_inch(lengths)
    if not inch and not are_longer(lengths, min(divisions)):
        return None
    beyond = root + outwards * (lengths[ENDS:-ENDS].max() + 0.4) if inch else across[rows[: depth + 3][-1]]
    is_cut = not all(repeat.strip.is_inside(pixels.shape, place, beyond) for place in places[[ENDS, -ENDS]])
    return Graduation(period, count, divisions, False, length, inch, is_cut)


def _tick_places(pixels: np.ndarray, repeat: Repeat) -> np.ndarray | None:
    """How far along the strip each dark mark lies, in the longest stretch where they keep time."""
    strip, period = repeat.strip, repeat.period
    step = max(0.5, period / 12)
    # The edge that was found may be only part of the ruler's.
    along = np.arange(-LEAST_TICKS * period, strip.length + LEAST_TICKS * period, step)
    line = strip.sample(pixels, along, repeat.across + np.array([-0.3, 0, 0.3]) * period).mean(axis=0)
    dark = _smoothed(line, 2 * period / step) - line
    period = _fundamental(dark, along, period)

    wave = _smoothed(dark * np.exp(-2j * np.pi * along / period), WINDOW * period / step)
    strength = np.abs(wave)
    # Not the greatest, since the end of the ruler alone outweighs any tick.
    usual = np.sort(strength)[-min(len(along), int(LEAST_TICKS * 0.6 * period / step))]
    run = longest_run(strength > 0.35 * usual)
    if (run.stop - run.start) * step < LEAST_TICKS * period:
        return None
    along = along[run]
    ticks = along / period + np.unwrap(np.angle(wave[run])) / (2 * np.pi)
    # A parabola allows for perspective.
    even = np.polyval(np.polyfit(along[::4], ticks[::4], 2), along)
    run = longest_run(np.abs(ticks - even) < MOST_STRAY)
    if (run.stop - run.start) * step < LEAST_TICKS * period:
        return None
    # The average runs on a little past the last tick, to where the ruler's end would pass for one.
    numbers = np.arange(np.ceil(even[run][0] + 1.2), even[run][-1] - 0.5)
    spare = max(0, len(numbers) - MOST_TICKS) // 2
    return np.interp(numbers[spare:][:MOST_TICKS], even, along) if len(numbers) >= LEAST_TICKS else None


def _smoothed(values: np.ndarray, width: float) -> np.ndarray:
    return uniform_filter1d(values, int(width) | 1)


def _fundamental(dark: np.ndarray, along: np.ndarray, period: float) -> float:
    """Thin ticks have overtones as strong as their own frequency, and the peak may have been one."""
    multiples = np.arange(1, 5)
    phases = (2 * np.pi / period * along / multiples[:, None]).astype(np.float32)
    strengths = np.hypot(np.cos(phases) @ dark, np.sin(phases) @ dark)
    return period * int(multiples[strengths >= 0.7 * strengths[0]][-1])


def _band(contrast: np.ndarray) -> slice | None:
    """The rows about the middle one in which every tick is present, given their contrast (rows, ticks).

    None if there are no such rows, as when the period is an overtone, or is that of printed figures.
    """
    groups = [contrast[:, i::every].mean(axis=1) for every in (2, 5) for i in range(every)]
    weakest = np.min([np.median(contrast, axis=1), *groups], axis=0)
    middle = len(contrast) // 2
    middle += int(weakest[middle - 1 : middle + 2].argmax()) - 1
    if weakest[middle] <= PRESENT * abs(contrast[middle].mean()):
        return None
    absent = np.flatnonzero(weakest < PRESENT * weakest[middle])
    return slice(
        absent[absent < middle].max(initial=-1) + 1, absent[absent > middle].min(initial=len(weakest))
    )


def _lengths(
    pixels: np.ndarray, strip: Strip, spaces: np.ndarray, root: float, period: float
) -> tuple[float, np.ndarray]:
    """In periods: the length of the short ticks, and how far each tick runs on unbroken from `root`.

    `spaces` lie between the ticks, which point across the strip in the direction of `period`'s sign.
    """
    along = np.interp(np.arange(2 * len(spaces) - 1) / 2, np.arange(len(spaces)), spaces)
    middle = LONGEST * FINE_ROWS
    grey = strip.sample(pixels, along, root + np.arange(-middle, middle) * period / FINE_ROWS)
    contrast = (grey[:, :-2:2] + grey[:, 2::2]) / 2 - grey[:, 1::2]
    contrast *= np.sign(contrast[middle].sum())
    # On a ruler in inches every other tick is long, and the others tell.
    short = np.minimum(contrast[:, ::2].mean(axis=1), contrast[:, 1::2].mean(axis=1))
    least = PRESENT * short[middle]
    length = sum(
        np.logical_and.accumulate(half > least).sum() for half in (short[middle:], short[:middle][::-1])
    )
    return length / FINE_ROWS, np.logical_and.accumulate(contrast[middle:] > least).sum(axis=0) / FINE_ROWS


def _is_crossed(grey: np.ndarray) -> bool:
    """Whether lines of the ticks' own period run along the strip, on one side of it at least."""
    profile = np.diff(grey.mean(axis=1))
    halves = profile.reshape(2, REACH, ROWS)
    usual = np.median(halves, axis=1, keepdims=True)
    agreement = ((halves - halves.mean(axis=2, keepdims=True)) * usual).sum(axis=2)
    return bool(((agreement > 0.5).mean(axis=1) > 0.9).any())
