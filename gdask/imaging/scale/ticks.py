"""Follow a row of evenly spaced marks, and find which of them stand out: every fifth, every eighth."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from gdask.imaging.scale.scanlines import LEAST_TICKS, Repeat
from gdask.imaging.scale.strips import longest_run

# The strip that is read reaches this many periods to either side, with this many rows to a period.
REACH, ROWS = 14, 3
# More ticks than this add no certainty, and a long ruler is seldom quite parallel to the edge found.
MOST_TICKS = 200
# The marks' phase is averaged over this many periods, and may stray by this share of one.
WINDOW, MOST_STRAY = 8, 0.2
# Every so many ticks, one may stand out. No ruler has the last few, which catch what only looks like one.
DIVISIONS = (2, 4, 5, 8, 10, 16, 20, 32, 3, 6, 7, 9, 11, 12)
# A row shows a division if it correlates with that comb this well, and with this Student's t.
LEAST_CORRELATION, LEAST_T = 0.55, 6.5


@dataclass(frozen=True)
class Graduation:
    """Evenly spaced ticks, or the lines of a grid."""

    period: float  # in pixels
    count: int
    length: float  # of the shortest ticks, in periods
    divisions: frozenset[int]  # every so many ticks, one is longer, heavier or numbered
    is_grid: bool  # lines of the same period cross them
    is_cut: bool  # the longer ticks run off the photograph


def read_graduation(pixels: np.ndarray, repeat: Repeat) -> Graduation | None:
    """The graduation that makes a line repeat, if its marks are as regular as printed ones."""
    if (places := _tick_places(pixels, repeat)) is None:
        return None
    period = float(places[-1] - places[0]) / (len(places) - 1)
    across = repeat.across + np.arange(-REACH * ROWS, REACH * ROWS + 1) * period / ROWS
    # An even number of samples a period, so that both the ticks and the spaces between them are hit.
    each = 2 * int(np.clip(np.ceil(period / 2), 2, 6))
    along = np.interp(np.arange((len(places) - 1) * each) / each, np.arange(len(places)), places)
    grey = repeat.strip.sample(pixels, along, across)
    marks = cv2.blur(grey, (3 * each + 1, 1)) - cv2.blur(grey, (each // 4 | 1, 1))
    marks = cv2.blur(marks, (1, 3)).reshape(len(across), -1, each)

    band = _band(marks)
    # The phase is that of the dark marks. On a dark ruler those are the spaces.
    combs = max(_combs(marks[..., 0]), _combs(-marks[..., each // 2]), key=lambda found: found[1].max())[0]
    if _is_crossed(grey):
        divisions = _grid_divisions(np.median(marks[..., 0], axis=0))
        return Graduation(period, len(places), np.inf, divisions, is_grid=True, is_cut=False)

    # Long ticks point away from the edge, on one side of the band.
    sides = (np.arange(band.stop, len(across)), np.arange(band.start - 1, -1, -1))
    rows = max(sides, key=lambda rows: np.count_nonzero(combs[rows[: 2 * ROWS]]))
    divisions, depth = _divisions(combs[rows])
    if not divisions:
        return None
    beyond = across[rows[min(depth + ROWS, len(rows) - 1)]]
    is_cut = not repeat.strip.is_inside(pixels.shape, places[len(places) // 2], beyond)
    return Graduation(period, len(places), (band.stop - band.start) / ROWS, divisions, False, is_cut)


def _tick_places(pixels: np.ndarray, repeat: Repeat) -> np.ndarray | None:
    """How far along the strip each dark mark lies, in the longest stretch where they keep time."""
    strip, period = repeat.strip, repeat.period
    step = max(0.5, period / 12)
    along = np.arange(0, strip.length, step)
    line = strip.sample(pixels, along, repeat.across + np.array([-0.3, 0, 0.3]) * period).mean(axis=0)
    dark = _smoothed(line, 2 * period / step) - line
    period = _fundamental(dark, along, period)

    wave = _smoothed(dark * np.exp(-2j * np.pi * along / period), WINDOW * period / step)
    strength = np.abs(wave)
    # The median within the strongest stretch, since the end of the ruler alone outweighs any tick.
    usual = np.sort(strength)[-min(len(along), int(LEAST_TICKS * 0.6 * period / step))]
    run = longest_run(strength > 0.35 * usual)
    if (run.stop - run.start) * step < LEAST_TICKS * period:
        return None
    along = along[run]
    ticks = along / period + np.unwrap(np.angle(wave[run])) / (2 * np.pi)
    # A parabola allows for perspective.
    even = np.polynomial.Polynomial.fit(along, ticks, 2, w=strength[run])(along)
    run = longest_run(np.abs(ticks - even) < MOST_STRAY)
    if (run.stop - run.start) * step < LEAST_TICKS * period:
        return None
    numbers = np.arange(np.ceil(even[run][0]), even[run][-1])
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


def _band(marks: np.ndarray) -> slice:
    """The rows about the middle one in which every tick is present. `marks` is (rows, ticks, phases)."""
    contrast = np.median(marks[..., 0] - marks[..., marks.shape[2] // 2], axis=1)
    # Where every other tick is long, the median lies halfway. The weaker half tells.
    halves = [(marks[:, i::2, 0] - marks[:, i::2, marks.shape[2] // 2]).mean(axis=1) for i in (0, 1)]
    contrast = np.minimum(contrast, np.minimum(*halves))
    middle = len(marks) // 2
    middle += int(contrast[middle - 1 : middle + 2].argmax()) - 1
    absent = np.flatnonzero(contrast < 0.45 * contrast[middle])
    return slice(absent[absent < middle].max(initial=-1) + 1, absent[absent > middle].min(initial=len(marks)))


def _combs(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of (rows, ticks): every how many ticks it has a mark, or 0; and how well that fits."""
    count = marks.shape[1]
    every = np.array([every for every in DIVISIONS for _ in range(every)])
    phase = np.concatenate([np.arange(every) for every in DIVISIONS])
    teeth = (np.arange(count)[:, None] % every == phase).astype(np.float32)
    repeated = teeth.sum(axis=0) >= 2
    teeth, every = teeth[:, repeated] - teeth[:, repeated].mean(axis=0), every[repeated]
    marks = marks - marks.mean(axis=1, keepdims=True)
    # The floor keeps a row of plain card from correlating by its rounding errors.
    spread = np.sqrt((marks**2).sum(axis=1, keepdims=True) + 0.25 * count)
    correlations = marks / spread @ (teeth / np.linalg.norm(teeth, axis=0))
    best = correlations.max(axis=1)
    least = max(LEAST_CORRELATION, LEAST_T / np.sqrt(LEAST_T**2 + count - 2))
    return np.where(best > least, every[correlations.argmax(axis=1)], 0), best


