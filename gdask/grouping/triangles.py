"""Finds the triangles that the beliefs violate: two links believed and the third not."""

import math

import numpy as np

from gdask.kernels import inner

# A link takes new triangles until their violations add up to this many times its own belief.
# On a crowded graph that brings in about 9,000 of 75,000 violated triangles, which is enough.
QUOTA = 8.0
ONE = np.uint64(1)


@inner()
def violated_triangles(
    beliefs: np.ndarray,
    links: np.ndarray,
    place: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    room: int,
    min_violation: float,
) -> np.ndarray:
    """Return the links, three by three, of at most `room` violated triangles that are not in `links` yet.

    Reads the upper triangle of `beliefs`. A violation weaker than `min_violation` counts as that strong, so
    that ties cannot bring in triangles without end. See messages.py for the other arguments.
    """
    m = len(beliefs)
    words = (m + 63) // 64
    neighbours = np.zeros((m, words), np.uint64)  # a bit for each believed link with quota left
    unmet = np.empty((m, m), np.float32)
    for i in range(m):
        for j in range(i + 1, m):
            if beliefs[i, j] > 0:
                _toggle(neighbours, i, j)
                unmet[i, j] = QUOTA * beliefs[i, j]
    found = np.empty(3 * min(room, m**3 // 6), np.int64)
    count = 0
    # By diagonals, not rows, or the first few vertices would use up every quota.
    for gap in range(1, m):
        for i in range(m - gap):
            j = i + gap
            shared = np.uint64(0)
            for word in range(words):
                shared |= neighbours[i, word] & neighbours[j, word]
            if not shared or beliefs[i, j] > 0:
                continue
            repulsion = max(min_violation, -beliefs[i, j])
            wanted = QUOTA * repulsion
            for word in range(words):
                common = neighbours[i, word] & neighbours[j, word]
                while common and wanted > 0:
                    lowest = common & ~(common - ONE)
                    common ^= lowest
                    k = 64 * word + math.frexp(float(lowest))[1] - 1
                    a, b, c, d = min(i, k), max(i, k), min(j, k), max(j, k)
                    if _is_active(i * m + j, a * m + b, links, place, starts, slots):
                        continue
                    if count == len(found):
                        return found
                    found[count], found[count + 1], found[count + 2] = i * m + j, a * m + b, c * m + d
                    count += 3
                    strength = max(min_violation, min(repulsion, beliefs[a, b], beliefs[c, d]))
                    wanted -= strength
                    for low, high in ((a, b), (c, d)):
                        unmet[low, high] -= strength
                        if unmet[low, high] <= 0:
                            _toggle(neighbours, low, high)
    return found[:count]


@inner()
def _toggle(neighbours: np.ndarray, i: int, j: int) -> None:
    neighbours[i, j >> 6] ^= ONE << np.uint64(j & 63)
    neighbours[j, i >> 6] ^= ONE << np.uint64(i & 63)


@inner(inline="always")
def _is_active(
    link: int, other: int, links: np.ndarray, place: np.ndarray, starts: np.ndarray, slots: np.ndarray
) -> bool:
    """Whether the one triangle that has both links is in `links`."""
    found = False
    if place[link] >= 0:
        for position in range(starts[place[link]], starts[place[link] + 1]):
            first = slots[position] // 3 * 3
            found |= (links[first] == other) | (links[first + 1] == other) | (links[first + 2] == other)
    return found
