"""Convex belief propagation on a whole graph, one component of attractive links at a time.

Splitting is exact: between components every link is repulsive, so no best partition uses one,
and no triangle that crosses components can be violated.
"""

import numpy as np

from gdask.grouping.greedy_partition import merge_greedily, refine
from gdask.grouping.labels import compact, label_trees, members_by_part, union
from gdask.grouping.messages import bound_decrease, index_slots, sweep
from gdask.grouping.triangles import violated_triangles
from gdask.grouping.weights import KNOWN_LINK
from gdask.kernels import inner, kernel

SWEEPS = 5  # between searches for triangles
MAX_ROUNDS = 20  # crowded graphs never run out of violations
MAX_TRIANGLES = 50_000  # or one for each entry of the component's matrix, if that is more
# The bound has stalled when a round lowers it by less than both of these shares:
STALL_OF_BOUND = 0.001
STALL_OF_FALL = 0.02  # of its fall so far, so that large undisputed weights cannot hide a dispute
MIN_VIOLATION = 0.03  # a violation that is nearly a tie, as a share of the mean attractive weight
OPTIMALITY_GAP = 1e-6  # a value this near the bound is the best there is
# A link that crosses the partition is believed above this margin, clear of the relaxation's ties,
# plus its component's (bound − value) for each vertex, since beliefs mean less while that gap is wide.
MARGIN = 1.0


@kernel()
def solve(weights: np.ndarray, beliefs: np.ndarray) -> tuple[np.ndarray, float, float, np.ndarray]:
    """Partition a graph, and update `beliefs`, which starts as a copy of `weights`.

    Returns the labels, value and bound, and for each vertex with a believed link out of its part the margin
    that the link passed (infinite for the others).
    """
    n = len(weights)
    components = np.arange(n)
    for i in range(n):
        for j in range(i):
            if weights[i, j] > 0:
                union(components, i, j)
    members, starts = members_by_part(components, label_trees(components))
    labels, margins = np.arange(n), np.full(n, np.inf)
    value = bound = 0.0
    for component in range(len(starts) - 1):
        vertices = members[starts[component] : starts[component + 1]]
        if len(vertices) > 1:
            own_value, own_bound = _solve_component(weights, vertices, beliefs, labels, margins)
            value += own_value
            bound += own_bound
    compact(labels)
    return labels, value, bound, margins


@inner()
def _solve_component(
    weights: np.ndarray, vertices: np.ndarray, beliefs: np.ndarray, labels: np.ndarray, margins: np.ndarray
) -> tuple[float, float]:
    m = len(vertices)
    total, weakest = 0.0, np.inf
    for i in range(m):
        labels[vertices[i]] = vertices[0]
        for j in range(i):
            total += weights[vertices[i], vertices[j]]
            weakest = min(weakest, weights[vertices[i], vertices[j]])
    if weakest > 0:
        return total, total

    own_weights = np.empty((m, m))
    for i in range(m):
        for j in range(m):
            own_weights[i, j] = weights[vertices[i], vertices[j]]
    own_beliefs, bounds = propagate(own_weights)
    parts, value = _round_to_partition(own_weights, own_beliefs, bounds[-1])
    margin = MARGIN + (bounds[-1] - value) / m
    for i in range(m):
        a = vertices[i]
        labels[a] = vertices[parts[i]]
        for j in range(i + 1, m):
            b = vertices[j]
            beliefs[a, b] = beliefs[b, a] = own_beliefs[i, j]
            if own_beliefs[i, j] > margin and parts[i] != parts[j]:
                margins[a] = margins[b] = margin
    return value, bounds[-1]


@kernel()
def propagate(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pass messages, adding violated triangles each round, until the dual bound stalls.

    Returns the beliefs (upper triangle only), and the bound at the start and after each round.
    """
    m = len(weights)
    beliefs = weights.copy()
    bounds = np.empty(MAX_ROUNDS + 1)
    bounds[0], typical = _positive_weights(weights)
    links, shares = np.empty(0, np.int64), np.empty(0)
    place = np.full(m * m, -1, np.int32)
    active, starts, slots = index_slots(links, place)
    for done in range(1, MAX_ROUNDS + 1):
        room = max(MAX_TRIANGLES, m * m) - len(links) // 3
        found = violated_triangles(beliefs, links, place, starts, slots, room, MIN_VIOLATION * typical)
        if len(found):
            links, shares = _extend(links, shares, found)
            active, starts, slots = index_slots(links, place)
        for _ in range(SWEEPS):
            sweep(weights.reshape(-1), beliefs.reshape(-1), shares, active, starts, slots)
        fall = bound_decrease(weights.reshape(-1), shares, active, starts, slots)
        bounds[done] = bounds[0] - fall
        if bounds[done - 1] - bounds[done] <= min(STALL_OF_BOUND * bounds[done], STALL_OF_FALL * fall):
            break
    return beliefs, bounds[: done + 1]


@inner()
def _positive_weights(weights: np.ndarray) -> tuple[float, float]:
    """Return the sum of the attractive weights, and the mean of those that are not known links."""
    total = ordinary = 0.0
    count = 0
    for i in range(len(weights)):
        for j in range(i):
            if weights[i, j] > 0:
                total += weights[i, j]
                if weights[i, j] < KNOWN_LINK:
                    ordinary += weights[i, j]
                    count += 1
    return total, ordinary / count if count else 1.0


@inner()
def _extend(links: np.ndarray, shares: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Append triangles. They start with no share, which leaves the bound where it was."""
    # Plain loops: np.concatenate and slice assignment take numba seconds to compile.
    more_links, more_shares = np.empty(len(links) + len(found), np.int64), np.zeros(len(links) + len(found))
    for slot in range(len(links)):
        more_links[slot], more_shares[slot] = links[slot], shares[slot]
    for slot in range(len(found)):
        more_links[len(links) + slot] = found[slot]
    return more_links, more_shares


@inner()
def _round_to_partition(weights: np.ndarray, beliefs: np.ndarray, bound: float) -> tuple[np.ndarray, float]:
    """Merge by belief and refine. Where beliefs tie, merging by weight can do better, so try that too."""
    labels = np.arange(len(weights))
    merge_greedily(beliefs, labels)
    value = refine(weights, labels)
    if value < bound - OPTIMALITY_GAP:
        other = np.arange(len(weights))
        merge_greedily(weights, other)
        other_value = refine(weights, other)
        if other_value > value:
            return other, other_value
    return labels, value
