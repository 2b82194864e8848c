"""Local search for a partition of a sparse graph, in time and memory linear in its pairs.

A vertex here is a *unit*: a known join, or a leaf that is in none. The units of a *bundle* move together.
"""

import numpy as np

from gdask.grouping.greedy_partition import MIN_GAIN
from gdask.grouping.labels import members_by_part
from gdask.kernels import kernel, zeros


@kernel()
def adjacency_lists(
    units: np.ndarray, component: np.ndarray, first: np.ndarray, second: np.ndarray, log_odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Build adjacency lists: unit u's links go to `others[starts[u]:starts[u + 1]]`, with those `weights`.

    Pairs inside a unit are left out, and so are those between two labels of `component`.
    """
    starts = zeros(len(units) + 2, np.int64)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        if component[i] == component[j] and units[i] != units[j]:
            starts[units[i] + 2] += 1
            starts[units[j] + 2] += 1
    for unit in range(len(units)):
        starts[unit + 2] += starts[unit + 1]
    others, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        if component[i] == component[j] and units[i] != units[j]:
            for unit, other in ((units[i], units[j]), (units[j], units[i])):
                others[starts[unit + 1]], weights[starts[unit + 1]] = other, log_odds[pair]
                starts[unit + 1] += 1
    return starts, others, weights


def strongest_links(count: int, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each unit's greatest weight, or 0 if it has no attractive link."""
    strongest, linked = np.zeros(count, np.float32), np.flatnonzero(np.diff(starts[: count + 1]))
    strongest[linked] = np.maximum(np.maximum.reduceat(weights, starts[linked]), 0)
    return strongest


@kernel()
def move_bundles(
    starts: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    absent: float,
    bundles: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
) -> int:
    """Move each bundle of `order` to the part that pulls it most, or out on its own; count the moves.

    A bundle lies within one part. A part's pull is the sum of log-odds between its leaves and the
    bundle's, with `absent` for each pair that is not listed.
    """
    count = len(labels)
    members, bundle_starts = members_by_part(bundles, count)
    part_sizes = zeros(2 * count, np.int64)  # the second half holds a new part for each bundle
    for unit in range(count):
        part_sizes[labels[unit]] += sizes[unit]
    listed_sum, listed = zeros(2 * count, np.float64), zeros(2 * count, np.int64)
    touched = np.empty(count, np.int64)
    moves = 0
    for bundle in order:
        units = members[bundle_starts[bundle] : bundle_starts[bundle + 1]]
        size = near = 0
        for unit in units:
            size += sizes[unit]
            for link in range(starts[unit], starts[unit + 1]):
                if bundles[others[link]] != bundle:
                    part = labels[others[link]]
                    if listed[part] == 0:
                        touched[near] = part
                        near += 1
                    listed[part] += 1
                    listed_sum[part] += weights[link]
        home = labels[units[0]]
        part_sizes[home] -= size
        held = listed_sum[home] + absent * (size * part_sizes[home] - listed[home])
        target, best = count + bundle, 0.0
        for part in touched[:near]:
            pull = listed_sum[part] + absent * (size * part_sizes[part] - listed[part])
            if pull > best or (pull == best > 0 and part < target):
                target, best = part, pull
            listed_sum[part], listed[part] = 0, 0
        if best > held + MIN_GAIN:
            moves += 1
            for unit in units:
                labels[unit] = target
        part_sizes[labels[units[0]]] += size
    return moves
