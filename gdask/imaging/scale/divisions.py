"""Which of a row of even marks stand out: every fifth and tenth, or every sixteenth."""

from functools import lru_cache

import numpy as np

# No ruler has the last few. They catch what would otherwise pass for the nearest that one has.
DIVISIONS = (2, 4, 5, 8, 10, 16, 20, 3, 6, 7, 9, 11, 12)
# A row shows a division if it correlates with that comb this well, and with this Student's t.
LEAST_CORRELATION, LEAST_T = 0.55, 6.5
# In periods: ticks that differ by more than this are meant to.
LONGER = 0.25
# How many marks at either end of a row are in doubt.
ENDS = 3


def best_combs(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of darkness (rows, ticks): every how many ticks it has a mark, or 0; and the fit."""
    count = marks.shape[1]
    teeth, every = _combs(count)
    marks = marks - marks.mean(axis=1, keepdims=True)
    # The floor keeps a row of plain card from correlating by its rounding errors.
    correlations = marks / np.sqrt((marks**2).sum(axis=1, keepdims=True) + 0.25 * count) @ teeth
    best = correlations.max(axis=1)
    least = max(LEAST_CORRELATION, LEAST_T / np.sqrt(LEAST_T**2 + count - 2))
    return np.where(best > least, every[correlations.argmax(axis=1)], 0), best


@lru_cache(maxsize=32)
def _combs(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every comb with two teeth or more, as columns of mean 0 and length 1, and the spacing of each."""
    every = np.repeat(DIVISIONS, DIVISIONS)
    teeth = np.arange(count)[:, None] % every == np.concatenate([np.arange(each) for each in DIVISIONS])
    repeated = teeth.sum(axis=0) >= 2
    centred = teeth[:, repeated] - teeth[:, repeated].mean(axis=0)
    return (centred / np.linalg.norm(centred, axis=0)).astype(np.float32), every[repeated]


def nested(combs: np.ndarray, rows_a_period: int) -> tuple[frozenset[int], int]:
    """The divisions met from the short ticks' ends outwards, numerals included, and the last one's row."""
    found: list[int] = []
    depth = 0
    for row, every in enumerate(combs.tolist()):
        if row > depth + (3 if found else 1.5) * rows_a_period:
            break
        if every and (not found or every % found[-1] == 0):
            found.append(every)
            depth = row
    return frozenset(found), depth


def are_longer(lengths: np.ndarray, every: int) -> bool:
    """Whether every so-manyth tick runs on past the others, as lines of writing do not, even if numbered."""
    longest = max(np.quantile(lengths[phase::every], 0.6) for phase in range(every))
    return bool(longest > np.quantile(lengths, 0.4) + LONGER)


def ticks_an_inch(lengths: np.ndarray) -> int:
    """Every how many ticks the longest come, if they are halved as inches are; otherwise 0.

    They must be of one length, since otherwise they might be half inches with one inch among them.
    """
    # The outermost marks may be the ruler's own ends, so they count only if they fit.
    numbers = np.arange(len(lengths))
    inner = (numbers >= ENDS) & (numbers < len(lengths) - ENDS)
    for every in (32, 16, 8):
        phases = numbers % every
        shortest = np.full(every, np.inf)
        np.minimum.at(shortest, phases[inner], lengths[inner])
        phase = int(np.nan_to_num(shortest, posinf=0).argmax())
        least = lengths[inner & (phases != phase)].max() + LONGER
        longest = lengths[(phases == phase) & (lengths > least)]
        # Sixteenths are sometimes marked in halves only, but nothing finer is.
        parts = lengths[inner & ((numbers - phase) % (4 if every == 32 else every // 2) == 0)]
        is_halved = parts.min() > np.median(lengths[(phase + 1) % 2 :: 2]) + LONGER
        if shortest[phase] > least and len(longest) >= 2 and is_halved:
            return every if len(longest) > 3 or np.ptp(longest) < 1.5 * LONGER else 0
    return 0


def heavier_lines(weights: np.ndarray) -> frozenset[int]:
    """Every how many lines of a grid one is heavier, given the darkness of each. There may be two answers."""
    every = int(best_combs(weights[None])[0][0])
    if not every:
        return frozenset()
    found = {every}
    phase = int(np.argmax([weights[i::every].mean() for i in range(every)]))
    heavy, plain = weights[phase::every], np.delete(weights, np.s_[phase::every])
    noise = max(1.5 * float(np.median(np.abs(plain - np.median(plain)))), 0.5)
    if len(heavy) >= 4 and abs(np.median(heavy[::2]) - np.median(heavy[1::2])) > 2.5 * noise:
        found.add(2 * every)
    halfway = weights[(phase + every // 2) % every :: every]
    if every % 2 == 0 and every > 2 and np.median(halfway) - np.median(plain) > 2.5 * noise:
        found.add(every // 2)
    return frozenset(found)