def _divisions(combs: np.ndarray) -> tuple[frozenset[int], int]:
    """The divisions that follow one another from the band outwards, and the row where the last ends."""
    found: list[int] = []
    depth = 0
    for row, every in enumerate(combs.tolist()):
        if row > depth + (3 if found else 1.5) * ROWS:
            break
        if every and (not found or every % found[-1] == 0):
            found.append(every)
            depth = row
    return frozenset(found), depth


def _is_crossed(grey: np.ndarray) -> bool:
    """Whether lines of the ticks' own period run along the strip, on one side of it at least."""
    profile = np.diff(grey.mean(axis=1))
    halves = profile.reshape(2, REACH, ROWS)
    usual = np.median(halves, axis=1, keepdims=True)
    agreement = ((halves - halves.mean(axis=2, keepdims=True)) * usual).sum(axis=2)
    return bool(((agreement > 0.5).mean(axis=1) > 0.9).any())


def _grid_divisions(weights: np.ndarray) -> frozenset[int]:
    """Every how many lines one is heavier, and every how many of those one is heavier still."""
    every = int(_combs(weights[None])[0][0])
    if not every:
        return frozenset()
    found = {every}
    phase = int(np.argmax([weights[i::every].mean() for i in range(every)]))
    heavy, plain = weights[phase::every], np.delete(weights, np.s_[phase::every])
    if len(heavy) >= 4 and _stand_apart(heavy[::2], heavy[1::2], plain.std()):
        found.add(2 * every)
    halfway = weights[(phase + every // 2) % every :: every]
    if every % 2 == 0 and every > 2 and _stand_apart(halfway, plain, 0):
        found.add(every // 2)
    return frozenset(found)


def _stand_apart(one: np.ndarray, other: np.ndarray, noise: float) -> bool:
    spread = max(noise, 1.5 * float(np.median(np.abs(other - np.median(other)))), 0.5)
    return bool(abs(np.median(one) - np.median(other)) > 2.5 * spread)
