"""Norm-product messages at zero temperature (Hazan and Shashua, 2010), on triangles of links.

A graph has m vertices, and the link between i < j is number i × m + j. Triangle t owns the
slots 3t, 3t + 1 and 3t + 2; `links[slot]` is one of its three links and `shares[slot]` is λ,
the part of that link's log-odds which the triangle holds.
"""

import numpy as np

from gdask.kernels import kernel


@kernel()
def index_slots(links: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort the slots by link: `active[e]` has the slots `slots[starts[e]:starts[e + 1]]`.

    `place` maps a link to its e, or to −1; it is kept from round to round and extended here.
    """
    active = np.empty(len(links), np.int64)
    starts = np.zeros(len(links) + 2, np.int64)
    count = 0
    for link in links:
        if place[link] < 0:
            place[link] = count
        e = place[link]
        count = max(count, e + 1)
        active[e] = link
        starts[e + 2] += 1
    for e in range(count):
        starts[e + 2] += starts[e + 1]
    slots = np.empty(len(links), np.uint32)
    for slot, link in enumerate(links):
        slots[starts[place[link] + 1]] = slot
        starts[place[link] + 1] += 1
    return active[:count], starts[: count + 1], slots


@kernel(fastmath=True)
def sweep(
    weights: np.ndarray,
    beliefs: np.ndarray,
    shares: np.ndarray,
    active: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
) -> None:
    """Update each active link in turn. `weights` and `beliefs` are flat, indexed by link."""
    for e, link in enumerate(active):
        belief = weights[link]
        for position in range(starts[e], starts[e + 1]):
            slot = slots[position]
            first = slot - slot % np.uint32(3)
            x = shares[first + (slot + np.uint32(1)) % np.uint32(3)]
            y = shares[first + (slot + np.uint32(2)) % np.uint32(3)]
            message = max(0.0, x + y) - max(0.0, max(x, y))
            shares[slot] = -message
            belief += message
        beliefs[link] = belief
        share = belief / (starts[e + 1] - starts[e] + 1)
        for position in range(starts[e], starts[e + 1]):
            shares[slots[position]] += share


@kernel()
def bound_decrease(
    weights: np.ndarray, shares: np.ndarray, active: np.ndarray, starts: np.ndarray, slots: np.ndarray
) -> float:
    """Return how far the dual bound lies below the sum of all attractive log-odds.

    The bound is Σₑ max(0, w − Σₜ λ) + Σₜ max(0, λ₁, λ₂, λ₃, λ₁ + λ₂ + λ₃).
    """
    total = 0.0
    for e, link in enumerate(active):
        kept = weights[link]
        for position in range(starts[e], starts[e + 1]):
            kept -= shares[slots[position]]
        total += max(0.0, weights[link]) - max(0.0, kept)
    for first in range(0, len(shares), 3):
        x, y, z = shares[first], shares[first + 1], shares[first + 2]
        total -= max(max(0.0, x + y + z), max(x, max(y, z)))
    return total
